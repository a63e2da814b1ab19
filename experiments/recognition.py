"""`experiment=recognition`: how well a reader reads a segmenter's masks, under each kind of lexicon."""

import functools
from collections.abc import Iterator, Mapping, Sequence
from statistics import fmean
from typing import Any

import numpy as np
from torch import Tensor

from irseg import settings
from irseg.data.cut_out import as_words
from irseg.errors import require
from irseg.recognition.alphabet import comparison_key, is_readable
from irseg.recognition.base import Evidence, Reader
from irseg.recognition.lexicon import Lexicon
from irseg.segmentation.panels import contact_sheet, thumbnails
from irseg.streams import windows

from .reporting.significance import bootstrap_interval, paired_test
from .runner.blocks import Item
from .runner.mask_cache import MaskCache
from .runner.runs import Run

COMPARISON = "McNemar's exact test: +words only the first reads, -words only the second reads"


def random_lexicon(truth: str, full: Lexicon, distractors: int, random: np.random.Generator) -> Lexicon:
    """The true word and `distractors` other words of `full`, or all that it has."""
    drawn = random.choice(len(full.keys), min(len(full.keys), distractors + 1), replace=False)
    others = [full.keys[index] for index in drawn if full.keys[index] != comparison_key(truth)]
    return Lexicon([truth, *others[:distractors]])


def run(run: Run, distractors: int, panels: int, mask_cache: str | None) -> dict[str, float]:
    require(min(distractors, panels) >= 0, "distractors and panels cannot be negative")
    words = as_words(settings.build(run.config.data))
    reader: Reader = settings.build(run.config.reader).to(run.device)
    texts, names, listed = words.texts, words.names, words.lexicons
    indices = [index for index, text in enumerate(texts) if is_readable(comparison_key(text))]
    require(bool(indices), f"no word of {words.name} is in the readers' alphabet: Latin letters and digits")
    masks = MaskCache(run, mask_cache)
    full = Lexicon(texts[index] for index in indices)
    own_lexicon = functools.lru_cache(maxsize=16)(Lexicon)
    has_own = all(listed[index] for index in indices)
    misread: dict[str, list[tuple[dict[str, Tensor], str]]] = {"full": [], "none": []}

    def read(block: range) -> Iterator[Item]:
        for window in windows(((indices[row], words[indices[row]].image) for row in block), lambda w: w[1][0].numel()):
            found = masks([image for _, image in window])
            for (index, image), mask, evidence in zip(window, found, reader.examine(found), strict=True):
                item = _judge(texts[index], evidence, lexicons(index))
                for name, shown in misread.items():
                    if not item["right"][name] and len(shown) < panels:
                        shown.append((_panels(image, mask), f"{texts[index]} → {item['read'][name]}"))
                yield item

    def lexicons(index: int) -> dict[str, Lexicon | None]:
        drawn = random_lexicon(texts[index], full, distractors, np.random.default_rng([run.config.seed, index]))
        own = {"own": own_lexicon(listed[index])} if has_own else {}
        return {"full": full, str(distractors): drawn, **own, "none": None}

    items = list(run.collect([names[index] for index in indices], read, "Reading").values())
    for name, shown in misread.items():
        if shown:
            run.board.add_image(f"misread/lexicon_{name}", contact_sheet(*zip(*shown, strict=True)))
    return {"words": len(items), "skipped_words": len(words) - len(indices)} | summarize(items)


def summarize(items: Sequence[Mapping[str, Any]]) -> dict[str, float]:
    metrics: dict[str, float] = {"words": len(items)}
    for name in items[0]["right"]:
        outcomes = [item["right"][name] for item in items]
        metrics[f"accuracy_{name}"] = 100 * fmean(outcomes)
        metrics[f"accuracy_{name}_low"], metrics[f"accuracy_{name}_high"] = bootstrap_interval(outcomes)
    return metrics


def compare(first: Sequence[Item], second: Sequence[Item]) -> dict[str, str]:
    tests = {
        name: paired_test(*([item["right"][name] for item in items] for items in (first, second)))
        for name in first[0]["right"]
        if name in second[0]["right"]
    }
    return {f"lexicon {name}": "+{} -{} p={:.2g}".format(*test) for name, test in tests.items()}


def _judge(text: str, evidence: Evidence, lexicons: Mapping[str, Lexicon | None]) -> Item:
    answers = {name: evidence.choose(lexicon).text for name, lexicon in lexicons.items()}
    right = {name: comparison_key(answer) == comparison_key(text) for name, answer in answers.items()}
    return {"text": text, "read": answers, "right": right, "confidence": evidence.reading.confidence}


def _panels(image: Tensor, mask: Tensor) -> dict[str, Tensor]:
    return thumbnails({"input": image, "mask": mask.float().expand(3, -1, -1)})
