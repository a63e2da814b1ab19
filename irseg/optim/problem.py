"""B independent least-squares problems: their cost, and its Gauss-Newton model from autograd."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import torch
from torch import Tensor

from irseg.batch import Batch
from irseg.optim.least_squares import bounded_lstsq
from irseg.optim.robust import Kernel, with_weights

Residual = Callable[..., Tensor]
Pair = tuple[Tensor, Tensor]
# It damps the step of the linear parameters, which keeps dependent columns solvable and moves no minimum.
_RIDGE = 1e-6
# Up to this many points in a batch, an operation's time is mostly that of calling it.
_FEW_POINTS = 1000


def linearize(residual: Residual, params: Tensor, data: Sequence[Tensor], points: int, channels: int = 0) -> Pair:
    """The residuals (B, C N) and their Jacobian (B, P, C N) at `params` (B, P).

    Each of the N points sees its own copy of the parameters, so one backward pass per channel gives every point's
    derivatives. On small problems that is several times faster than forward mode. Tiny ones whose number of `channels`
    is known are repeated for each, which takes a single pass.
    """
    count, repeats = len(params), channels if channels > 1 and len(params) * points <= _FEW_POINTS else 1
    params, *data = (torch.cat([part.detach()] * repeats) if repeats > 1 else part.detach() for part in (params, *data))
    with torch.enable_grad():
        copies = params[..., None].expand(-1, -1, points).requires_grad_()
        values = residual(copies, *data)
        if not values.requires_grad:
            return values[:count].flatten(1), values.new_zeros(count, params.shape[1], values[0].numel())
        parts = [values.unflatten(0, (repeats, count)).diagonal(dim1=0, dim2=2)] if repeats > 1 else values.unbind(1)
        rows = [torch.autograd.grad(part.sum(), copies, retain_graph=True)[0] for part in parts]
    return values.detach()[:count].flatten(1), torch.cat(rows[0].chunk(repeats) if repeats > 1 else rows, 2)


@dataclass(frozen=True, eq=False)
class Model(Batch):
    """At `params` (B, P): the (B,) `cost`, and half its `gradient` and half its Gauss-Newton `hessian`."""

    params: Tensor
    cost: Tensor
    gradient: Tensor
    hessian: Tensor


@dataclass(frozen=True, eq=False)
class Problem:
    """The cost `Σ_n kernel(|residual(params, *data)_n|²) + |penalty (params, 1)|²`, between (B, P) bounds.

    `LevenbergMarquardt.__call__` describes the fields.
    """

    residual: Residual
    data: Sequence[Tensor]
    lower: Tensor
    upper: Tensor
    channels: int
    points: int
    kernel: Kernel | None
    penalty: Tensor | None
    linear: int
    linearizer: Callable[..., Pair] | None

    def __getitem__(self, rows: Tensor) -> "Problem":
        data, penalty = [tensor[rows] for tensor in self.data], None if self.penalty is None else self.penalty[rows]
        return replace(self, data=data, lower=self.lower[rows], upper=self.upper[rows], penalty=penalty)

    def cost(self, params: Tensor) -> Tensor:
        """(B,), differentiable."""
        squares = self.residual(params[..., None], *self.data).square().sum(1)
        cost = (squares if self.kernel is None else self.kernel(squares)).sum(1)
        return cost if self.penalty is None else cost + _penalized(self.penalty, params).square().sum((1, 2))

    def is_free(self, params: Tensor, gradient: Tensor) -> Tensor:
        """(B, P) booleans, False where a parameter presses against its bound."""
        return ~(((params <= self.lower) & (gradient >= 0)) | ((params >= self.upper) & (gradient <= 0)))

    def model(self, params: Tensor) -> Model:
        """At `params`, once the linear ones have been solved for the others."""
        if self.linearizer is None:
            values, jacobian = linearize(self.residual, params, self.data, self.points, self.channels)
        else:
            values, jacobian = self.linearizer(params, *self.data)
        losses, weights = self._losses(values)
        weighted = self._weighted(jacobian, weights)
        hessian = weighted.bmm(jacobian.mT)
        if self.penalty is not None:
            hessian.baddbmm_(self.penalty[..., :-1].mT, self.penalty[..., :-1])
        cost, gradient = self._with_penalty(params, losses, weighted.bmm(values.unsqueeze(2)))
        if not self.linear:
            return Model(params, cost, gradient, hessian)
        own = slice(-self.linear, None)
        lower, upper, solved = self.lower[:, own], self.upper[:, own], (params := params.clone())[:, own]
        # `lstsq` would refuse the whole batch for one broken problem.
        gram, moments = hessian[:, own, own].nan_to_num(0, 0, 0), gradient[:, own].nan_to_num(0, 0, 0).neg_()
        gram.diagonal(dim1=1, dim2=2).mul_(1 + _RIDGE).add_(_RIDGE**2)
        step = bounded_lstsq(gram, moments, lower - solved, upper - solved)
        solved.add_(step).clamp_(lower, upper)
        values = values.unsqueeze(1).baddbmm(step.unsqueeze(1), jacobian[:, own])[:, 0]
        losses, weights = self._losses(values)
        gradient = jacobian.bmm(self._weighted(values.unsqueeze(1), weights).mT)
        return Model(params, *self._with_penalty(params, losses, gradient), hessian)

    def _weighted(self, rows: Tensor, weights: Tensor | None) -> Tensor:
        """(B, R, C N) rows times each point's weight."""
        return rows if weights is None else (rows.unflatten(2, (-1, self.points)) * weights).flatten(2)

    def _losses(self, values: Tensor) -> tuple[Tensor, Tensor | None]:
        """The (B,) cost of (B, C N) residuals, and the kernel's (B, 1, 1, N) weights."""
        if self.kernel is None:
            return values.square().sum(1), None
        losses, weights = with_weights(self.kernel, values.square().unflatten(1, (-1, self.points)).sum(1))
        return losses.sum(1), weights[:, None, None]

    def _with_penalty(self, params: Tensor, cost: Tensor, gradient: Tensor) -> Pair:
        """The cost and the (B, P) half gradient, from those of the residuals, (B,) and (B, P, 1)."""
        if self.penalty is not None:
            excess = _penalized(self.penalty, params)
            cost, gradient = cost + excess.square().sum((1, 2)), gradient.baddbmm_(self.penalty[..., :-1].mT, excess)
        return cost, gradient.squeeze(2)


def _penalized(penalty: Tensor, params: Tensor) -> Tensor:
    return penalty[..., -1:].baddbmm(penalty[..., :-1], params[..., None])
