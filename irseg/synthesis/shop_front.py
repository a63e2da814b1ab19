"""The photo of `irseg demo --photo`: a shop front, seen from the side."""

import cv2
import numpy as np
import torch
from PIL import Image, ImageDraw

from irseg.imaging.resampling import resample, to_pixels
from irseg.rendering import Phong, Renderer, Scene
from irseg.rendering.blur import blurred
from irseg.synthesis.fonts import built_in_fonts, load_font
from irseg.synthesis.materials import paint

_SIZE, _WALL = (480, 640), (1040, 1400)
# The wall's points that the photo's corners show.
_VIEW = [(70, 90), (1390, 0), (1380, 1030), (60, 900)]
_SANS_BOLD, _SERIF_BOLD = 1, 7


def _ink(text: str, font: int, em: int, center: tuple[int, int], turn: float = 0, radius: float = 1e5) -> np.ndarray:
    """A line on the wall, turned counterclockwise and bent into an arch."""
    page = Image.new("L", _WALL[::-1])
    ImageDraw.Draw(page).text((700, 500), text, 255, load_font(built_in_fonts()[font], em), anchor="mm")
    y, x = np.indices(_WALL)
    around = (x - center[0] + 1j * (y - center[1])) * np.exp(1j * np.radians(turn)) - 1j * radius
    places = np.dstack([700 + radius * np.angle(1j * around), 500 + radius - np.abs(around)]).astype(np.float32)
    return cv2.remap(np.asarray(page) / np.float32(255), places, None, cv2.INTER_LINEAR)


def _bricks(random: np.random.Generator) -> np.ndarray:
    y, x = np.indices(_WALL)
    x = x + 55 * (y // 44 % 2)
    colors = random.normal(1, 0.09, (30, 30, 1))[y // 44, x // 110] * [0.62, 0.36, 0.28]
    return paint(colors, np.array([0.7, 0.66, 0.6]), (y % 44 < 5) | (x % 110 < 5)).astype(np.float32)


def _lit(wall: np.ndarray, is_glossy: np.ndarray) -> np.ndarray:
    """Under one lamp, whose highlight shows on the signs."""
    # Red renders the matte light, and green the highlight.
    terms = torch.tensor([[0.6, 0, 0], [0, 0.4, 0], [0.5, 0, 0]]).expand(1, 2, 3, 3)
    lamp = Scene(torch.tensor([[520.0, 200, 900]]), terms, torch.tensor([[45.0, 45]]), torch.zeros(1))
    light = to_pixels(Renderer(Phong(ambient=True)).layers(lamp, _WALL)[0, 0])
    return wall * light[..., :1] + light[..., 1:2] * is_glossy[..., None]


def shop_front() -> np.ndarray:
    """(480, 640, 3) uint8. It says HARBOUR BAKERY, Fresh bread, Open daily, and on an arc COFFEE."""
    random, signs = np.random.default_rng(0), np.zeros((*_WALL, 4), np.uint8)
    for inset, color in ((0, (200, 170, 90)), (10, (20, 70, 60))):
        cv2.rectangle(signs, (130 + inset, 130 + inset), (1300 - inset, 330 - inset), (*color, 255), -1)
    for radius, color in ((225, (60, 35, 25)), (212, (235, 222, 190)), (70, (150, 60, 40))):
        cv2.circle(signs, (1070, 690), radius, (*color, 255), -1, cv2.LINE_AA)
    for size, color in (((590, 330), (120, 85, 50)), ((550, 290), (40, 45, 55))):
        cv2.fillPoly(signs, [cv2.boxPoints(((460, 640), size, -12)).astype(np.int32)], (*color, 255), cv2.LINE_AA)
    plates = signs[..., 3] / np.float32(255)
    wall = _bricks(random) * (1 - 0.5 * blurred(np.roll(plates, (14, 8), (0, 1)), 7))[..., None]
    wall = paint(wall, signs[..., :3] / np.float32(255), plates)
    name = _ink("HARBOUR BAKERY", _SERIF_BOLD, 100, (715, 230))
    wall *= 1 - 0.7 * blurred(np.roll(name, (7, 4), (0, 1)), 2.5)[..., None]
    chalk = _ink("Fresh bread", _SANS_BOLD, 70, (449, 585), 12) + _ink("Open daily", _SANS_BOLD, 70, (471, 690), 12)
    arc = _ink("COFFEE", _SANS_BOLD, 74, (1070, 548), radius=142)
    for shade, ink in (((0.95, 0.8, 0.45), name), ((0.92, 0.92, 0.88), chalk), ((0.3, 0.14, 0.08), arc)):
        wall = paint(wall, np.array(shade, np.float32), ink)
    corners = (np.array([(0, 0), (2, 0), (2, 2), (0, 2)]) * _SIZE[::-1]).astype(np.float32)
    view = cv2.getPerspectiveTransform(np.array(_VIEW, np.float32), corners)
    photo = blurred(resample(cv2.warpPerspective(_lit(wall, plates), view, (2 * _SIZE[1], 2 * _SIZE[0])), _SIZE), 0.6)
    return (255 * photo + random.normal(0, 1.5, photo.shape)).round().clip(0, 255).astype(np.uint8)
