"""The default reader: a line network, trained with connectionist temporal classification (Graves et al. 2006)."""

import math
from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor

from irseg.batch import batches_of_equal_size
from irseg.recognition.alphabet import KEY_ALPHABET, comparison_key
from irseg.recognition.base import Evidence, Reader, Reading
from irseg.recognition.lexicon import Lexicon
from irseg.recognition.line_network import CHARACTERS, LineNetwork, best_path, to_line
from irseg.weights import frozen

_BATCH_PIXELS = 200_000
# Sums the network's classes into blank and `KEY_ALPHABET`: the two cases merge, and a space counts as a blank.
_KEY_CLASSES = torch.tensor([0, *(1 + KEY_ALPHABET.find(char.lower()) for char in CHARACTERS)])


def fold_case(logits: Tensor) -> Tensor:
    """(..., 37) log probabilities of the keys' classes, from the network's logits."""
    folded = logits.new_zeros(*logits.shape[:-1], 1 + len(KEY_ALPHABET), dtype=torch.float64)
    return folded.index_add_(-1, _KEY_CLASSES, logits.double().softmax(-1)).clamp_(min=1e-300).log_()


def key_likelihoods(log_probs: Tensor, keys: Sequence[str]) -> Tensor:
    """The (B,) probability of each key under its (B, T, 37) frames."""
    classes = torch.tensor([1 + KEY_ALPHABET.index(char) for key in keys for char in key], dtype=torch.long)
    frames, lengths = (log_probs.shape[1],) * len(keys), tuple(map(len, keys))
    losses = torch.nn.functional.ctc_loss(log_probs.transpose(0, 1), classes, frames, lengths, reduction="none")  # type: ignore[arg-type]
    return (-losses).exp().clamp(max=1)


class FrameEvidence(Evidence):
    """Each frame's class probabilities. A word's confidence is its likelihood, whatever its case."""

    def __init__(self, reading: Reading, log_probs: np.ndarray) -> None:
        super().__init__(reading)
        self.log_probs = log_probs

    def choose(self, lexicon: Lexicon | None) -> Reading:
        """The lexicon's word with the highest likelihood, or the best path without a lexicon."""
        if lexicon is None:
            return self.reading
        key = comparison_key(self.reading.text)
        # Likelihoods sum to 1, so no other word can beat one above a half.
        if self.reading.confidence > 0.5 and key in lexicon:
            return Reading(lexicon.spell(key, self.reading.text), self.reading.confidence)
        number, score = lexicon.trie.likeliest(self.log_probs)
        if number < 0:
            return super().choose(lexicon)
        return Reading(lexicon.spell(lexicon.keys[number], self.reading.text), min(1.0, math.exp(score)))


class CtcReader(Reader):
    """Reads a mask as one line, with no cuts between characters.

    Args:
        weights: a file from `experiment=train_ctc`; None takes the shipped one.
    """

    def __init__(self, weights: str | None = None) -> None:
        self.weights = weights
        self.to(torch.device("cpu"))

    def to(self, device: torch.device) -> Reader:
        self.device = device
        self.network = frozen(LineNetwork, "ctc", self.weights, device)
        return self

    def look(self, masks: Sequence[np.ndarray]) -> list[Evidence]:
        lines = [to_line(mask) for mask in masks]
        seen: dict[int, Evidence] = {}
        for _, batch in batches_of_equal_size({index: line.shape for index, line in enumerate(lines)}, _BATCH_PIXELS):
            seen.update(zip(batch, self._look_at(np.stack([lines[index] for index in batch])), strict=True))
        return [seen[index] for index in range(len(lines))]

    def _look_at(self, lines: np.ndarray) -> list[Evidence]:
        logits = self.network(torch.from_numpy(lines)[:, None].to(self.device).float() / 255).cpu()
        texts, log_probs = [best_path(frames) for frames in logits], fold_case(logits)
        confidences = key_likelihoods(log_probs, [comparison_key(text) for text in texts]).tolist()
        return [
            FrameEvidence(Reading(text, confidence), frames)
            for text, confidence, frames in zip(texts, confidences, log_probs.numpy(), strict=True)
        ]
