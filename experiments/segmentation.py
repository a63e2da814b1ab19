"""`experiment=segmentation`: how well a segmenter recovers masks, and the scene where that is known."""

import heapq
from collections.abc import Iterable, Iterator, Mapping, Sequence
from statistics import fmean, median
from typing import Any

from torch import Tensor

from irseg import settings
from irseg.data.photos import PhotoSet
from irseg.data.turning import randomly_turned
from irseg.data.words import WordSet
from irseg.detection.layouts import segmenting
from irseg.errors import require
from irseg.io.images import exposed
from irseg.segmentation.exposure import segment_exposed
from irseg.segmentation.metrics import score_word
from irseg.segmentation.panels import contact_sheet, fit_panels, truth_panels
from irseg.segmentation.pipeline import Pipeline
from irseg.segmentation.result import Segmentation
from irseg.streams import alongside

from .reporting.curves import log_errors, log_f_against
from .reporting.mask_scores import count_pixels, mask_columns, mask_figures
from .reporting.significance import compared, with_intervals
from .runner.blocks import Item
from .runner.runs import Run

BLURRED_FROM = 2.0
HIGHLIGHTED_FROM = 0.4
_MEANS = "psnr", "ssim", "sigma_error", "highlight_error", "surface_error"
_PERCENTAGES = "has_negative_term", "light_is_known"
COMPARISON = "Paired permutation tests over images: the first run's figure less the second's, and p"


def run(run: Run, panels: int, traced: int, whole_photos: bool = False, turn: float = 0) -> dict[str, float]:
    require(min(panels, traced) >= 0, "panels and traced cannot be negative")
    data: WordSet | PhotoSet = settings.build(run.config.data)
    if whole_photos or isinstance(data, PhotoSet):
        return summarize(_score_photos(run, randomly_turned(data.whole_photos(), turn, run.config.seed), panels))
    require(turn == 0, f"experiment.turn turns whole photos, and {data.name} gives words")
    return summarize(_score_words(run, data, panels, traced))


def _score_photos(run: Run, photos: PhotoSet, panels: int) -> list[Item]:
    require(photos.has_masks, f"{photos.name} has no masks to score against; try experiment=detection")
    segment = segmenting(run.config.part, run.device)

    def score(block: range) -> Iterator[Item]:
        for photo, result in alongside((photos[index] for index in block), lambda p: exposed(p.pixels).image, segment):
            assert photo.mask is not None
            yield count_pixels(result.mask.cpu().numpy(), photo.mask, photo.ignored)

    items = run.collect(photos.names, score, "Segmenting")
    iou = dict(zip(items, mask_figures(mask_columns(list(items.values())))["fg_iou"].tolist(), strict=True))
    for tag, indices in (("first", list(items)[:panels]), ("worst", heapq.nsmallest(panels, iou, iou.__getitem__))):
        shown = alongside((photos[index] for index in indices), lambda p: exposed(p.pixels).image, segment)
        for step, (index, (photo, result)) in enumerate(zip(indices, shown, strict=True)):
            caption = f"{items[index]['name']}  IoU {iou[index]:.1f}  {' '.join(photo.texts[:20])}"
            run.board.add_image(f"photos/{tag}", contact_sheet([truth_panels(photo, result.mask)], [caption]), step)
    return list(items.values())


def _score_words(run: Run, words: WordSet, panels: int, traced: int) -> list[Item]:
    pipeline = Pipeline(settings.build(run.config.segmenter), run.device)

    def segment(images: Iterable[Tensor]) -> Iterator[Segmentation]:
        return segment_exposed(pipeline, map(exposed, images))

    def score(block: range) -> Iterator[Item]:
        pairs = alongside((words[index] for index in block), lambda word: word.image, segment)
        return ({"text": word.text, **score_word(word, result)} for word, result in pairs)

    items = run.collect(words.names, score, "Segmenting")
    places, scored = list(items), list(items.values())
    measure = "f" if "f" in scored[0] else "psnr"
    worst = heapq.nsmallest(panels, places, key=lambda index: items[index][measure])
    for tag, indices in (("first", places[:panels]), ("worst", worst)):
        if images := [words[index].image for index in indices]:
            captions = [f"{items[i]['name']}  {items[i]['text']}  {measure} {items[i][measure]:.1f}" for i in indices]
            run.board.add_image(
                f"panels/{tag}", contact_sheet(list(map(fit_panels, images, segment(images))), captions)
            )
    log_errors(run.board, pipeline.segmenter, run.device, [words[i].image for i in places[:traced]])
    if "true_sigma" in scored[0]:
        log_f_against(run.board, scored, "true_sigma", "true σ in pixels")
        log_f_against(run.board, scored, "true_highlight", "highlight strength")
    return scored


def summarize(items: Sequence[Mapping[str, Any]]) -> dict[str, float]:
    """For words, means; but medians for the light, which an image without a highlight hardly determines."""
    if "true_pixels" in items[0]:
        return {"photos": len(items)} | with_intervals(mask_columns(items), mask_figures, ["fg_iou", "f"])
    metrics: dict[str, float] = {"words": len(items)}
    if "f" in items[0]:
        metrics |= with_intervals(_word_columns(items), dict, ["f", "iou"])
    for keys, factor in ((_MEANS, 1), (_PERCENTAGES, 100)):
        metrics |= {key: factor * fmean(item[key] for item in items) for key in keys if key in items[0]}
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


def compare(first: Sequence[Mapping[str, Any]], second: Sequence[Mapping[str, Any]]) -> dict[str, str]:
    """Two runs on the same images."""
    if "true_pixels" in first[0] and "true_pixels" in second[0]:
        return compared(mask_columns(first), mask_columns(second), mask_figures, {"fg_iou": "fgIoU", "f": "F"})
    if "f" in first[0] and "f" in second[0]:
        return compared(_word_columns(first), _word_columns(second), dict, {"f": "F", "iou": "IoU"})
    return {}


def _word_columns(items: Sequence[Mapping[str, Any]]) -> dict[str, list[float]]:
    return {key: [item[key] for item in items] for key in ("f", "iou")}
