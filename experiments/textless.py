"""`experiment=textless`: how often text is marked or read in pieces of photos that have no word box."""

from collections.abc import Iterator, Mapping, Sequence
from statistics import fmean
from typing import Any

import numpy as np
from torch import Tensor

from irseg import settings
from irseg.data.patches import CROP, VIEW, textless_crops
from irseg.detection.image_reading import examine_results
from irseg.detection.layouts import segmenting
from irseg.errors import require
from irseg.io.images import exposed
from irseg.recognition.base import READING_HEIGHT
from irseg.segmentation.panels import contact_sheet, thumbnails

from .runner.blocks import Item
from .runner.runs import Run


def run(run: Run, crops: int, views: int, panels: int) -> dict[str, float]:
    require(min(crops, views, panels) >= 0, "crops, views and panels cannot be negative")
    photos = settings.build(run.config.data).whole_photos()
    require(photos.has_boxes and photos.is_complete, f"{photos.name} does not have a box around all its text")
    pipeline, reader = segmenting(run.config.part, run.device, READING_HEIGHT), run.config.part("reader").to(run.device)
    shown: list[tuple[dict[str, Tensor], str]] = []

    def judge(block: range) -> Iterator[Item]:
        for index in block:
            photo, random, patches = photos[index], np.random.default_rng([run.config.seed, index]), []
            for kind, count, shape in (("crop", crops, CROP), ("view", views, VIEW)):
                images = [exposed(pixels).image for pixels in textless_crops([photo], count, random, shape)]
                results = list(pipeline(images))
                texts = [seen.reading.text for seen in examine_results(images, results, pipeline, reader)]
                for image, result, text in zip(images, results, texts, strict=True):
                    patches.append({"kind": kind, "is_marked": bool(result.mask.any()), "text": text})
                    if result.mask.any() and len(shown) < panels:
                        shown.append((thumbnails({"input": image, "mask": result.soft_mask.expand(3, -1, -1)}), text))
            yield {"patches": patches}

    items = run.collect(photos.names, judge, "Segmenting")
    if shown:
        run.board.add_image("marked", contact_sheet(*zip(*shown, strict=True)))
    return summarize(list(items.values()))


def summarize(items: Sequence[Mapping[str, Any]]) -> dict[str, float]:
    metrics: dict[str, float] = {}
    for kind in ("crop", "view"):
        if patches := [patch for item in items for patch in item["patches"] if patch["kind"] == kind]:
            metrics[f"{kind}s"] = len(patches)
            metrics[f"{kind}s_marked"] = 100 * fmean(patch["is_marked"] for patch in patches)
            metrics[f"{kind}s_read"] = 100 * fmean(bool(patch["text"]) for patch in patches)
    return metrics
