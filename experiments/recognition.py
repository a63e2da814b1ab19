"""`experiment=recognition`: how well a reader reads a segmenter's masks, under each kind of lexicon."""

import functools
from collections.abc import Mapping, Sequence
from statistics import fmean
from typing import Any

import numpy as np
from torch import Tensor

from irseg import settings
from irseg.console import track
from irseg.data.words import WordSet
from irseg.errors import require
from irseg.recognition.alphabet import comparison_key, is_readable
from irseg.recognition.base import Reader
from irseg.recognition.lexicon import Lexicon
from irseg.segmentation.panels import contact_sheet, size_within
from irseg.segmentation.scaling import resize
from irseg.streams import windows

from .mask_cache import PackedMasks, masks_for_reading
from .runs import Run
from .significance import bootstrap_interval


def random_lexicon(truth: str, full: Lexicon, distractors: int, random: np.random.Generator) -> Lexicon:
    """The true word and `distractors` other words of `full`, or all that it has."""
    drawn = random.choice(len(full.keys), min(len(full.keys), distractors + 1), replace=False)
    others = [full.keys[index] for index in drawn if full.keys[index] != comparison_key(truth)]
    return Lexicon([truth, *others[:distractors]])


def run(run: Run, distractors: int, panels: int, mask_cache: str | None) -> dict[str, float]:
    require(min(distractors, panels) >= 0, "distractors and panels cannot be negative")
    words: WordSet = settings.build(run.config.data)
    reader: Reader = settings.build(run.config.reader).to(run.device)
    texts, names, listed = words.texts, words.names, words.lexicons
    indices = [index for index, text in enumerate(texts) if is_readable(comparison_key(text))]
    require(bool(indices), f"no word of {words.name} is in the readers' alphabet: Latin letters and digits")
    masks = masks_for_reading(run, words, indices, mask_cache)

    full = Lexicon(texts[index] for index in indices)
    own_lexicon = functools.lru_cache(maxsize=16)(Lexicon)
    has_own = all(listed[index] for index in indices)
    seen = (
        e
        for window in windows((masks[row] for row in range(len(indices))), Tensor.numel)
        for e in reader.examine(window)
    )
    items: list[dict[str, Any]] = []
    for index, evidence in track(zip(indices, seen, strict=True), "Reading", len(indices)):
        drawn = random_lexicon(texts[index], full, distractors, np.random.default_rng([run.config.seed, index]))
        lexicons = {
            "full": full,
            str(distractors): drawn,
            **({"own": own_lexicon(listed[index])} if has_own else {}),
            "none": None,
        }
        answers = {name: evidence.choose(lexicon).text for name, lexicon in lexicons.items()}
        right = {name: comparison_key(answer) == comparison_key(texts[index]) for name, answer in answers.items()}
        items.append(
            {
                "name": names[index],
                "text": texts[index],
                "read": answers,
                "right": right,
                "confidence": evidence.reading.confidence,
            }
        )
    run.save_items(items)
    _show_misread(run, words, indices, masks, items, panels)

    metrics: dict[str, float] = {"words": len(items), "skipped_words": len(words) - len(items)}
    for name in items[0]["right"]:
        outcomes = [item["right"][name] for item in items]
        metrics[f"accuracy_{name}"] = 100 * fmean(outcomes)
        metrics[f"accuracy_{name}_low"], metrics[f"accuracy_{name}_high"] = bootstrap_interval(
            outcomes, run.config.seed
        )
    return metrics


def _show_misread(
    run: Run, words: WordSet, indices: list[int], masks: PackedMasks, items: Sequence[Mapping[str, Any]], count: int
) -> None:
    for name in ("full", "none"):
        rows = [row for row, item in enumerate(items) if not item["right"][name]][:count]
        pairs = [{"input": words[indices[row]].image, "mask": masks[row].float().expand(3, -1, -1)} for row in rows]
        panels = [
            {key: resize(image, size_within(image.shape[1:])).clamp(0, 1) for key, image in pair.items()}
            for pair in pairs
        ]
        captions = [f"{items[row]['text']} → {items[row]['read'][name]}" for row in rows]
        if rows:
            run.board.add_image(f"misread/lexicon_{name}", contact_sheet(panels, captions))
