"""A photo's stroke mask, from the dense prediction and the fits of its words."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np
import torch
from torch import Tensor

from irseg.detection.base import LOGIT_STEPS
from irseg.detection.word_fits import StraightWord
from irseg.errors import require
from irseg.imaging.color import as_floats
from irseg.imaging.components import components_of
from irseg.imaging.outlines import Window
from irseg.rendering import gaussian_blur
from irseg.segmentation.pipeline import solving

# The logit that a fit's surest label stands for.
_FULL_VOTE = 4.0
_NO_TEXT = -127
# A fit's say fades over this share of its frame's height, toward the frame's edge.
_FADE = 0.12
_MOST_SMOOTHING = 2.0


@dataclass(frozen=True)
class Joining:
    """Adds each word's vote to the network's logits. Strokes that touch no word are dropped, unless they are sure
    and the photo has words.

    Attributes:
        network_weight: of the detector's own strokes. At 0, or with a detector that has none, the fits decide alone.
        fit_weight: of the fits.
        lone_logit: the mean logit from which a connected component outside every word is kept.
        bias: added to the network's logits, whose strokes come out too thick.
    """

    network_weight: float = 1.0
    fit_weight: float = 0.7
    lone_logit: float = 1.5
    bias: float = -1.3

    def __post_init__(self) -> None:
        weights = self.network_weight, self.fit_weight
        require(min(weights) >= 0 and max(weights) > 0, "network_weight and fit_weight cannot be negative, or both 0")

    def __call__(self, photo: Tensor, strokes: Tensor | None, words: Sequence[StraightWord]) -> Tensor:
        """(H, W) uint8 shares of text on the CPU, for a (3, H, W) photo and its `Sighting.strokes`."""
        size, device = photo.shape[1:], words[0].guide.device if words else torch.device("cpu")
        votes, is_near = (torch.zeros(size, dtype=kind, device=device) for kind in (torch.int8, torch.bool))
        is_alone = strokes is None or self.network_weight == 0
        with solving():
            for word in words:
                window, vote, say = _vote(photo, word)
                vote = torch.where(say > 0.5, vote, -_FULL_VOTE) if is_alone else vote * say
                new, old = (LOGIT_STEPS * vote).round_().to(torch.int8), votes[window]
                # To each of two close words the other is background.
                is_higher = (new > 0) | (old > 0)
                old.copy_(
                    torch.where(is_near[window] == 0, new, torch.where(is_higher, old.maximum(new), old.minimum(new)))
                )
                is_near[window] |= say > 0
        near = is_near.cpu().numpy()
        if strokes is None or is_alone or not words:
            return _shares(np.where(near, votes.cpu().numpy(), np.int8(_NO_TEXT)))
        logits = np.empty(size, np.int8)
        # In bands, as floats of a whole large photo would be most of the memory.
        for band, own, voted in zip(
            np.split(logits, range(512, size[0], 512)), strokes.split(512), votes.split(512), strict=True
        ):
            joined = (self.network_weight * (own.float() + LOGIT_STEPS * self.bias)).add_(
                voted.to(own.device), alpha=self.fit_weight
            )
            band[:] = joined.round_().clamp_(_NO_TEXT, -_NO_TEXT).to(torch.int8).cpu().numpy()
        return _shares(self._without_strays(logits, near))

    def _without_strays(self, logits: np.ndarray, is_near: np.ndarray) -> np.ndarray:
        is_text = logits > 0
        found = components_of(is_text)
        inside, total, labels = found.sums(is_text, is_near), found.sums(is_text, logits), found.labels[is_text]
        is_kept = (inside > 0.3 * found.areas) | (total > self.lone_logit * LOGIT_STEPS * found.areas)
        logits[is_text] = np.where(np.append(False, is_kept)[labels], logits[is_text], -LOGIT_STEPS)
        return logits


def _vote(photo: Tensor, word: StraightWord) -> tuple[Window, Tensor, Tensor]:
    """The window of a word's frame and, for its pixels, the fit's logits and how much say they have, from 0 to 1."""
    rows, columns = word.guide.shape[1:]
    height, width = word.fit.size
    # Each working pixel's distance from the frame's edge, in the frame's heights.
    down, across = ((torch.arange(n).to(word.guide) + 0.5) / n for n in (rows, columns))
    inset = torch.minimum(down.minimum(1 - down)[:, None], across.minimum(1 - across) * width / height)
    window, planes = word.warp.inverse(torch.cat([word.guide, (inset / _FADE).clamp_(max=1)[None]]), photo.shape[1:])
    slopes, (scores, say) = planes[:3], planes[3:]
    if height > rows and scores.numel():
        pixels = as_floats(photo[:, *window].to(planes.device))
        # What is finer than the optical blur is noise.
        smooth = gaussian_blur(pixels[None], min(0.5 + 0.25 * word.fit.sigma, _MOST_SMOOTHING))[0]
        scores = scores + (slopes * smooth).sum(0)
    return window, (2 * _FULL_VOTE * scores).clamp_(-_FULL_VOTE, _FULL_VOTE), say


def _shares(logits: np.ndarray) -> Tensor:
    """int8 logits as uint8 shares, which are above 127 where the logits are above 0."""
    steps = np.arange(256, dtype=np.uint8).view(np.int8)
    table = (255.4 / (1 + np.exp(-steps.astype(float) / LOGIT_STEPS))).astype(np.uint8)
    return torch.from_numpy(cv2.LUT(logits.view(np.uint8), table))
