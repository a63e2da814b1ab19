from dataclasses import replace
from itertools import product

import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st

import irseg
from irseg import InverseRenderer, Phong, Renderer, Scene
from irseg.optim import Huber, linearize
from irseg.rendering import Shading
from irseg.segmentation.base import flat_fit
from irseg.segmentation.lighting import SampleGrid
from irseg.segmentation.physical.blur_family import BlurFamily, coverage
from irseg.segmentation.physical.materials import Materials
from irseg.segmentation.physical.phong_model import PhongModel
from irseg.segmentation.physical.scene_model import SceneModel
from irseg.synthesis.words import SyntheticWords

RENDERER = Renderer(Phong(ambient=True))
SURFACES = torch.tensor([[0.6, 0.5, 0.3], [0.1, 0.1, 0.25]])


def known_scene(sigma=1.0, streak=None, gloss=0.3, directed=0.8, tint=(1, 1, 1)):
    highlight = gloss * torch.tensor([tint] * 2)
    colors = torch.stack([directed * SURFACES, highlight, (1 - directed) * SURFACES], 1)[None]
    return Scene(torch.tensor([[70.0, 30, 170]]), colors, torch.tensor([[30.0, 30]]), torch.tensor([sigma]), streak)


@pytest.fixture(scope="module")
def labels(easy_words):
    return easy_words[0].mask.float()[None, None]


def fitted(images, labels, **options):
    return InverseRenderer(**{"samples": 600, "max_steps": 15} | options)(images, labels)


def test_light_materials_and_blur_are_recovered(labels, device):
    sigmas = [0.0, 0.8, 1.7, 3.4]
    images = torch.cat([RENDERER(labels, known_scene(sigma)) for sigma in sigmas])
    scene = fitted(images.to(device), labels.expand(4, -1, -1, -1).bool().to(device)).to("cpu")
    assert scene.light_is_known.all()
    assert scene.sigma.tolist() == pytest.approx(sigmas, abs=0.05)
    torch.testing.assert_close(scene.light[:, :2], known_scene().light[:, :2].expand(4, -1), atol=1, rtol=0)
    torch.testing.assert_close(scene.colors[:, :, 1], torch.full((4, 2, 3), 0.3), atol=0.02, rtol=0)
    torch.testing.assert_close(scene.colors[:, :, ::2].sum(2), SURFACES.expand(4, -1, -1), atol=0.02, rtol=0)


def test_a_highlight_has_the_colour_of_a_coloured_light(labels):
    highlights = fitted(RENDERER(labels, known_scene(tint=(1.2, 1, 0.6))), labels, tint=0.1).colors[0, :, 1]
    torch.testing.assert_close(highlights / highlights[:, 1:2], torch.tensor([[1.2, 1, 0.6]] * 2), atol=0.08, rtol=0)


@pytest.mark.parametrize("streak", [[2.5, 0.0], [1.5, 2.0], [-2.0, 1.0]])
def test_a_motion_blur_is_recovered(labels, streak):
    truth = known_scene(1.0, torch.tensor([streak]))
    found = fitted(RENDERER(labels, truth), labels, blur="oriented", max_steps=4)
    torch.testing.assert_close(found.covariance(), truth.covariance(), atol=0.15, rtol=0)


@pytest.mark.parametrize(("directed", "is_known"), [(0, False), (1, True)])
def test_a_matte_sign_gets_no_highlight_and_an_evenly_lit_one_no_light(labels, directed, is_known, tmp_path):
    image = RENDERER(labels, known_scene(gloss=0, directed=directed))
    image += 0.01 * torch.randn(image.shape, generator=torch.Generator().manual_seed(0))
    irseg.save_fit(irseg.segment(image[0].clamp(0, 1)), tmp_path / "fit.json")
    for scene in (fitted(image, labels), irseg.load_fit(tmp_path / "fit.json").scene):
        assert (scene.light_is_known.item(), scene.colors[:, :, 1].abs().max()) == (is_known, 0)


@settings(max_examples=8)
@given(st.integers(0, 1000), st.sampled_from([0, 0.4, 1]), st.sampled_from([(1, 1), (3, 40), (16, 24)]))
def test_any_image_gets_a_physical_scene(seed, share, size):
    generator = torch.Generator().manual_seed(seed)
    images = (1.4 * torch.rand(2, 3, *size, generator=generator) * torch.tensor([0, 1]).view(2, 1, 1, 1)).clamp(max=1)
    scene = fitted(images.requires_grad_(), torch.rand(2, 1, *size, generator=generator) < share, max_steps=3)
    diffuse, specular, ambient = scene.colors.unbind(2)
    assert (scene.colors >= 0).all()
    for first, second in ((diffuse, ambient), specular.unbind(1)):
        assert torch.linalg.cross(first, second).abs().max() < 1e-5
    assert torch.autograd.grad(scene.colors.sum() + scene.sigma.sum(), images)[0].isfinite().all()


def test_a_stain_does_not_drag_a_robust_fit(labels):
    image = (clean := RENDERER(labels, known_scene())).clone()
    image[..., :12, 40:90] = torch.tensor([0.0, 0.9, 0])[:, None, None]
    options = {}, {"kernel": Huber(0.3)}, {"kernel": None}
    cauchy, huber, plain = ((RENDERER(labels, fitted(image, labels, **o)) - clean).abs().mean() for o in options)
    assert max(cauchy, huber) < 0.4 * plain


def test_a_highlight_is_recovered_beyond_what_the_sensor_could_show(labels):
    image = RENDERER(labels, known_scene(gloss=0.9)).clamp(max=1)
    assert fitted(image, labels).colors[0, :, 1, 0].tolist() == pytest.approx([0.9, 0.9], abs=0.03)


@pytest.mark.parametrize(("index", "blur"), [(0, "round"), (3, "oriented")])
def test_gradcheck_passes_through_the_fit(index, blur):
    word = SyntheticWords(count=4, height=12, sigma=(0.8, 1.5), highlight=(0.2, 0.5))[index]
    inputs = word.image[None, :, :, :20].double(), 0.05 + 0.9 * word.mask[None, None, :, :20].double()

    def fields(images, labels):
        scene = InverseRenderer(blur=blur, max_steps=25)(images, labels)
        return torch.cat(
            [part.flatten() for part in (scene.light / 20, scene.colors, scene.shininess.log(), scene.sigma)]
        )

    assert torch.autograd.gradcheck(fields, [tensor.requires_grad_() for tensor in inputs], fast_mode=True)


def test_a_scene_depends_neither_on_its_batch_nor_on_the_callers_modes(labels):
    images = torch.cat([RENDERER(labels, known_scene(sigma)) for sigma in (1.0, 2.0)]).double()
    images[0, 0, 30] = torch.nan
    alone = fitted(images[1:], labels)
    with torch.inference_mode(), torch.autocast("cpu"):
        together = fitted(images.clone(), labels.repeat(2, 1, 1, 1))
    torch.testing.assert_close(vars(together[1]), vars(alone))


def test_a_shading_model_of_ones_own_plugs_in(labels):
    class Flash(Shading):
        terms, highlights = ("flash", "glint"), ("glint",)

        def forward(self, dx, dy, height, shininess):
            cosine = height**2 / (height**2 + dx**2 + dy**2)
            return [cosine, cosine**shininess]

    truth = replace(known_scene(directed=1), colors=known_scene(directed=1).colors[:, :, :2])
    scene = fitted(Renderer(Flash())(labels, truth), labels, shading=Flash())
    torch.testing.assert_close(scene.colors, truth.colors, atol=0.02, rtol=0)


@pytest.mark.parametrize(
    ("images", "labels", "message"),
    [
        (torch.ones(3, 8, 8), torch.ones(1, 8, 8), r"\(B, 3, H, W\)"),
        (torch.ones(1, 3, 8, 8), torch.ones(1, 8, 8), r"labels must be \(1, 1, 8, 8\)"),
        (torch.ones(1, 3, 8, 8).byte(), torch.ones(1, 1, 8, 8), "float32 or float64"),
    ],
)
def test_other_shapes_and_types_are_refused(images, labels, message):
    with pytest.raises(irseg.InputError, match=message):
        InverseRenderer()(images, labels)


@pytest.mark.parametrize("sigma", [0.4, 1.3, 2.9, 9.0])
def test_the_family_of_blurs_is_the_renderers_blur(labels, sigma):
    pixel_size, scene = torch.tensor([[1.2, 1.5]]), known_scene(sigma)
    grid = SampleGrid(flat_fit(labels.expand(-1, 3, -1, -1), pixel_size, labels), 3)
    family = BlurFamily("round", 8, scene, pixel_size)
    found = coverage(family.start()[..., None], family.coefficients(labels, grid, RENDERER))
    torch.testing.assert_close(found, grid.sample(RENDERER.blur(scene, pixel_size)(labels)), atol=0.025, rtol=0)


@pytest.mark.parametrize("blur", ["fixed", "round", "oriented"])
@pytest.mark.parametrize("terms", [terms for terms in product([False, True], repeat=3) if any(terms)])
def test_phongs_derivatives_in_closed_form_are_autograds(terms, blur):
    random, renderer = torch.Generator().manual_seed(0), Renderer(Phong(*terms))
    images, pixel_size = torch.rand(2, 3, 12, 16, generator=random).double(), torch.ones(2, 2).double()
    fit = flat_fit(images, pixel_size, images[:, :1] - 0.5)
    model = SceneModel(renderer, Materials(renderer.shading), BlurFamily(blur, 8, fit.scene, pixel_size), 0.1)
    grid = SampleGrid(fit, 3)
    data = grid.x, grid.y, model.blurs.coefficients(fit.labels, grid, renderer)
    params = 1.6 * torch.rand(2, len(model.is_gloss(images)), generator=random).double() - 0.8
    params[1, 5] = 0
    values, slopes = PhongModel(**vars(model)).with_slopes(params, *data)
    torch.testing.assert_close(PhongModel(**vars(model)).predicted(params[..., None], *data), values)
    expected = linearize(model.predicted, params, data, grid.x.shape[1])
    torch.testing.assert_close((values.flatten(1), slopes.flatten(2)), expected)
