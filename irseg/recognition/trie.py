"""Finds the word of a lexicon with the highest CTC likelihood, without scoring them all."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from irseg.recognition.alphabet import KEY_ALPHABET

_CLASS_OF_BYTE = np.zeros(256, np.uint8)
_CLASS_OF_BYTE[list(KEY_ALPHABET.encode())] = 1 + np.arange(len(KEY_ALPHABET))
# Keeps the running sums of log probabilities small enough to subtract without losing digits.
_LOWEST_LOG_PROB = -100.0
_FIRST_BEAM, _WIDEST_BEAM = 12, 768


@dataclass(frozen=True)
class _Level:
    """The prefixes of one length: the last class of each, the word that it is (or −1), and for each prefix of the
    level above, where its children start."""

    classes: np.ndarray
    words: np.ndarray
    starts: np.ndarray


class Trie:
    """The prefix tree of distinct, sorted keys, stored level by level."""

    def __init__(self, keys: Sequence[str]) -> None:
        lengths = np.array([len(key) for key in keys])
        letters = _CLASS_OF_BYTE[np.frombuffer("".join(keys).encode(), np.uint8)]
        offsets = np.cumsum(lengths) - lengths
        alive, parents, parent_count = np.arange(len(keys)), np.zeros(len(keys), np.int64), 1
        self._levels = []
        for depth in range(lengths.max()):
            goes_on = lengths[alive] > depth
            alive = alive[goes_on]
            edges = 256 * parents[goes_on] + letters[offsets[alive] + depth]
            # A word sorts before the longer words that it begins, so it is the first to reach its node.
            edges, first, parents = np.unique(edges, return_index=True, return_inverse=True)
            words = np.where(lengths[alive[first]] == depth + 1, alive[first], -1)
            self._levels.append(_Level(edges % 256, words, np.searchsorted(edges // 256, np.arange(parent_count + 1))))
            parent_count = len(edges)

    def likeliest(self, log_probs: np.ndarray) -> tuple[int, float]:
        """The number and the log likelihood of the best key, for (T, 37) frames: blank, then `KEY_ALPHABET`.

        The probability of a prefix bounds that of every word below it. A narrow beam finds a good word; if it dropped
        a prefix that could beat that word, a second search follows all such prefixes. The answer is exact unless more
        than 768 of one length remain. It is (−1, −inf) if every key needs more than T frames.
        """
        log_probs = np.maximum(log_probs.T.astype(np.float64), _LOWEST_LOG_PROB)
        word, score, dropped = self._search(log_probs, _FIRST_BEAM, -1, -np.inf)
        return (word, score) if dropped <= score else self._search(log_probs, _WIDEST_BEAM, word, score)[:2]

    def _search(self, log_probs: np.ndarray, beam: int, word: int, score: float) -> tuple[int, float, float]:
        """Improve on `word` and its `score`. Also returns the highest bound of a prefix that the beam dropped."""
        probs, sums = np.exp(log_probs), np.pad(log_probs.cumsum(1), ((0, 0), (1, 0)))

        def stay(entering: np.ndarray, class_sums: np.ndarray) -> np.ndarray:
            """Solves p[t + 1] = (p[t] + entering[t]) y[t] in logarithms, for p[0] = 0."""
            result = np.full((len(entering), sums.shape[1]), -np.inf)
            result[:, 1:] = np.logaddexp.accumulate(entering - class_sums[..., :-1], axis=1) + class_sums[..., 1:]
            return result

        # For each prefix, the log probability that the first t frames spell it: ending in a blank, and in any way.
        nodes = last = np.zeros(1, np.int64)
        in_blank = in_any = sums[:1]
        dropped = -np.inf
        for level in self._levels[: log_probs.shape[1]]:
            counts = level.starts[nodes + 1] - level.starts[nodes]
            rows = np.repeat(np.arange(len(nodes)), counts)
            children = np.arange(len(rows)) + (level.starts[nodes] - (np.cumsum(counts) - counts))[rows]
            classes = level.classes[children]
            peaks = in_any.max(1, keepdims=True)
            bounds = np.log((np.exp(in_any[:, :-1] - peaks) @ probs.T)[rows, classes] + 1e-300) + peaks[rows, 0]
            kept = np.flatnonzero(bounds > score)
            if len(kept) > beam:
                kept = kept[np.argpartition(-bounds[kept], beam)]
                kept, dropped = kept[:beam], max(dropped, bounds[kept[beam]])
            rows, nodes, classes = rows[kept], children[kept], classes[kept]
            # A repeated character needs a blank between its two runs.
            entering = np.where((classes == last[rows])[:, None], in_blank[rows, :-1], in_any[rows, :-1])
            in_character = stay(entering, sums[classes])
            in_blank = stay(in_character[:, :-1], sums[0])
            in_any = np.logaddexp(in_blank, in_character)
            fits = in_any[:, -1] > -np.inf
            nodes, last, in_blank, in_any = nodes[fits], classes[fits], in_blank[fits], in_any[fits]
            if len(nodes) == 0:
                break
            totals = np.where(level.words[nodes] >= 0, in_any[:, -1], -np.inf)
            if totals.max() > score:
                word, score = int(level.words[nodes[totals.argmax()]]), float(totals.max())
        return word, score, dropped
