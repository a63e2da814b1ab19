"""Keeps pixels that the model cannot explain from dragging the fit."""

from dataclasses import dataclass

import torch
from torch import Tensor

from irseg.errors import require
from irseg.optim import cauchy_weights

# About the squared colour error of rounding to 8 bits.
NOISE_FLOOR = 1e-5
_SATURATED = 0.985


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

    def ceiling(self, observed: Tensor) -> Tensor:
        """What a prediction is clipped to before it is compared: the observed value, where the sensor was saturated."""
        return torch.threshold(observed, _SATURATED if self.clipping else torch.inf, torch.inf)

    def weights(self, squares: Tensor, all_squares: Tensor) -> Tensor:
        """Cauchy weights of (B, 1, ...) squared residuals, on the scale of `all_squares`."""
        if self.outlier_scale is None:
            return torch.ones_like(squares)
        typical = all_squares.sqrt().mean(list(range(1, squares.ndim)), keepdim=True).square()
        return cauchy_weights(squares, self.outlier_scale * (typical + NOISE_FLOOR).sqrt())
