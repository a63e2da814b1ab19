"""A linear-chain conditional random field."""

import torch
from torch import Tensor, nn


class ChainCrf(nn.Module):
    """`p(y | x) ∝ exp(Σ_i w[y_i] · x_i + b[y_i] + Σ_i transitions[y_i−1, y_i] + first[y_1] + last[y_L])`.

    The methods take the (B, L, S) potentials that `appearance` gives for sequences of one length.
    """

    def __init__(self, features: int, states: int) -> None:
        super().__init__()
        self.appearance = nn.Linear(features, states)
        self.transitions = nn.Parameter(torch.zeros(states, states))
        self.first = nn.Parameter(torch.zeros(states))
        self.last = nn.Parameter(torch.zeros(states))

    def score(self, potentials: Tensor, states: Tensor) -> Tensor:
        """The (B,) exponent for the (B, L) states."""
        ends = self.first[states[:, 0]] + self.last[states[:, -1]]
        links = self.transitions[states[:, :-1], states[:, 1:]].sum(1)
        return potentials.gather(2, states[..., None]).sum((1, 2)) + links + ends

    def log_partition(self, potentials: Tensor) -> Tensor:
        """The (B,) logarithm of the sum over all state sequences, by the forward algorithm."""
        sums = self.first + potentials[:, 0]
        for step in potentials[:, 1:].unbind(1):
            sums = (sums[..., None] + self.transitions).logsumexp(1) + step
        return (sums + self.last).logsumexp(1)

    def log_likelihood(self, potentials: Tensor, states: Tensor) -> Tensor:
        """The (B,) log p(states | x)."""
        return self.score(potentials, states) - self.log_partition(potentials)

    def viterbi(self, potentials: Tensor) -> Tensor:
        """The likeliest (B, L) states."""
        best, pointers = self.first + potentials[:, 0], []
        for step in potentials[:, 1:].unbind(1):
            best, previous = (best[..., None] + self.transitions).max(1)
            best = best + step
            pointers.append(previous)
        path = [(best + self.last).argmax(1, keepdim=True)]
        for previous in reversed(pointers):
            path.append(previous.gather(1, path[-1]))
        return torch.cat(path[::-1], 1)
