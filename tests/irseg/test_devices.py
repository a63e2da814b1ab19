"""What can be shown of the GPU path without a GPU. A meta tensor has no values, so any look at one raises."""

import pytest
import torch

import irseg
from irseg import settings
from irseg.segmentation.joint.fitted_blur import FittedBlur
from irseg.segmentation.pipeline import Pipeline
from irseg.synthesis.words import SyntheticWords

META = torch.device("meta")
# One working size, from inputs that are enlarged, kept, reduced, and reduced by more than guides the contour.
SIZES = [(10, 20), (48, 96), (101, 199), (500, 1000)]


@pytest.fixture
def solves(monkeypatch):
    """The calls of `lstsq`, which has no meta kernel, since it reads its status. On a GPU that read goes unreported."""
    calls, lstsq = [], torch.linalg.lstsq

    def quiet(design, targets, driver):
        calls.append(design.shape)
        if design.is_meta:
            return torch.return_types.linalg_lstsq([design.mT @ targets] * 4)
        mode = torch.cuda.get_sync_debug_mode()
        torch.cuda.set_sync_debug_mode("default")
        try:
            return lstsq(design, targets, driver=driver)
        finally:
            torch.cuda.set_sync_debug_mode(mode)

    monkeypatch.setattr(torch.linalg, "lstsq", quiet)
    return calls


def segmenter(*overrides):
    return settings.build(settings.compose("segment", overrides).segmenter)


@pytest.mark.parametrize(
    ("overrides", "count"),
    [
        ([], 16),
        (["segmenter.lighting.blur=oriented"], 16),
        (["segmenter=otsu", "polarity=dark"], 0),
        (["segmenter=sauvola", "polarity=light"], 0),
    ],
)
def test_a_batch_goes_from_tensors_to_full_size_scores_with_no_read_but_the_solvers(overrides, count, solves):
    images = [torch.empty(3, *size, device=META) for size in SIZES]
    _, runs = Pipeline(segmenter(*overrides), META, min_height=20).on_device(images)
    assert [size for run in runs for size in run.sizes] == [(20, 40), *SIZES[1:]]
    assert all(run.planes.is_meta and run.planes.shape[2:] == run.sizes[-1] for run in runs)
    assert len(solves) == count
    # CUDA would take taller problems one by one.
    assert all(rows <= 256 for _, rows, _ in solves)


def test_the_papers_iterations_read_nothing_but_the_solvers_status(solves):
    method, seen = segmenter("segmenter=paper", "segmenter.lighting.solver.max_steps=1"), []
    method.blur_search = FittedBlur(iterations=2, iterations_without_prior=2, first_sigma=2)
    method.fit(torch.empty(2, 3, 64, 96, device=META), torch.ones(2, 2, device=META), seen.append)
    assert len(seen) == len(solves) == 2
    assert seen[0].sharp.is_meta
    assert seen[0].sharp is not seen[0].images


def test_the_default_segmenter_waits_for_a_real_gpu_only_in_the_solver(gpu, solves):
    pipeline, images = Pipeline(segmenter(), gpu), [torch.rand(3, *size, device=gpu) for size in SIZES]
    pipeline.on_device(images)
    torch.cuda.set_sync_debug_mode("error")
    try:
        _, runs = pipeline.on_device(images)
    finally:
        torch.cuda.set_sync_debug_mode("default")
    assert all(run.planes.is_cuda and run.planes.isfinite().all() for run in runs)


@pytest.mark.parametrize("matmul", ["ieee", "tf32"])
def test_float32_gives_the_cpus_masks_on_a_gpu_that_may_use_tf32(matmul, gpu, request):
    images = [word.image for word in SyntheticWords(count=16, sigma=(0, 3))]
    exact = ["segmenter.prior.precision=float32", "segmenter.labels.feedback.precision=float32"]
    expected = irseg.segment(images, device="cpu", overrides=exact)
    assert torch.backends.cudnn.conv.fp32_precision == "tf32"
    request.addfinalizer(lambda: setattr(torch.backends.cuda.matmul, "fp32_precision", "none"))
    torch.backends.cuda.matmul.fp32_precision = matmul
    pairs = list(zip(expected, irseg.segment(images, device=gpu, overrides=exact), strict=True))
    # Rounding alone moves a soft label across one of its 256 steps now and then; TF32 does so at many edge pixels.
    assert sum((a.soft_levels != b.soft_levels).sum() for a, b in pairs) < 3e-4 * sum(a.mask.numel() for a, _ in pairs)
    assert sum((a.mask != b.mask).sum() for a, b in pairs) <= 2
