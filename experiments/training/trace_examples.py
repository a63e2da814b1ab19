"""What the trace network is trained on: altered copies of photos, and synthetic scenes over their backgrounds."""

from collections.abc import Sequence

import cv2
import numpy as np
import torch
from omegaconf import DictConfig
from torch import Tensor

from irseg import settings
from irseg.data.photos import LabelledPhoto, PhotoSet
from irseg.errors import require
from irseg.gets.features import Described
from irseg.imaging.boxes import areas, enclosing, intersections
from irseg.synthesis.camera import degrade
from irseg.synthesis.font_set import FontSet
from irseg.synthesis.patterns import log_uniform, smooth_noise
from irseg.synthesis.photos import SIZE, PhotoGenerator
from irseg.synthesis.texts import Texts

NO_WORD, UNCLEAR = -1, -2
_LARGEST_PHOTO = 1280
_NOISE_SHARE = 0.015
# Frames are stacked this far apart, so that many make one graph and no pair joins two.
_FRAME_SPACING = 4096


def altered(
    photo: LabelledPhoto, random: np.random.Generator, zoom: tuple[float, float], is_camera_kept: bool = False
) -> LabelledPhoto:
    """The photo in other colours, turned a little, and scaled to between `zoom` times a frame of 640 pixels.

    Unless `is_camera_kept`, some copies also get blur, noise and JPEG.
    """
    scale = SIZE[1] * log_uniform(random, *zoom) / max(photo.pixels.shape)
    # Warping alone would alias where it reduces.
    photo = photo.within(max(8, round(min(1.0, 1.3 * scale) * max(photo.pixels.shape)))) if scale < 0.75 else photo
    scale = 1 / 1.3 if scale < 0.75 else scale
    stretch, turn, shear = np.exp(random.normal(0, 0.12)), random.normal(0, 0.025), random.normal(0, 0.06)
    linear = scale * np.array([[stretch, shear - turn], [turn, 1 / stretch]])
    extent = np.diag(linear) * photo.pixels.shape[1::-1]
    size = np.minimum(extent, 1.25 * SIZE[1]).clip(8).astype(int)
    offset = size / 2 + (extent - size) * random.uniform(-0.5, 0.5, 2) - linear @ photo.pixels.shape[1::-1] / 2
    warp = np.column_stack([linear, offset + linear.sum(1) / 2 - 0.5])
    pixels = cv2.warpAffine(photo.pixels, warp, size.tolist(), borderMode=cv2.BORDER_REPLICATE)
    curves = np.linspace(0, 1, 256)[:, None, None] ** np.exp(random.normal(0, 0.25) + random.normal(0, 0.08, 3))
    curves = 1 - curves if random.random() < 0.25 else curves
    pixels = cv2.LUT(pixels[..., random.permutation(3)].copy(), (255 * curves).round().astype(np.uint8))
    if not is_camera_kept and random.random() < 0.3:
        pixels = degrade(pixels.astype(np.float32) / 255, 16, random)
    corners = (photo.boxes[:, [[0, 1], [2, 1], [0, 3], [2, 3]]] @ linear.T + offset).reshape(-1, 2)
    boxes = enclosing(np.tile(corners, 2), np.arange(len(corners)) // 4).clip(0, np.tile(size, 2))
    shown = np.flatnonzero((boxes[:, 2:] - boxes[:, :2]).min(1) > 3)
    has_only_boxes = photo.marks is None and photo.polygons is None and photo.mask is None
    marks = None if has_only_boxes else cv2.warpAffine(photo.lines().astype(np.float32), warp, size.tolist()) > 0.2
    return LabelledPhoto(pixels, boxes[shown], [photo.texts[index] for index in shown.tolist()], marks)


def words_of_traces(traces: np.ndarray, words: np.ndarray) -> np.ndarray:
    """For each trace's box, the word that it is a sizeable part of, `NO_WORD` or `UNCLEAR`."""
    if len(words) == 0:
        return np.full(len(traces), NO_WORD)
    heights = words[:, 3] - words[:, 1]
    padded = words + np.array([-1, -1, 1, 1]) * (0.07 * heights[:, None] + 1.5)
    inside, share = intersections(traces, padded) / areas(traces)[:, None], (traces[:, 3:] - traces[:, 1:2]) / heights
    is_part = (inside > 0.85) & (share > 0.33)
    nearest = (is_part + intersections(traces, words) / areas(traces)[:, None] + 0.1 * share.clip(0, 1)).argmax(1)
    is_unclear = ((inside > 0.75) & (share > 0.22)).any(1)
    return np.where(is_part.any(1), nearest, np.where(is_unclear, UNCLEAR, NO_WORD))


def stacked(boxes: Sequence[np.ndarray]) -> np.ndarray:
    """The boxes of several frames, as those of one tall frame."""
    return np.concatenate([part + _FRAME_SPACING * np.array([0, n, 0, n]) for n, part in enumerate(boxes)], dtype="f4")


def as_one_frame(frames: Sequence[Described]) -> tuple[Tensor, Tensor, Tensor]:
    """Features in half precision, boxes and style of several frames' traces."""
    whole = Described.joined(frames)
    boxes = stacked([frame.boxes for frame in frames])
    return torch.from_numpy(whole.features).half(), torch.from_numpy(boxes), torch.from_numpy(whole.style)


class TraceExamples:
    """Draws photographs.

    Args:
        synthetic_share: the share of them that are rendered scenes, and not copies of the run's `data`.
    """

    def __init__(self, fonts: str | None, word_list: str | None, synthetic_share: float) -> None:
        require(0 <= synthetic_share <= 1, f"synthetic_share must be from 0 to 1, not {synthetic_share}")
        self.generator = PhotoGenerator(FontSet(fonts), Texts(word_list))
        self.synthetic_share = synthetic_share
        self.photos: list[LabelledPhoto] = []
        self.backdrops: list[LabelledPhoto] = []

    def load(self, photos: PhotoSet) -> None:
        """Keep the photos in memory, and take their backgrounds for the scenes."""
        photos.require_trainable()
        require(photos.has_boxes, f"{photos.name} has no word boxes, which grouping is learned from")
        self.photos = [photo.within(_LARGEST_PHOTO) for photo in photos.without_unreadable()]
        self.backdrops = [_without_words(photo.within(800)) for photo in self.photos]

    def draw(self, random: np.random.Generator) -> LabelledPhoto:
        if random.random() < _NOISE_SHARE:
            grain = log_uniform(random, 1, 8)
            noise = np.dstack([smooth_noise((240, 320), grain, random) for _ in range(3)])
            return LabelledPhoto(
                (128 + log_uniform(random, 3, 90) * noise).clip(0, 255).astype(np.uint8), np.zeros((0, 4)), []
            )
        if random.random() < self.synthetic_share:
            backdrop = self.backdrops[random.integers(len(self.backdrops))]
            is_real = random.random() < 0.75
            return self.generator.draw(random, altered(backdrop, random, (0.8, 1.6), True) if is_real else None)
        return altered(self.photos[int(random.integers(len(self.photos)))], random, (0.5, 2.0))


def _without_words(photo: LabelledPhoto) -> LabelledPhoto:
    pixels = photo.pixels.copy()
    for left, top, right, bottom in (photo.boxes + np.array([-2, -2, 2, 2])).clip(0).astype(int):
        if (word := pixels[top:bottom, left:right]).size:
            word[:] = np.median(np.concatenate([word[0], word[-1]]), 0)
    return LabelledPhoto(pixels, np.zeros((0, 4)), [])


def training_and_test(data: DictConfig) -> tuple[PhotoSet, PhotoSet | None]:
    """The photos of a config as the set to train on or, if they are a test split, its `train` split and themselves."""
    photos: PhotoSet = settings.build(data).whole_photos().without_unreadable()
    is_test = photos.is_for_testing and "split" in data
    training: PhotoSet = settings.build(data, split="train").whole_photos().without_unreadable() if is_test else photos
    training.require_trainable()
    return training, photos if is_test else None
