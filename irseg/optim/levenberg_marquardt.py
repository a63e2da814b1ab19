"""Batched Levenberg-Marquardt with box bounds and Jacobians from autograd."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from enum import IntEnum

import torch
from torch import Tensor

from irseg.batch import Batch
from irseg.errors import require

Residual = Callable[..., Tensor]
Pair = tuple[Tensor, Tensor]


class Status(IntEnum):
    """Why the solver stopped on one problem."""

    STEP_LIMIT = 0
    CONVERGED = 1
    NOT_FINITE = 2


@dataclass(frozen=True, eq=False)
class Solution(Batch):
    """The best `params` (B, P) that were found and, each (B,), their `cost` (the sum of squared residuals), the last
    `damping`, the number of `steps` tried and the `Status`."""

    params: Tensor
    cost: Tensor
    damping: Tensor
    steps: Tensor
    status: Tensor


def linearize(residual: Residual, params: Tensor, data: Sequence[Tensor], points: int) -> tuple[Tensor, Tensor]:
    """The residuals (B, C N) and their Jacobian (B, P, C N) at `params` (B, P).

    Each of the N points sees its own copy of the parameters, so one backward pass per channel gives every point's
    derivatives. On small problems that is several times faster than forward mode.
    """
    with torch.enable_grad():
        copies = params.detach()[..., None].expand(-1, -1, points).requires_grad_()
        values = residual(copies, *data)
        if not values.requires_grad:
            return values.flatten(1), values.new_zeros(*params.shape, values[0].numel())
        rows = [torch.autograd.grad(channel.sum(), copies, retain_graph=True)[0] for channel in values.unbind(1)]
    return values.detach().flatten(1), torch.cat(rows, 2)


@dataclass(frozen=True)
class LevenbergMarquardt:
    """Minimises `|residual(params, *data)|²` for B independent problems.

    A step solves `(JᵀJ + λ D) δ = −Jᵀr` with a diagonal D, and is kept if the cost falls. Each problem has its own λ,
    which follows the ratio of the actual to the predicted fall. A parameter that presses against its bound sits the
    step out.

    Attributes:
        max_steps: the most steps to try, rejected ones included.
        damping: the first λ.
        tolerance: a problem has converged when a step is predicted to lower its cost by less than this share.
        scale_floor: D is the diagonal of JᵀJ, raised to at least this share of its largest entry. 1 is Levenberg's
            damping, for parameters of similar scale; near 0 it is Marquardt's, which frees the weak ones.

    >>> t = torch.linspace(0, 1, 20)[None]
    >>> decay = lambda rate, t, y: torch.exp(-rate * t[:, None]) - y[:, None]
    >>> LevenbergMarquardt()(decay, torch.ones(1, 1), [t, torch.exp(-3 * t)]).params.round(decimals=3)
    tensor([[3.]])
    """

    max_steps: int = 100
    damping: float = 1e-3
    tolerance: float = 1e-6
    scale_floor: float = 1.0

    def __post_init__(self) -> None:
        require(self.max_steps >= 0 and self.tolerance >= 0, "the solver's max_steps and tolerance cannot be negative")
        require(min(self.damping, self.scale_floor) > 0, "the solver's damping and scale_floor must be positive")

    @torch.no_grad()
    def __call__(
        self,
        residual: Residual,
        start: Tensor,
        data: Sequence[Tensor] = (),
        bounds: Pair | None = None,
        linearizer: Callable[..., Pair] | None = None,
    ) -> Solution:
        """Solve from `start` (B, P).

        Args:
            residual: maps parameters (B, P, N) or (B, P, 1), and `data`, to residuals (B, C, N). Point n may read only
                column n of the parameters. A problem without that structure has N = 1.
            data: tensors whose first dimension is B. Finished problems are dropped from them.
            bounds: the lowest and the highest value of each parameter, each (P,).
            linearizer: replaces `linearize`; it is called with the parameters (B, P) and `data`.
        """
        unbounded = torch.full_like(start[0], torch.inf)
        lower, upper = (-unbounded, unbounded) if bounds is None else bounds
        params = start.clamp(lower, upper)
        first = linearizer(params, *data) if linearizer else None
        values = residual(params[..., None], *data) if first is None else first[0]
        points, cost = values.shape[-1], values.square().flatten(1).sum(1)
        status = torch.where(cost.isfinite(), Status.STEP_LIMIT, Status.NOT_FINITE)
        live = result = Solution(params, cost, torch.full_like(cost, self.damping), torch.zeros_like(status), status)
        index = torch.arange(len(start), device=start.device)
        linearizer = linearizer or (lambda params, *data: linearize(residual, params, data, points))
        for number in range(self.max_steps):
            model = first if first and number == 0 else linearizer(live.params, *data)
            live = self._step(residual, live, data, model, (lower, upper))
            # Looking at the statuses would make a GPU wait, so there the finished problems only stand still.
            if start.is_cpu and number + 1 < self.max_steps and not (running := live.status == Status.STEP_LIMIT).all():
                result = result.with_items(index, live)
                index, live, data = index[running], live[running], [tensor[running] for tensor in data]
                if len(index) == 0:
                    break
        return result.with_items(index, live)

    def _step(self, residual: Residual, now: Solution, data: Sequence[Tensor], model: Pair, bounds: Pair) -> Solution:
        (values, jacobian), (lower, upper) = model, bounds
        gradient = (jacobian @ values[..., None])[..., 0]
        free = ~(((now.params <= lower) & (gradient > 0)) | ((now.params >= upper) & (gradient < 0)))
        gradient = gradient * free
        hessian = (jacobian @ jacobian.mT) * (free[:, None] & free[..., None])

        limits = torch.finfo(values.dtype)
        diagonal = hessian.diagonal(dim1=1, dim2=2)
        scale = diagonal.maximum(self.scale_floor * diagonal.amax(1, keepdim=True)).clamp(min=limits.tiny**0.5)
        step = torch.linalg.solve_ex(hessian + (now.damping[:, None] * scale).diag_embed(), -gradient).result
        trial = (now.params + step).clamp(lower, upper)
        cost = residual(trial[..., None], *data).square().sum((1, 2))

        def predicted_fall(move: Tensor) -> Tensor:
            return -(move * (2 * gradient + (hessian @ move[..., None])[..., 0])).sum(1)

        running = now.status == Status.STEP_LIMIT
        accepted = running & (cost < now.cost)
        gain = (now.cost - cost) / predicted_fall(trial - now.params).clamp(min=limits.tiny)
        factor = torch.where(accepted, (1 - (2 * gain - 1) ** 3).clamp(min=0.1), 8.0)
        stalled = (step.abs() <= limits.eps * now.params.abs()).all(1)
        converged = stalled | (predicted_fall(step).abs() <= self.tolerance * now.cost)
        status = torch.where(converged, Status.CONVERGED, Status.STEP_LIMIT)
        status = torch.where(hessian.sum((1, 2)).isfinite(), status, Status.NOT_FINITE)
        return Solution(
            params=torch.where(accepted[:, None], trial, now.params),
            cost=torch.where(accepted, cost, now.cost),
            damping=torch.where(running, (now.damping * factor).clamp(min=limits.eps), now.damping),
            steps=now.steps + running,
            status=torch.where(running, status, now.status),
        )
