import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import lsq_linear

from irseg.optim import bounded_lstsq, ridge_lstsq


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


@given(st.integers(0, 1000))
def test_bounded_least_squares_equal_scipys(seed):
    random = np.random.default_rng(seed)
    design, targets = random.normal(size=(30, 6)) + 0.5, 3 * random.normal(size=30)
    lower, upper = np.array([0, 0, 0, -0.2, -np.inf, 0]), np.array([np.inf, 0.3, 1e-12, 0, 0.1, np.inf])
    parts = (torch.tensor(part)[None] for part in (design.T @ design, design.T @ targets, lower, upper))
    expected = lsq_linear(design, targets, (lower, upper), method="bvls").x
    np.testing.assert_allclose(bounded_lstsq(*parts, passes=8)[0], expected, atol=1e-8)
