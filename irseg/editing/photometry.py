"""Measures the letters' true edges and blur for editing, and fits the scene anew to those."""

from dataclasses import replace

import numpy as np
from torch import Tensor

from irseg.editing.shapes import coverage
from irseg.rendering import Phong, Renderer, Scene
from irseg.rendering.blur import blurred
from irseg.segmentation.base import flat_fit
from irseg.segmentation.physical.first_light import LightOverBrightest
from irseg.segmentation.physical.scene_fit import PhysicalFit

RENDERER = Renderer(Phong(ambient=True))
_FIRST_LIGHT = LightOverBrightest(height=1, shininess=30)
_OFFSETS = np.linspace(-0.03, 0.02, 11)
_SIGMAS = np.concatenate([[0], np.geomspace(0.004, 0.2, 24)])


def edges_that_fit(seen: np.ndarray, distance: np.ndarray, height: float) -> tuple[float, float]:
    """How far a shape's outline has to move outward, and the σ under which it then looks most like `seen`.

    Args:
        seen: (h, w) how much like the text's colour each pixel is. σ is in its pixels.
        distance: the shape's signed distance at any size. The move and the text's `height` are in its pixels.
    """
    zoom, centered = len(seen) / len(distance), (seen - seen.mean()).ravel()

    def likeness(plane: np.ndarray) -> float:
        return float(plane.ravel() @ centered / (plane.std() + 1e-6))

    offset = sigma = 0.0
    for turn in range(3):
        if turn:
            sharp = {step: coverage(distance + np.float32(step), seen.shape) for step in height * _OFFSETS}
            offset = max(sharp, key=lambda step: likeness(blurred(sharp[step], sigma)))
        labels = coverage(distance + np.float32(offset), seen.shape)
        sigma = max(zoom * height * _SIGMAS, key=lambda option: likeness(blurred(labels, option)))
    return float(offset), float(sigma)


def refitted(step: PhysicalFit, image: Tensor, labels: Tensor, sigma: Tensor, pixel_size: Tensor) -> Scene:
    """The scene of a (1, 3, h, w) image, for its sharp labels and from its (1,) blur in input pixels."""
    fit = _FIRST_LIGHT(flat_fit(image, pixel_size, labels - 0.5), RENDERER)
    return step.explain(replace(fit, scene=replace(fit.scene, sigma=sigma)), labels, RENDERER).scene
