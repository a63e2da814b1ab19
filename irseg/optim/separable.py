"""Variable projection: least squares over a few non-linear parameters, with the linear ones solved out."""

from collections.abc import Callable
from dataclasses import dataclass

import torch
from torch import Tensor

from irseg.optim.least_squares import ridge_lstsq
from irseg.optim.problem import linearize


@dataclass(frozen=True)
class Separable:
    """The model `targets ≈ coefficientsᵀ basis(params, *data)`, with `targets` (B, C, N) as the last of the data.

    `fixed_residual` holds the coefficients still. `residual` and `linearize` solve them afresh for any parameters, so
    Levenberg-Marquardt follows the valley along which both change together instead of crossing it in tiny steps.

    Attributes:
        basis: maps parameters (B, P, N) or (B, P, 1), and data, to (B, K, N), point by point.
        ridge: see `ridge_lstsq`.
    """

    basis: Callable[..., Tensor]
    ridge: float

    def coefficients(self, params: Tensor, *data: Tensor) -> Tensor:
        """The best (B, K, C) for (B, P, 1) parameters."""
        return ridge_lstsq(self.basis(params, *data[:-1]).mT, data[-1].mT, self.ridge)

    def fixed_residual(self, params: Tensor, coefficients: Tensor, *data: Tensor) -> Tensor:
        """(B, C, N) for given coefficients."""
        return coefficients.mT @ self.basis(params, *data[:-1]) - data[-1]

    def residual(self, params: Tensor, *data: Tensor) -> Tensor:
        """(B, C, N + K) for the best coefficients; the last K are the ridge's."""
        return self._remainder(self.basis(params, *data[:-1]), data[-1])[0]

    def linearize(self, params: Tensor, *data: Tensor) -> tuple[Tensor, Tensor]:
        """`residual` and Kaufman's Jacobian of it: the part of the fixed one that new coefficients cannot absorb."""
        basis, targets = self.basis(params[..., None], *data[:-1]), data[-1]
        values, coefficients = self._remainder(basis, targets)
        jacobian = linearize(self.fixed_residual, params, [coefficients, *data], targets.shape[2])[1]
        projected = -self._remainder(basis, jacobian.view(len(params), -1, targets.shape[2]))[0]
        return values.flatten(1), projected.view(*params.shape, -1)

    def _remainder(self, basis: Tensor, targets: Tensor) -> tuple[Tensor, Tensor]:
        coefficients = ridge_lstsq(basis.mT, targets.mT, self.ridge)
        penalty = (self.ridge * basis.shape[2]) ** 0.5 * coefficients.mT
        return torch.cat([coefficients.mT @ basis - targets, penalty], 2), coefficients
