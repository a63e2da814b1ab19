"""`experiment=train_fusion`: the coefficients by which the default detector weighs its two kinds of word."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import chain

import numpy as np
from sklearn.linear_model import LogisticRegression

from irseg.console import track
from irseg.data.photos import LabelledPhoto, PhotoSet
from irseg.data.turning import randomly_turned
from irseg.data.words import WordSet
from irseg.detection import fusion
from irseg.detection.dense import DenseDetector, decoded
from irseg.errors import InputError, require
from irseg.imaging.color import channels_first
from irseg.io.images import as_pixels
from irseg.synthesis.collage import Collage
from irseg.synthesis.font_set import FontSet
from irseg.synthesis.patterns import log_uniform
from irseg.synthesis.photos import PhotoGenerator, photographed
from irseg.synthesis.texts import Texts

from .reporting.box_scores import match_outlines
from .runner.runs import Run

_KINDS = "network", "second"
_TURNED_SIDE = 900


@dataclass(frozen=True)
class Sample:
    """Every `step`-th photo of a set, each turned by up to `turn` degrees."""

    data: PhotoSet | WordSet
    step: int = 1
    turn: float = 0

    def photos(self, seed: int) -> Iterator[LabelledPhoto]:
        require(self.step >= 1, "step must be at least 1")
        self.data.whole_photos().require_trainable()
        photos = randomly_turned(self.data.whole_photos(), self.turn, seed)
        for index in range(0, len(photos), self.step):
            yield photos[index].within(_TURNED_SIDE) if self.turn else photos[index]


def run(
    run: Run, photos: Mapping[str, Sample | None], rendered: int, fonts: str | None, word_list: str | None
) -> dict[str, float]:
    detector = run.config.part("detector").to(run.device)
    real = (sample.photos(run.config.seed) for sample in photos.values() if sample is not None)
    drawn = _rendered(PhotoGenerator(FontSet(fonts), Texts(word_list), any_pose=True), rendered, run.config.seed)
    rows = [row for photo in track(chain(*real, drawn), "Detecting", None) for row in _examples(detector, photo)]
    metrics: dict[str, float] = {}
    for kind in _KINDS:
        features, labels = (np.array([row[column] for row in rows if row[0] == kind]) for column in (1, 2))
        require(len(set(labels)) == 2, f"these photos give the {kind} no right words, or no wrong ones")
        # The first feature is the constant 1.
        scales = features[:, 1:].std(0) + 0.05
        model = LogisticRegression(C=0.5, max_iter=1000).fit(features[:, 1:] / scales, labels)
        weights = np.append(model.intercept_, model.coef_[0] / scales).tolist()
        metrics |= {f"{kind}_{name}": weight for name, weight in zip(fusion.WEIGHTS, weights, strict=True)}
    return metrics


def _rendered(generator: PhotoGenerator, count: int, seed: int) -> Iterator[LabelledPhoto]:
    random = np.random.default_rng(seed)
    for number in range(count):
        collage = Collage(generator.backdrop((384, 512), random))
        for _ in range(3):
            generator.add_sign(collage, log_uniform(random, 13, 90), random)
        yield collage.photo() if number % 3 else photographed(collage.photo(), random)


def _examples(detector: object, photo: LabelledPhoto) -> Iterator[tuple[str, np.ndarray, bool]]:
    """The kind, the features and the truth of each word that does not lie on an unreadable one."""
    if not isinstance(detector, DenseDetector) or detector.second is None:
        raise InputError("this experiment needs detector=dense, with a detector.second")
    image = channels_first(as_pixels(photo.pixels))
    levels = detector.levels(image)
    own, strokes = decoded(levels, image.shape[1:])
    probe = fusion.Probe(levels, strokes)
    boxes = fusion.as_cores(detector.second(image).words, probe)
    for number, (word, features) in enumerate(zip([*own, *boxes], fusion.evidence(own, boxes, probe), strict=True)):
        # One at a time, as two outlines of one word are both right.
        for match in match_outlines([word.outline.polygon], np.ones(1), photo.outlines, photo.is_readable).values():
            yield _KINDS[number >= len(own)], features, match is not None
