"""The physical fit as a layer that gradients pass through."""

import contextlib
import math
from dataclasses import replace

import torch
from torch import Tensor, nn

from irseg.errors import require
from irseg.layers import without_autocast
from irseg.optim import Cauchy, Kernel, LevenbergMarquardt
from irseg.rendering import Phong, Renderer, Scene, Shading
from irseg.rendering.renderer import PHYSICAL_RENDERER
from irseg.segmentation.base import flat_fit
from irseg.segmentation.lighting import LightingRange
from irseg.segmentation.physical.blur_family import BlurKind
from irseg.segmentation.physical.first_light import LightOverBrightest
from irseg.segmentation.physical.robustness import Robustness
from irseg.segmentation.physical.scene_fit import MAX_FITTED_SIGMA, PhysicalFit
from irseg.segmentation.pipeline import solving

_KERNEL = Cauchy()
_WITHIN = LightingRange(reach=2, height=(0.2, 20), shininess=(5, 300))
_ROBUSTNESS = Robustness(outlier_scale=2, clipping=True)
_FIRST_LIGHT, _FIRST_SIGMA = LightOverBrightest(height=1, shininess=30), 1.25


def scene_for(
    step: PhysicalFit,
    images: Tensor,
    labels: Tensor,
    pixel_size: Tensor,
    sigma: float,
    renderer: Renderer = PHYSICAL_RENDERER,
) -> Scene:
    """The scenes of images with known labels, from a first guess of the light and a blur in input pixels."""
    fit = _FIRST_LIGHT(flat_fit(images, pixel_size, labels - 0.5), renderer)
    scene = replace(fit.scene, sigma=torch.full_like(fit.scene.sigma, sigma))
    return step.explain(replace(fit, scene=scene), labels, renderer).scene


class InverseRenderer(nn.Module):
    """From images and their labels to the `Scene` that explains them best. It has no parameters of its own.

    The scene is differentiable, once, in both inputs. The derivative is that of the converged solution, so the memory
    does not grow with the solver's steps.

    Args:
        shading: by default Phong's, with ambient light.
        blur: `round`, `oriented` to fit a motion's streak too, or `fixed` for none at all.
        kernel: applied to each pixel's squared error, in units of twice the mean error. None is plain least squares.
        samples: fit about this many pixels, on a regular grid; None fits all. Only those pixels of the images get
            a gradient.
        tint: how far from white the light is believed to be. Raise it to 0.1 for coloured light.
        max_sigma: the widest blur, in pixels.
        max_steps: of each of the solver's runs.

    Attributes:
        renderer: renders the scenes.

    >>> labels = (torch.arange(48.0) % 16 < 6).float().expand(1, 1, 24, 48)
    >>> from irseg.rendering import gaussian_blur
    >>> scene = InverseRenderer()(0.8 - 0.6 * gaussian_blur(labels, 1.5).expand(1, 3, 24, 48), labels)
    >>> round(scene.sigma.item(), 1), scene.light_is_known.item()
    (1.5, False)
    """

    def __init__(
        self,
        shading: Shading | None = None,
        blur: BlurKind = "round",
        kernel: Kernel | None = _KERNEL,
        samples: int | None = 2048,
        tint: float = PhysicalFit.tint,
        max_sigma: float = MAX_FITTED_SIGMA,
        max_steps: int = 60,
    ) -> None:
        super().__init__()
        require(samples is None or samples >= 16, f"samples must be at least 16, or None, not {samples}")
        self.renderer, self.samples = Renderer(Phong(ambient=True) if shading is None else shading), samples
        solver = LevenbergMarquardt(max_steps, 1e-2, 1e-6, 1e-2, kernel, newton_steps=3)
        rounds = 3 if blur == "oriented" else 1
        self.fit = PhysicalFit(solver, _WITHIN, _ROBUSTNESS, rounds, blur, tint=tint, max_sigma=max_sigma)

    def forward(self, images: Tensor, labels: Tensor) -> Scene:
        """For (B, 3, H, W) images in [0, 1], and (B, 1, H, W) labels: booleans, or the share of text in each pixel."""
        require(images.dtype in (torch.float32, torch.float64), f"images must be float32 or float64: {images.dtype}")
        shape = tuple(images.shape)
        require(len(shape) == 4 and shape[1] == 3 and min(shape) > 0, f"images must be (B, 3, H, W), not {shape}")
        expected = (shape[0], 1, *shape[2:])
        require(labels.shape == expected, f"labels must be {expected} for these images, not {tuple(labels.shape)}")
        # The solver needs autograd, which inference mode denies to its tensors.
        with solving() if torch.is_inference_mode_enabled() else contextlib.nullcontext(), without_autocast():
            images, labels = images.clone(), labels.to(images, copy=True)
            sigma = 0 if self.fit.blur == "fixed" else _FIRST_SIGMA
            step = replace(self.fit, stride=math.ceil(math.sqrt(labels[0].numel() / (self.samples or math.inf))) or 1)
            return scene_for(step, images, labels, images.new_ones(len(images), 2), sigma, self.renderer)
