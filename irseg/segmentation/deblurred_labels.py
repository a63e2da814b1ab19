"""The label step of `joint`: soft labels, optimised through the blur, against the prior."""

from dataclasses import dataclass, replace

import torch
from torch import Tensor

from irseg.errors import require
from irseg.rendering import Renderer, gaussian_blur
from irseg.segmentation.base import Fit

_NOISE_FLOOR = 1e-5
_BRIGHT = 0.985


@dataclass(frozen=True)
class LabelsThroughBlur:
    """Lowers `data_weight · Σ w |B + (G * t)(F − B) − I|² / (2 s²) + KL(t ‖ prior)` over the soft labels t.

    F and B are the two layers, and s² is the squared contrast that the fit cannot tell from its own residual. So the
    image corrects the prior where the physical model holds, and the prior decides alone where it does not. The
    weight w is low at pixels that fit no mixture of the two materials, and the next lighting fit uses it too.

    Attributes:
        steps: damped mean-field updates; 0 keeps the labels, and only explains them.
        damping: the share of the way to its fixed point that each update goes.
        prior_weight: scales the prior's logits; at 0 the prior is only the start.
        smoothness: the pull of a pixel's neighbours, for use without a prior.
        model_error: a floor for s, as a share of the contrast between the layers.
        outlier_scale: a residual of this many times the typical one halves w; None weighs all pixels alike.
        clipping: whether a saturated pixel agrees with any prediction that is at least as bright.
        bias: added to the logits; below 0 it thins the strokes.
    """

    steps: int
    damping: float
    data_weight: float
    prior_weight: float
    smoothness: float
    model_error: float
    outlier_scale: float | None
    clipping: bool
    bias: float = 0.0

    def __post_init__(self) -> None:
        weights = self.steps, self.data_weight, self.prior_weight, self.smoothness, self.model_error
        require(
            min(weights) >= 0 and 0 < self.damping <= 1,
            "the label step takes no negative value, and a damping in (0, 1]",
        )
        require(self.outlier_scale is None or self.outlier_scale > 0, "outlier_scale must be positive, or null")

    def __call__(self, fit: Fit, renderer: Renderer) -> Fit:
        layers = renderer.layers(fit.scene, fit.images.shape[2:], fit.pixel_size)
        blur = renderer.blur(fit.scene, fit.pixel_size)
        background, contrast = layers[:, 0], layers[:, 1] - layers[:, 0]
        logits = fit.soft_logits()
        seen = blur(logits.sigmoid())
        predicted = torch.addcmul(background, seen, contrast)
        images = fit.images
        if self.clipping:
            images = torch.where(images >= _BRIGHT, torch.maximum(images, predicted), images)
        residual = images - predicted
        squares = _dot(residual, residual)
        # Along the line between the layers a residual may be a wrong label; off it, it cannot be.
        pull, span = _dot(residual, contrast), _dot(contrast, contrast) + _NOISE_FLOOR
        target = (seen + pull / span).clamp_(-0.1, 1.1)
        move = target - seen
        unexplained = squares - move * (2 * pull - move * span)
        mean_square = squares.mean((2, 3), keepdim=True)
        weights = None
        precision = self.data_weight * span / (mean_square + self.model_error**2 * span)
        if self.outlier_scale is not None:
            typical = squares.sqrt().mean((2, 3), keepdim=True).square() + _NOISE_FLOOR
            weights = 1 / (1 + squares / (self.outlier_scale**2 * typical))
            precision = precision / (1 + unexplained / (self.outlier_scale**2 * typical))

        anchor = self.bias if fit.prior is None else self.prior_weight * fit.prior + self.bias
        for step in range(self.steps):
            labels = logits.sigmoid()
            seen = blur(labels) if step else seen
            goal = blur(precision * (target - seen)) + anchor
            if self.smoothness:
                goal = goal + self.smoothness * (2 * gaussian_blur(labels, 1.0) - 1)
            logits = torch.lerp(logits, goal, self.damping)
        variance = fit.images.var((2, 3), correction=0).sum(1)
        explained = (1 - mean_square.flatten() / (variance + _NOISE_FLOOR)).clamp(min=0)
        return replace(
            fit, scores=logits.sigmoid() - 0.5, logits=logits, weights=weights, unclipped=images, explained=explained
        )


def _dot(first: Tensor, second: Tensor) -> Tensor:
    return (first * second).sum(1, keepdim=True)
