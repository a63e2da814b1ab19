"""`experiment=replacement`: how well new text is read, how well the old is gone, and how true the picture is."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from statistics import fmean
from typing import Any, get_args

import numpy as np
import torch
from torch import Tensor

from irseg import settings
from irseg.data.folder import save_labels, save_word
from irseg.data.words import WordSet
from irseg.detection.image_reading import read_images
from irseg.editing.edit import Edit, Mode
from irseg.editing.replacer import Editor
from irseg.editing.surveyor import Request
from irseg.errors import InputError, require
from irseg.imaging.color import class_means
from irseg.io.images import as_image, as_picture, to_bytes
from irseg.io.word_list import read_word_list
from irseg.recognition.alphabet import BASIC, comparison_key
from irseg.recognition.base import READING_HEIGHT
from irseg.segmentation.metrics import psnr, ssim
from irseg.segmentation.panels import contact_sheet, thumbnails
from irseg.segmentation.pipeline import Pipeline
from irseg.streams import alongside
from irseg.synthesis.words import SyntheticWords, WordPair

from .runner.blocks import Item
from .runner.runs import Run

_ROWS_IN_A_SHEET = 25
_DRAWS = 1000


def run(run: Run, word_list: str | None, save_words: bool, panels: int) -> dict[str, float]:
    require(panels >= 0, "panels cannot be negative")
    words: WordSet = settings.build(run.config.data)
    editor, reader = Editor(run.config.part, run.device), settings.build(run.config.reader).to(run.device)
    pipeline = Pipeline(editor.surveyor.segmenter, run.device, READING_HEIGHT)
    texts, folder = words.texts, run.folder / "words"
    pool = texts if word_list is None else read_word_list(Path(word_list).expanduser())
    pool = [text.strip() for text in pool if text.strip()]
    require(bool(pool), "there are no texts to draw new ones from")
    rows: list[tuple[dict[str, Tensor], str]] = []

    def task(index: int) -> tuple[int, WordPair]:
        new = _other_word(texts[index], pool, np.random.default_rng([run.config.seed, index]))
        if isinstance(words, SyntheticWords):
            return index, words.pair(index, new)
        return index, WordPair(words[index].image, texts[index], new)

    def measure(block: range) -> Iterator[Item]:
        for (index, pair), edits in alongside(map(task, block), lambda job: _request(job[1].image), editor):
            item, pictures, mask = _edited(pair, edits if isinstance(edits, InputError) else edits[0])
            judged = [pictures[name] for name in ("original", "new text", "erased")]
            readings = {"mask": [reading.text for reading in read_images(judged, pipeline, reader, None)]}
            if reader.sees_pictures:
                readings["picture"] = [reader.look_at_picture(to_bytes(picture)).reading.text for picture in judged]
            if save_words and mask is not None:
                item["file"] = save_word(folder, f"{index:06d}", pictures["new text"], mask)
            if len(rows) < panels:
                caption = f"{pair.text} → {pair.new_text}  {item.get('font') or item['refused']}"
                rows.append((thumbnails(pictures), caption))
            yield item | {"read": readings}

    items = list(run.collect(words.names, measure, "Replacing").values())
    for step, first in enumerate(range(0, len(rows), _ROWS_IN_A_SHEET)):
        sheet = contact_sheet(*zip(*rows[first : first + _ROWS_IN_A_SHEET], strict=True))
        run.board.add_image("replacements", sheet, step)
    if save_words:
        save_labels(folder, {item["file"]: item["new_text"] for item in items if "file" in item})
    return summarize(items)


def _request(word: Tensor) -> Request:
    return Request.of(as_picture(word), [(0, 0, word.shape[2], word.shape[1])])


def _other_word(old: str, pool: Sequence[str], random: np.random.Generator) -> str:
    drawn = (pool[index] for index in random.integers(len(pool), size=_DRAWS))
    new = next((text for text in drawn if comparison_key(text) != comparison_key(old)), None)
    require(new is not None, f"found no text other than {old!r} to put in its place; set experiment.word_list")
    return str(new)


def _edited(pair: WordPair, edit: Edit | InputError) -> tuple[Item, dict[str, Tensor], Tensor | None]:
    """The item without its readings, the pictures in 8 bits, and the new text's mask."""
    item: Item = {"text": pair.text, "new_text": pair.new_text}
    # An image that is refused stays as it is, and counts so.
    pictures = dict.fromkeys(("original", "new text", "erased", "own text"), pair.image)
    try:
        if isinstance(edit, InputError):
            raise edit
        new = edit.with_text(pair.new_text, pair.font)
    except InputError as error:
        return item | {"refused": str(error)}, pictures, None
    pictures |= {"new text": _shown(new), "erased": _shown(edit.erased())}
    item["font"] = new.font and new.font.name
    if (truth := pair.truth) is not None:
        made = _in_every_mode(new)
        item["true_pair"] = {mode: {"psnr": psnr(x, truth), "ssim": ssim(x, truth)} for mode, x in made.items()}
    if BASIC.can_spell(comparison_key(pair.text)) and pair.text.isascii() and pair.text.isprintable():
        own = edit.with_text(pair.text, pair.font)
        made = _in_every_mode(own)
        is_text = edit.labels > 0.5
        ground, face = class_means(pair.image[None], is_text[None, None])[0, :, :, None, None]
        made["two colours"], pictures["own text"] = torch.lerp(ground, face, own.labels), made[own.mode]
        if 0 < is_text.sum() < is_text.numel():
            item["own_text"] = {mode: _closeness(picture, pair.image, is_text) for mode, picture in made.items()}
    return item, pictures, new.labels > 0.5


def _shown(edit: Edit) -> Tensor:
    return as_image(to_bytes(edit.render()))


def _in_every_mode(edit: Edit) -> dict[str, Tensor]:
    return {mode: _shown(replace(edit, mode=mode)) for mode in get_args(Mode)}


def _closeness(picture: Tensor, photo: Tensor, is_text: Tensor) -> dict[str, float]:
    """Colour errors are mean absolute differences in grey levels."""
    errors = 255 * (picture - photo).abs().mean(0)
    parts = {"text_error": errors[is_text], "background_error": errors[~is_text]}
    return {"ssim": ssim(picture, photo)} | {name: float(part.mean()) for name, part in parts.items()}


def summarize(items: Sequence[Mapping[str, Any]]) -> dict[str, float]:
    """Readings count only where both texts are in the readers' alphabet."""
    values = defaultdict(list)
    for item in items:
        old, new = comparison_key(item["text"]), comparison_key(item["new_text"])
        for source, texts in item["read"].items() if BASIC.can_spell(old) and BASIC.can_spell(new) else ():
            before, after, erased = map(comparison_key, texts)
            outcomes = {"original": before == old, "new": after == new, "old": after == old, "erased": erased == old}
            for name, is_read in outcomes.items():
                values[f"read/{source}/{name}"].append(100.0 * is_read)
        for table in ("own_text", "true_pair"):
            for mode, scores in item.get(table, {}).items():
                for name, score in scores.items():
                    values[f"{table}/{mode}/{name}"].append(100 * score if name == "ssim" else score)
    counts = {"words": len(items), "refused": sum("refused" in item for item in items)}
    return counts | {name: fmean(scores) for name, scores in values.items()}
