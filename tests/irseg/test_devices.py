"""What can be shown of the GPU path without a GPU. A meta tensor has no values, so any look at one raises."""

from dataclasses import replace

import pytest
import torch

from irseg import settings
from irseg.optim.least_squares import by_normal_equations
from irseg.rendering.blur import gaussian_kernel, grouped_convolution, sum_of_shifts
from irseg.segmentation.base import flat_fit


def segmenter(*overrides):
    return settings.build(settings.compose("segment", overrides).segmenter)


@pytest.mark.parametrize("blur", ["round", "oriented"])
def test_the_default_segmenter_never_reads_from_its_device(blur):
    fit = segmenter(f"segmenter.lighting.blur={blur}")(torch.empty(2, 3, 48, 96, device="meta"))
    assert (fit.scores.shape, fit.scores.is_meta) == ((2, 1, 48, 96), True)


def test_an_iteration_of_the_papers_method_never_reads_from_its_device():
    method, images = segmenter("segmenter=paper"), torch.empty(2, 3, 64, 96, device="meta")
    fit = method.first_lighting(flat_fit(images, images.new_ones(2, 2), method.start(images)), method.renderer)
    fit = method.labels(method.lighting(replace(fit, sharp=images), method.renderer), method.renderer)
    assert fit.error(method.renderer).shape == (2,)


def test_the_gpus_blur_is_the_cpus_however_wide_its_kernel():
    torch.manual_seed(0)
    taps = gaussian_kernel(torch.tensor([0.0, 1.3, 2.0, 0.6])).view(2, 2, -1)
    padded = torch.rand(2, 3, 40, 50)
    wide = grouped_convolution(padded, torch.nn.functional.pad(taps, (4, 4)))
    torch.testing.assert_close(wide, sum_of_shifts(padded[..., 4:-4, 4:-4], taps))


def test_the_gpus_least_squares_are_the_cpus_on_nearly_equal_columns():
    torch.manual_seed(0)
    design = torch.rand(3, 500, 1).double() + 1e-7 * torch.rand(3, 500, 4).double()
    design = torch.cat([design, (1e-6 * 500) ** 0.5 * torch.eye(4).expand(3, -1, -1)], 1)
    targets = torch.rand(3, 504, 2).double()
    torch.testing.assert_close(by_normal_equations(design, targets), torch.linalg.lstsq(design, targets).solution)


def test_the_default_segmenter_never_waits_for_a_real_gpu(gpu):
    method, images = segmenter(), torch.rand(4, 3, 48, 96, device=gpu)
    method(images)
    torch.cuda.set_sync_debug_mode("error")
    try:
        fit = method(images)
    finally:
        torch.cuda.set_sync_debug_mode("default")
    assert fit.scores.isfinite().all()
