"""2-means on colour: a baseline, and the start of the other methods."""

from dataclasses import dataclass

import torch
from torch import Tensor

from irseg.errors import require
from irseg.imaging.color import class_means, flatten_light, nearer_second
from irseg.segmentation.base import Segmenter
from irseg.segmentation.polarity import Polarity


@dataclass(frozen=True)
class TwoMeans:
    """Lloyd's algorithm, started by cutting the colours across their principal axis, so it needs no seed.

    Attributes:
        iterations: Lloyd iterations.
        flatten: see `flatten_light`.
    """

    iterations: int = 10
    flatten: float = 0.0

    def __post_init__(self) -> None:
        require(self.iterations >= 0 and self.flatten >= 0, "2-means' iterations and flatten cannot be negative")

    def __call__(self, images: Tensor) -> Tensor:
        """(B, 1, H, W) scores whose sign is the cluster."""
        images = flatten_light(images, self.flatten)
        images = images - images.mean((2, 3), keepdim=True)
        pixels = images.flatten(2)
        axis = torch.linalg.eigh(pixels @ pixels.mT).eigenvectors[..., -1]
        # An eigenvector's sign is arbitrary, and may differ between devices.
        axis = torch.where(axis.sum(1, keepdim=True) < 0, -axis, axis)
        scores = (axis[..., None, None] * images).sum(1, keepdim=True)
        for _ in range(self.iterations):
            scores = nearer_second(images, *class_means(images, scores > 0)[..., None, None].unbind(1))
        return scores


class KMeans(Segmenter):
    """The two colour clusters are the two layers."""

    def __init__(self, clustering: TwoMeans, height: int | None = 48, polarity: Polarity = "auto") -> None:
        super().__init__(height, polarity)
        self.clustering = clustering

    def score(self, images: Tensor) -> Tensor:
        return self.clustering(images)
