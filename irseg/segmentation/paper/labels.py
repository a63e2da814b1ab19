"""The label step of the EM loop (section IV-B)."""

from dataclasses import dataclass, replace

from irseg.imaging.color import nearer_second
from irseg.rendering import Renderer
from irseg.segmentation.base import Fit
from irseg.segmentation.paper.deconvolution import RichardsonLucy


@dataclass(frozen=True)
class NearerLayer:
    """Gives each pixel the layer whose unblurred colour is nearer to the deconvolved image.

    Attributes:
        deconvolve: None compares with the input itself.
    """

    deconvolve: RichardsonLucy | None

    def __call__(self, fit: Fit, renderer: Renderer) -> Fit:
        sharp = fit.sharp
        if sharp is None:
            sigma = fit.scene.sigma / fit.pixel_size[:, 1]
            sharp = fit.images if self.deconvolve is None else self.deconvolve(fit.images, sigma)
        layers = renderer.layers(fit.scene, fit.images.shape[2:], fit.pixel_size)
        return replace(fit, scores=nearer_second(sharp, *layers.unbind(1)), sharp=sharp)
