"""The default detector: the dense network, over a pyramid of the photo and tile by tile."""

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import compress, pairwise, product
from typing import Self

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import avg_pool2d, interpolate

from irseg.batch import batches_of_equal_size
from irseg.detection.base import LOGIT_STEPS, Detector, Proposal, Sighting
from irseg.detection.cores import Core, cores_in
from irseg.detection.lines import consensus
from irseg.detection.mending import mended
from irseg.detection.network import COARSEST_STRIDE, STRIDES, DenseNetwork, Maps
from irseg.imaging.color import as_floats
from irseg.imaging.outlines import fill, overlaps, window_around
from irseg.imaging.resampling import resize
from irseg.layers import padded, without_autocast
from irseg.odds import log_odds, logistic
from irseg.rendering import gaussian_blur
from irseg.weights import FEW_PIXELS, Precision, frozen, inference_dtype

_LEVEL_RATIO = 3
_TILE, _TILE_MARGIN = 1280, 2 * COARSEST_STRIDE
_BATCH_PIXELS = 200_000
# A tile whose values span less than this shows nothing.
_FLAT = 0.02
# A tile is blurred by this σ if this share of its second differences is this large, which no photograph's is.
_SOFTENING, _MOSTLY_CRISP, _CRISP = 0.8, 0.012, 0.4
# In a level's own pixels: the lowest word that a reduced level may report, and the heights that it sees best.
_LOWEST_IN_REDUCED, _BEST_HEIGHTS = 20, (20, 80)
_HIGHEST_FOR_STROKES, _LEAST_TO_REDUCE = 140, 170
_SURE_CORE = 0.7
# A word is as likely right as wrong at this mean probability of its band, and its log odds grow this much faster.
_EVEN_ODDS, _STEEPNESS = 0.73, 2.2
# In pixels: a blurred letter reaches further than its stroke.
_MARGIN = 1.0
# Most words are upright, so a doubtful one is taken as such. Neighbours on the same axis have a say too.
_UPRIGHT_BIAS, _NEIGHBOURS_SAY = 0.3, 0.6
# What a unit of that evidence is worth against a reader's confidence.
_ODDS = 1.5


class DenseDetector(Detector):
    """Finds words at any angle and of any shape, and the strokes of the whole photo.

    Args:
        weights: a file from `experiment=train_dense`; None takes the shipped one.
        precision: `auto` takes 16 bits where the device is fast with them.
    """

    def __init__(
        self,
        weights: str | None = None,
        precision: Precision = "auto",
        max_side: int | None = None,
        threshold: float = 0.5,
    ) -> None:
        super().__init__(max_side, threshold)
        self.weights = weights
        self.precision = precision

    def to(self, device: torch.device) -> Self:
        super().to(device)
        # A bad file should fail before any work is done. The shipped one waits, as most word crops never need it.
        if self.weights is not None:
            self.network()
        return self

    def network(self, pixels: float = math.inf) -> DenseNetwork:
        """For an image of this many pixels."""
        dtype = inference_dtype(self.device, self.precision, pixels)
        return frozen(DenseNetwork, "dense", self.weights, self.device, dtype)

    def __call__(self, photo: Tensor) -> Sighting:
        return self._sighting(photo, None)

    def each(self, photos: Sequence[Tensor]) -> Iterator[Sighting]:
        # The network's many layers take longer to call than to run on one small image.
        sizes = {
            number: tuple(side + -side % COARSEST_STRIDE for side in photo.shape[1:])
            for number, photo in enumerate(photos)
            if photo[0].numel() <= FEW_PIXELS and max(photo.shape) <= min(_TILE, self.max_side or _TILE)
        }
        ready: dict[int, Iterable[Tensor]] = {}
        with torch.inference_mode(), without_autocast():
            for _, batch in batches_of_equal_size(sizes, _BATCH_PIXELS):
                tiles = (_softened(as_floats(photos[number].to(self.device))[None]) for number in batch)
                maps = self.network(FEW_PIXELS)(torch.cat([padded(tile, COARSEST_STRIDE) for tile in tiles]))
                ready.update(zip(batch, zip(*maps, strict=True), strict=True))
        return (self._sighting(photo, ready.pop(number, None)) for number, photo in enumerate(photos))

    def _sighting(self, photo: Tensor, ready: Iterable[Tensor] | None) -> Sighting:
        """`ready` are the network's maps of a photo that is one tile and one level."""
        with torch.no_grad(), without_autocast():
            pyramid = enumerate(self._pyramid(photo.to(self.device)))
            levels = [self._maps(image, number == 0, ready) for number, image in pyramid]
        words = _strongest(_ranked_words(levels, photo.shape[1:]))
        strokes = _merged_strokes([maps.strokes for maps in levels], words, photo.shape[1:])
        return Sighting(mended(_directed(words)), strokes)

    def _pyramid(self, photo: Tensor) -> Iterator[Tensor]:
        scale = (self.max_side or math.inf) / max(photo.shape[1:])
        if scale < 1:
            photo = resize(as_floats(photo), tuple(max(1, round(scale * side)) for side in photo.shape[1:]))
        yield photo
        while min(photo.shape[1:]) > _LEAST_TO_REDUCE:
            # In bands, as floats of a whole large photo would be most of the memory.
            bands = (as_floats(band.contiguous()) for band in photo.split(_LEVEL_RATIO * 256, 1))
            photo = torch.cat([avg_pool2d(band, _LEVEL_RATIO, ceil_mode=True) for band in bands], 1)
            yield photo

    def _maps(self, image: Tensor, is_finest: bool, ready: Iterable[Tensor] | None) -> Maps:
        """Of one (3, H, W) image, without the batch's axis and in few bits."""
        network, size = self.network(image[0].numel()), image.shape[1:]
        shapes = [[-(-side // stride) for side in size] for stride in STRIDES]
        whole = Maps(
            image.new_full(shapes[0], -127, dtype=torch.int8),
            image.new_full((2, *shapes[1]), -10, dtype=torch.float16),
            image.new_zeros(6, *shapes[2], dtype=torch.float16),
        )
        for spans in product(*map(_tiles, size)):
            tile = as_floats(image[:, *(seen for seen, _ in spans)].contiguous())
            if (tile.amax((1, 2)) - tile.amin((1, 2))).max() < _FLAT:
                continue
            strokes, cores, poses = ready or (
                planes[0] for planes in network(_softened(tile[None]) if is_finest else tile[None])
            )
            strokes = strokes[0].mul(LOGIT_STEPS).round_().clamp_(-127, 127)
            for target, planes, stride in zip(whole, (strokes, cores, poses), STRIDES, strict=True):
                own = [slice(kept.start // stride, -(-kept.stop // stride)) for _, kept in spans]
                inner = [
                    slice(o.start - s.start // stride, o.stop - s.start // stride)
                    for o, (s, _) in zip(own, spans, strict=True)
                ]
                target[..., own[0], own[1]] = planes[..., inner[0], inner[1]]
        return whole


def _softened(images: Tensor) -> Tensor:
    """The network has seen only resampled text, and takes a page of pixel-sharp letters for a texture."""
    is_crisp = images[:, :, ::5].diff(n=2).abs_() > _CRISP
    return gaussian_blur(images, _SOFTENING) if is_crisp.sum() > _MOSTLY_CRISP * is_crisp.numel() else images


def _tiles(length: int) -> list[tuple[slice, slice]]:
    """Along one axis: what each tile sees, and the part of that which it is trusted with."""
    count = 1 if length <= _TILE else math.ceil(length / (_TILE - 2 * _TILE_MARGIN))
    cuts = [COARSEST_STRIDE * round(length * number / count / COARSEST_STRIDE) for number in range(count)]
    return [
        (slice(max(0, start - _TILE_MARGIN), min(length, stop + _TILE_MARGIN)), slice(start, stop))
        for start, stop in pairwise([*cuts, length])
    ]


def _ranked_words(levels: list[Maps], size: tuple[int, ...]) -> list[Core]:
    """The words of all levels in a photo of `size`, the most credible first."""
    ranks = {}
    for number, maps in enumerate(levels):
        for core in cores_in(maps.cores.float().sigmoid().cpu().numpy(), maps.poses.cpu().numpy()):
            height = max(core.outline.height, 1)
            if number == 0 or height >= _LOWEST_IN_REDUCED:
                word = replace(core, outline=core.outline.mapped(np.divide(size, maps.strokes.shape)[::-1]))
                word = replace(word, outline=word.outline.grown(_MARGIN, _MARGIN))
                # Of two words from different levels, the one that its level sees better has the edge.
                ranks[word] = core.score - 0.2 * abs(math.log(height / np.clip(height, *_BEST_HEIGHTS)))
    return sorted(ranks, key=ranks.__getitem__, reverse=True)


def _strongest(words: list[Core]) -> list[Core]:
    """Of two words that mostly overlap, the later gives way."""
    kept, areas = np.ones(len(words), bool), [word.outline.area for word in words]
    for stronger, weaker, shared in overlaps([word.outline for word in words]):
        kept[weaker] &= not (kept[stronger] and shared > 0.5 * min(areas[stronger], areas[weaker]))
    return list(compress(words, kept))


def _merged_strokes(levels: list[Tensor], words: list[Core], size: tuple[int, ...]) -> Tensor:
    """The finest level's strokes, but in a word too high for it those of the finest that sees it whole."""

    def enlarged(plane: Tensor, shape: tuple[int, ...]) -> Tensor:
        return interpolate(plane[None, None].float(), shape, mode="bilinear")[0, 0].round_().to(torch.int8)

    strokes = levels[0] if levels[0].shape == size else enlarged(levels[0], size)
    for word in words:
        zooms = [size[0] / len(level) for level in levels]
        number = min(len(levels) - 1, sum(word.outline.height > _HIGHEST_FOR_STROKES * zoom for zoom in zooms))
        if number > 0 and word.score >= _SURE_CORE:
            zoom = np.divide(size, levels[number].shape)[::-1]
            polygon = word.outline.grown(0.2 * word.outline.height, 0.1 * word.outline.height).polygon
            small = window_around(polygon / zoom, levels[number].shape)
            rows, columns = (
                slice(round(s.start * z), round(s.stop * z)) for s, z in zip(small, zoom[::-1], strict=True)
            )
            if (part := strokes[rows, columns]).numel():
                inside = fill(np.zeros(part.shape, np.uint8), polygon - [columns.start, rows.start])
                is_inside = torch.from_numpy(inside).to(part.device, torch.bool)
                part.copy_(torch.where(is_inside, enlarged(levels[number][small], part.shape), part))
    return strokes


def _directed(words: list[Core]) -> list[Proposal]:
    """Each outline from the end at which its word is likelier to start."""
    outlines, forward = [word.outline for word in words], np.array([word.forward for word in words])
    evidence = forward + _NEIGHBOURS_SAY * consensus(outlines, forward, [word.score for word in words])
    evidence += _UPRIGHT_BIAS * np.cos([outline.angle for outline in outlines])
    return [
        Proposal(word.outline if way >= 0 else word.outline.turned_around(), _chance(word), _ODDS ** abs(way))
        for word, way in zip(words, evidence.tolist(), strict=True)
    ]


def _chance(word: Core) -> float:
    return logistic(_STEEPNESS * (log_odds(word.score) - log_odds(_EVEN_ODDS)))
