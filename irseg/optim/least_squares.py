"""Linear least squares that tolerates dependent columns."""

import torch
from torch import Tensor


def ridge_penalty(ridge: float, rows: int) -> float:
    """The entry of the rows that `ridge_lstsq` appends."""
    return (ridge * max(rows, 1)) ** 0.5


def ridge_lstsq(design: Tensor, targets: Tensor, ridge: float = 1e-6) -> Tensor:
    """Minimise `|design x − targets|² + ridge · N |x|²` for each item of a batch.

    The appended ridge rows give the design full rank, which both devices' solvers assume. As `ridge` tends to 0 the
    result tends to the pseudo-inverse's. `ridge` suits columns of magnitude 1.

    Args:
        design: (B, N, K).
        targets: (B, N, C).

    Returns:
        (B, K, C).

    >>> ridge_lstsq(torch.ones(1, 5, 2), torch.ones(1, 5, 1)).round(decimals=2).flatten()
    tensor([0.5000, 0.5000])
    """
    if ridge <= 0:
        raise ValueError(f"ridge must be positive, not {ridge}")
    batch, rows, columns = design.shape
    penalty = ridge_penalty(ridge, rows) * torch.eye(columns, dtype=design.dtype, device=design.device)
    design = torch.cat([design, penalty.expand(batch, -1, -1)], 1)
    targets = torch.cat([targets, targets.new_zeros(batch, columns, targets.shape[2])], 1)
    # With dependent columns and a residual, the error grows with the square of the condition number: past float32.
    solve = _by_qr if design.is_cpu else by_normal_equations
    return solve(design.double(), targets.double()).to(design.dtype)


def _by_qr(design: Tensor, targets: Tensor) -> Tensor:
    return torch.linalg.lstsq(design, targets, driver="gels").solution


def by_normal_equations(design: Tensor, targets: Tensor) -> Tensor:
    """The same for a design of full rank. `lstsq` would make a GPU stop and report whether it succeeded."""
    return torch.linalg.solve_ex(design.mT @ design, design.mT @ targets).result
