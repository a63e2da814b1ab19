"""Segments whole photographs."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from statistics import median

import torch
from torch import Tensor

from irseg.detection.base import Proposal, Sighting
from irseg.detection.joining import Joining
from irseg.detection.lines import lines_of
from irseg.detection.word_fits import StraightWord, fit_words
from irseg.imaging.color import as_floats
from irseg.imaging.resampling import resize
from irseg.rendering import Scene, Shading
from irseg.segmentation.base import Segmenter, flat_fit
from irseg.segmentation.result import Segmentation, WordFit
from irseg.segmentation.scaling import output_size

_COLOR_SAMPLES = 20_000


@dataclass(frozen=True)
class PhotoSegmenter:
    """Fits the words of photos, and joins them with the detector's strokes.

    Attributes:
        threshold: the least score of a word.
        min_height: enlarge masks to at least this many rows.
    """

    segmenter: Segmenter
    joining: Joining
    device: torch.device
    threshold: float
    min_height: int = 0

    def __call__(self, photos: Sequence[Tensor], sightings: Sequence[Sighting]) -> Iterator[Segmentation]:
        """One result for each (3, H, W) photo and what the detector saw in it."""
        found = [self.words_of(sighting) for sighting in sightings]
        outlines = [(photo, word.outline) for photo, words in zip(photos, found, strict=True) for word in words]
        fitted = iter(fit_words(outlines, self.segmenter, self.device))
        for photo, sighting, words in zip(photos, sightings, found, strict=True):
            fits = [next(fitted) for _ in words]
            yield self._result(photo, self.joining(photo, sighting.strokes, fits), words, fits)

    def words_of(self, sighting: Sighting) -> list[Proposal]:
        """Those that are fitted, in reading order."""
        kept = [word for word in sighting.words if word.score >= self.threshold]
        return [kept[index] for line in lines_of([word.outline for word in kept]) for index in line]

    def _result(self, photo: Tensor, levels: Tensor, words: list[Proposal], fits: list[StraightWord]) -> Segmentation:
        size, shading = (photo.shape[1], photo.shape[2]), self.segmenter.renderer.shading
        scene = flat_scene(photo, levels > 127, shading, [word.fit.sigma for word in fits])
        if (enlarged := output_size(size, self.min_height)) != size:
            levels = resize(levels[None].float(), enlarged)[0].round_().clamp_(0, 255).byte()
        results = tuple(
            WordFit(word.outline.points(size), word.score, fit.warp.outline.points(), fit.fit)
            for word, fit in zip(words, fits, strict=True)
        )
        return Segmentation(levels > 127, scene, shading, size, levels, None, "photo", results)


def flat_scene(photo: Tensor, mask: Tensor, shading: Shading, sigmas: Sequence[float]) -> Scene:
    """No one light explains a photo, so its own scene is two flat colours, in the first term, and its words' blur."""
    step = math.ceil(math.sqrt(mask.numel() / _COLOR_SAMPLES))
    samples, is_text = as_floats(photo[None, :, ::step, ::step].cpu()), mask[None, None, ::step, ::step]
    scene = flat_fit(samples, samples.new_full((1, 2), step), is_text.float()).scene
    colors = torch.nn.functional.pad(scene.colors, (0, 0, 0, len(shading.terms) - 1))
    return replace(
        scene, colors=colors, sigma=scene.sigma + median(sigmas or [0]), light_is_known=torch.tensor([False])
    )
