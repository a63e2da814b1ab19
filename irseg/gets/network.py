"""The classifier of `detector=gets`: it judges each trace alone, then with its neighbours, then whole words."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import torch
from torch import Tensor, nn

from irseg.gets.features import FEATURES, STYLE_FEATURES
from irseg.gets.grouping import group_into_words, neighbor_pairs
from irseg.imaging.boxes import enclosing

# The channels of a trace's state and of a pair's, and the rounds of message passing between them.
_WIDTH, _PAIR_WIDTH, _ROUNDS = 64, 40, 3
_ENCODER_WIDTHS = 160, 96
_PAIR_FEATURES, _WORD_FEATURES = 11 + STYLE_FEATURES, 5
# A trace whose own logit is below this stays out of the graph, which spares most of the work.
_LEAST_CANDIDATE_LOGIT = -2.5
# In pixels; features are relative to it.
_TYPICAL_HEIGHT = 30
# The sum of n messages is divided by the root of n + 1 times this.
_MESSAGE_DAMPING = 3
# An output of 1 moves a word's edge by this share of its height.
_EDGE_STEP = 0.1


@dataclass(frozen=True)
class Verdict:
    """The network's logits for N traces. They are float32 also under autocast.

    Attributes:
        alone: (N,) from each trace's own features.
        candidates: (M,) indices of the traces that were judged with their neighbours.
        together: (M,) their logits after message passing, and `states` their (M, C) hidden states.
        pairs: (2, E) indices into the candidates, and `links` (E,) the logits that a pair is in one word.
    """

    alone: Tensor
    candidates: Tensor
    together: Tensor
    states: Tensor
    pairs: Tensor
    links: Tensor

    @property
    def logits(self) -> Tensor:
        """(N,) final logits: `together` for the candidates, and `alone` for the others."""
        return self.alone.index_copy(0, self.candidates, self.together)


def _layers(*widths: int) -> nn.Sequential:
    """A perceptron with these widths, from its input to its output."""
    steps = [(nn.Linear(a, b), nn.ReLU(inplace=True)) for a, b in pairwise(widths)]
    return nn.Sequential(*[layer for step in steps for layer in step][:-1])


def _pair_features(boxes: np.ndarray, style: np.ndarray, pairs: np.ndarray) -> np.ndarray:
    """(E, 20) how each pair's two traces lie to each other, and how much they differ.

    `boxes` and `style` are those of `Described`, and `pairs` the (2, E) indices of the left and the right trace.
    Lengths are in the higher one's heights. The bare factors bring each feature to a size near 1.
    """
    table = np.concatenate([boxes.T, style.T])
    left, right = table.take(pairs[0], 1), table.take(pairs[1], 1)
    left_size, right_size = left[2:4] - left[:2], right[2:4] - right[:2]
    height, (edge_shifts, style_change) = np.maximum(left_size[1], right_size[1]), np.split(right - left, [4])
    gap = (right[0] - left[2]) / height
    blocks = [
        [np.tanh(6 * gap), 2 * gap.clip(-1)],  # The gap, finely near zero and coarsely beyond.
        (3 * edge_shifts / height).clip(-6, 6),
        np.log(right_size / left_size),
        np.tanh(8 * np.abs(edge_shifts[[1, 3]]) / height),  # How badly the tops and the bottoms are aligned.
        [np.log(height / _TYPICAL_HEIGHT)],
        2 * np.abs(style_change),
    ]
    return np.concatenate(blocks).T


def _word_features(boxes: np.ndarray, words: np.ndarray, around: np.ndarray) -> np.ndarray:
    """(W, 5) logarithms of each word's number of traces, aspect ratio and height, and of the shares of its width and
    height that its traces fill. The (N, 4) `boxes` belong to the (N,) `words`, which have the (W, 4) boxes `around`."""
    counts, (width, height) = np.bincount(words), (around[:, 2:] - around[:, :2]).T
    widths, heights = (np.bincount(words, sides) for sides in (boxes[:, 2:] - boxes[:, :2]).T)
    ratios = [counts, width / height, height / _TYPICAL_HEIGHT, widths / width, heights / (counts * height)]
    return np.log(ratios).T.astype(np.float32)


class _Round(nn.Module):
    """Updates the pairs from their traces, and then each trace from its pairs to the left and to the right."""

    def __init__(self) -> None:
        super().__init__()
        self.ends = nn.Linear(_WIDTH, 2 * _PAIR_WIDTH)
        self.pair = nn.Linear(_PAIR_WIDTH, _PAIR_WIDTH)
        self.trace = _layers(_WIDTH + 2 * _PAIR_WIDTH, _WIDTH, _WIDTH)
        self.norm = nn.LayerNorm(_WIDTH)

    def forward(self, traces: Tensor, links: Tensor, ports: Tensor, weights: Tensor) -> tuple[Tensor, Tensor]:
        """The next states of the M traces and the E pairs.

        Args:
            traces, links: their (M, 64) and (E, 40) states.
            ports: (2, E) where each pair's ends are attached. Trace i has the port 2i for the pairs in which it is on
                the left, and 2i + 1 for the others.
            weights: (2M, 1) factors on the sum of each port's messages.
        """
        ends = self.ends(traces).view(-1, _PAIR_WIDTH)
        links = (self.pair(links) + ends.index_select(0, ports[0]) + ends.index_select(0, ports[1])).relu_()
        messages = torch.zeros_like(ends).index_add_(0, ports[0], links).index_add_(0, ports[1], links) * weights
        return self.norm(traces + self.trace(torch.cat([traces, messages.view(-1, 2 * _PAIR_WIDTH)], 1))), links


class TraceNetwork(nn.Module):
    """A graph network over the traces of a frame. Features are tensors; geometry stays in NumPy, on the CPU.

    Args:
        any_size: see `neighbor_pairs`. It is for the paper's traces, many of which are fragments.
    """

    def __init__(self, any_size: bool = False) -> None:
        super().__init__()
        self.any_size = any_size
        self.encoder = nn.Sequential(_layers(FEATURES, *_ENCODER_WIDTHS, _WIDTH), nn.LayerNorm(_WIDTH))
        self.pair_encoder = nn.Sequential(nn.Linear(_PAIR_FEATURES, _PAIR_WIDTH), nn.ReLU(inplace=True))
        self.rounds = nn.ModuleList(_Round() for _ in range(_ROUNDS))
        self.alone, self.together, self.link = nn.Linear(_WIDTH, 1), nn.Linear(_WIDTH, 1), nn.Linear(_PAIR_WIDTH, 1)
        # From the mean and the maximum of a word's states, to its logit and a shift of each of its four edges.
        self.word = _layers(2 * _WIDTH + _WORD_FEATURES, _WIDTH, 1 + 4)

    def forward(self, features: Tensor, boxes: np.ndarray, style: np.ndarray) -> Verdict:
        """Classify and link N traces, from the (N, FEATURES), (N, 4) and (N, 9) fields of `Described`."""
        states = self.encoder(features)
        alone = self.alone(states)[:, 0].float()
        kept = np.flatnonzero(alone.detach().cpu().numpy() > _LEAST_CANDIDATE_LOGIT)
        pairs = neighbor_pairs(boxes[kept], self.any_size)
        ports = 2 * pairs + np.array([[0], [1]])
        degrees = np.bincount(ports.ravel(), minlength=2 * len(kept))
        weights = 1 / np.sqrt(_MESSAGE_DAMPING * (degrees + 1), dtype=np.float32)[:, None]
        candidates, indices, *graph, relations = (
            torch.from_numpy(array).to(features.device)
            for array in (kept, pairs, ports, weights, _pair_features(boxes[kept], style[kept], pairs))
        )
        states, links = states[candidates], self.pair_encoder(relations)
        for step in self.rounds:
            states, links = step(states, links, *graph)
        together, links = self.together(states)[:, 0].float(), self.link(links)[:, 0].float()
        return Verdict(alone, candidates, together, states, indices, links)

    def words(self, verdict: Verdict, boxes: np.ndarray, least_logit: float = -0.5) -> tuple[Tensor, Tensor]:
        """Group the traces whose logit is above `least_logit`. `boxes` are the (N, 4) that `forward` was given.

        Returns the words' (W, 4) boxes, and the (W,) logits that each is one whole word.
        """
        together, pairs, links, candidates = (
            tensor.detach().cpu().numpy()
            for tensor in (verdict.together, verdict.pairs, verdict.links, verdict.candidates)
        )
        is_text = together > least_logit
        both = is_text[pairs].all(0)
        boxes = boxes[candidates[is_text]]
        words = group_into_words(boxes, (np.cumsum(is_text) - 1)[pairs[:, both]], np.tanh(links[both] / 2))
        around = enclosing(boxes, words)
        members, owners, word_boxes, word_features = (
            torch.from_numpy(array).to(verdict.states.device)
            for array in (np.flatnonzero(is_text), words, around, _word_features(boxes, words, around))
        )
        states, blank = verdict.states[members], verdict.states.new_zeros(len(around), _WIDTH)
        pooled = (
            blank.scatter_reduce(0, owners[:, None].expand_as(states), states, how, include_self=False)
            for how in ("mean", "amax")
        )
        outputs = self.word(torch.cat([*pooled, word_features], 1)).float()
        return word_boxes + _EDGE_STEP * outputs[:, 1:] * (word_boxes[:, 3:] - word_boxes[:, 1:2]), outputs[:, 0]
