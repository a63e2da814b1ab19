"""`experiment=detection`: word boxes, and words that are both found and read."""

import heapq
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np
from PIL import Image, ImageDraw

from irseg import settings
from irseg.data.photos import LabelledPhoto, PhotoSet
from irseg.detection.finder import Candidate, Finder
from irseg.detection.result import Detection
from irseg.errors import require
from irseg.recognition.alphabet import comparison_key
from irseg.streams import alongside

from .reporting.box_scores import average_precision, match, precision_recall_f
from .runner.blocks import Item
from .runner.runs import Run

_PANEL_SIDE = 800


def run(run: Run, read: bool, panels: int) -> dict[str, float]:
    require(panels >= 0, "panels cannot be negative")
    photos: PhotoSet = settings.build(run.config.data).whole_photos()
    require(photos.has_boxes, f"{photos.name} has no word boxes to score against")
    finder = Finder.from_parts(lambda group: settings.build(run.config[group]), read, run.device)

    def score(block: range) -> Iterator[Item]:
        for photo, found in alongside((photos[index] for index in block), lambda p: p.pixels, finder.candidates):
            words = _judged(photo, found, finder.detector.threshold)
            yield {"true_words": len(photo.boxes), "is_complete": photos.is_complete, "was_read": read, "words": words}

    items = run.collect(photos.names, score, "Detecting")
    worst = heapq.nlargest(panels, items, key=lambda index: _mistakes(items[index]))
    for tag, indices in (("first", list(items)[:panels]), ("worst", worst)):
        for step, index in enumerate(indices):
            photo = photos[index]
            run.board.add_image(f"photos/{tag}", _picture(photo, *finder([photo.pixels])), step, dataformats="HWC")
    _log_curve(run, list(items.values()))
    return summarize(list(items.values()))


def _judged(photo: LabelledPhoto, found: Sequence[Candidate], threshold: float) -> list[Item]:
    boxes, scores = np.array([word.box for word in found]).reshape(-1, 4), np.array([word.score for word in found])
    judged = []
    for word, truth in zip(found, match(boxes, scores, photo.boxes), strict=True):
        judged.append({"box": word.box.tolist(), "score": word.score, "kept": word.score >= threshold, "match": truth})
        if word.reading is not None:
            key = comparison_key(word.reading.text)
            is_right = truth is not None and bool(key) and key == comparison_key(photo.texts[truth])
            judged[-1] |= {"text": word.reading.text, "right": is_right}
    return judged


def _mistakes(item: Item) -> int:
    return int(item["true_words"] + sum(1 if w["match"] is None else -1 for w in item["words"] if w["kept"]))


def summarize(items: Sequence[Mapping[str, Any]]) -> dict[str, float]:
    """Where only some of the text is labelled, a false box cannot be told from an unlabelled word, so only recall."""
    words = [word for item in items for word in item["words"]]
    kept, true = [word for word in words if word["kept"]], sum(item["true_words"] for item in items)
    metrics = precision_recall_f(sum(word["match"] is not None for word in kept), len(kept), true)
    metrics["average_precision"] = average_precision(words, true)
    if items[0]["was_read"]:
        reading = precision_recall_f(sum(word["right"] for word in kept), len(kept), true)
        metrics |= {f"read_{name}": value for name, value in reading.items()}
    shown = {name: value for name, value in metrics.items() if items[0]["is_complete"] or name.endswith("recall")}
    return {"photos": len(items), "true_words": true, "found_words": len(kept)} | shown


def _picture(photo: LabelledPhoto, result: Detection) -> np.ndarray:
    """What was found in green, over the true boxes in blue."""
    small = photo.within(_PANEL_SIDE)
    picture = Image.fromarray(small.pixels)
    for box in small.boxes:
        ImageDraw.Draw(picture).rectangle(box.tolist(), outline=(0, 80, 255), width=3)
    return result.overlay(np.asarray(picture))


def _log_curve(run: Run, items: Sequence[Item]) -> None:
    """From counts, as TensorBoard's own recall would leave out the words that were never found."""
    scored = np.array([(word["score"], word["match"] is not None) for item in items for word in item["words"]])
    scores, hits = scored.reshape(-1, 2).T
    is_kept = scores >= np.linspace(0, 1, 101)[:, None]
    tp, fp, true = is_kept @ hits, is_kept @ (1 - hits), sum(item["true_words"] for item in items)
    curve = tp, fp, fp[0] - fp, true - tp, tp / np.maximum(tp + fp, 1), tp / max(true, 1)
    run.board.add_pr_curve_raw("boxes", *curve, global_step=0, num_thresholds=101)
