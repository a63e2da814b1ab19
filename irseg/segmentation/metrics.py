"""How good a fit is."""

import math

from torch import Tensor

from irseg.data.words import Word
from irseg.segmentation.result import Segmentation

_HIGHEST_PSNR = 100.0


def overlap(mask: Tensor, truth: Tensor) -> tuple[float, float]:
    """The F-score and the intersection over union of the text class. Two empty masks agree perfectly."""
    both, total = int((mask & truth).sum()), int(mask.sum() + truth.sum())
    return (2 * both / total, both / (total - both)) if total else (1.0, 1.0)


def psnr(image: Tensor, reference: Tensor) -> float:
    """Peak signal-to-noise ratio in dB, with `image` clipped to [0, 1], and at most 100."""
    error = float((image.clamp(0, 1) - reference.to(image.device)).square().mean())
    return min(_HIGHEST_PSNR, -10 * math.log10(error)) if error else _HIGHEST_PSNR


def score_word(word: Word, result: Segmentation) -> dict[str, float]:
    """Every measure that the word's ground truth allows. F and IoU are percentages, and lengths are input pixels."""
    scores = {"psnr": psnr(result.render(), word.image), "sigma": result.sigma}
    if word.mask is not None:
        scores["f"], scores["iou"] = (100 * share for share in overlap(result.mask, word.mask))
    if word.scene is not None:
        scores["true_sigma"] = float(word.scene.sigma)
        scores["true_highlight"] = float(word.scene.colors[0, :, 1].max())
        # A segmenter that only finds flat colours has estimated neither blur nor light.
        if result.shading.terms != ("ambient",):
            offset = (result.scene.light - word.scene.light)[0]
            scores["sigma_error"] = abs(result.sigma - scores["true_sigma"])
            scores["light_position_error"] = float(offset[:2].norm())
            scores["light_height_error"] = float(offset[2].abs())
    return scores
