"""The classifier of `detector=gets`: it judges each trace alone, then with its neighbours, then whole words."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import torch
from torch import Tensor, nn

from irseg.gets.features import FEATURES
from irseg.gets.grouping import group_into_words, neighbor_pairs
from irseg.imaging.boxes import enclosing

_WIDTH, _PAIR_WIDTH, _PAIR_FEATURES = 64, 40, 20
_ROUNDS = 3
# A trace whose own logit is below this gets no second look, which spares most of the work.
_HOPELESS = -2.5


@dataclass(frozen=True)
class Verdict:
    """The network's logits for N traces.

    Attributes:
        alone: (N,) from each trace's own features.
        candidates: (M,) indices of the traces that were judged with their neighbours.
        together: (M,) their logits, and `states` (M, C) what those came from.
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
        """(N,) the last word on each trace."""
        return self.alone.index_copy(0, self.candidates, self.together)


def _layers(*widths: int) -> nn.Sequential:
    steps = [(nn.Linear(a, b), nn.ReLU(inplace=True)) for a, b in pairwise(widths)]
    return nn.Sequential(*[layer for step in steps for layer in step][:-1])


def _pair_features(boxes: np.ndarray, style: np.ndarray, pairs: np.ndarray) -> np.ndarray:
    """(E, 20) how each pair's two traces lie to each other, and how much they differ."""
    table = np.concatenate([boxes.T, style.T])
    first, second = table.take(pairs[0], 1), table.take(pairs[1], 1)
    sizes = first[2:4] - first[:2], second[2:4] - second[:2]
    unit, change = np.maximum(sizes[0][1], sizes[1][1]), second - first
    gap = (second[0] - first[2]) / unit
    lying = [np.tanh(6 * gap), 2 * gap.clip(-1), *(3 * change[:4] / unit).clip(-6, 6), *np.log(sizes[1] / sizes[0])]
    aligned = np.tanh(8 * np.abs(change[[1, 3]]) / unit)
    return np.concatenate([lying, aligned, [np.log(unit / 30)], 2 * np.abs(change[4:])]).T


class _Round(nn.Module):
    """Updates the pairs from their traces, and then each trace from its pairs to the left and to the right."""

    def __init__(self) -> None:
        super().__init__()
        self.ends = nn.Linear(_WIDTH, 2 * _PAIR_WIDTH)
        self.pair = nn.Linear(_PAIR_WIDTH, _PAIR_WIDTH)
        self.trace = _layers(_WIDTH + 2 * _PAIR_WIDTH, _WIDTH, _WIDTH)
        self.norm = nn.LayerNorm(_WIDTH)

    def forward(self, traces: Tensor, links: Tensor, pairs: Tensor, shares: Tensor) -> tuple[Tensor, Tensor]:
        ends = self.ends(traces).view(-1, _PAIR_WIDTH)
        links = (self.pair(links) + ends.index_select(0, pairs[0]) + ends.index_select(0, pairs[1])).relu_()
        heard = torch.zeros_like(ends).index_add_(0, pairs[0], links).index_add_(0, pairs[1], links) * shares
        return self.norm(traces + self.trace(torch.cat([traces, heard.view(-1, 2 * _PAIR_WIDTH)], 1))), links


class TraceNetwork(nn.Module):
    """A graph network over the traces of a frame. Features are tensors; geometry stays in NumPy, on the CPU.

    Args:
        any_size: see `neighbor_pairs`. It is for the paper's traces, many of which are fragments.
    """

    def __init__(self, any_size: bool = False) -> None:
        super().__init__()
        self.any_size = any_size
        self.encoder = nn.Sequential(_layers(FEATURES, 160, 96, _WIDTH), nn.LayerNorm(_WIDTH))
        self.pair_encoder = nn.Sequential(nn.Linear(_PAIR_FEATURES, _PAIR_WIDTH), nn.ReLU(inplace=True))
        self.rounds = nn.ModuleList(_Round() for _ in range(_ROUNDS))
        self.alone, self.together, self.link = nn.Linear(_WIDTH, 1), nn.Linear(_WIDTH, 1), nn.Linear(_PAIR_WIDTH, 1)
        self.word = _layers(2 * _WIDTH + 5, _WIDTH, 5)

    def forward(self, features: Tensor, boxes: np.ndarray, style: np.ndarray) -> Verdict:
        """Judge the N traces of `Described`."""
        states = self.encoder(features)
        alone = self.alone(states)[:, 0]
        kept = np.flatnonzero(alone.detach().cpu().numpy() > _HOPELESS)
        pairs = neighbor_pairs(boxes[kept], self.any_size)
        # Trace i has two ports: 2i for the pairs in which it is on the left, and 2i + 1 for the others.
        ports = 2 * pairs + np.array([[0], [1]])
        shares = 1 / np.sqrt(3 * np.bincount(ports.ravel(), minlength=2 * len(kept)) + 3, dtype=np.float32)[:, None]
        candidates, indices, *graph, relations = (
            torch.from_numpy(array).to(features.device)
            for array in (kept, pairs, ports, shares, _pair_features(boxes[kept], style[kept], pairs))
        )
        states, links = states[candidates], self.pair_encoder(relations)
        for step in self.rounds:
            states, links = step(states, links, *graph)
        return Verdict(alone, candidates, self.together(states)[:, 0], states, indices, self.link(links)[:, 0])

    def words(self, verdict: Verdict, boxes: np.ndarray, least_logit: float = -0.5) -> tuple[Tensor, Tensor]:
        """Group the likely traces. Returns the (W, 4) boxes and the (W,) logits that each is one whole word."""
        together, pairs, links, candidates = (
            tensor.detach().cpu().numpy()
            for tensor in (verdict.together, verdict.pairs, verdict.links, verdict.candidates)
        )
        is_text = together > least_logit
        both = is_text[pairs].all(0)
        boxes = boxes[candidates[is_text]]
        words = group_into_words(boxes, (np.cumsum(is_text) - 1)[pairs[:, both]], np.tanh(links[both] / 2))
        around, counts = enclosing(boxes, words), np.bincount(words)
        width, height = (around[:, 2:] - around[:, :2]).T
        sums = (np.bincount(words, sides) for sides in (boxes[:, 2:] - boxes[:, :2]).T)
        shape = np.log([counts, width / height, height / 30, next(sums) / width, next(sums) / (counts * height)]).T
        members, owners, outline, summary = (
            torch.from_numpy(array).to(verdict.states.device)
            for array in (np.flatnonzero(is_text), words, around, shape.astype(np.float32))
        )
        states, blank = verdict.states[members], verdict.states.new_zeros(len(around), _WIDTH)
        pooled = (
            blank.scatter_reduce(0, owners[:, None].expand_as(states), states, how, include_self=False)
            for how in ("mean", "amax")
        )
        answers = self.word(torch.cat([*pooled, summary], 1))
        return outline + 0.1 * answers[:, 1:] * (outline[:, 3:] - outline[:, 1:2]), answers[:, 0]
