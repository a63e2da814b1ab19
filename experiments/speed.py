"""`experiment=speed`: the segmenter beside GrabCut, and the reader beside Tesseract, on one thread each."""

import time
from collections.abc import Callable

import cv2
import numpy as np
import torch

import irseg
from irseg import settings
from irseg.console import warn
from irseg.data.words import WordSet
from irseg.errors import InputError, require
from irseg.recognition.base import READING_HEIGHT
from irseg.recognition.lexicon import Lexicon
from irseg.recognition.tesseract import TesseractReader
from irseg.segmentation.scaling import resample
from irseg.synthesis.texts import random_string

from .runs import Run
from .timing import one_thread

_PEER_HEIGHT = 64
_PEER_ITERATIONS = 3


def grabcut(image: np.ndarray) -> np.ndarray:
    """OpenCV's GrabCut on an (H, W, 3) uint8 word, started from Otsu's split with the rarer class as the text."""
    image = resample(image, (_PEER_HEIGHT, max(4, round(image.shape[1] * _PEER_HEIGHT / image.shape[0]))))
    is_bright = cv2.threshold(cv2.cvtColor(image, cv2.COLOR_RGB2GRAY), 0, 1, cv2.THRESH_OTSU)[1]
    labels = cv2.GC_PR_BGD + (is_bright if is_bright.mean() < 0.5 else 1 - is_bright)
    if is_bright.any() and not is_bright.all():
        models = np.zeros((2, 1, 65))
        cv2.grabCut(image, labels, (0, 0, 0, 0), models[0], models[1], _PEER_ITERATIONS, cv2.GC_INIT_WITH_MASK)
    return labels == cv2.GC_PR_FGD


def milliseconds_each(count: int, job: Callable[[], object]) -> float:
    """The time of `job`, divided among its `count` words."""
    began = time.perf_counter()
    job()
    return 1000 * (time.perf_counter() - began) / count


def run(run: Run, singles: int, large_lexicon: int) -> dict[str, float]:
    require(min(singles, large_lexicon) >= 1, "singles and large_lexicon must be positive")
    words: WordSet = settings.build(run.config.data)
    images = [(word.image * 255).round().to(torch.uint8).permute(1, 2, 0).contiguous().numpy() for word in words]
    few = images[:: max(1, len(images) // singles)]
    segmenter, reader = settings.build(run.config.segmenter), settings.build(run.config.reader).to(run.device)
    random = np.random.default_rng(run.config.seed)
    filler = (
        random_string(random, "eeettaaooiinnsshhrdlcumwfgypbvk", int(random.integers(4, 12)))
        for _ in range(large_lexicon)
    )
    full, large = Lexicon(words.texts), Lexicon([*words.texts, *filler])

    with one_thread():
        # This first pass also warms up everything that is timed below.
        masks = [
            result.mask for result in irseg.segment(images, segmenter, min_height=READING_HEIGHT, device=run.device)
        ]
        reader(masks, full)
        jobs: dict[str, tuple[int, Callable[[], object]]] = {
            "segment_ms": (len(images), lambda: irseg.segment(images, segmenter, device=run.device)),
            "grabcut_ms": (len(images), lambda: list(map(grabcut, images))),
            "segment_single_ms": (len(few), lambda: [irseg.segment(one, segmenter, device=run.device) for one in few]),
            "read_full_lexicon_ms": (len(masks), lambda: reader(masks, full)),
            "read_large_lexicon_ms": (len(masks), lambda: reader(masks, large)),
        }
        try:
            tesseract = TesseractReader()
            jobs["tesseract_ms"] = len(masks), lambda: tesseract(masks)
        except InputError as error:
            warn(f"Tesseract is not timed: {error}")
        return {"words": len(images)} | {name: milliseconds_each(*job) for name, job in jobs.items()}
