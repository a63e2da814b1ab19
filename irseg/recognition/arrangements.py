"""Reads a mask whose text may be tilted, bent, sideways, upside down or in several lines.

Each arrangement is a guess that the line reader checks. The usual one comes first, and mostly settles the matter.
"""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from irseg.recognition.alphabet import comparison_key
from irseg.recognition.evidence import Evidence, Joined
from irseg.recognition.line_shapes import INK_LEVEL, bands_of, ink_of, straightened

Look = Callable[[Sequence[np.ndarray]], list[Evidence]]

# A reading is not questioned from this confidence on. Nor is its direction from the next, and this probability.
_SURE, _LEGIBLE, _SURELY_UPRIGHT = 0.85, 0.7, 0.98
# In nats: what speaks against a turn, against parting the mask, and against leaving all its ink unread.
_COST_OF_TURN, _COST_OF_PARTING, _COST_OF_UNREAD = 0.3, 0.3, 0.6
# Many numbers are other numbers upside down.
_COST_OF_TURNING_A_NUMBER = 1.5
# Anything may look like a letter or two, so each sure character counts this much, up to this many.
_WORTH_OF_A_CHARACTER, _CHARACTERS_THAT_COUNT = 0.3, 6
# A further line counts from this confidence on. If the crop's edge may have cut it, from the second.
_CREDIBLE = 0.6, 0.93
# Ink may be sideways if it is this high for its width, and is always tried so from the second on.
_SIDEWAYS = 0.6, 1.2
_MOST_LINES = 64


@dataclass(frozen=True)
class _Guess:
    """The lines of a mask after some quarter turns, and the nats that speak for that before any is read."""

    turns: int
    lines: list[np.ndarray]
    prior: float = 0.0


def support(evidence: Evidence) -> float:
    """In nats, how much a line looks like upright text."""
    return _legibility(evidence) + _worth(evidence)


def is_plainly_upright(evidence: Evidence) -> bool:
    """Whether there is no need to try it upside down."""
    if evidence.upright is None:
        return evidence.reading.confidence >= _SURE
    return evidence.upright >= _SURELY_UPRIGHT and evidence.reading.confidence >= _LEGIBLE


def cost_of_turning(evidence: Evidence) -> float:
    """In nats, what speaks against turning a line around that reads like this."""
    is_number = comparison_key(evidence.reading.text).isdigit() and (evidence.upright or 0) > 0.5
    return _COST_OF_TURN + _COST_OF_TURNING_A_NUMBER * is_number * evidence.reading.confidence


def _legibility(evidence: Evidence) -> float:
    verdict = 0 if evidence.upright is None else 0.7 * math.log(evidence.upright + 1e-3)
    return math.log(evidence.reading.confidence + 0.03) + verdict


def _worth(evidence: Evidence) -> float:
    count = min(len(comparison_key(evidence.reading.text)), _CHARACTERS_THAT_COUNT)
    return _WORTH_OF_A_CHARACTER * count * evidence.reading.confidence


def examine_arrangements(masks: Sequence[np.ndarray], look: Look) -> list[Evidence]:
    """The evidence in the likeliest arrangement of each (H, W) uint8 mask."""
    level = [straightened(mask) for mask in masks]
    best = _best([list(_guesses(mask, 0)) for mask in level], look)
    further = [list(guesses) for guesses in map(_further_guesses, masks, level, (evidence for _, evidence in best))]
    doubted = [index for index, guesses in enumerate(further) if guesses]
    for index, found in zip(doubted, _best([further[index] for index in doubted], look), strict=True):
        best[index] = _winner([best[index], found])
    return [evidence for _, evidence in best]


def _guesses(level: np.ndarray, turns: int, prior: float = 0.0) -> Iterator[_Guess]:
    yield _Guess(turns, [level], prior)
    if 1 < len(bands := bands_of(level)) <= _MOST_LINES:
        yield _Guess(turns, [level[top:bottom] for top, bottom in bands], prior - _COST_OF_PARTING)


def _further_guesses(mask: np.ndarray, level: np.ndarray, evidence: Evidence) -> Iterator[_Guess]:
    height, width = ink_of(mask).shape
    if not height:
        return
    if level is not mask and evidence.reading.confidence < _SURE:
        yield from _guesses(mask, 0)
    if not (is_upright := is_plainly_upright(evidence)):
        yield from _guesses(level[::-1, ::-1], 2, -cost_of_turning(evidence))
    if height >= _SIDEWAYS[is_upright] * width:
        # Words are wider than high, unless they are one character.
        sideways, prior = straightened(np.rot90(mask)), min(0.3, math.log(height / width)) - _COST_OF_TURN
        yield from _guesses(sideways, 1, prior)
        yield from _guesses(sideways[::-1, ::-1], 3, prior)


def _best(guesses: Sequence[Sequence[_Guess]], look: Look) -> list[tuple[float, Evidence]]:
    """The support and the evidence of each mask's best guess."""
    seen = iter(look([np.ascontiguousarray(line) for own in guesses for guess in own for line in guess.lines]))
    weighed = ([_weighed(guess, [next(seen) for _ in guess.lines]) for guess in own] for own in guesses)
    return list(map(_winner, weighed))


def _winner(weighed: Sequence[tuple[float, Evidence]]) -> tuple[float, Evidence]:
    (total, best), *others = sorted(weighed, key=lambda pair: -pair[0])
    return total, best.ahead_of(*(evidence for _, evidence in others))


def _weighed(guess: _Guess, seen: Sequence[Evidence]) -> tuple[float, Evidence]:
    if len(seen) == 1:
        total, evidence = support(seen[0]), seen[0]
    else:
        total, evidence = _of_lines(guess.lines, seen)
    evidence.turns, evidence.odds = guess.turns, math.exp(guess.prior)
    return total + guess.prior, evidence


def _of_lines(lines: Sequence[np.ndarray], seen: Sequence[Evidence]) -> tuple[float, Evidence]:
    """The main line, with those others that are whole and legible."""
    shares = np.array([np.count_nonzero(line >= INK_LEVEL) for line in lines], float)
    shares /= shares.sum()
    supports, heights = np.array([*map(_legibility, seen)]), np.array([len(ink_of(x)) for x in lines])
    main = int(np.argmax(supports + 2 * np.log(shares + 1e-9)))
    may_be_cut = np.zeros(len(lines), bool)
    may_be_cut[[0, -1]] = lines[0][0].max() >= INK_LEVEL, lines[-1][-1].max() >= INK_LEVEL
    least = np.take(_CREDIBLE, may_be_cut & (heights < 0.85 * heights[main]))
    is_kept = np.array([evidence.reading.confidence for evidence in seen]) >= least
    is_kept[main] = True
    total = np.average(supports[is_kept], weights=shares[is_kept]) - _COST_OF_UNREAD * shares[~is_kept].sum()
    if is_kept.sum() == 1:
        return total + _worth(seen[main]), seen[main]
    joined = Joined([seen[index] for index in np.flatnonzero(is_kept).tolist()])
    joined.upright = min((part.upright for part in joined.parts if part.upright is not None), default=None)
    # A line reader passes over a neighbouring line, so it may be just as sure of the whole mask.
    return total + _worth(joined) + 2 * _COST_OF_PARTING, joined
