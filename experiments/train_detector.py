"""`experiment=train_detector`: the trace network of `detector=gets` or `detector=mser`."""

from functools import partial

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits as entropy
from torch.nn.functional import pad, smooth_l1_loss
from torchvision.ops import box_iou

from irseg import settings
from irseg.errors import require
from irseg.gets.detectors import NetworkDetector
from irseg.gets.features import Tracer, describe_pyramid
from irseg.gets.network import TraceNetwork
from irseg.imaging.color import channels_first

from .reporting.box_scores import match_outlines
from .runner.runs import Run
from .training.draws import Example
from .training.loop import Trainer
from .training.trace_examples import UNCLEAR, TraceExamples, as_one_frame, stacked, words_of_traces

_HELD_OUT = 64
# Text that the first look rejects is lost, so that look leans toward text.
_FIRST_LOOK_WEIGHT = 2.0
_PARTED_PAIR_WEIGHT = 2.0


def detection_loss(network: TraceNetwork, *example: Tensor) -> Tensor:
    """Of the traces alone and together, of their links, and of the words that the network itself forms of them."""
    features, boxes, style, owners, words = (tensor[0] for tensor in example)
    places = boxes.cpu().numpy()
    verdict = network(features.float(), places, style.cpu().numpy())
    is_text, is_clear, kept = (owners >= 0).float(), (owners != UNCLEAR).float(), verdict.candidates
    traces = entropy(verdict.alone, is_text, is_clear * (1 + (_FIRST_LOOK_WEIGHT - 1) * is_text), reduction="sum")
    traces = 0.5 * traces + entropy(verdict.together, is_text[kept], is_clear[kept], reduction="sum")
    first, second = owners[kept][verdict.pairs]
    both = ((first >= 0) & (second >= 0)).float()
    weights = (0.3 + both * (0.7 + _PARTED_PAIR_WEIGHT * (first != second))) * (first.minimum(second) != UNCLEAR)
    links = entropy(verdict.links, both * (first == second), weights, reduction="sum")

    found, logits = network.words(verdict, places)
    best, nearest = pad(box_iou(found.detach(), words).nan_to_num(), (0, 1)).max(1)
    grouping = entropy(logits, ((best - 0.5) / 0.2 + 0.5).clamp(0, 1), reduction="sum")
    targets = words[nearest[best > 0.4]]
    errors = (found[best > 0.4] - targets) / (targets[:, 3:] - targets[:, 1:2])
    edges = smooth_l1_loss(errors.clamp(-0.7, 0.7), torch.zeros_like(errors), beta=0.1, reduction="sum")
    return (traces + 0.3 * links + 2 * grouping + 3 * edges) / 300


def draw(examples: TraceExamples, frames: int, tracer: Tracer, random: np.random.Generator) -> Example:
    photos = [examples.draw(random) for _ in range(frames)]
    features, boxes, style = as_one_frame([describe_pyramid(photo.pixels, tracer) for photo in photos])
    words = stacked([photo.boxes for photo in photos])
    return features, boxes, style, torch.from_numpy(words_of_traces(boxes.numpy(), words)), torch.from_numpy(words)


def run(run: Run, examples: TraceExamples, frames: int, trainer: Trainer) -> dict[str, float]:
    detector = settings.build(run.config.detector)
    require(isinstance(detector, NetworkDetector), "train_detector needs detector=gets or mser; see experiment=gets")
    require(detector.weights is None, "train_detector starts afresh, so detector.weights would not be used")
    require(frames >= 1 and trainer.batch_size == 1, "frames must be positive, and takes the place of batch_size")
    examples.load(settings.build(run.config.data).whole_photos())
    network = TraceNetwork()
    detector.network, detector.device = network, run.device
    random = np.random.default_rng([run.config.seed, 0])
    held_out = [examples.generator.draw(random) for _ in range(min(_HELD_OUT, trainer.examples))]

    def validate() -> dict[str, float]:
        right = words = 0
        for photo in held_out:
            sighting = detector(channels_first(photo.pixels))
            found = [word for word in sighting.words if word.score >= detector.threshold]
            outlines, scores = [word.outline.polygon for word in found], np.array([word.score for word in found])
            matches = match_outlines(outlines, scores, photo.outlines, photo.is_readable).values()
            right, words = (
                right + sum(match is not None for match in matches),
                words + len(matches) + photo.is_readable.sum(),
            )
        return {"synthetic_f": float(200 * right / max(words, 1))}

    each = partial(draw, examples, frames, detector.tracer)
    return trainer.train(run, network, detector.kind, each, partial(detection_loss, network), validate)
