"""Training masks for the readers: true masks, damaged in the ways that segmenters fail, without running any of them."""

from dataclasses import dataclass

import cv2
import numpy as np

from irseg.synthesis.font_set import FontSet
from irseg.synthesis.layout import neighbors, photograph, set_line
from irseg.synthesis.patterns import edge_band, log_uniform, scribble, shifted, smooth_noise, thickened
from irseg.synthesis.texts import Texts

_HEIGHT = 48


@dataclass(frozen=True)
class DamagedMask:
    """`mask` (H, W) shows `text`. `letters` (H, W) numbers the true pixels of its characters from 1, spaces aside."""

    mask: np.ndarray
    text: str
    letters: np.ndarray | None


def damaged_mask(fonts: FontSet, texts: Texts, random: np.random.Generator, severity: float = 1.0) -> DamagedMask:
    """A random word. `severity` scales how often each kind of damage strikes."""
    font, text = fonts.draw(random), texts.phrase(random)
    subject = set_line(text, font, random)
    others = neighbors(subject, lambda scale: set_line(texts.word(random), font, random, scale), random)
    layout = photograph(subject, others, lambda aspect: (_HEIGHT, max(8, round(_HEIGHT * aspect))), random)
    letters = np.where((layout.letters <= len(subject)) & (layout.ink > 0.3), layout.letters, 0)
    return DamagedMask(damaged_scores(layout.ink, layout.em, random, severity) > 0, text, letters)


def damaged_scores(ink: np.ndarray, em: float, random: np.random.Generator, severity: float) -> np.ndarray:
    """(H, W) scores from about −0.5 to 0.5, which are positive on the damaged mask of this coverage."""

    def strikes(chance: float) -> bool:
        return random.random() < chance * severity

    size = ink.shape
    if strikes(0.05):
        ink = thickened(ink, em * random.uniform(0.02, 0.06)) - ink
    elif strikes(0.07):
        relief = shifted(ink, *(em * random.normal(0, 0.045, 2)))
        ink = (relief - ink).clip(0) if random.random() < 0.5 else np.maximum(ink, relief)
    while strikes(0.2):
        ink = np.maximum(ink, edge_band(size, random) * (1 - thickened(ink, 2)))
    if strikes(0.07):
        ink = np.abs(ink - scribble(size, random))
    if strikes(0.65):
        sigma = em * log_uniform(random, 0.012, 0.075)
        ink = cv2.GaussianBlur(ink, (0, 0), sigma * log_uniform(random, 0.7, 1.5), sigmaY=sigma)
    ink = ink / max(ink.max(), 1e-3)
    if strikes(0.55):
        ink = ink + log_uniform(random, 0.04, 0.28) * smooth_noise(size, log_uniform(random, 1, 6), random)
    if strikes(0.4):
        ink = ink + log_uniform(random, 0.05, 0.3) * smooth_noise(size, log_uniform(random, 10, 50), random)
    if strikes(0.06):
        glare = (smooth_noise(size, 25, random) - 0.7).clip(0, 1)
        ink = ink + random.choice([-1, 1]) * glare * (1 + 0.4 * smooth_noise(size, 1.5, random))
    scores = ink - random.uniform(0.32, 0.62)
    return -scores if strikes(0.03) else scores
