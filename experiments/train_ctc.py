"""`experiment=train_ctc`: the line reader."""

from functools import partial
from statistics import fmean

import numpy as np
import torch
from torch import Tensor

from irseg.recognition.alphabet import comparison_key
from irseg.recognition.line_network import CHARACTERS, LineNetwork, best_path, to_line

from .runner.runs import Run
from .training.loop import Trainer
from .training.reader_examples import ReaderExamples

_LONGEST_TEXT = 40


def draw(examples: ReaderExamples, random: np.random.Generator) -> tuple[Tensor, Tensor]:
    example = examples.draw(random)
    classes = [1 + CHARACTERS.index(char) for char in example.text if char in CHARACTERS][:_LONGEST_TEXT]
    return torch.from_numpy(to_line(example.mask))[None], torch.tensor(classes + [0] * (_LONGEST_TEXT - len(classes)))


def run(run: Run, examples: ReaderExamples, trainer: Trainer) -> dict[str, float]:
    examples.segment_real_words(run)
    network = LineNetwork()
    held_out = examples.held_out(run.config.seed, trainer.examples)

    def loss(lines: Tensor, classes: Tensor) -> Tensor:
        log_probs = network(lines / 255).float().log_softmax(2).transpose(0, 1)
        frames = torch.full((len(lines),), len(log_probs))
        return torch.nn.functional.ctc_loss(
            log_probs, classes, frames, (classes > 0).sum(1), reduction="sum", zero_infinity=True
        )

    def validate() -> dict[str, float]:
        lines = (torch.from_numpy(to_line(example.mask))[None, None].to(run.device) / 255 for example in held_out)
        keys = (comparison_key(best_path(network(line)[0])) for line in lines)
        return {
            "synthetic_accuracy": 100 * fmean(k == comparison_key(e.text) for k, e in zip(keys, held_out, strict=True))
        }

    return trainer.train(run, network, "ctc", partial(draw, examples), loss, validate)
