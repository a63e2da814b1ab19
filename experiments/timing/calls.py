"""The parts of `experiment=speed` that time calls in the run's own process."""

import time
from functools import partial
from statistics import fmean, median

import numpy as np
import torch

import irseg
from irseg import settings
from irseg.imaging.color import as_floats, channels_first
from irseg.imaging.resampling import resample, resize
from irseg.recognition.base import READING_HEIGHT, Reader
from irseg.recognition.lexicon import Lexicon
from irseg.synthesis.texts import random_string

from ..runner.runs import Run
from .conditions import milliseconds_each, one_thread
from .inputs import SpeedInputs
from .peers import mser
from .processes import Rows

_FRAMES = (384, 512), (480, 640), (1536, 2048)
# Jobs that are compared closely take turns, so that a busy moment slows all of them alike.
_TURNS = 10
_GRADIENT_BATCHES = (1, 48, 160), (16, 48, 160), (2, 240, 800)


def frames(inputs: SpeedInputs) -> Rows:
    """Frames a second of the detectors of edge traces, with no frame reduced first."""
    gets, paper = (settings.compose("detect", [f"detector={name}"]).part("detector") for name in ("gets", "paper"))
    rows = {}
    for size in _FRAMES:
        # All the photos at the largest size would take minutes, and gigabytes.
        photos = [resample(photo, size) for photo in inputs.photos[:: 8 if size == _FRAMES[-1] else 1]]
        with one_thread():
            jobs = {"paper": paper.classify, "gets": gets.boxes, "mser": mser}
            parts = [photos[first::_TURNS] for first in range(min(_TURNS, len(photos)))]
            turns = [{name: milliseconds_each(job, part) for name, job in jobs.items()} for part in parts]
        times = {name: fmean((turn[name] for turn in turns), list(map(len, parts))) for name in jobs}
        rows[f"frames/{size[1]} × {size[0]}"] = {f"{name}_fps": 1000 / time for name, time in times.items()} | {
            f"{name}_speed_of_mser": times["mser"] / times[name] for name in ("paper", "gets")
        }
    return rows


def masks(run: Run, inputs: SpeedInputs, large_lexicon: int, tesseract: Reader | None) -> Rows:
    """The reader alone, beside Tesseract with no lexicon on the same masks."""
    config, texts = run.config, run.config.part("data").texts
    fits = irseg.segment(inputs.words, config.part("segmenter"), min_height=READING_HEIGHT, device=run.device)
    planes, reader = [fit.mask for fit in fits], config.part("reader").to(run.device)
    random, letters = np.random.default_rng(config.seed), "eeettaaooiinnsshhrdlcumwfgypbvk"
    filler = [random_string(random, letters, int(random.integers(4, 12))) for _ in range(large_lexicon)]
    lexicons = {"full lexicon": Lexicon(texts), f"{large_lexicon} more words": Lexicon([*texts, *filler])}
    with one_thread():
        ours = {name: milliseconds_each(partial(reader, lexicon=own), [planes]) for name, own in lexicons.items()}
        peer = tesseract and milliseconds_each(tesseract, [planes])
    return {
        f"masks/{name}": {"ms_each": time / len(planes)} | ({"speed_of_peer": peer / time} if peer else {})
        for name, time in ours.items()
    }


def tensors(run: Run, inputs: SpeedInputs, count: int) -> Rows:
    """Words that already lie on the run's device, through to their masks on the host."""
    words = [channels_first(word).to(run.device) for word in inputs.words]
    words, rows = [words[number % len(words)] for number in range(count)], {}
    for layout in ("auto", "word"):
        segment = partial(irseg.segment, segmenter=run.config.part("segmenter"), layout=layout, device=run.device)
        with one_thread():
            rows[f"tensors/layout={layout}"] = {"words_a_second": 1000 * count / milliseconds_each(segment, [words])}
    return rows


def gradient(run: Run, inputs: SpeedInputs) -> Rows:
    """`InverseRenderer`'s two passes, from words and their masks to the whole scene."""
    layer, rows = irseg.InverseRenderer(), {}
    for count, *size in _GRADIENT_BATCHES:
        images = torch.stack([resize(as_floats(channels_first(word)), (*size,)) for word in inputs.words[:count]])
        labels = torch.stack([fit.soft_mask[None] for fit in irseg.segment([*images.clamp_(0, 1)], layout="word")])
        leaves, turns = [planes.to(run.device).requires_grad_() for planes in (images, labels)], []
        with one_thread():
            for _ in range(3):
                began, scene = time.perf_counter(), layer(*leaves)
                total = (scene.light.sum() + scene.colors.sum() + scene.shininess.sum() + scene.sigma.sum()).cpu()
                between = time.perf_counter()
                torch.autograd.grad(total, leaves)[0].cpu()
                turns.append((1000 * (between - began), 1000 * (time.perf_counter() - between)))
        forward, backward = map(median, zip(*turns, strict=True))
        row = {"forward_ms": forward, "backward_ms": backward, "time_ratio": backward / forward}
        rows[f"gradient/{len(images)} of {size[1]} × {size[0]}"] = row
    return rows
