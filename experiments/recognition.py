"""`experiment=recognition`: how well a reader reads a segmenter's masks, under each kind of lexicon."""

import functools
from collections.abc import Iterator, Mapping, Sequence
from statistics import fmean
from typing import Any, Literal

import numpy as np
from rapidfuzz.distance import Levenshtein
from torch import Tensor

from irseg import settings
from irseg.data.cut_out import as_words
from irseg.detection.image_reading import examine_crops, second_looks
from irseg.errors import require
from irseg.io.images import to_bytes
from irseg.recognition.alphabet import comparison_key, plain
from irseg.recognition.base import Evidence, Reader
from irseg.recognition.lexicon import Lexicon
from irseg.segmentation.panels import contact_sheet, thumbnails
from irseg.streams import windows

from .reporting.significance import bootstrap_interval, paired_test
from .runner.blocks import Item
from .runner.mask_cache import MaskCache
from .runner.runs import Run

COMPARISON = "McNemar's exact test: +words only the first reads, -words only the second reads"
_SURE = 0.95


def random_lexicon(truth: str, keys: Sequence[str], distractors: int, random: np.random.Generator) -> Lexicon:
    """The true word and `distractors` others of the `keys`, or all of them."""
    drawn = random.choice(len(keys), min(len(keys), distractors + 1), replace=False)
    others = [keys[index] for index in drawn if keys[index] != comparison_key(truth)]
    return Lexicon([truth, *others[:distractors]], forced=True)


def run(
    run: Run, distractors: int, panels: int, mask_cache: str | None, unsegmented: bool, turn: Literal[0, 90, 180, 270]
) -> dict[str, float]:
    require(min(distractors, panels) >= 0, "distractors and panels cannot be negative")
    filtered = as_words(settings.build(run.config.data))
    words, places = filtered.unfiltered(), {name: place for place, name in enumerate(filtered.names)}
    reader: Reader = settings.build(run.config.reader).to(run.device)
    texts, names, listed = words.texts, words.names, words.lexicons
    keys = [comparison_key(text) for text in texts]
    indices = [i for i, key in enumerate(keys) if reader.alphabet.can_spell(key) or (texts[i].strip() and not key)]
    usual = {index for index in indices if keys[index] and names[index] in places}
    require(bool(usual), f"no word of {words.name} is in the reader's alphabet")
    masks = None if unsegmented else MaskCache(run, mask_cache)
    full = Lexicon((texts[index] for index in sorted(usual)), forced=True)
    own_lexicon = functools.lru_cache(maxsize=16)(functools.partial(Lexicon, forced=True))
    has_own = all(listed[index] for index in usual)
    misread: dict[str, list[tuple[dict[str, Tensor], str]]] = {"full": [], "none": []}

    def examined(images: Sequence[Tensor]) -> Iterator[tuple[Tensor | None, Evidence]]:
        if masks is None:
            return ((None, reader.look_at_picture(to_bytes(image))) for image in images)
        found = masks(images)
        seen = second_looks(
            images, examine_crops(images, found, reader), lambda new: examine_crops(new, masks(new), reader)
        )
        return zip(found, seen, strict=True)

    def read(block: range) -> Iterator[Item]:
        for window in windows(
            ((indices[row], words[indices[row]].image.rot90(turn // 90, (1, 2))) for row in block),
            lambda w: w[1][0].numel(),
        ):
            for (index, image), (mask, evidence) in zip(window, examined([i for _, i in window]), strict=True):
                item = _judge(texts[index], evidence, lexicons(index) if index in usual else {})
                for name, shown in misread.items():
                    if not item["right"].get(name, True) and len(shown) < panels:
                        shown.append((_panels(image, mask), f"{texts[index]} → {item['read'][name]}"))
                yield item

    def lexicons(index: int) -> dict[str, Lexicon | None]:
        random = np.random.default_rng([run.config.seed, places[names[index]]])
        drawn = random_lexicon(texts[index], full.keys_in(reader.alphabet).sorted, distractors, random)
        own = {"own": own_lexicon(listed[index] or ())} if has_own else {}
        return {"full": full, str(distractors): drawn, **own, "none": None}

    items = list(run.collect([names[index] for index in indices], read, "Reading").values())
    for name, shown in misread.items():
        if shown:
            run.board.add_image(f"misread/lexicon_{name}", contact_sheet(*zip(*shown, strict=True)))
    metrics = summarize(items)
    return {"words": metrics["words"], "skipped_words": len(words) - len(indices)} | metrics


def summarize(items: Sequence[Mapping[str, Any]]) -> dict[str, float]:
    """The usual figures are of the words that pass the data set's filter, and the exact ones of all."""
    usual = [item for item in items if item["right"]]
    metrics: dict[str, float] = {"words": len(usual)}
    for name, outcomes in _outcomes(items).items():
        metrics[f"accuracy_{name}"] = 100 * fmean(outcomes)
        metrics[f"accuracy_{name}_low"], metrics[f"accuracy_{name}_high"] = bootstrap_interval(outcomes)
    if "edits" in items[0]:
        metrics |= {"exact_words": len(items), "edit_distance": fmean(item["edits"] for item in items)}
    if sure := [item["right"]["none"] for item in usual if item["confidence"] > _SURE]:
        metrics |= {"sure_words": len(sure), "sure_accuracy": 100 * fmean(sure)}
    return metrics


def compare(first: Sequence[Item], second: Sequence[Item]) -> dict[str, str]:
    ours, theirs = _outcomes(first), _outcomes(second)
    tests = {name: paired_test(ours[name], theirs[name]) for name in ours if name in theirs}
    return {name if name == "exact" else f"lexicon {name}": "+{} -{} p={:.2g}".format(*t) for name, t in tests.items()}


def _outcomes(items: Sequence[Mapping[str, Any]]) -> dict[str, list[bool]]:
    usual = [item["right"] for item in items if item["right"]]
    outcomes = {name: [right[name] for right in usual] for name in (usual[0] if usual else ())}
    return outcomes | ({"exact": [item["edits"] == 0 for item in items]} if "edits" in items[0] else {})


def _judge(text: str, evidence: Evidence, lexicons: Mapping[str, Lexicon | None]) -> Item:
    answers = {name: evidence.choose(lexicon).text for name, lexicon in lexicons.items()}
    right = {name: comparison_key(answer) == comparison_key(text) for name, answer in answers.items()}
    seen, edits = evidence.reading, Levenshtein.normalized_distance(plain(evidence.reading.text), plain(text))
    return {
        "text": text,
        "read": answers | {"none": seen.text},
        "right": right,
        "confidence": seen.confidence,
        "edits": edits,
    }


def _panels(image: Tensor, levels: Tensor | None) -> dict[str, Tensor]:
    return thumbnails({"input": image} | ({} if levels is None else {"mask": (levels / 255).expand(3, -1, -1)}))
