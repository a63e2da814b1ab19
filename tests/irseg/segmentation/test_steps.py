"""The steps of `paper` and `joint`, in every combination."""

import itertools
from dataclasses import replace

import pytest
import torch

from irseg import settings
from irseg.imaging.resampling import resize
from irseg.rendering import gaussian_blur
from irseg.segmentation.em import InverseRendering

STEPS = ("prior", "first_lighting", "lighting", "labels", "blur_search")
QUICK = {
    "paper": ["blur_search.sharp_iterations=1", "blur_search.iterations=1", "blur_search.max_sigma=2"],
    "joint": ["blur_search.iterations=2", "blur_search.iterations_without_prior=2", "lighting.blur=oriented"],
}


@pytest.fixture(scope="module")
def methods():
    paper, joint = (
        settings.build(settings.compose("segment", [f"segmenter={name}", *(f"segmenter.{o}" for o in quick)]).segmenter)
        for name, quick in QUICK.items()
    )
    paper.lighting = replace(paper.lighting, solver=replace(paper.lighting.solver, max_steps=1))
    # Any function will do for the networks, and these round no differently in a batch.
    joint.prior = lambda images: 20 * (images.mean((1, 2, 3), keepdim=True) - images.mean(1, keepdim=True))
    joint.labels = replace(joint.labels, feedback=lambda features: features[:, 2:4])
    joint.lighting = replace(joint.lighting, rounds=1, stride=3)
    return {"paper": paper, "joint": joint}


@pytest.mark.parametrize("sources", list(itertools.product(QUICK, repeat=len(STEPS))), ids="-".join)
def test_a_fit_does_not_depend_on_its_batch(sources, methods, easy_words):
    steps = {step: getattr(methods[source], step) for step, source in zip(STEPS, sources, strict=True)}
    method = InverseRendering(methods["joint"].renderer.shading, methods["paper"].start, **steps)
    images = torch.stack([resize(word.image[..., :128], (20, 40)) for word in easy_words[:2]]).double().clamp(0, 1)
    images, pixel_size = gaussian_blur(images, torch.tensor([2.5, 0.9])), torch.tensor([[3, 3.1], [1, 1]]).double()
    together, alone = method(images, pixel_size)[1], method(images[1:], pixel_size[1:])
    torch.testing.assert_close(together.scores, alone.scores, atol=1e-7, rtol=0)
    torch.testing.assert_close(vars(together.scene), vars(alone.scene), atol=1e-6, rtol=1e-6)
