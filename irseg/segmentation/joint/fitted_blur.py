"""The iterations of `joint`, which need no search for σ."""

from dataclasses import dataclass, replace

from irseg.errors import require
from irseg.rendering import Renderer
from irseg.segmentation.base import Fit, Iterate
from irseg.segmentation.physical.scene_fit import MAX_FITTED_SIGMA


@dataclass(frozen=True)
class FittedBlur:
    """No search: the lighting step fits the blur along with the light.

    Attributes:
        iterations: EM iterations.
        iterations_without_prior: the same when the start is only a clustering.
        first_sigma: the σ to start from, in working pixels.
    """

    iterations: int
    iterations_without_prior: int
    first_sigma: float

    def __post_init__(self) -> None:
        require(
            min(self.iterations, self.iterations_without_prior) >= 1 and self.first_sigma >= 0,
            "iterations must be positive, and first_sigma not negative",
        )

    @property
    def max_sigma(self) -> float:
        return max(self.first_sigma, MAX_FITTED_SIGMA)

    def __call__(self, fit: Fit, renderer: Renderer, iterate: Iterate) -> Fit:
        scene = replace(fit.scene, sigma=self.first_sigma * fit.pixel_size[:, 1])
        return iterate(
            replace(fit, scene=scene), self.iterations_without_prior if fit.prior is None else self.iterations
        )
