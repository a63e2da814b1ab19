"""`experiment=detection`: words by ICDAR 2015's rule, and words that are both found and read."""

import heapq
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np
from PIL import Image, ImageDraw

from irseg import settings
from irseg.data.photos import LabelledPhoto
from irseg.data.turning import randomly_turned
from irseg.detection.finder import Candidate, Finder
from irseg.detection.result import Detection
from irseg.errors import require
from irseg.io.images import as_pixels
from irseg.recognition.alphabet import comparison_key
from irseg.streams import alongside

from .reporting.box_scores import average_precision, match_outlines
from .reporting.significance import compared, ratio, with_intervals
from .runner.blocks import Item
from .runner.runs import Run

COMPARISON = "Paired permutation tests over photos: the first run's figure less the second's, and p"
_PANEL_SIDE = 800


def run(run: Run, read: bool, panels: int, turn: float = 0) -> dict[str, float]:
    require(panels >= 0, "panels cannot be negative")
    photos = randomly_turned(settings.build(run.config.data).whole_photos(), turn, run.config.seed)
    require(photos.has_boxes, f"{photos.name} has no word boxes to score against")
    finder = Finder.from_parts(run.config.part, read, run.device)

    def score(block: range) -> Iterator[Item]:
        for photo, found in alongside(
            (photos[index] for index in block), lambda p: as_pixels(p.pixels), finder.candidates
        ):
            words, true = _judged(photo, found, finder.detector.threshold), int(photo.is_readable.sum())
            yield {"true_words": true, "is_complete": photos.is_complete, "was_read": read, "words": words}

    items = run.collect(photos.names, score, "Detecting")
    worst = heapq.nlargest(panels, items, key=lambda index: _mistakes(items[index]))
    for tag, indices in (("first", list(items)[:panels]), ("worst", worst)):
        for step, index in enumerate(indices):
            photo = photos[index]
            run.board.add_image(
                f"photos/{tag}", _picture(photo, *finder([as_pixels(photo.pixels)])), step, dataformats="HWC"
            )
    _log_curve(run, list(items.values()))
    return summarize(list(items.values()))


def _judged(photo: LabelledPhoto, found: Sequence[Candidate], threshold: float) -> list[Item]:
    """The finds that count, which leaves out those on unreadable words."""
    # As users get them: inside the photo.
    outlines = [np.array(word.outline.points(photo.pixels.shape[:2])) for word in found]
    scores = np.array([word.score for word in found])
    judged = []
    for index, truth in match_outlines(outlines, scores, photo.outlines, photo.is_readable).items():
        word, outline = found[index], outlines[index]
        judged.append({"box": [*outline.min(0).tolist(), *outline.max(0).tolist()], "polygon": outline.tolist()})
        judged[-1] |= {"score": float(word.score), "kept": bool(word.score >= threshold), "match": truth}
        if word.reading is not None:
            key = comparison_key(word.reading.text)
            is_right = truth is not None and bool(key) and key == comparison_key(photo.texts[truth])
            judged[-1] |= {"text": word.reading.text, "right": is_right}
    return judged


def _mistakes(item: Item) -> int:
    return int(item["true_words"] + sum(1 if w["match"] is None else -1 for w in item["words"] if w["kept"]))


def summarize(items: Sequence[Mapping[str, Any]]) -> dict[str, float]:
    """Where only some of the text is labelled, a false box cannot be told from an unlabelled word, so only recall."""
    columns, is_complete = _columns(items), items[0]["is_complete"]
    true, bounded = sum(columns["true"]), _titles(is_complete)
    metrics = with_intervals(columns, _figures, list(bounded))
    metrics["average_precision"] = average_precision([word for item in items for word in item["words"]], true)
    shown = {name: value for name, value in metrics.items() if is_complete or "recall" in name}
    return {"photos": len(items), "true_words": true, "found_words": sum(columns["found"])} | shown


def compare(first: Sequence[Mapping[str, Any]], second: Sequence[Mapping[str, Any]]) -> dict[str, str]:
    """Two runs on the same photos."""
    return compared(_columns(first), _columns(second), _figures, _titles(first[0]["is_complete"]))


def _titles(is_complete: bool) -> dict[str, str]:
    """The figures that get intervals and tests."""
    return {"f": "F", "read_f": "read F"} if is_complete else {"recall": "recall", "read_recall": "read recall"}


def _columns(items: Sequence[Mapping[str, Any]]) -> dict[str, list[int]]:
    kept = [[word for word in item["words"] if word["kept"]] for item in items]
    columns = {"true": [item["true_words"] for item in items], "found": list(map(len, kept))}
    columns["right"] = [sum(word["match"] is not None for word in words) for words in kept]
    if items[0]["was_read"]:
        columns["read_right"] = [sum(word["right"] for word in words) for words in kept]
    return columns


def _figures(means: Mapping[str, np.ndarray]) -> dict[str, np.ndarray]:
    wholes = {"precision": means["found"], "recall": means["true"], "f": (means["found"] + means["true"]) / 2}
    return {
        f"{kind}{name}": 100 * ratio(means[f"{kind}right"], whole)
        for kind in ("", "read_")
        if f"{kind}right" in means
        for name, whole in wholes.items()
    }


def _picture(photo: LabelledPhoto, result: Detection) -> np.ndarray:
    """What was found in green, over the true words in blue and the unreadable ones in grey."""
    small = photo.within(_PANEL_SIDE)
    picture = Image.fromarray(small.pixels)
    for outline, is_readable in zip(small.outlines, small.is_readable, strict=True):
        color = (0, 80, 255) if is_readable else (150, 150, 150)
        ImageDraw.Draw(picture).line(np.vstack([outline, outline[:1]]).ravel().tolist(), color, width=3)
    return result.overlay(np.asarray(picture))


def _log_curve(run: Run, items: Sequence[Item]) -> None:
    """From counts, as TensorBoard's own recall would leave out the words that were never found."""
    scored = np.array([(word["score"], word["match"] is not None) for item in items for word in item["words"]])
    scores, hits = scored.reshape(-1, 2).T
    is_kept = scores >= np.linspace(0, 1, 101)[:, None]
    tp, fp, true = is_kept @ hits, is_kept @ (1 - hits), sum(item["true_words"] for item in items)
    curve = tp, fp, fp[0] - fp, true - tp, tp / np.maximum(tp + fp, 1), tp / max(true, 1)
    run.board.add_pr_curve_raw("boxes", *curve, global_step=0, num_thresholds=101)
