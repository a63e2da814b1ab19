"""Linear least squares that tolerates dependent columns."""

import torch
from torch import Tensor


def ridge_penalty(ridge: float, rows: int) -> float:
    """The entry of the rows that `ridge_lstsq` appends."""
    return (ridge * max(rows, 1)) ** 0.5


def ridge_lstsq(design: Tensor, targets: Tensor, ridge: float = 1e-6) -> Tensor:
    """Minimise `|design x − targets|² + ridge · N |x|²` for each item of a batch.

    CUDA's only driver, `gels`, assumes full rank. The appended ridge rows give it that, so the same call serves every
    device, and as `ridge` tends to 0 the result tends to the pseudo-inverse's. `ridge` suits columns of magnitude 1.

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
    return torch.linalg.lstsq(design.double(), targets.double(), driver="gels").solution.to(design.dtype)
