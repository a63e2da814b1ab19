"""What every segmenter takes and returns."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import torch
from torch import Tensor

from irseg.batch import Batch, fixed_constant
from irseg.errors import InputError, require
from irseg.imaging.color import class_means
from irseg.rendering import Phong, Renderer, Scene
from irseg.segmentation.polarity import Polarity, is_inverted

_START_CERTAINTY = 3.0
_LEAST_PROBABILITY = 1e-3


@dataclass(frozen=True, eq=False)
class Fit(Batch):
    """B images at the working size, and their explanation so far.

    Attributes:
        images: (B, 3, H, W).
        pixel_size: (B, 2) width and height of a working pixel in input pixels.
        scores: (B, 1, H, W), positive on text. They cross zero smoothly, so they can be enlarged before thresholding.
        scene: in input pixels.
        index: (B,) each image's place in the batch that the segmenter was given.
        sharp: the deconvolved images for the scene's σ, once a step has needed them.
        prior: the shape prior's logits.
        logits: those of soft labels, if the label step has any. The scores are then the labels minus a half.
        explained: (B,) the share of each image's variance that the fit explains.
    """

    images: Tensor
    pixel_size: Tensor
    scores: Tensor
    scene: Scene
    index: Tensor
    sharp: Tensor | None = None
    prior: Tensor | None = None
    logits: Tensor | None = None
    explained: Tensor | None = None

    @property
    def labels(self) -> Tensor:
        """T, as (B, 1, H, W) zeros and ones."""
        return (self.scores > 0).to(self.images.dtype)

    def soft_logits(self) -> Tensor:
        """The logits or, before a label step has made any, the prior's or the scaled scores."""
        for logits in (self.logits, self.prior):
            if logits is not None:
                return logits
        return _START_CERTAINTY * self.scores / self.scores.abs().mean((2, 3), keepdim=True).clamp(min=1e-12)

    def error(self, renderer: Renderer) -> Tensor:
        """Equation 14 divided by the number of values: the (B,) mean squared error of the re-rendering."""
        return (renderer(self.labels, self.scene, self.pixel_size) - self.images).square().mean((1, 2, 3))

    def swap_layers(self, where: Tensor) -> "Fit":
        """Exchange text and background in the images that the (B,) booleans select."""
        signs = torch.where(where, -1, 1)[:, None, None, None]
        logits = None if self.logits is None else signs * self.logits
        return replace(self, scores=signs * self.scores, logits=logits, scene=self.scene.swap_materials(where))


def without_bookkeeping(step: Callable[[], Fit]) -> Fit:
    """Runs a step that needs no autograd. Where no gradient is wanted, inference mode saves a seventh of a word's time.

    Its tensors are copied, as the next step may need autograd.
    """
    if torch.is_grad_enabled():
        return step()
    with torch.inference_mode():
        fit = step()
    return fit.map(lambda tensor: tensor.clone() if tensor.is_inference() else tensor)


Watcher = Callable[[Fit], None]
# Runs a number of EM iterations.
Iterate = Callable[[Fit, int], Fit]


class Segmenter:
    """Labels a batch of equally sized images. A method that fits no light only has to define `score`.

    Args:
        height: images are resampled so that their shorter side has this many pixels; None keeps the input's size.
        polarity: which layer is the text: the `dark` one, the `light` one, or decide it per image (`auto`).
    """

    def __init__(self, height: int | None = 48, polarity: Polarity = "auto") -> None:
        require(height is None or 8 <= height <= 4096, f"height must be from 8 to 4096, or null, not {height}")
        require(polarity in ("auto", "dark", "light"), f"polarity must be auto, dark or light, not {polarity!r}")
        self.height = height
        self.polarity = polarity
        self.renderer = Renderer(Phong(diffuse=False, specular=False, ambient=True))

    def __call__(self, images: Tensor, pixel_size: Tensor | None = None, watch: Watcher | None = None) -> Fit:
        """Fit (B, 3, H, W) images as they are, without resampling. `watch` sees the fit after every iteration."""
        pixel_size = images.new_ones(len(images), 2) if pixel_size is None else pixel_size
        return self.orient(self.fit(images, pixel_size, watch))

    def score(self, images: Tensor) -> Tensor:
        """(B, 1, H, W) scores whose sign splits each image into two layers. Either may be the text.

        Probabilities and masks will do too: see `as_scores`.
        """
        raise NotImplementedError

    def fit(self, images: Tensor, pixel_size: Tensor, watch: Watcher | None) -> Fit:
        """The scores, explained by two flat colours and no blur."""
        return flat_fit(images, pixel_size, as_scores(self.score(images), images, f"{type(self).__name__}.score"))

    def explain(self, images: Tensor, pixel_size: Tensor, labels: Tensor) -> Fit:
        """The fit for given (B, 1, H, W) soft labels."""
        return flat_fit(images, pixel_size, labels - 0.5)

    def orient(self, fit: Fit) -> Fit:
        """Make the text the positive layer."""
        return fit.swap_layers(is_inverted(fit.images, fit.scores > 0, self.polarity))


def as_scores(output: object, images: Tensor, source: str) -> Tensor:
    """What a user's method gave for the images, as scores whose sign splits the layers. It never waits for a GPU.

    Without a negative value there is no split at 0. So an image's values that all lie in [0, 1] are probabilities, and
    those that lie in [0, 255] and reach above 127 are their 8-bit form. Both become logits.
    """
    shape = (len(images), 1, *images.shape[2:])
    found = f"shape {tuple(output.shape)}" if isinstance(output, Tensor) else type(output).__name__
    if not isinstance(output, Tensor) or output.shape != shape:
        raise InputError(f"{source} must return a (B, 1, H, W) tensor, here of shape {shape}, not {found}")
    scores = output.to(images)
    low, high = scores.amin((2, 3), keepdim=True), scores.amax((2, 3), keepdim=True)
    are_bytes = (high > 127) & (high <= 255)
    are_shares = (low >= 0) & ((high <= 1) | are_bytes)
    if scores.is_cpu and not are_shares.any():
        return scores
    return torch.where(are_shares, torch.where(are_bytes, scores / 255, scores).logit(_LEAST_PROBABILITY), scores)


def frame(images: Tensor, pixel_size: Tensor) -> tuple[Tensor, Tensor]:
    """The images' centres (B, 2) and longer sides (B, 1), in input pixels."""
    extent = pixel_size * fixed_constant((images.shape[3], images.shape[2]), images)
    return extent / 2, extent.amax(1, keepdim=True)


def flat_fit(images: Tensor, pixel_size: Tensor, scores: Tensor) -> Fit:
    """Each layer's mean colour as the only term, under a light high above the centre."""
    center, longer_side = frame(images, pixel_size)
    scene = Scene(
        light=torch.cat([center, 10 * longer_side], 1),
        colors=class_means(images, scores > 0)[:, :, None],
        shininess=torch.ones_like(pixel_size),
        sigma=images.new_zeros(len(images)),
    )
    return Fit(images, pixel_size, scores, scene, torch.arange(len(images), device=images.device))
