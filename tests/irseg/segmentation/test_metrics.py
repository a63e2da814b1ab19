import kornia.metrics
import pytest
import torch

from irseg.segmentation.metrics import overlap, psnr, ssim


def test_f_and_iou():
    assert overlap(torch.tensor([1, 1, 1, 0]).bool(), torch.tensor([0, 0, 1, 1]).bool()) == (0.4, 0.25)
    assert overlap(torch.zeros(3).bool(), torch.zeros(3).bool()) == (1, 1)


def test_psnr():
    assert psnr(torch.full((3, 2, 2), 0.6), torch.full((3, 2, 2), 0.5)) == pytest.approx(20)
    assert psnr(torch.full((3, 2, 2), 1.5), torch.ones(3, 2, 2)) == 100


@pytest.mark.parametrize("size", [(1, 1), (2, 9), (20, 30)])
def test_ssim_of_flat_images_is_its_luminance_term(size):
    expected = (2 * 0.6 * 0.3 + 1e-4) / (0.6**2 + 0.3**2 + 1e-4)
    assert ssim(torch.full((3, *size), 0.6), torch.full((3, *size), 0.3)) == pytest.approx(expected, abs=1e-3)


def test_ssim_is_kornias():
    image, noise = torch.rand(2, 3, 20, 31, generator=torch.Generator().manual_seed(0))
    other = image.lerp(noise, 0.4)
    assert ssim(image, other) == pytest.approx(
        kornia.metrics.ssim(image[None], other[None], 11).mean().item(), abs=1e-4
    )
