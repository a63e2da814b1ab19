"""Batched Levenberg-Marquardt with bounds, robust kernels, Jacobians from autograd, and an implicit backward pass."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from enum import IntEnum

import torch
from torch import Tensor

from irseg.errors import require
from irseg.optim.implicit import needs_gradient, polished
from irseg.optim.problem import Model, Pair, Problem, Residual
from irseg.optim.robust import Cauchy, Kernel


class Status(IntEnum):
    """Why the solver stopped on one problem."""

    STEP_LIMIT = 0
    CONVERGED = 1
    NOT_FINITE = 2


@dataclass(frozen=True, eq=False)
class Solution(Model):
    """The `Model` at the best `params` that were found and, each (B,), the last `damping`, the number of `steps` tried
    and the `Status`. Only `params` is differentiable."""

    damping: Tensor
    steps: Tensor
    status: Tensor


@dataclass(frozen=True)
class LevenbergMarquardt:
    """Minimises `|residual(params, *data)|²` for B independent problems.

    A step solves `(JᵀJ + λ D) δ = −Jᵀr` with a diagonal D, and is kept if the cost falls. Each problem has its own λ,
    which follows the ratio of the actual to the predicted fall. A parameter that presses against its bound sits the
    step out.

    The solution is differentiable, once, in the `data` and the `penalty`. That derivative is the minimum's, so it is
    right where the solver has converged, and its memory does not grow with the steps.

    Attributes:
        max_steps: the most steps to try, rejected ones included.
        damping: the first λ.
        tolerance: a problem has converged when a step is predicted to lower its cost by less than this share.
        scale_floor: D is the diagonal of JᵀJ, raised to at least this share of its largest entry. 1 is Levenberg's
            damping, for parameters of similar scale; near 0 it is Marquardt's, which frees the weak ones.
        kernel: any elementwise function, such as `Cauchy`, to apply to each point's sum of squares.
        newton_steps: at the end, with the exact Hessian. Two take a converged solution to the precision of its type.

    >>> t = torch.linspace(0, 1, 20)[None]
    >>> decay = lambda rate, t, y: torch.exp(-rate * t[:, None]) - y[:, None]
    >>> truth = torch.tensor(3.0, requires_grad=True)
    >>> rate = LevenbergMarquardt()(decay, torch.ones(1, 1), [t, torch.exp(-truth * t)]).params
    >>> round(rate.item(), 3), round(torch.autograd.grad(rate, truth)[0].item(), 3)
    (3.0, 1.0)
    """

    max_steps: int = 100
    damping: float = 1e-3
    tolerance: float = 1e-6
    scale_floor: float = 1.0
    kernel: Kernel | None = None
    newton_steps: int = 0

    def __post_init__(self) -> None:
        counts = self.max_steps, self.newton_steps, self.tolerance
        require(min(counts) >= 0, "the solver's max_steps, newton_steps and tolerance cannot be negative")
        require(min(self.damping, self.scale_floor) > 0, "the solver's damping and scale_floor must be positive")

    @property
    def needs_autograd(self) -> bool:
        """Whether it does so even with a `linearizer`, and with data that want no gradient."""
        return self.newton_steps > 0 or not (self.kernel is None or type(self.kernel) is Cauchy)

    def __call__(
        self,
        residual: Residual,
        start: Tensor,
        data: Sequence[Tensor] = (),
        bounds: Pair | None = None,
        linearizer: Callable[..., Pair] | None = None,
        *,
        penalty: Tensor | None = None,
        linear: int = 0,
        shape: Sequence[int] | None = None,
    ) -> Solution:
        """Solve from `start` (B, P).

        Args:
            residual: maps parameters (B, P, N) or (B, P, 1), and `data`, to residuals (B, C, N). Point n may read only
                column n of the parameters. A problem without that structure has N = 1.
            data: tensors whose first dimension is B. Finished problems are dropped from them.
            bounds: the lowest and the highest value of each parameter, each (P,) or (B, P).
            linearizer: replaces `linearize`; it is called with the parameters (B, P) and `data`.
            penalty: (B, R, P + 1) adds the squares of `penalty @ (params, 1)` to the cost, outside the kernel.
            linear: how many of the last parameters the residual is linear in. They are not damped, and `lstsq` solves
                them anew after every step, which amounts to variable projection within their bounds.
            shape: the residual's C and N, which spares a call to find them.
        """
        lower, upper = (start.new_full((1,), sign * torch.inf) for sign in (-1, 1)) if bounds is None else bounds
        lower, upper = lower.detach().expand_as(start), upper.detach().expand_as(start)
        with torch.no_grad():
            start = start.clamp(lower, upper)
            is_unused = linearizer is not None and self.kernel is None
            channels, points = shape or ((1, 1) if is_unused else residual(start[..., None], *data).shape[1:])
            problem = Problem(residual, data, lower, upper, channels, points, self.kernel, penalty, linear, linearizer)
            solution = self._solve(problem, start)
        if not (self.newton_steps or needs_gradient(problem)):
            return solution
        params, cost = polished(problem, solution, self.newton_steps)
        return replace(solution, params=params, cost=cost)

    def _solve(self, problem: Problem, start: Tensor) -> Solution:
        first = problem.model(start)
        status = torch.where(first.cost.isfinite(), Status.STEP_LIMIT, Status.NOT_FINITE)
        damping, index = torch.full_like(first.cost, self.damping), torch.arange(len(start), device=start.device)
        live = result = Solution(**vars(first), damping=damping, steps=torch.zeros_like(status), status=status)
        for number in range(self.max_steps):
            live = self._step(problem, live, is_last=number + 1 == self.max_steps)
            # Looking at the statuses would make a GPU wait, so there the finished problems only stand still.
            if start.is_cpu and number + 1 < self.max_steps and not (running := live.status == Status.STEP_LIMIT).all():
                result = result.with_items(index, live)
                index, live, problem = index[running], live[running], problem[running]
                if len(index) == 0:
                    break
        return live if len(index) == len(start) else result.with_items(index, live)

    def _step(self, problem: Problem, now: Solution, is_last: bool) -> Solution:
        free = problem.is_free(now.params, now.gradient).to(now.params.dtype)
        descent, hessian = (now.gradient * free).neg_(), (now.hessian * free.unsqueeze(1)).mul_(free.unsqueeze(2))

        limits, damped = torch.finfo(descent.dtype), descent.shape[1] - problem.linear
        diagonal = hessian.diagonal(dim1=1, dim2=2)
        scale = diagonal.maximum(self.scale_floor * diagonal[:, :damped].amax(1, keepdim=True)).clamp_(limits.tiny**0.5)
        scale[:, damped:].mul_(limits.eps**0.5)
        step = torch.linalg.solve_ex(scale.mul_(now.damping.unsqueeze(1)).diag_embed().add_(hessian), descent).result
        params = (now.params + step).clamp_(problem.lower, problem.upper)
        trial = Model(params, problem.cost(params), now.gradient, now.hessian) if is_last else problem.model(params)

        # The falls that the model predicts for the step, and for what the bounds left of it.
        moves = torch.stack([step, params - now.params], 1)
        wanted, taken = descent.unsqueeze(1).baddbmm(moves, hessian, beta=2, alpha=-1).mul_(moves).sum(2).unbind(1)
        running = now.status == Status.STEP_LIMIT.value
        accepted = running & (trial.cost < now.cost)
        gain = (now.cost - trial.cost).div_(taken.clamp(min=limits.tiny))
        factor = torch.where(accepted, (1 - (2 * gain - 1) ** 3).clamp_(min=0.1), 8.0)
        stalled = (step.abs() <= limits.eps * now.params.abs()).all(1)
        converged = stalled | (wanted.abs() <= self.tolerance * now.cost)
        status = converged.long().masked_fill_(~hessian.sum((1, 2)).isfinite(), Status.NOT_FINITE.value)
        best = trial.map(lambda new, old: torch.where(accepted.view(-1, *[1] * (new.ndim - 1)), new, old), now)
        return Solution(
            **vars(best),
            damping=torch.where(running, (now.damping * factor).clamp(min=limits.eps), now.damping),
            steps=now.steps + running,
            status=torch.where(running, status, now.status),
        )
