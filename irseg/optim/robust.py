"""Robust kernels: elementwise functions of squared residuals that grow more slowly than those do."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, TypeVar

import numpy as np
import torch
from torch import Tensor

from irseg.errors import require

Kernel = Callable[[Tensor], Tensor]
Values = TypeVar("Values", Tensor, np.ndarray)


@dataclass(frozen=True)
class _Scaled:
    scale: float = 1.0

    def __post_init__(self) -> None:
        require(self.scale > 0, f"a kernel's scale must be positive, not {self.scale}")


class Cauchy(_Scaled):
    """`scale² log(1 + squares / scale²)`: a residual of `scale` counts half, and a far larger one hardly at all."""

    def __call__(self, squares: Tensor) -> Tensor:
        return squares.log1p() if self.scale == 1 else self.scale**2 * (squares / self.scale**2).log1p()


class Huber(_Scaled):
    """The square up to a residual of `scale`, and linear in the residual beyond. It is convex."""

    def __call__(self, squares: Tensor) -> Tensor:
        beyond = 2 * self.scale * squares.clamp(min=self.scale**2).sqrt() - self.scale**2
        return torch.where(squares > self.scale**2, beyond, squares)


def with_weights(kernel: Kernel, squares: Tensor) -> tuple[Tensor, Tensor]:
    """A kernel's values, and its derivatives: the weights of iteratively reweighted least squares.

    >>> with_weights(Huber(2), torch.tensor([1.0, 16]))
    (tensor([ 1., 12.]), tensor([1.0000, 0.5000]))
    """
    if type(kernel) is Cauchy:
        return kernel(squares), cauchy_weights(squares, kernel.scale)
    with torch.enable_grad():
        losses = kernel(squares := squares.detach().requires_grad_())
        return losses.detach(), torch.autograd.grad(losses.sum(), squares)[0]


def cauchy_weights(squares: Values, scale: Any) -> Values:
    """The derivative of `Cauchy`, for a scale that may be an array.

    >>> cauchy_weights(np.array([0.0, 2.0, 6.0]) ** 2, 2.0)
    array([1. , 0.5, 0.1])
    """
    return (variance := scale**2) / (variance + squares)
