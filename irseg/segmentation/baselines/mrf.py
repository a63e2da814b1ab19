"""The paper's rival, after Mishra, Alahari and Jawahar (2011): colour mixtures in an MRF, by iterated graph cuts."""

from collections.abc import Callable

import numpy as np
import torch
from torch import Tensor

from irseg.errors import require
from irseg.imaging.color import flatten_light, luminance
from irseg.rendering import gaussian_blur
from irseg.segmentation.base import Segmenter
from irseg.segmentation.baselines.graph_cut import grid_cut
from irseg.segmentation.polarity import Polarity

_MIXTURE_STEPS = 2
_CONTOUR_SIGMA = 0.6


def mixture_log_density(samples: Tensor, colors: Tensor, components: int, floor: float) -> Tensor:
    """Fit a Gaussian mixture to (M, 3) samples by EM, and give its (N,) log density at (N, 3) colours.

    The components start as equal slices of the brightness range. `floor` is added to their variances.
    """
    components = min(components, len(samples))
    rank = luminance(samples)[:, 0].argsort(stable=True).argsort()
    shares = torch.nn.functional.one_hot(rank * components // len(samples)).T.to(samples)
    identity = torch.eye(3, dtype=samples.dtype, device=samples.device)
    for points in [samples] * _MIXTURE_STEPS + [colors]:
        mass = shares.sum(1, keepdim=True) + 1e-6
        means = shares @ samples / mass
        offsets = samples.T - means[..., None]
        covariances = (offsets * shares[:, None]) @ offsets.mT / mass[..., None] + floor * identity
        whitening = torch.linalg.inv(torch.linalg.cholesky(covariances))
        log_scale = (mass / len(samples)).log() + whitening.diagonal(dim1=1, dim2=2).log().sum(1, keepdim=True)
        log_joint = log_scale - 0.5 * (whitening @ (points.T - means[..., None])).square().sum(1)
        shares = log_joint.softmax(0)
    return log_joint.logsumexp(0) - 1.5 * np.log(2 * np.pi)


class MixtureCut(Segmenter):
    """Alternates between a colour mixture for each layer and the labels that minimise

    `Σ −log p(colour | label) + smoothness · Σ [labels differ] · exp(−|Δ colour|² / (2 mean |Δ colour|²))`.

    The cuts run on the CPU, whatever the device.

    Args:
        start: gives the first scores of (B, 3, H, W) images.
        components: Gaussians in each mixture.
        iterations: rounds of fitting and cutting.
        smoothness: the cost of a label boundary through flat colour.
        variance_floor: added to each Gaussian's variances, as a share of the image's variance.
        flatten: see `flatten_light`; it applies before everything else.
    """

    def __init__(
        self,
        start: Callable[[Tensor], Tensor],
        components: int,
        iterations: int,
        smoothness: float,
        variance_floor: float,
        flatten: float = 0.0,
        height: int | None = 48,
        polarity: Polarity = "auto",
    ) -> None:
        super().__init__(height, polarity)
        require(
            min(components, iterations, variance_floor) > 0, "components, iterations and variance_floor must be > 0"
        )
        require(min(smoothness, flatten) >= 0, "smoothness and flatten cannot be negative")
        self.start = start
        self.components = components
        self.iterations = iterations
        self.smoothness = smoothness
        self.variance_floor = variance_floor
        self.flatten = flatten

    def score(self, images: Tensor) -> Tensor:
        images = flatten_light(images, self.flatten)
        starts = self.start(images)[:, 0] > 0
        masks = torch.stack([self._refine(*pair) for pair in zip(images.cpu(), starts.cpu(), strict=True)])
        # A cut has no sub-pixel edges. This blur rounds the stairs when the mask is enlarged, and flips no label.
        signs = 2 * masks[:, None].to(images) - 1
        return signs * (signs * gaussian_blur(signs, _CONTOUR_SIGMA)).clamp(min=0.01)

    def _refine(self, image: Tensor, mask: Tensor) -> Tensor:
        colors = image.flatten(1).T.double()
        floor = self.variance_floor * float(colors.var(0, correction=0).mean()) + 1e-10
        steps = [image.diff(dim=axis).square().sum(0).numpy() for axis in (2, 1)]
        typical = sum(step.sum() for step in steps) / max(1, sum(step.size for step in steps))
        across, down = (self.smoothness * np.exp(-step / (2 * typical + 1e-12)) for step in steps)
        for _ in range(self.iterations):
            if mask.all() or not mask.any():
                break
            outside, inside = (
                mixture_log_density(colors[members.flatten()], colors, self.components, floor)
                for members in (~mask, mask)
            )
            mask = torch.from_numpy(grid_cut((inside - outside).view(mask.shape).numpy(), across, down))
        return mask
