from copy import deepcopy

import pytest
import torch
from torch import nn

from irseg import quantization
from irseg.layers import ConvBlock, Hourglass, equal_batches, quantize
from irseg.quantization import IntegerConv, Quantized
from irseg.segmentation.joint.networks import TrainedNetwork
from irseg.synthesis.words import SyntheticWords

needs_int8 = pytest.mark.skipif(not quantization.is_available(), reason="no integer convolutions here")


@pytest.fixture(autouse=True)
def seeded_and_frozen():
    torch.manual_seed(0)
    with torch.no_grad():
        yield


def test_a_sum_is_right_to_its_rounding_and_saturates():
    first, second = 2 * torch.rand(2, 4, 6, 8) - 1, torch.rand(2, 4, 6, 8)
    first[0, 0, 0, 0], second[0, 0, 0, 0] = 1, 1
    total = Quantized.of(first, -1, 1) + Quantized.of(second, 0, 1)
    torch.testing.assert_close(total.as_tensor(), (first + second).clamp(max=2**0.5), atol=0.012, rtol=0)


@needs_int8
@pytest.mark.parametrize("zero", [0, 100])
def test_the_largest_products_do_not_overflow(zero):
    conv = nn.Conv2d(16, 8, 3, padding=2, dilation=2)
    conv.weight.copy_(torch.randn_like(conv.weight).sign())
    values = 255.0 * (torch.rand(2, 16, 5, 7) < 0.9) - zero
    torch.testing.assert_close(
        IntegerConv(conv)(Quantized.of(values, -zero, 255 - zero)), conv(values), atol=0.01, rtol=0
    )


@needs_int8
@pytest.mark.parametrize("inputs", [3, 8])
def test_a_network_that_nobody_calibrated_keeps_its_function(inputs):
    network = nn.Sequential(ConvBlock(inputs, 8), Hourglass(8, [16, 24]), ConvBlock(8, 8), nn.Conv2d(8, 2, 1))
    planes = torch.randn(4, inputs, 16, 24)
    for _ in range(60):
        network(planes)
    quantize(integers := deepcopy(network.eval()))
    expected, found = network(planes), integers(planes)
    assert (found - expected).std() < 0.06 * expected.std()
    torch.testing.assert_close(integers(planes[1:2]), found[1:2], atol=0.02, rtol=0)


def test_the_shipped_prior_draws_nearly_the_same_masks_in_any_precision():
    words = SyntheticWords(count=4, seed=0)
    images = torch.stack([words[index].image[:, :48, :64] for index in range(4)])
    quick, exact = (TrainedNetwork("prior", precision=precision)(images) for precision in ("auto", "float32"))
    assert ((quick > 0) != (exact > 0)).float().mean() < 0.01 < (exact > 0).float().mean()


@pytest.mark.parametrize("count", [1, 2, 3, 8, 9, 13])
def test_batches_are_full_or_single_and_hold_every_plane_in_order(count):
    planes = torch.rand(count, 1, 100, 100)
    parts = equal_batches(planes)
    assert {len(part) for part in parts} <= {1, 8}
    assert torch.equal(torch.cat(parts)[:count], planes)
