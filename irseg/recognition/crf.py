"""The paper's reader (section V): components, HOG, a chain CRF, Viterbi, and the nearest lexicon word."""

from collections.abc import Sequence

import numpy as np
import torch

from irseg.recognition.alphabet import BASIC, LETTERS_AND_DIGITS
from irseg.recognition.base import Evidence, Reader, Reading
from irseg.recognition.chain import ChainCrf
from irseg.recognition.components import DESCRIPTOR_SIZE, describe, find_characters
from irseg.weights import frozen

# The state after the alphabet's: a component that is no character.
CLUTTER = len(LETTERS_AND_DIGITS)
# The cost, in nats, of a character that has no component of its own, because it touches its neighbour or is lost.
_MISSING_COST = 3.0
_STATES_OF_KEY = np.array(
    [[char.lower() == key for key in BASIC.key_characters] for char in LETTERS_AND_DIGITS], np.float32
)


def new_crf() -> ChainCrf:
    """The untrained model."""
    return ChainCrf(DESCRIPTOR_SIZE, CLUTTER + 1)


class ComponentEvidence(Evidence):
    """The Viterbi reading, and each component's (L, S) probabilities by its appearance."""

    def __init__(self, reading: Reading, probs: np.ndarray) -> None:
        super().__init__(reading)
        self._letter_costs = -np.log(probs[:, :CLUTTER] @ _STATES_OF_KEY + 1e-4)
        self._clutter_costs = -np.log(probs[:, CLUTTER] + 1e-3)

    def break_tie(self, keys: Sequence[str]) -> str:
        """Of equally near keys, the one that the components look most like."""
        return keys[0] if len(keys) == 1 else min(keys, key=self._alignment_cost)

    def _alignment_cost(self, key: str) -> float:
        missing = _MISSING_COST * np.arange(len(key) + 1)
        costs = missing
        for letters, clutter in zip(
            self._letter_costs[:, [BASIC.key_characters.index(c) for c in key]], self._clutter_costs, strict=True
        ):
            costs = np.minimum(costs + clutter, np.concatenate([[np.inf], costs[:-1] + letters]))
            costs = np.minimum.accumulate(costs - missing) + missing
        return float(costs[-1])


def decode(crf: ChainCrf, mask: np.ndarray) -> ComponentEvidence:
    """Label the components of a mask that is not empty. The confidence is the Viterbi path's probability."""
    descriptors = np.stack([describe(pixels) for _, pixels in find_characters(mask)])
    potentials = crf.appearance(torch.from_numpy(descriptors).to(crf.first.device))[None]
    states = crf.viterbi(potentials)
    text = "".join(LETTERS_AND_DIGITS[state] for state in states[0].tolist() if state != CLUTTER)
    confidence = float(crf.log_likelihood(potentials, states).exp().clamp(max=1))
    return ComponentEvidence(Reading(text, confidence), potentials[0].softmax(1).cpu().numpy())


class CrfReader(Reader):
    """Runs on the CPU.

    Args:
        weights: a file from `experiment=train_crf`; None takes the shipped one.
    """

    def __init__(self, weights: str | None = None) -> None:
        self.crf = frozen(new_crf, "crf", weights)

    def look(self, masks: Sequence[np.ndarray]) -> list[Evidence]:
        return [decode(self.crf, mask) for mask in masks]
