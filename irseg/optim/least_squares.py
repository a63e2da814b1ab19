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


def bounded_lstsq(gram: Tensor, moments: Tensor, lower: Tensor, upper: Tensor, passes: int = 4) -> Tensor:
    """Minimise `xᵀ gram x − 2 momentsᵀ x` for `lower ≤ x ≤ upper`, by a primal-dual active set.

    Each pass holds some values at their bounds, and `torch.linalg.lstsq` gives the others. The first holds those whose
    bound is 0 and in the way, so it is mostly the last if x is a step from a good guess. The result is always within
    the bounds, and is the minimum if the set settles within `passes`.

    Args:
        gram: (B, K, K), positive definite.
        moments, lower, upper: (B, K).

    >>> gram, bound = torch.tensor([[[2.0, 1], [1, 2]]]), torch.ones(1, 2)
    >>> bounded_lstsq(gram, torch.tensor([[1.0, -1]]), 0 * bound, bound)
    tensor([[0.5000, 0.0000]])
    """
    dtype, (gram, moments, lower, upper) = gram.dtype, (part.double() for part in (gram, moments, lower, upper))
    is_fixed = lower >= upper
    is_low, is_high = is_fixed | ((lower >= 0) & (moments < 0)), (upper <= 0) & (moments > 0)
    identity = torch.eye(gram.shape[1], dtype=gram.dtype, device=gram.device)
    for _ in range(passes):
        is_held = is_low | is_high
        targets = torch.where(is_low, lower, torch.where(is_high, upper, moments))[..., None]
        x = torch.linalg.lstsq(torch.where(is_held[..., None], identity, gram), targets, driver="gels").solution
        # A held value is let go if it would move inward by itself.
        wanted = torch.where(is_held, targets[..., 0] + moments - (gram @ x)[..., 0], x[..., 0])
        before = is_low, is_high
        is_low, is_high = is_fixed | ((wanted < lower) & ~is_high), (wanted > upper) & ~is_low
        # Looking would make a GPU wait.
        if gram.is_cpu and all(map(torch.equal, before, (is_low, is_high))):
            break
    return torch.where(is_held, targets[..., 0], x[..., 0]).clamp(lower, upper).to(dtype)
