"""`experiment=train_dense` and `finetune_detector`: the network of the default detector."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import torch
from torch import Tensor

from irseg import settings
from irseg.data.blobs import with_boxes
from irseg.data.folder import WordFolder
from irseg.data.lmdb_words import LmdbWords
from irseg.data.parts import split_off
from irseg.detection.network import DenseNetwork
from irseg.weights import load_model

from .runner.runs import Run
from .training.dense_targets import STROKE, UNKNOWN, dense_loss, dense_targets
from .training.draws import Example
from .training.loop import Trainer
from .training.photo_examples import PhotoExamples, recolored, viewed
from .training.pretrained import freeze_early_layers, load_pretrained
from .training.real_text import CropsAsPhotos, RealPhotos

_HELD_OUT = 96


def train(
    run: Run,
    examples: PhotoExamples,
    validation: Mapping[str, RealPhotos | None],
    trainer: Trainer,
    backbone: str | None,
    start: str | None,
) -> dict[str, float]:
    network = DenseNetwork()
    if start is not None:
        network = load_model(DenseNetwork, "dense", None if start == "dense" else start)
        freeze_early_layers(network.backbone)
    elif backbone is not None:
        load_pretrained(network.backbone, backbone)
    random, count = np.random.default_rng([run.config.seed, 0]), min(_HELD_OUT, trainer.examples)
    held_out, left_out = {"synthetic": [examples.draw(random) for _ in range(count)]}, set()
    for name, source in validation.items():
        if source is not None:
            photos = source.load()
            left_out |= {text for photo in photos for text in photo.texts}
            views = (viewed(photos[index % len(photos)], examples.side, random, False) for index in range(count))
            held_out[name] = [
                (torch.from_numpy(view.pixels), *dense_targets(view, np.full(view.pixels.shape[:2], source.is_rough)))
                for view in views
            ]
    batches = {
        name: [torch.stack(c).to(run.device) for c in zip(*drawn, strict=True)] for name, drawn in held_out.items()
    }
    examples.load(left_out, run.device)

    def loss(pixels: Tensor, *targets: Tensor) -> Tensor:
        with torch.autocast(pixels.device.type, enabled=False):
            images = recolored(_images(pixels))
        return dense_loss(network(images), *targets)

    def validate() -> dict[str, float]:
        return {
            f"{name}_{key}": value for name, batch in batches.items() for key, value in _scores(network, batch).items()
        }

    pretrained = None if (start or backbone) is None else network.backbone
    return trainer.train(run, network, "dense", examples.draw, loss, validate, pretrained=pretrained)


def finetune(
    run: Run, examples: PhotoExamples, validation: Mapping[str, RealPhotos | None], is_rough: bool, **others: Any
) -> dict[str, float]:
    """With the run's `data` among the examples, but for the part that is kept back."""
    data = settings.build(run.config.data)
    if isinstance(data, WordFolder | LmdbWords):
        trained, kept_back = split_off(data)
        examples.word_sets.append(trained)
        held_out = RealPhotos(CropsAsPhotos(kept_back, run.device))
    else:
        own, held_out = (RealPhotos(part, is_rough=is_rough) for part in split_off(with_boxes(data.whole_photos())))
        examples.sources.append(own)
    return train(run, examples, {"kept_back": held_out, **validation}, **others)


def _images(pixels: Tensor) -> Tensor:
    return pixels.permute(0, 3, 1, 2).contiguous() / 255


def _scores(network: DenseNetwork, batch: Example) -> dict[str, float]:
    """The loss, and the intersection over union of the strokes, where there are any, of the bands and of the ends."""
    pixels, labels, cores, poses = batch
    maps = network(_images(pixels))
    scores = {"loss": float(dense_loss(maps, labels, cores, poses)) / len(pixels)}
    for name, found, truth in (
        ("stroke_iou", (maps.strokes[:, 0] > 0) & (labels != UNKNOWN), labels == STROKE),
        ("band_iou", (maps.cores[:, 0] > 0) & (cores[:, 1] > 0), (cores[:, 0] > 127) & (cores[:, 1] > 0)),
        ("end_iou", (maps.cores[:, 1] > 0) & (cores[:, 4] > 0), (cores[:, 3] < 128) & (cores[:, 4] > 0)),
    ):
        if truth.any():
            scores[name] = float(100 * (found & truth).sum() / (found | truth).sum())
    return scores
