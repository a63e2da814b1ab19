"""Linear least squares that tolerates dependent columns."""

import torch
from torch import Tensor


def ridge_lstsq(design: Tensor, targets: Tensor, ridge: float = 1e-6) -> Tensor:
    """Minimise `|design x − targets|² + ridge · N |x|²` for each item of a batch.

    As `ridge` tends to 0 the result tends to the pseudo-inverse's. `ridge` suits columns of magnitude 1.

    `torch.linalg.lstsq` solves it on every device, and its check of the status is the only read from a GPU. It is given
    the K × K normal equations, since on CUDA it takes problems of more than 256 rows one by one. The ridge gives them
    the full rank that its only driver there assumes.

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
    rows, columns = design.shape[1:]
    # With a residual, any method's error grows with the square of the condition number: past float32.
    transposed = design.mT.double()
    penalty = ridge * max(rows, 1) * torch.eye(columns, dtype=torch.float64, device=design.device)
    gram, moments = transposed @ transposed.mT + penalty, transposed @ targets.double()
    return torch.linalg.lstsq(gram, moments, driver="gels").solution.to(design.dtype)
