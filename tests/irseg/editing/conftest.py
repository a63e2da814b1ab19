import cv2
import numpy as np
import pytest

from irseg.synthesis.fonts import built_in_fonts, load_font, rasterize

SIZE = 260, 420


def _ink(text, center, em=44, turn=0.0, radius=None, taper=0.0, font=1):
    """Capitals stand on a line through `center`: turned clockwise, bent into an arch, or seen from the side."""
    glyph = rasterize(text, load_font(built_in_fonts()[font], em))
    y, x = np.indices(SIZE)
    points = (x - center[0] + 1j * (y - center[1])) * np.exp(-1j * np.radians(turn))
    if radius:
        around = points - 1j * radius
        points = radius * np.arctan2(around.real, -around.imag) + 1j * (radius - np.abs(around))
    points = points / (1 + taper * points.real)
    maps = points.real + glyph.ink.shape[1] / 2, points.imag - glyph.top
    return cv2.remap(glyph.ink / np.float32(255), *(one.astype(np.float32) for one in maps), cv2.INTER_LINEAR)


def _photo(*inks, ground=None, shadow=0.0):
    y, x = np.indices(SIZE)
    ground = np.dstack([0.6 + x / 2000, 0.7 + 0 * x, 0.85 - y / 1500]) if ground is None else ground
    ink = np.maximum.reduce([np.zeros(SIZE), *inks])[..., None]
    pixels = ground * (1 - shadow * np.roll(ink, (3, 3), (0, 1))) * (1 - ink) + ink * [0.45, 0.05, 0.1]
    return (255 * cv2.GaussianBlur(pixels, (0, 0), 0.7)).round().astype(np.uint8)


@pytest.fixture(scope="session")
def ink():
    return _ink


@pytest.fixture(scope="session")
def photo():
    """Gives the photo of some inks on a smooth wall, in bytes."""
    return _photo
