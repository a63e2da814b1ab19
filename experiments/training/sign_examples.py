"""What the networks of `joint` are trained on: rendered signs, and real words among them."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from copy import deepcopy
from dataclasses import replace
from functools import cached_property
from statistics import fmean

import cv2
import numpy as np
import torch
from torch import Tensor

from irseg import settings
from irseg.batch import batches_of_equal_size
from irseg.console import track
from irseg.data.boxed_words import BoxedWords
from irseg.data.parts import split_off
from irseg.data.patches import textless_patches
from irseg.data.photos import PhotoSet
from irseg.data.words import WordSet
from irseg.errors import require
from irseg.imaging.resampling import resample
from irseg.recognition.alphabet import comparison_key
from irseg.recognition.ctc import CtcReader
from irseg.recognition.line_shapes import ink_window
from irseg.segmentation.joint.networks import TrainedNetwork
from irseg.segmentation.joint.prior_network import HEIGHT
from irseg.segmentation.metrics import overlap
from irseg.segmentation.pipeline import batch_pixels
from irseg.segmentation.scaling import working_size
from irseg.synthesis.font_set import FontSet
from irseg.synthesis.inscriptions import pick
from irseg.synthesis.materials import Materials
from irseg.synthesis.signs import WIDEST, Signs, nearest_aspect
from irseg.synthesis.texts import Texts

from ..runner.runs import Run
from .draws import Example
from .mask_objective import MaskObjective
from .real_crops import LeftOut, seen_anew
from .real_words import Crop, RealWords, crops_of
from .text_loss import padded_classes

# From (B, 3, H, W) images to their (B, 1, H, W) logits.
Predict = Callable[[Tensor], Tensor]

_HELD_OUT = 256
# How much the starting prior's mask of a word counts where it is sure, in 255ths: if it is misread, and if it is read.
_ANCHOR = 25, 150


class SignExamples:
    """Draws images with their labels, and scores a network on others.

    Args:
        photo_textures: also take backgrounds from the photographs of the run's `data`.
        real: sets of real words, of which a tenth is kept back for validation. A set that is null is left out.
        real_share: of the examples that come from those.
        text_weight: see `MaskObjective`.
        validation: more sets to score after each round.
        left_out: sets whose words are not trained on, if `real` has them too.
    """

    def __init__(
        self,
        fonts: str | None,
        word_list: str | None,
        photo_textures: bool,
        real: Mapping[str, RealWords | None],
        real_share: float,
        text_weight: float,
        validation: Mapping[str, WordSet | PhotoSet | None],
        left_out: Mapping[str, WordSet | PhotoSet | None],
    ) -> None:
        require(0 <= real_share <= 1 and text_weight >= 0, "real_share is from 0 to 1, and text_weight not negative")
        self.signs = Signs(FontSet(fonts), Texts(word_list), Materials(), HEIGHT)
        self.photo_textures, self.real_share, self.text_weight = photo_textures, real_share, text_weight
        self.sources = {name: source for name, source in real.items() if source is not None}
        self.validation = {name: data for name, data in validation.items() if data is not None}
        self.left_out = left_out
        self._real: list[tuple[list[Crop], float]] = []
        self._held_out: dict[str, list[Crop]] = {}

    def load(self, run: Run, count: int, prior: str | None, bias: float) -> None:
        """Keep the real data in memory, and draw up to `count` signs that no round of training sees.

        Args:
            prior: the weights whose masks anchor the words that have only texts; None takes the shipped ones.
            bias: what the segmenter adds to its logits.
        """
        random, self._device = np.random.default_rng([run.config.seed, 0]), run.device
        self._reader = settings.build(run.config.reader).to(run.device)
        require(type(self._reader) is CtcReader, "the networks of joint are trained and scored through reader=ctc")
        if self.photo_textures:
            words = settings.build(run.config.data)
            require(isinstance(words, BoxedWords), "photo_textures needs whole photographs, as data=icdar2003 has")
            words.require_trainable()
            self.signs.materials = Materials(textless_patches(words.photos, random))
        drawn = (self._rendered(random) for _ in range(min(count, _HELD_OUT)))
        self._held_out = {"synthetic": [Crop(pixels, truth, "", truth.shape) for pixels, truth in drawn]}
        left_out = LeftOut(self.left_out)
        for name, source in track(self.sources.items(), "Loading words", len(self.sources)):
            trained, kept_back = split_off(source.data)
            crops = [crop for crop in crops_of(trained, source.labels) if not left_out.has(crop.text, crop.size)]
            crops = list(self._anchored(crops, TrainedNetwork("prior", prior)))
            require(bool(crops), f"{source.data.name} has no word with a mask, or with a text that the reader knows")
            self._real.append((crops, bias if source.bias is None else source.bias))
            self._held_out[f"{name}_kept_back"] = list(crops_of(kept_back))
        self._held_out |= {name: list(crops_of(data)) for name, data in self.validation.items()}

    @cached_property
    def objective(self) -> MaskObjective:
        """The loss of logits, for the labels that `draw` gives."""
        # Gradients vanish in 16 bits, and cuDNN gives none through an LSTM that is not in training mode.
        return MaskObjective(deepcopy(self._reader.network).float().train(), self.text_weight)

    def _anchored(self, crops: Sequence[Crop], prior: Predict) -> Iterator[Crop]:
        """Words with masks, without their texts, and those with texts, with the prior's own mask. By their texts
        alone a network would learn to draw for the reader, and not what is there."""
        yield from (replace(crop, text="") for crop in crops if crop.truth is not None)
        can_spell = self._reader.alphabet.can_spell
        crops = [crop for crop in crops if crop.truth is None and can_spell(comparison_key(crop.text))]
        masks = self._masks(crops, prior)
        for crop, mask, is_read in zip(crops, masks, self._are_read(crops, masks), strict=True):
            weights = _ANCHOR[is_read] * (mask / 127.5 - 1) ** 2
            yield replace(crop, truth=np.dstack([mask, weights.astype(np.uint8)]))

    def draw(self, random: np.random.Generator) -> Example:
        """An (H, W, 3) image; its (2, H, W) `Crop.truth`; the bias of that; the classes of its text, if that is to be
        read; and the (2, 3) affine map from the reader's line to the text's place."""
        if self._real and random.random() < self.real_share:
            odds = np.cumsum([source.share for source in self.sources.values()])
            crops, bias = self._real[np.searchsorted(odds, random.random() * odds[-1])]
            text, (pixels, truth) = (crop := pick(random, crops)).text, _viewed(crop, random)
        else:
            text, bias, (pixels, truth) = "", 0.0, self._rendered(random)
        labels = torch.from_numpy(truth).permute(2, 0, 1), torch.tensor(0.0 if text else float(bias))
        return torch.from_numpy(pixels), *labels, padded_classes(self._reader.alphabet, text), _window(truth, random)

    def _rendered(self, random: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
        sign = self.signs.draw(random)
        coverage = (255 * sign.coverage).round().astype(np.uint8)
        return sign.image, np.dstack([coverage, np.full_like(coverage, 255)])

    def scores(self, predict: Predict) -> dict[str, float]:
        """For each held-out set, the pixel F of its masks or else the share of hard masks that the reader reads."""
        scores = {}
        for name, crops in self._held_out.items():
            masks = [(mask > 127) * np.uint8(255) for mask in self._masks(crops, predict)]
            pairs = [(mask, crop.truth) for mask, crop in zip(masks, crops, strict=True) if crop.truth is not None]
            if pairs:
                scores[f"{name}_f"] = 100 * fmean(_f_score(*pair) for pair in pairs)
            elif crops:
                scores[f"{name}_accuracy"] = 100 * fmean(self._are_read(crops, masks))
        return scores

    def _masks(self, crops: Sequence[Crop], predict: Predict) -> list[np.ndarray]:
        """Soft, in bytes."""
        sizes = {i: working_size(crop.pixels.shape[:2], len(crop.pixels)) for i, crop in enumerate(crops)}
        masks: dict[int, np.ndarray] = {}
        for size, batch in batches_of_equal_size(sizes, batch_pixels(self._device)):
            images = torch.from_numpy(np.stack([resample(crops[i].pixels, size) for i in batch])).to(self._device)
            levels = (255.4 * predict(images.permute(0, 3, 1, 2).contiguous() / 255).sigmoid()).byte().cpu().numpy()
            masks |= {i: resample(own[0], crops[i].pixels.shape[:2]) for i, own in zip(batch, levels, strict=True)}
        return [masks[index] for index in range(len(crops))]

    def _are_read(self, crops: Sequence[Crop], masks: Sequence[np.ndarray]) -> list[bool]:
        seen = self._reader.examine([torch.from_numpy(mask) for mask in masks], as_they_are=True)
        return [comparison_key(e.reading.text) == comparison_key(c.text) for e, c in zip(seen, crops, strict=True)]


def _f_score(mask: np.ndarray, truth: np.ndarray) -> float:
    is_known = truth[..., 1] > 127
    return overlap(*(torch.from_numpy(plane[is_known] > 127) for plane in (mask, truth[..., 0])))[0]


def _viewed(crop: Crop, random: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """In one of the signs' shapes. A long line is seen through a window, unless it has to be read."""
    assert crop.truth is not None
    columns = crop.pixels.shape[1]
    width = columns if crop.text else min(columns, round(HEIGHT * random.uniform(0.6, 1.1) * WIDEST))
    window = np.s_[:, (first := random.integers(columns - width + 1)) : first + width]
    size = HEIGHT, round(HEIGHT * nearest_aspect(width / HEIGHT * random.uniform(0.9, 1.1)))
    pixels, warp = seen_anew(crop.pixels[window], crop.size[0], size, (-0.05, 0.03), random)
    return pixels, cv2.warpPerspective(crop.truth[window], warp, size[::-1])


def _window(truth: np.ndarray, random: np.random.Generator) -> Tensor:
    """About the bounds of the ink, or the whole image if that has hardly any."""
    spans = [
        (span.start / side, span.stop / side) if span.stop - span.start > 0.35 * side else (0, 1)
        for span, side in zip(ink_window(truth[..., 0]), truth.shape, strict=False)
    ]
    (top, bottom), (left, right) = spans + random.uniform(-0.02, 0.04, (2, 2)) * [[-1, 1], [-0.4, 0.4]]
    return torch.tensor([[right - left, 0, left + right - 1], [0, bottom - top, top + bottom - 1]], dtype=torch.float32)
