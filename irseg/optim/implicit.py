"""The derivative of a minimum by the problem's data, from the implicit function theorem.

At a minimum the cost's gradient g(params, data) is 0. So `∂params/∂data = −H⁻¹ ∂g/∂data`, with H the cost's Hessian,
and the steps that led there play no part.
"""

from dataclasses import replace

import torch
from torch import Tensor

from irseg.optim.problem import Model, Problem

# Newton's steps may raise the cost by this many roundings, as they end where it no longer shows a fall.
_ROUNDINGS = 64


def polished(problem: Problem, model: Model, newton_steps: int) -> tuple[Tensor, Tensor]:
    """The (B, P) parameters after Newton's steps, differentiable in the problem's data, and their (B,) cost.

    Comparing costs finds a minimum to half the digits. These steps give the rest, which finite differences need.
    """
    penalty = None if problem.penalty is None else problem.penalty.detach()
    constant = replace(problem, data=[tensor.detach() for tensor in problem.data], penalty=penalty)
    params, cost, rounding = model.params, model.cost, _ROUNDINGS * torch.finfo(model.cost.dtype).eps
    for number in range(max(1, newton_steps)):
        gradient, inverse = _newton(constant, params, model.hessian)
        if number < newton_steps:
            trial = (params - (inverse @ gradient[..., None])[..., 0]).clamp(problem.lower, problem.upper)
            is_better = (trial_cost := constant.cost(trial)) <= (1 + rounding) * cost
            goes_on = is_better & ((trial - params).square().amax(1) > rounding)
            params, cost = torch.where(is_better[:, None], trial, params), torch.where(is_better, trial_cost, cost)
            # Each step squares the error. Looking would make a GPU wait.
            if params.is_cpu and not goes_on.any():
                break
    if not needs_gradient(problem):
        return params, cost
    gradient = _gradient(problem, params)[1]
    # Its value is 0, and its derivative the theorem's.
    return params - (inverse @ (gradient - gradient.detach()).nan_to_num(0)[..., None])[..., 0], cost


def needs_gradient(problem: Problem) -> bool:
    """Whether autograd follows any of its data."""
    tensors = *problem.data, problem.penalty
    return torch.is_grad_enabled() and any(tensor is not None and tensor.requires_grad for tensor in tensors)


@torch.enable_grad()
def _gradient(problem: Problem, params: Tensor) -> tuple[Tensor, Tensor]:
    """The parameters as a leaf, and half the cost's gradient, with its graph."""
    leaf = params.detach().requires_grad_()
    return leaf, torch.autograd.grad(problem.cost(leaf).sum() / 2, leaf, create_graph=True)[0]


def _newton(problem: Problem, params: Tensor, gauss_newton: Tensor) -> tuple[Tensor, Tensor]:
    """Half the gradient, and the inverse of half the Hessian among the free parameters, which is 0 for the others.

    Short of a minimum the Hessian may be indefinite, and there Gauss-Newton's stands in.
    """
    identity = torch.eye(params.shape[1], dtype=params.dtype, device=params.device)
    with torch.enable_grad():
        leaf, gradient = _gradient(problem, params)
        rows = torch.autograd.grad(gradient, leaf, identity[:, None].expand(-1, *params.shape), is_grads_batched=True)[
            0
        ]
    is_free = problem.is_free(params, gradient := gradient.detach())
    both = is_free[:, None] & is_free[..., None]
    exact, rough = (torch.where(both, hessian.double(), identity) for hessian in (rows.transpose(0, 1), gauss_newton))
    ridge = _ROUNDINGS * torch.finfo(params.dtype).eps * rough * identity
    is_definite = torch.linalg.cholesky_ex(exact).info == 0
    inverse = torch.linalg.inv_ex(torch.where(is_definite[:, None, None], exact, rough + ridge)).inverse
    return gradient, (inverse * both).nan_to_num(0, 0, 0).to(params.dtype)
