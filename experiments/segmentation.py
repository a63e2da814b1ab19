"""`experiment=segmentation`: how well a segmenter recovers masks, and the scene where that is known."""

import heapq
from collections.abc import Iterator, Mapping, Sequence
from statistics import fmean, median
from typing import Any

from irseg import settings
from irseg.data.words import WordSet
from irseg.errors import require
from irseg.segmentation.metrics import score_word
from irseg.segmentation.panels import contact_sheet, fit_panels
from irseg.segmentation.pipeline import Pipeline
from irseg.streams import alongside

from .reporting.curves import log_errors, log_f_against
from .runner.blocks import Item
from .runner.runs import Run

BLURRED_FROM = 2.0
HIGHLIGHTED_FROM = 0.4


def run(run: Run, panels: int, traced: int) -> dict[str, float]:
    require(min(panels, traced) >= 0, "panels and traced cannot be negative")
    words: WordSet = settings.build(run.config.data)
    pipeline = Pipeline(settings.build(run.config.segmenter), run.device)

    def score(block: range) -> Iterator[Item]:
        pairs = alongside((words[index] for index in block), lambda word: word.image, pipeline)
        return ({"text": word.text, **score_word(word, result)} for word, result in pairs)

    items = run.collect(words.names, score, "Segmenting")
    places, scored = list(items), list(items.values())
    measure = "f" if "f" in scored[0] else "psnr"
    worst = heapq.nsmallest(panels, places, key=lambda index: items[index][measure])
    for tag, indices in (("first", places[:panels]), ("worst", worst)):
        if images := [words[index].image for index in indices]:
            captions = [f"{items[i]['name']}  {items[i]['text']}  {measure} {items[i][measure]:.1f}" for i in indices]
            run.board.add_image(
                f"panels/{tag}", contact_sheet(list(map(fit_panels, images, pipeline(images))), captions)
            )
    log_errors(run.board, pipeline.segmenter, run.device, [words[i].image for i in places[:traced]])
    if "true_sigma" in scored[0]:
        log_f_against(run.board, scored, "true_sigma", "true σ in pixels")
        log_f_against(run.board, scored, "true_highlight", "highlight strength")
    return summarize(scored)


def summarize(items: Sequence[Mapping[str, Any]]) -> dict[str, float]:
    """Means over words; medians for the light, which an image without a highlight hardly determines."""
    metrics: dict[str, float] = {"words": len(items)}
    metrics |= {
        key: fmean(item[key] for item in items)
        for key in ("f", "iou", "psnr", "ssim", "sigma_error")
        if key in items[0]
    }
    if "sigma_error" in items[0]:
        metrics["sigma_within_1px"] = 100 * fmean(item["sigma_error"] <= 1 for item in items)
        metrics |= {key: median(item[key] for item in items) for key in ("light_position_error", "light_height_error")}
    for name, key, least in (
        ("blurred", "true_sigma", BLURRED_FROM),
        ("highlighted", "true_highlight", HIGHLIGHTED_FROM),
    ):
        if scores := [item["f"] for item in items if item.get(key, -1) >= least]:
            metrics[f"f_{name}"] = fmean(scores)
    return metrics
