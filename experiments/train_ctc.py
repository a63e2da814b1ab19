"""`experiment=train_ctc` and `train_reader`: the line reader."""

from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path
from statistics import fmean
from typing import Any

import numpy as np
import torch
from sklearn.linear_model import LogisticRegression
from torch import Tensor
from torch.nn.functional import cross_entropy

from irseg import settings
from irseg.data.cut_out import as_words
from irseg.data.photos import PhotoSet
from irseg.data.words import WordSet
from irseg.errors import require
from irseg.io.files import read_text
from irseg.odds import log_odds
from irseg.recognition.alphabet import comparison_key, plain, signed_key
from irseg.recognition.base import READING_HEIGHT
from irseg.recognition.ctc import FrameEvidence, evidence_in, vocabulary_of
from irseg.recognition.line_network import UPRIGHT, LineNetwork, to_line
from irseg.recognition.line_shapes import straightened
from irseg.recognition.vocabulary import as_lists
from irseg.segmentation.pipeline import Pipeline
from irseg.weights import load_model, shipped

from .runner.runs import Run
from .training.line_examples import LineExamples, SeenWord, seen_words, varied
from .training.loop import Trainer
from .training.real_crops import LeftOut
from .training.text_loss import text_losses
from .training.transfer import take_over

_HELD_OUT = 512
_LEAST_TO_CALIBRATE = 10
# Lines as the network sees them, with their texts.
Labelled = list[tuple[np.ndarray, str]]


def line_loss(network: LineNetwork, lines: Tensor, classes: Tensor, verdicts: Tensor) -> Tensor:
    """Summed over a batch. Only an upright line has a text to learn."""
    frames = network(varied(lines / 255))
    total = (text_losses(frames.characters, classes) * (verdicts == UPRIGHT)).sum()
    return total if frames.verdicts is None else total + cross_entropy(frames.verdicts, verdicts, reduction="sum")


def run(
    run: Run,
    examples: LineExamples,
    validation: Mapping[str, WordSet | PhotoSet | None],
    left_out: Mapping[str, WordSet | PhotoSet | None],
    network: Mapping[str, Any],
    start: str | None,
    vocabulary: Sequence[str] | None,
    trainer: Trainer,
) -> dict[str, float]:
    earlier = start and load_model(LineNetwork, "ctc", str(shipped(start)) if start in ("ctc", "neutral") else start)
    if vocabulary is None:
        lists = [keys.split() for keys in earlier.shape["vocabulary"]] if earlier else []
    else:
        lists = [_words_in(pattern) for pattern in vocabulary]
    model = LineNetwork(examples.alphabet.characters, **network, vocabulary=as_lists(lists, examples.alphabet))
    if earlier:
        take_over(model, earlier)
    pipeline = Pipeline(settings.build(run.config.segmenter), run.device, READING_HEIGHT)
    examples.load(pipeline, LeftOut(left_out), run.config.seed)

    random = np.random.default_rng([run.config.seed, 0])
    drawn = examples.prepare([examples.draw(random) for _ in range(min(_HELD_OUT, trainer.examples))], pipeline)
    held_out = {
        "synthetic": [(line[0].numpy(), model.alphabet.text(c.tolist())) for line, c, _ in drawn if c.any()],
        "kept_back": _labelled(examples.kept_back, model),
    }
    for name, data in validation.items():
        if data is not None:
            held_out[name] = _labelled(seen_words(as_words(data), pipeline), model)

    def validate() -> dict[str, float]:
        scores = {}
        for name, labelled in held_out.items():
            seen = evidence_in([line for line, _ in labelled], model, vocabulary_of(model))
            pairs = list(zip(seen, (text for _, text in labelled), strict=True))
            for metric, key in (("accuracy", comparison_key), ("exact", plain)) if pairs else ():
                scores[f"{name}_{metric}"] = 100 * fmean(key(e.reading.text) == key(text) for e, text in pairs)
            if name == ("kept_back" if held_out["kept_back"] else "synthetic"):
                _calibrate(model, pairs)
        return scores

    prepare = partial(examples.prepare, pipeline=pipeline)
    return trainer.train(run, model, "ctc", examples.draw, partial(line_loss, model), validate, prepare)


def _words_in(pattern: str) -> list[str]:
    path = Path(pattern).expanduser()
    require(bool(files := sorted(path.parent.glob(path.name))), f"{pattern}: no such file")
    return [word for file in files for word in read_text(file).split()]


def _labelled(words: Sequence[SeenWord], model: LineNetwork) -> Labelled:
    known = (word for word in words if model.alphabet.can_spell(comparison_key(word.text)))
    return [(to_line(straightened(word.levels)), word.text) for word in known]


def _calibrate(model: LineNetwork, pairs: Sequence[tuple[FrameEvidence, str]]) -> None:
    """Platt's scaling, on words that the network does not learn from."""
    is_right = [signed_key(evidence.text) == signed_key(text) for evidence, text in pairs]
    if _LEAST_TO_CALIBRATE <= sum(is_right) <= len(is_right) - _LEAST_TO_CALIBRATE:
        fit = LogisticRegression().fit([[log_odds(evidence.chance)] for evidence, _ in pairs], is_right)
        model.calibration.copy_(torch.tensor([fit.coef_[0, 0], fit.intercept_[0]]))
