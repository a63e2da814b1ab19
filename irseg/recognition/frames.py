"""From a line network's frames to a text, and to how likely that or any other text is."""

import functools
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby, repeat

import numpy as np
import torch
from torch import Tensor

from irseg.batch import batches_of_equal_size
from irseg.layers import equal_batches
from irseg.recognition.alphabet import NUMBER_SIGNS, Alphabet, comparison_key, plain, signed_key
from irseg.recognition.line_network import LineNetwork

_BATCH_PIXELS = 1_000_000


class Folding:
    """Sums an alphabet's classes into the blank and the `characters` that matter: the two cases merge, and spaces and
    accents count as blanks. So does punctuation, but for the `signs`."""

    def __init__(self, alphabet: Alphabet, signs: str = "") -> None:
        self.characters = alphabet.key_characters + signs
        self._alphabet, self._signs = alphabet, signs
        keys = map(self._key, alphabet.characters)
        self._classes = torch.tensor([0, *(1 + self.characters.index(key) if key else 0 for key in keys)])

    def _key(self, character: str) -> str:
        # ß is "ss" in a comparison key, and one character in a line.
        return character if character in self._signs else comparison_key(character)[:1]

    def __call__(self, logits: Tensor) -> Tensor:
        """(..., 1 + len(characters)) log probabilities."""
        folded = logits.new_zeros(*logits.shape[:-1], 1 + len(self.characters), dtype=torch.float64)
        return folded.index_add_(-1, self._classes, logits.softmax(-1).double()).clamp_(min=1e-300).log_()

    def spelled(self, logits: Tensor, key: str) -> str:
        """The text of the likeliest path that spells a key, with the case, accents and signs of its frames."""
        states = [0] * (2 * len(key) + 1)
        states[1::2] = [1 + self.characters.index(character) for character in key]
        path, chances, classes = _viterbi(self(logits).numpy(), np.array(states)), logits.softmax(1).numpy(), []
        for state, run in groupby(range(len(path)), path.__getitem__):
            allowed = (chances[list(run)] + 1e-30) * (self._classes.numpy() == states[state])
            classes += [allowed.sum(0).argmax()] if states[state] else [c for c, _ in groupby(allowed.argmax(1))]
        return self._alphabet.text(classes)

    def likelihoods(self, logits: Tensor, texts: Sequence[str]) -> Tensor:
        """The (B,) probability of each text under its (B, T, classes) logits."""
        folded = ((self._key(c) for c in unicodedata.normalize("NFD", plain(text))) for text in texts)
        targets = [[1 + self.characters.index(c) for c in text if c and c in self.characters] for text in folded]
        return log_likelihoods(self(logits), targets).exp().clamp(max=1)


def log_likelihoods(log_probs: Tensor, targets: Sequence[Sequence[int]]) -> Tensor:
    """(B,) of each list of classes, over all the paths through its (B, T, classes) frames."""
    flat = torch.tensor([c for target in targets for c in target], dtype=torch.long)
    frames, lengths = (log_probs.shape[1],) * len(targets), tuple(map(len, targets))
    return -torch.nn.functional.ctc_loss(log_probs.transpose(0, 1), flat, frames, lengths, reduction="none")  # type: ignore[arg-type]


def _viterbi(log_probs: np.ndarray, states: np.ndarray) -> list[int]:
    """Each frame's state on the best path through CTC's states: classes with a blank before, between and after them."""
    options, steps = np.full((3, len(states)), -np.inf), []
    scores = np.where(np.arange(len(states)) < 2, log_probs[0, states], -np.inf)
    for frame in log_probs[1:, states]:
        options[0], options[1, 1:] = scores, scores[:-1]
        options[2, 2:] = np.where(states[2:] != states[:-2], scores[:-2], -np.inf)
        steps.append(options.argmax(0))
        scores = options.max(0) + frame
    path = [len(states) - 2 + int(scores[-2:].argmax())]
    for step in reversed(steps):
        path.append(path[-1] - int(step[path[-1]]))
    return path[::-1]


@functools.lru_cache(maxsize=16)
def folding(alphabet: Alphabet, with_signs: bool = False) -> Folding:
    """Shared, as it takes a while to build."""
    return Folding(alphabet, "".join(sign for sign in NUMBER_SIGNS if with_signs and sign in alphabet.characters))


def likelihoods(alphabet: Alphabet, logits: Tensor, texts: Sequence[str]) -> list[float]:
    """Of each text under its (B, T, classes) logits, whatever its case and accents. Signs count only in numbers."""
    result = torch.zeros(len(texts), dtype=torch.float64)
    is_number = [any(map(str.isdigit, text)) or signed_key(text) != comparison_key(text) for text in texts]
    for with_signs in set(is_number):
        rows = [row for row, own in enumerate(is_number) if own == with_signs]
        result[rows] = folding(alphabet, with_signs).likelihoods(logits[rows], [texts[row] for row in rows])
    return result.tolist()


@dataclass(frozen=True, eq=False)
class Line:
    """What a network saw in one line.

    Attributes:
        text: the best path, with its `likelihood`.
        logits: (T, classes).
        verdicts: the probabilities of `UPRIGHT`, `UPSIDE_DOWN` and `NO_LINE`, from a network that has them.
    """

    text: str
    likelihood: float
    logits: Tensor
    verdicts: Sequence[float] | None = None

    def spaces(self, alphabet: Alphabet) -> list[int]:
        """The first frame of each space on the best path."""
        is_space = self.logits.argmax(1).numpy() == 1 + alphabet.characters.index(" ")
        return np.flatnonzero(np.diff(is_space, prepend=False) & is_space).tolist()


def read_lines(network: LineNetwork, lines: Sequence[np.ndarray]) -> list[Line]:
    """For (32, W) uint8 lines. Those of one width share batches."""
    weight = next(network.parameters())
    seen: dict[int, Line] = {}
    for _, batch in batches_of_equal_size({index: line.shape for index, line in enumerate(lines)}, _BATCH_PIXELS):
        pixels = torch.from_numpy(np.stack([lines[index] for index in batch]))[:, None].to(weight.device)
        parts = [network(part) for part in equal_batches((pixels / 255).to(weight.dtype))]
        logits = torch.cat([part.characters for part in parts])[: len(batch)].cpu()
        texts = [network.alphabet.best_path(frames) for frames in logits]
        chances = [row for _, verdicts in parts if verdicts is not None for row in verdicts.softmax(1).tolist()]
        found = map(Line, texts, likelihoods(network.alphabet, logits, texts), logits, chances or repeat(None))
        seen.update(zip(batch, found, strict=True))
    return [seen[index] for index in range(len(lines))]
