"""The default reader: a line network, trained with connectionist temporal classification (Graves et al. 2006)."""

import functools
from collections.abc import Sequence

import numpy as np
import torch

from irseg.odds import log_odds, logistic
from irseg.recognition.alphabet import Alphabet, comparison_key, signed_key
from irseg.recognition.base import Reader
from irseg.recognition.evidence import NOTHING, Evidence, Reading
from irseg.recognition.frames import Line, folding, likelihoods, read_lines
from irseg.recognition.letter_case import in_usual_case
from irseg.recognition.lexicon import Lexicon
from irseg.recognition.line_network import NO_LINE, UPRIGHT, LineNetwork, to_line
from irseg.recognition.line_shapes import ink_window
from irseg.recognition.vocabulary import Vocabulary
from irseg.weights import Precision, frozen, inference_dtype, shipped

# A lexicon's word may stand for a text that is at most this many times as likely.
_MOST_ODDS = 2000
# The vocabulary is searched from this probability on that a line is upright text.
_WORTH_CORRECTING = 0.2
# A line reads as nothing from this probability of being none, or below this confidence.
_NO_LINE, _LEAST_CONFIDENCE = 0.5, 0.01


class FrameEvidence(Evidence):
    """Each frame's class probabilities. A text's confidence is its calibrated likelihood, if the line is text.

    Attributes:
        text, chance: the likeliest text and its probability, before either is judged.
    """

    def __init__(
        self,
        line: Line,
        alphabet: Alphabet,
        calibration: Sequence[float] = (1, 0),
        vocabulary: Vocabulary | None = None,
    ) -> None:
        self.line, self._calibration = line, calibration
        is_worth_it = line.verdicts is None or line.verdicts[UPRIGHT] > _WORTH_CORRECTING
        best_path = line.text, line.likelihood
        self.text, self.chance = vocabulary.corrected(line) if vocabulary and is_worth_it else best_path
        if line.verdicts is not None and is_worth_it:
            self.text = in_usual_case(self.text, line.logits, alphabet)
        reading = self._reading(self.text, self.chance)
        if line.verdicts is not None:
            self.upright = line.verdicts[UPRIGHT]
            is_invented = line.verdicts[NO_LINE] >= _NO_LINE or reading.confidence < _LEAST_CONFIDENCE
            reading = NOTHING if is_invented else reading
        super().__init__(reading if line.text else NOTHING, alphabet)

    def _reading(self, text: str, likelihood: float) -> Reading:
        slope, bias = self._calibration
        is_text = 1 if self.line.verdicts is None else 1 - self.line.verdicts[NO_LINE]
        return Reading(text, is_text * logistic(slope * log_odds(likelihood) + bias))

    def likeliest(self, lexicon: Lexicon) -> tuple[Reading, bool]:
        """The word with the highest likelihood, and whether that is anywhere near the best path's."""
        line, keys = self.line, lexicon.keys_in(self.alphabet)
        key = comparison_key(line.text)
        # Likelihoods sum to 1, so no other key can beat one above a half.
        if not (key and line.likelihood > 0.5 and key in lexicon):
            number, _ = keys.trie.likeliest(folding(self.alphabet)(line.logits).numpy())
            if number < 0:
                return super().likeliest(lexicon)
            key = keys.sorted[number]
        words = lexicon.spellings(key, line.text)
        if signed_key(words[0]) == signed_key(line.text):
            is_read = signed_key(self.reading.text) == signed_key(line.text)
            return self._reading(words[0], self.chance if is_read else line.likelihood), True
        chances = likelihoods(self.alphabet, line.logits.expand(len(words), -1, -1), words)
        best = int(np.argmax(chances))
        return self._reading(words[best], chances[best]), _MOST_ODDS * chances[best] >= line.likelihood


@functools.lru_cache(maxsize=4)
def vocabulary_of(network: LineNetwork) -> Vocabulary:
    """Shared, as its prefix tree takes a tenth of a second to build."""
    return Vocabulary(network.shape["vocabulary"], network.alphabet)


def evidence_in(
    lines: Sequence[np.ndarray], network: LineNetwork, vocabulary: Vocabulary | None
) -> list[FrameEvidence]:
    """For the results of `to_line`."""
    calibration = network.calibration.tolist()
    return [FrameEvidence(line, network.alphabet, calibration, vocabulary) for line in read_lines(network, lines)]


class CtcReader(Reader):
    """Reads a mask's lines with no cuts between characters.

    Args:
        weights: a file from `experiment=train_ctc`; None takes the shipped one.
        any_arrangement: also try each mask straightened, turned, and as several lines.
        vocabulary: lean toward the common words of the weights file where a letter is in doubt.
        precision: `auto` takes int8 on a CPU that is fast with it.
    """

    def __init__(
        self,
        weights: str | None = None,
        any_arrangement: bool = True,
        vocabulary: bool = True,
        precision: Precision = "auto",
    ) -> None:
        self.weights, self._is_int8 = weights, inference_dtype(torch.device("cpu"), precision) == torch.int8
        self.to(torch.device("cpu"))
        self.alphabet = self.network.alphabet
        # A network without memory has seen neither soft masks nor turned ones.
        self.sees_soft_masks = self.network.has_memory
        self.any_arrangement = any_arrangement and self.network.has_memory
        self._vocabulary = vocabulary_of(self.network) if vocabulary else None

    def to(self, device: torch.device) -> Reader:
        self.network = frozen(LineNetwork, "ctc", self.weights, device)
        return self

    def look(self, masks: Sequence[np.ndarray]) -> Sequence[Evidence]:
        lines = [to_line(mask) if self.sees_soft_masks else to_line(mask * np.uint8(255), False) for mask in masks]
        is_int8 = self._is_int8 and self.network.calibration.is_cpu
        network = frozen(LineNetwork, "ctc", self.weights, dtype=torch.int8) if is_int8 else self.network
        seen = evidence_in(lines, network, self._vocabulary)
        for mask, evidence in zip(masks, seen, strict=True):
            if self.sees_soft_masks and " " in evidence.reading.text:
                columns, line = ink_window(mask)[1], evidence.line
                shares = (np.array(line.spaces(self.alphabet)) + 0.5) / len(line.logits)
                evidence.spaces = (np.interp(shares, [0, 1], [columns.start, columns.stop]) / mask.shape[1]).tolist()
        return seen


class NeutralReader(CtcReader):
    """The reader for tables that compare segmenters: it has never seen a mask that any of them made."""

    def __init__(self, weights: str | None = None) -> None:
        super().__init__(weights or str(shipped("neutral")), any_arrangement=False, precision="float32")
