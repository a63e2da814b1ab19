import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from scipy.ndimage import gaussian_filter

from irseg.rendering import gaussian_blur
from irseg.rendering.blur import Blur, blurred
from irseg.synthesis.camera import _kernel_of


@given(st.integers(1, 12), st.integers(1, 12), st.lists(st.floats(0, 9), min_size=4, max_size=4))
def test_matches_scipy_for_any_size_and_sigma(height, width, sigmas):
    images = np.random.default_rng(0).random((2, 3, height, width))
    sigma = np.reshape(sigmas, (2, 2))
    expected = [gaussian_filter(im, (0, sy, sx), mode="nearest") for im, (sx, sy) in zip(images, sigma, strict=True)]
    for is_learned in (False, True):
        found = gaussian_blur(torch.tensor(images), torch.tensor(sigma, requires_grad=is_learned))
        np.testing.assert_allclose(found.detach(), expected, atol=1e-12)
    np.testing.assert_allclose(blurred(images[0].T, (sigmas[1], sigmas[0])), expected[0].T, atol=1e-12)


@pytest.mark.filterwarnings("ignore:`torch.jit.script` is deprecated")
def test_forward_mode_agrees_with_finite_differences():
    images, sigma = torch.rand(1, 1, 6, 7).double(), torch.tensor([1.3]).double()
    assert torch.autograd.gradcheck(
        lambda sigma: gaussian_blur(images, sigma), sigma.requires_grad_(), check_forward_ad=True
    )


@pytest.mark.parametrize("dtype", [torch.float32, torch.float64])
def test_zero_sigma_is_the_identity_with_a_zero_gradient(device, dtype):
    images = torch.rand(2, 3, 5, 7, dtype=dtype, device=device)
    sigma = torch.zeros(2, dtype=dtype, device=device, requires_grad=True)
    result = gaussian_blur(images, sigma)
    result.square().sum().backward()
    torch.testing.assert_close(result, images)
    assert sigma.grad.tolist() == [0, 0]


@given(st.floats(-4, 4), st.floats(-4, 4), st.floats(1, 2))
def test_a_streak_adds_its_outer_product_to_the_covariance(x, y, sigma):
    point = torch.zeros(1, 1, 61, 61, dtype=torch.float64)
    point[..., 30, 30] = 1
    spread = Blur(torch.full((1, 2), sigma).double(), torch.tensor([[x, y]]).double())(point).flatten().numpy()
    places = np.stack(np.meshgrid(np.arange(61), np.arange(61))).reshape(2, -1)
    assert spread.sum() == pytest.approx(1, abs=1e-3)
    np.testing.assert_allclose(places @ spread, [30, 30], atol=0.02)
    expected = sigma**2 * np.eye(2) + np.outer([x, y], [x, y])
    np.testing.assert_allclose(((places - 30) * spread) @ (places - 30).T, expected, atol=0.1)


def test_the_cameras_shake_has_the_variance_of_an_even_motion():
    kernel = _kernel_of([0, 12**0.5])
    rows, columns = np.indices(kernel.shape) - len(kernel) // 2
    assert [(kernel * axis**2).sum() for axis in (rows, columns)] == pytest.approx([12**2 / 12, 0], abs=0.6)
