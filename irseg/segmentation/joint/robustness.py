"""Keeps pixels that the model cannot explain from dragging the fit."""

from dataclasses import dataclass

import torch
from torch import Tensor

from irseg.errors import require
from irseg.optim import cauchy_weights

# About the squared colour error of rounding to 8 bits.
NOISE_FLOOR = 1e-5
_SATURATED = 0.985
_SATURATED_WEIGHT = 0.1


@dataclass(frozen=True)
class Robustness:
    """Shared by the lighting step and the label step.

    Attributes:
        outlier_scale: a residual of this many times the mean one halves a pixel's weight; None weighs all alike.
        clipping: whether a saturated channel agrees with any prediction that is at least as bright.
    """

    outlier_scale: float | None
    clipping: bool

    def __post_init__(self) -> None:
        require(self.outlier_scale is None or self.outlier_scale > 0, "outlier_scale must be positive, or null")

    def unclip(self, observed: Tensor, predicted: Tensor) -> Tensor:
        """The observed values, as bright as predicted where the sensor was saturated."""
        if not self.clipping:
            return observed
        return torch.addcmul(observed, (observed >= _SATURATED).to(observed.dtype), (predicted - observed).relu_())

    def exposure_weights(self, observed: Tensor) -> Tensor:
        """(B, 1, ...) weights, low where a channel is saturated. Not zero, as a whole layer may be plain white."""
        saturated = (observed.amax(1, keepdim=True) >= _SATURATED) & self.clipping
        return torch.where(saturated, _SATURATED_WEIGHT, 1.0).to(observed.dtype)

    def weights(self, squares: Tensor, all_squares: Tensor) -> Tensor:
        """Cauchy weights of (B, 1, ...) squared residuals, on the scale of `all_squares`."""
        if self.outlier_scale is None:
            return torch.ones_like(squares)
        typical = all_squares.sqrt().mean(list(range(1, squares.ndim)), keepdim=True).square()
        return cauchy_weights(squares, self.outlier_scale * (typical + NOISE_FLOOR).sqrt())
