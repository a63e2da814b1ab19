"""How good a fit is."""

from itertools import compress

import cv2
import kornia.metrics
import numpy as np
import torch
from torch import Tensor

from irseg.data.words import Word
from irseg.imaging.resampling import to_pixels
from irseg.rendering import Phong
from irseg.segmentation.result import Segmentation

_HIGHEST_PSNR = 100.0
# Those of Wang et al. (2004).
_SSIM_WINDOW, _SSIM_SIGMA, _SSIM_FLOORS = 11, 1.5, (0.01**2, 0.03**2)


def overlap(mask: Tensor, truth: Tensor) -> tuple[float, float]:
    """The F-score and the intersection over union of the text class. Two empty masks agree perfectly."""
    both, total = int((mask & truth).sum()), int(mask.sum() + truth.sum())
    return (2 * both / total, both / (total - both)) if total else (1.0, 1.0)


def psnr(image: Tensor, reference: Tensor) -> float:
    """Peak signal-to-noise ratio in dB, with `image` clipped to [0, 1], and at most 100."""
    return min(_HIGHEST_PSNR, float(kornia.metrics.psnr(image.clamp(0, 1), reference.to(image.device), 1.0)))


def ssim(image: Tensor, reference: Tensor) -> float:
    """The mean structural similarity of two (C, H, W) images, with `image` clipped to [0, 1]."""
    side = min(_SSIM_WINDOW, (min(image.shape[1:]) - 1) | 1)
    x, y = (np.ascontiguousarray(to_pixels(one.detach()), np.float32) for one in (image.clamp(0, 1), reference))
    # Kornia gives the same, in ten times the time.
    mean_x, mean_y, squares, product = (
        cv2.GaussianBlur(moment, (side, side), _SSIM_SIGMA) for moment in (x, y, x * x + y * y, x * y)
    )
    both, each = mean_x * mean_y, mean_x**2 + mean_y**2
    brightness = (2 * both + _SSIM_FLOORS[0]) / (each + _SSIM_FLOORS[0])
    return float((brightness * (2 * (product - both) + _SSIM_FLOORS[1]) / (squares - each + _SSIM_FLOORS[1])).mean())


def score_word(word: Word, result: Segmentation) -> dict[str, float]:
    """Every measure that the word's ground truth allows. F and IoU are percentages, and lengths are input pixels."""
    rendering = result.render()
    scores = {"psnr": psnr(rendering, word.image), "ssim": ssim(rendering, word.image), "sigma": result.sigma}
    scores["has_negative_term"] = float((result.scene.colors < 0).any())
    if result.light_is_known is not None:
        scores["light_is_known"] = float(result.light_is_known)
    if word.mask is not None:
        known = ... if word.ignored is None else ~word.ignored
        scores["f"], scores["iou"] = (100 * share for share in overlap(result.mask[known], word.mask[known]))
    if word.scene is not None:
        scores["true_sigma"] = float(word.scene.sigma)
        scores["true_highlight"] = float(word.scene.colors[0, :, 1].max())
        # A segmenter that only finds flat colours has estimated neither blur nor light.
        if result.shading.terms != ("ambient",):
            offset = (result.scene.light - word.scene.light)[0]
            scores["sigma_error"] = abs(result.sigma - scores["true_sigma"])
            scores["light_position_error"] = float(offset[:2].norm())
            scores["light_height_error"] = float(offset[2].abs())
            scores |= _material_errors(word, result)
    return scores


def _material_errors(word: Word, result: Segmentation) -> dict[str, float]:
    """Root mean squares in grey levels: of the rendered highlight, and of the two colours straight below the light."""
    assert word.mask is not None
    assert word.scene is not None
    truth = Segmentation(word.mask, word.scene, Phong(), result.size)
    highlights, surfaces = zip(*map(_highlight_and_surfaces, (result, truth)), strict=True)
    errors = {"highlight_error": highlights, "surface_error": surfaces}
    return {name: 255 * float((ours - true).square().mean().sqrt()) for name, (ours, true) in errors.items()}


def _highlight_and_surfaces(fit: Segmentation) -> tuple[Tensor, Tensor]:
    terms, is_glossy = fit.shading.terms, [term in fit.shading.highlights for term in fit.shading.terms]
    highlight = sum(map(fit.render, compress(terms, is_glossy)), torch.zeros(3, *fit.mask.shape))
    return highlight, fit.scene.colors[0, :, ~torch.tensor(is_glossy)].sum(1)
