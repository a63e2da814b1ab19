"""Finds the word of a lexicon with the highest CTC likelihood, without scoring them all."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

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


def _code_points(text: str) -> np.ndarray:
    return np.frombuffer(text.encode("utf-32-le"), np.uint32)


class Trie:
    """The prefix tree of distinct, sorted keys, stored level by level. They are made of the sorted `characters`.

    Args:
        costs: nats, none negative, that are taken off each key's log likelihood.
    """

    def __init__(self, keys: Sequence[str], characters: str, costs: np.ndarray | None = None) -> None:
        self._costs = np.zeros(len(keys)) if costs is None else costs
        lengths = np.array([len(key) for key in keys])
        letters = 1 + np.searchsorted(_code_points(characters), _code_points("".join(keys)))
        radix = 1 + len(characters)
        offsets = np.cumsum(lengths) - lengths
        alive, parents, parent_count = np.arange(len(keys)), np.zeros(len(keys), np.int64), 1
        self._levels = []
        for depth in range(lengths.max()):
            goes_on = lengths[alive] > depth
            alive = alive[goes_on]
            edges = radix * parents[goes_on] + letters[offsets[alive] + depth]
            # A word sorts before the longer words that it begins, so it is the first to reach its node.
            edges, first, parents = np.unique(edges, return_index=True, return_inverse=True)
            words = np.where(lengths[alive[first]] == depth + 1, alive[first], -1)
            starts = np.searchsorted(edges // radix, np.arange(parent_count + 1))
            self._levels.append(_Level(edges % radix, words, starts))
            parent_count = len(edges)

    def likeliest(self, log_probs: np.ndarray, floor: float = -np.inf, beam: int = _WIDEST_BEAM) -> tuple[int, float]:
        """The number and the log likelihood of the best key, for frames of the blank and the `characters`.

        The probability of a prefix bounds that of every word below it. A narrow beam finds a good word; if it dropped
        a prefix that could beat that word, a second search follows all such prefixes. The answer is exact unless more
        than `beam` of one length remain. It is (−1, floor) if no key is above the `floor`, or fits into the frames.
        """
        log_probs = np.maximum(log_probs.T.astype(np.float64), _LOWEST_LOG_PROB)
        word, score, dropped = self._search(log_probs, _FIRST_BEAM, -1, floor)
        return (word, score) if dropped <= score else self._search(log_probs, beam, word, score)[:2]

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
            totals = np.where(level.words[nodes] >= 0, in_any[:, -1] - self._costs[level.words[nodes]], -np.inf)
            if totals.max() > score:
                word, score = int(level.words[nodes[totals.argmax()]]), float(totals.max())
        return word, score, dropped
