"""Light, materials and blur for given labels, fitted together under the constraints of physics."""

from dataclasses import dataclass, replace
from functools import partial
from typing import get_args

import torch
from torch import Tensor

from irseg.errors import require
from irseg.optim import LevenbergMarquardt
from irseg.rendering import Phong, Renderer
from irseg.segmentation.base import Fit, without_bookkeeping
from irseg.segmentation.lighting import LightingRange, SampleGrid
from irseg.segmentation.physical.blur_family import BlurFamily, BlurKind
from irseg.segmentation.physical.materials import Materials
from irseg.segmentation.physical.phong_model import PhongModel
from irseg.segmentation.physical.robustness import NOISE_FLOOR, Robustness
from irseg.segmentation.physical.scene_model import SceneModel

# In working pixels.
MAX_FITTED_SIGMA = 8.0
# What the model misses is smooth, so an image is worth at most this many independent pixels.
_INDEPENDENT = 150
# In deviations: how clearly an image has to show a highlight for one to be claimed.
_HIGHLIGHT_EVIDENCE = 3.0
# Without a highlight, the light is known if the shading varies by this share of the mean error.
_LEAST_UNEVENNESS = 0.5


@dataclass(frozen=True)
class PhysicalFit:
    """Robust Levenberg-Marquardt over light, shininess and blur, with the colours from non-negative least squares.

    A first run of the solver tells the size of the errors, and whether there is a highlight. Where there is none, the
    further runs keep the materials matte. The scene is differentiable in the images and in the labels.

    Attributes:
        robustness: its `outlier_scale` is the unit of the residuals that the solver's kernel sees.
        rounds: runs of the solver after the first.
        blur: `oriented` also fits a streak, for motion blur; `fixed` keeps the blur that the fit has.
        sharpness: scales the fit's logits, as a soft label would otherwise explain part of the blur away.
        stride: use every stride-th pixel in each direction.
        ridge: the weight of the beliefs that settle what the image leaves open.
        tint: how far from white the light is believed to be. A camera turns bright colours toward white, and a freer
            tint would explain that as a highlight of the opposite colour.
        max_sigma: in working pixels.
    """

    solver: LevenbergMarquardt
    within: LightingRange
    robustness: Robustness
    rounds: int = 1
    blur: BlurKind = "round"
    sharpness: float = 3.0
    stride: int = 7
    ridge: float = 1.0
    tint: float = 0.015
    max_sigma: float = MAX_FITTED_SIGMA

    def __post_init__(self) -> None:
        sizes = self.rounds, self.stride, self.ridge, self.tint, self.sharpness
        require(min(sizes) > 0, "rounds, stride, ridge, tint and sharpness must be positive")
        require(self.blur in get_args(BlurKind), f"blur must be round, oriented or fixed, not {self.blur!r}")
        require(self.max_sigma >= 1, f"max_sigma must be at least 1, not {self.max_sigma}")

    def __call__(self, fit: Fit, renderer: Renderer) -> Fit:
        """As the lighting step of the EM loop."""
        return self.explain(fit, (self.sharpness * fit.soft_logits()).sigmoid(), renderer)

    def explain(self, fit: Fit, labels: Tensor, renderer: Renderer) -> Fit:
        """The fit with the scene of (B, 1, H, W) labels. Its own light and blur are the start."""
        kind = PhongModel if type(renderer.shading) is Phong else SceneModel
        step = partial(self._explained, kind, fit, labels, renderer)
        return without_bookkeeping(step) if kind is PhongModel and not self.solver.needs_autograd else step()

    def _explained(self, kind: type[SceneModel], fit: Fit, labels: Tensor, renderer: Renderer) -> Fit:
        blurs = BlurFamily(self.blur, self.max_sigma, fit.scene, fit.pixel_size)
        model, grid = kind(renderer, Materials(renderer.shading), blurs, self.tint), SampleGrid(fit, self.stride)
        observed, coefficients = grid.sample(fit.images), blurs.coefficients(labels, grid, renderer)
        params, ceiling = model.start(fit, coefficients, observed), self.robustness.ceiling(observed)
        (lower, upper), is_gloss = model.bounds(self.within, params), model.is_gloss(params)
        scale = self.robustness.outlier_scale
        solver, scale = (self.solver, scale) if scale else (replace(self.solver, kernel=None), 1)
        # What it costs to be one deviation off.
        unit = max(1 / 3, observed.shape[2] / _INDEPENDENT) / scale**2
        beliefs = (self.ridge * unit) ** 0.5 * model.beliefs(params).expand(len(params), -1, -1)
        believed = measured = beliefs[..., :-1].mT @ beliefs[..., :-1]
        for number in range(1 + self.rounds):
            if number and self.blur == "oriented":
                model, params = model.recentred(params)
                coefficients = model.blurs.coefficients(labels, grid, renderer)
            data = grid.x, grid.y, coefficients, ceiling, observed
            error = _mean_length(_errors(model, params[..., None], *data))
            if number == 1:
                # The first run took the errors for larger than they have turned out.
                evidence = _evidence(params, is_gloss, measured / error.detach() ** 2 + believed)
                upper = torch.where(is_gloss & (evidence <= _HIGHLIGHT_EVIDENCE**2 * unit)[:, None], 0, upper)
            solution = solver(
                partial(_scaled_errors, model),
                params,
                [1 / (scale * error), *data],
                (lower, upper),
                partial(_linearized, model) if isinstance(model, PhongModel) else None,
                penalty=beliefs,
                linear=model.materials.linear,
                shape=observed.shape[1:],
            )
            params, measured = solution.params, (solution.hessian - believed) * error.detach() ** 2
        is_uneven = model.unevenness(params.detach(), grid) > _LEAST_UNEVENNESS * error.flatten()
        scene = replace(model.scene(params, fit), light_is_known=is_uneven | (is_gloss & (params > 0)).any(1))
        return replace(fit, scene=scene, sharp=None)


def _errors(model: SceneModel, params: Tensor, x: Tensor, y: Tensor, *data: Tensor) -> Tensor:
    coefficients, ceiling, observed = data
    return model.predicted(params, x, y, coefficients).clamp(max=ceiling) - observed


def _scaled_errors(model: SceneModel, params: Tensor, factor: Tensor, *data: Tensor) -> Tensor:
    return factor * _errors(model, params, *data)


def _linearized(model: PhongModel, params: Tensor, factor: Tensor, *data: Tensor) -> tuple[Tensor, Tensor]:
    """`_scaled_errors` and their Jacobian."""
    *places, ceiling, observed = data
    predicted, slopes = model.with_slopes(params, *places)
    slopes *= (factor * (predicted <= ceiling)).unsqueeze(1)
    return (predicted.clamp(max=ceiling) - observed).mul_(factor).flatten(1), slopes.flatten(2)


def _mean_length(errors: Tensor) -> Tensor:
    """(B, 1, 1) of (B, 3, N) errors."""
    return (errors.square().sum(1, keepdim=True) + NOISE_FLOOR).sqrt().mean(2, keepdim=True)


def _evidence(params: Tensor, is_asked: Tensor, hessian: Tensor) -> Tensor:
    """(B,) how much the cost would rise if some parameters were 0, and the others made up for it."""
    both, identity = is_asked & is_asked[:, None], torch.eye(len(is_asked), device=is_asked.device)
    covariance = torch.where(both, torch.linalg.inv_ex(hessian.double()).inverse, identity)
    values = (params.detach() * is_asked).double()
    return (values * torch.linalg.solve_ex(covariance, values).result).sum(1)
