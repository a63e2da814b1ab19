"""`experiment=train_crf`: the paper's reader, by maximum likelihood."""

from functools import partial
from statistics import fmean

import numpy as np
import torch
from torch import Tensor

from irseg.errors import InputError
from irseg.recognition.alphabet import LETTERS_AND_DIGITS, comparison_key
from irseg.recognition.components import describe, find_characters
from irseg.recognition.crf import CLUTTER, decode, new_crf
from irseg.synthesis.damaged_masks import DamagedMask

from .runner.runs import Run
from .training.loop import Trainer
from .training.reader_examples import ReaderExamples

_MAX_COMPONENTS = 24
_MAX_TRIES = 1000


def label_components(example: DamagedMask) -> tuple[list[np.ndarray], list[int]] | None:
    """Each component's pixels and state, or None where they cannot be told.

    A component takes the letter that it holds most of, unless it is mostly clutter or only a shard of that letter.
    A real word has no true pixels, so it counts only if it has one component for each character.
    """
    characters = find_characters(example.mask)
    states = [
        LETTERS_AND_DIGITS.index(char) if char in LETTERS_AND_DIGITS else CLUTTER
        for char in example.text.replace(" ", "")
    ]
    if not 0 < len(characters) <= _MAX_COMPONENTS:
        return None
    shapes = [pixels for _, pixels in characters]
    if example.letters is None:
        return (shapes, states) if len(states) == len(shapes) else None
    areas = np.bincount(example.letters.ravel(), minlength=len(states) + 1)[1:]
    labels = []
    for window, pixels in characters:
        held = np.bincount(example.letters[window][pixels], minlength=len(states) + 1)[1:]
        letter = held.argmax()
        is_letter = held.sum() > 0.25 * pixels.sum() and held[letter] > 0.3 * areas[letter]
        labels.append(states[letter] if is_letter else CLUTTER)
    return shapes, labels


def draw(examples: ReaderExamples, random: np.random.Generator) -> tuple[Tensor, Tensor]:
    for _ in range(_MAX_TRIES):
        if labelled := label_components(examples.draw(random)):
            return torch.from_numpy(np.stack([describe(pixels) for pixels in labelled[0]])), torch.tensor(labelled[1])
    raise InputError("found no training word with one component for each character")


def run(run: Run, examples: ReaderExamples, trainer: Trainer) -> dict[str, float]:
    examples.segment_real_words(run)
    crf = new_crf()
    held_out = [example for example in examples.held_out(run.config.seed, trainer.examples) if example.mask.any()]

    def loss(descriptors: Tensor, states: Tensor) -> Tensor:
        return -crf.log_likelihood(crf.appearance(descriptors).float(), states).sum()

    def validate() -> dict[str, float]:
        right = (comparison_key(decode(crf, e.mask).reading.text) == comparison_key(e.text) for e in held_out)
        return {"synthetic_accuracy": 100 * fmean(right)}

    return trainer.train(run, crf, "crf", partial(draw, examples), loss, validate)
