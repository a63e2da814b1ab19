import cv2
import numpy as np
import torch
from hypothesis import given
from hypothesis import strategies as st
from scipy.ndimage import gaussian_filter

from irseg.imaging.padded import Padded

sizes = st.tuples(st.integers(1, 60), st.integers(1, 60))


def by_opencv(pixels, size):
    for target in ((pixels.shape[1], size[0]), size[::-1]):
        shrinks = target[0] * target[1] < pixels[..., 0].size
        pixels = cv2.resize(pixels, target, interpolation=cv2.INTER_AREA if shrinks else cv2.INTER_CUBIC)
    return pixels


@given(st.lists(st.tuples(sizes, sizes), min_size=1, max_size=4))
def test_each_image_of_a_batch_is_resized_as_opencv_does_it_alone(pairs):
    random, (old, new) = np.random.default_rng(0), zip(*pairs, strict=True)
    arrays = [random.random((*size, 3), np.float32) for size in old]
    resized = Padded.stack([torch.from_numpy(array).permute(2, 0, 1) for array in arrays]).resized(new)
    for array, plane, (height, width) in zip(arrays, resized.planes, new, strict=True):
        expected = by_opencv(array, (height, width))
        np.testing.assert_allclose(plane[:, :height, :width].permute(1, 2, 0), expected, atol=1e-3)


def test_smoothing_is_gaussian_and_never_reads_the_padding(device):
    torch.manual_seed(0)
    images, sigmas = [torch.rand(1, 30, 20), torch.rand(1, 9, 41)], [0.6, 2.3]
    batch = Padded.stack(images, device)
    planes = batch.smoothed(batch.sizes, torch.tensor(sigmas, device=device), 5).planes.cpu()
    for image, plane, sigma in zip(images, planes, sigmas, strict=True):
        expected = gaussian_filter(image[0].numpy(), sigma, mode="nearest")
        np.testing.assert_allclose(plane[0, : image.shape[1], : image.shape[2]], expected, atol=0.015)


def test_bytes_and_floats_stack_to_the_same_values():
    pixels = torch.arange(256, dtype=torch.uint8).view(1, 8, 32)
    for images in ([pixels, pixels], [pixels, pixels.double() / 255]):
        torch.testing.assert_close(Padded.stack(images).planes, (pixels / 255).expand(2, -1, -1, -1))
