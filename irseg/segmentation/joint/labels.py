"""The label step of `joint`: soft labels, optimised through the blur, against the prior."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import torch
from torch import Tensor

from irseg.batch import Batch
from irseg.errors import require
from irseg.rendering import Renderer, gaussian_blur
from irseg.rendering.blur import Blur
from irseg.segmentation.base import Fit, without_bookkeeping
from irseg.segmentation.physical.robustness import NOISE_FLOOR, Robustness

# What a blur of this σ removes is the fine detail that `ridge_gain` adds again.
_DETAIL_SIGMA = 1.5


@dataclass(frozen=True, eq=False)
class Comparison(Batch):
    """The image against the re-rendering, reduced to one channel. Each field is (B, 1, H, W).

    Attributes:
        logits: of the labels t that were rendered.
        seen: G * t.
        target: the G * t that would explain each pixel best.
        misfit: the colour distance that even the target leaves, in units of the contrast between the layers.
        precision: how firmly the pixel asks for its target.
    """

    logits: Tensor
    seen: Tensor
    target: Tensor
    misfit: Tensor
    precision: Tensor

    def features(self, blur: Blur) -> Tensor:
        """The feedback network's (B, 6, H, W) input, each channel of a size near 1."""
        shortfall = self.target - self.seen
        planes = self.logits / 4, 2 * self.target - 1, 3 * shortfall, 6 * blur(shortfall), 3 * self.misfit
        return torch.cat([*planes, self.precision.sqrt() / 4], 1).clamp_(-3, 3)


@dataclass(frozen=True)
class LabelsThroughBlur:
    """Lowers `data_weight · Σ w |B + (G * t)(F − B) − I|² / (2 s²) + KL(t ‖ prior)` over the soft labels t.

    F and B are the two layers, s² is the fit's mean squared residual, and w is low where a pixel fits no mixture of
    the two materials. So the image corrects the prior where the physical model holds, and the prior decides alone
    where it does not.

    Attributes:
        steps: damped mean-field updates; 0 keeps the labels as they are.
        damping: the share of the way to its fixed point that each update goes.
        prior_weight: scales the prior's logits; at 0 the prior is only the start.
        smoothness: the pull of a pixel's neighbours, which stands in when there is no prior.
        model_error: a floor for s, as a share of the contrast between the layers.
        bias: added to the final logits. Below 0 it thins the strokes where their edges are uncertain.
        ridge_gain: how much of the final labels' own fine detail is added to them again. A stroke or a gap that is
            thinner than a working pixel never covers half of one, and would vanish from the mask.
        feedback: with a prior, maps `Comparison.features` to a correction of its logits and a logit that scales w.
    """

    steps: int
    damping: float
    data_weight: float
    prior_weight: float
    smoothness: float
    model_error: float
    robustness: Robustness
    bias: float = 0.0
    ridge_gain: float = 0.0
    feedback: Callable[[Tensor], Tensor] | None = None

    def __post_init__(self) -> None:
        weights = self.steps, self.data_weight, self.prior_weight, self.smoothness, self.model_error
        require(min(weights) >= 0, "the label step takes no negative setting")
        require(0 < self.damping <= 1, f"damping must be above 0 and at most 1, not {self.damping}")

    def __call__(self, fit: Fit, renderer: Renderer) -> Fit:
        return without_bookkeeping(lambda: self._labelled(fit, renderer))

    def _labelled(self, fit: Fit, renderer: Renderer) -> Fit:
        blur = renderer.blur(fit.scene, fit.pixel_size)
        comparison, mean_square = self.compare(fit, renderer, blur)
        logits = self.solve(comparison, fit.prior, blur) + self.bias
        labels = logits.sigmoid()
        labels = labels.lerp(gaussian_blur(labels, _DETAIL_SIGMA), -self.ridge_gain).clamp_(0, 1)
        centered = fit.images - fit.images.mean((2, 3), keepdim=True)
        explained = 1 - mean_square / (centered.square_().mean((2, 3)).sum(1) + NOISE_FLOOR)
        return replace(fit, scores=labels - 0.5, logits=logits, explained=explained.clamp(min=0))

    def compare(self, fit: Fit, renderer: Renderer, blur: Blur) -> tuple[Comparison, Tensor]:
        """The comparison, and the (B,) mean squared length of the residual."""
        background, text = renderer.layers(fit.scene, fit.images.shape[2:], fit.pixel_size).unbind(1)
        logits, contrast = fit.soft_logits(), text.sub_(background)
        seen = blur(logits.sigmoid())
        # The residual's negative, which is made in place.
        excess = background.addcmul_(seen, contrast).clamp_(max=self.robustness.ceiling(fit.images)).sub_(fit.images)
        squares, push, span = _dot(excess, excess), _dot(excess, contrast), _dot(contrast, contrast).add_(NOISE_FLOOR)
        # Along the line between the layers a residual may be a wrong label; off it, it cannot be.
        target = seen.addcdiv(push, span, value=-1).clamp_(-0.3, 1.3)
        move = target - seen
        unexplained = squares.addcmul(move, push.mul_(2).addcmul_(move, span)).clamp_(min=0)
        mean_square = squares.mean((2, 3), keepdim=True)
        precision = span / (mean_square + NOISE_FLOOR).add(span, alpha=self.model_error**2)
        precision *= self.robustness.weights(unexplained, squares)
        return Comparison(logits, seen, target, unexplained.div_(span).sqrt_(), precision), mean_square.flatten()

    def solve(self, comparison: Comparison, prior: Tensor | None, blur: Blur) -> Tensor:
        """The new logits. Differentiable in the feedback network, which is trained through it."""
        logits, seen, precision = comparison.logits, comparison.seen, self.data_weight * comparison.precision
        if prior is not None and self.feedback is not None and self.steps:
            correction, trust = self.feedback(comparison.features(blur)).to(prior.dtype).split(1, 1)
            logits = prior = prior + correction
            precision, seen = 2 * precision * trust.sigmoid(), blur(logits.sigmoid())
        for step in range(self.steps):
            seen = blur(logits.sigmoid()) if step else seen
            if prior is None:
                anchor = self.smoothness * (2 * gaussian_blur(logits.sigmoid(), 1.0) - 1)
            else:
                anchor = self.prior_weight * prior
            logits = torch.lerp(logits, anchor + blur(precision * (comparison.target - seen)), self.damping)
        return logits


def _dot(first: Tensor, second: Tensor) -> Tensor:
    """Over the channels, in half the passes of a product and its sum."""
    (one, other), *pairs = zip(first.chunk(3, 1), second.chunk(3, 1), strict=True)
    total = one * other
    for one, other in pairs:
        total.addcmul_(one, other)
    return total
