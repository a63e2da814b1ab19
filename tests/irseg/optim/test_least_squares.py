import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from irseg.optim import ridge_lstsq


@given(st.integers(0, 1000), st.integers(1, 30), st.integers(1, 4))
def test_matches_the_pseudo_inverse_at_any_rank(seed, rows, rank):
    random = np.random.default_rng(seed)
    bases = np.linalg.qr(random.normal(size=(2, 4, 4)))[0][:, :rank]
    design, targets = random.normal(size=(2, rows, rank)) @ bases, random.normal(size=(2, rows, 3))
    solution = ridge_lstsq(torch.tensor(design), torch.tensor(targets), 1e-10)
    np.testing.assert_allclose(solution, np.linalg.pinv(design, 1e-9) @ targets, atol=1e-3, rtol=1e-3)


def test_nearly_equal_and_empty_columns_in_float32(device):
    torch.manual_seed(0)
    column = torch.rand(1, 500, 1, device=device)
    design = torch.cat([column, column * (1 + 1e-7), 0 * column], 2)
    solution = ridge_lstsq(design, 0.52 * column + 0.01 * torch.randn_like(column))
    assert solution.dtype == torch.float32
    assert solution.flatten().tolist() == pytest.approx([0.26, 0.26, 0], abs=0.005)
