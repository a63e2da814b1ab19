from dataclasses import replace

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from scipy.ndimage import gaussian_filter

from irseg.rendering import Phong, Renderer, Scene


def random_scene(seed=0, batch=2):
    random = np.random.default_rng(seed)
    shapes = ((2, 9, (batch, 3)), (0, 1, (batch, 2, 2, 3)), (1, 20, (batch, 2)), (0.4, 2, batch))
    return Scene(*(torch.tensor(random.uniform(*shape)) for shape in shapes))


def phong_by_vectors(labels, light, colors, shininess, sigma):
    """Equations 1 to 3 and 12, pixel by pixel."""
    normal = view = np.array([0, 0, 1.0])
    image = np.zeros((3, *labels.shape))
    for (row, column), material in np.ndenumerate(labels):
        to_light = light - [column + 0.5, row + 0.5, 0]
        distance = np.linalg.norm(to_light)
        direction = to_light / distance
        reflected = 2 * (direction @ normal) * normal - direction
        diffuse, specular = 4 * np.pi * light[2] ** 2 * colors[material]
        radiance = diffuse * (direction @ normal) + specular * (reflected @ view) ** shininess[material]
        image[:, row, column] = radiance / (4 * np.pi * distance**2)
    return gaussian_filter(image, (0, sigma, sigma), mode="nearest")


@given(st.integers(0, 1000), st.integers(1, 6), st.integers(1, 9))
def test_matches_the_vector_form_of_the_paper(seed, height, width):
    scene, labels = random_scene(seed), np.random.default_rng(seed).integers(0, 2, (2, 1, height, width))
    images = Renderer()(torch.tensor(labels).bool(), scene)
    for i in range(2):
        fields = scene.light[i], scene.colors[i], scene.shininess[i], scene.sigma[i]
        np.testing.assert_allclose(images[i], phong_by_vectors(labels[i, 0], *(f.numpy() for f in fields)), atol=1e-12)


def test_gradients_in_labels_light_colors_shininess_sigma_and_streak(device):
    inputs = [
        torch.rand(2, 1, 3, 4, dtype=torch.float64),
        *list(vars(random_scene()).values())[:4],
        torch.tensor([[0.7, 0.3], [-0.2, 0.9]]).double(),
    ]
    inputs = [tensor.to(device).requires_grad_() for tensor in inputs]
    assert torch.autograd.gradcheck(lambda labels, *fields: Renderer()(labels, Scene(*fields)), inputs, nondet_tol=1e-9)


def test_float32_survives_a_high_light_and_a_large_exponent(device):
    scene = replace(random_scene(), light=torch.tensor([[3.0, 2, 5000], [900, 0, 0.5]]).double())
    scene, labels = replace(scene, shininess=100 * scene.shininess), torch.rand(2, 1, 4, 6)
    single = Renderer()(labels.to(device), scene.to(device, torch.float32))
    torch.testing.assert_close(single.cpu().double(), Renderer()(labels, scene), atol=2e-3, rtol=0)


def test_pixel_size_renders_the_same_scene_on_a_coarser_grid():
    scene = replace(random_scene(), sigma=torch.zeros(2).double())
    fine = Renderer()(torch.ones(2, 1, 9, 15), scene)
    coarse = Renderer()(torch.ones(2, 1, 3, 3), scene, torch.tensor([[5.0, 3.0]] * 2).double())
    torch.testing.assert_close(coarse, fine[..., 1::3, 2::5])


def test_adam_recovers_sigma_through_the_renderer():
    truth, labels = random_scene(batch=1), torch.rand(1, 1, 12, 12, generator=torch.Generator().manual_seed(0)) > 0.5
    target, sigma = Renderer()(labels, truth), torch.tensor([2.5], dtype=torch.float64, requires_grad=True)
    optimizer = torch.optim.Adam([sigma], lr=0.05)
    for _ in range(200):
        optimizer.zero_grad()
        (Renderer()(labels, replace(truth, sigma=sigma)) - target).square().sum().backward()
        optimizer.step()
    assert sigma.item() == pytest.approx(truth.sigma.item(), abs=0.01)


def test_mismatched_shapes_are_named():
    with pytest.raises(ValueError, match="labels must be"):
        Renderer()(torch.ones(2, 4, 4), random_scene())
    with pytest.raises(ValueError, match="one K for each"):
        Renderer(Phong(specular=False))(torch.ones(2, 1, 4, 4), random_scene())
