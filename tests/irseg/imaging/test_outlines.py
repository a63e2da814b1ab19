import numpy as np
import pytest
import shapely
import torch
from hypothesis import given
from hypothesis import strategies as st
from scipy.ndimage import map_coordinates

from irseg.imaging.outlines import Ribbon
from irseg.imaging.straightening import Straightening


def arc(radius, height, start, stop, points=9, center=(100, 100)):
    """Clockwise along a circle, with the letters' tops outward."""
    angles = np.linspace(start, stop, points)
    ways = np.stack([np.sin(angles), -np.cos(angles)], 1)
    return Ribbon(center + (radius + height / 2) * ways, center + (radius - height / 2) * ways)


def turned(length, height, angle, center=(100, 100)):
    corners = np.array([[-1, -1], [1, -1], [1, 1], [-1, 1]]) * [length / 2, height / 2]
    return Ribbon.of(corners @ [[np.cos(angle), np.sin(angle)], [-np.sin(angle), np.cos(angle)]] + center)


@given(st.floats(-3.1, 3.1), st.floats(-5, 20), st.floats(-4, 10))
def test_a_grown_rectangle_is_the_larger_rectangle(angle, beside, above):
    grown = turned(60, 20, angle).grown(beside, above)
    np.testing.assert_allclose(grown.polygon, turned(60 + 2 * beside, 20 + 2 * above, angle).polygon, atol=1e-3)
    assert grown.angle == pytest.approx(angle, abs=1e-6)


def test_an_arc_has_its_closed_forms():
    word = arc(60, 16, -1, 1, points=200)
    assert (word.length, word.height, word.angle) == pytest.approx((120, 16, 0), abs=0.01)
    assert word.is_convex_in_pieces
    assert not word.grown(0, 60).is_convex_in_pieces
    around = word.turned_around()
    assert abs(around.angle) == pytest.approx(np.pi)
    assert shapely.Polygon(around.polygon).equals(shapely.Polygon(word.polygon))


def smooth_image():
    y, x = np.mgrid[:200, :200] + 0.5
    return np.stack([x / 200, y / 200, 0.5 + 0.4 * np.sin(x / 15) * np.cos(y / 11)])


@given(st.floats(-3.1, 3.1))
def test_a_turned_word_is_what_scipy_samples(angle):
    word, image = turned(90, 30, angle), smooth_image()
    down, across = (np.mgrid[:30, :90] + 0.5)[..., None]
    points = word.top[0] + across / 90 * (word.top[1] - word.top[0]) + down / 30 * (word.bottom[0] - word.top[0])
    expected = [map_coordinates(plane, points.transpose(2, 0, 1)[::-1] - 0.5) for plane in image]
    upright = Straightening(torch.from_numpy(word.polygon))(torch.from_numpy(image), (30, 90))
    np.testing.assert_allclose(upright, expected, atol=3e-3)


def test_an_arc_comes_out_level():
    y, x = np.mgrid[:200, :200] + 0.5
    radius = torch.from_numpy(np.hypot(x - 100, y - 100))[None]
    upright = Straightening(torch.from_numpy(arc(60, 16, -1.5, 1.5, 25).polygon))(radius, (16, 150))[0]
    # Under a homography it is the radius's reciprocal that changes evenly from row to row.
    expected = 1 / np.interp(np.arange(0.5, 16), [0, 16], [1 / 68, 1 / 52])
    np.testing.assert_allclose(upright, expected[:, None].repeat(150, 1), atol=0.25)


PERSPECTIVE = Ribbon.of(np.array([[20, 60], [170, 30], [175, 130], [25, 100]]))


@pytest.mark.parametrize("word", [turned(90, 30, 2.2), arc(60, 24, -2, 1), PERSPECTIVE, turned(90, 30, 0.4, (10, 5))])
def test_the_way_back_restores_the_photo_inside_the_outline(word, device):
    image, warp = torch.from_numpy(smooth_image()).float().to(device), Straightening(torch.from_numpy(word.polygon))
    window, values = warp.inverse(warp(image, (64, 256)), image.shape[1:])
    y, x = np.mgrid[window] + 0.5
    shape = shapely.Polygon(word.polygon)
    inside, outside = shapely.contains_xy(shape.buffer(-1), x, y), ~shapely.contains_xy(shape.buffer(0.1), x, y)
    assert inside.sum() > 500
    assert (values - image[:, *window]).cpu()[:, inside].abs().max() < 0.02
    assert not values.cpu()[:, outside].any()


def test_fine_stripes_do_not_alias_in_a_reduced_word():
    stripes = (torch.arange(200) % 2).float().expand(1, 200, 200)
    upright = Straightening(torch.from_numpy(turned(160, 80, 0.1).polygon))(stripes, (10, 20))
    assert (upright - 0.5).abs().max() < 0.1


def test_it_is_differentiable_in_the_image_and_the_outline():
    image = torch.rand(1, 9, 12, dtype=torch.float64, generator=torch.Generator().manual_seed(0), requires_grad=True)
    polygon = torch.from_numpy(arc(7.3, 3.1, -0.45, 0.5, 3, (6.2, 11.4)).polygon).requires_grad_()
    assert torch.autograd.gradcheck(lambda image, polygon: Straightening(polygon)(image, (4, 8)), (image, polygon))
