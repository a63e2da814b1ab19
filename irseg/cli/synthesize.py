"""`irseg synthesize`."""

import json
from argparse import Namespace
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.utils.data import DataLoader, Dataset

from irseg.console import track
from irseg.data.folder import save_labels
from irseg.detection.exports import icdar_text
from irseg.detection.photos import flat_scene
from irseg.detection.result import Detection, FoundWord
from irseg.errors import require
from irseg.imaging.outlines import Ribbon
from irseg.imaging.straightening import Straightening
from irseg.io.files import make_folder, write_together
from irseg.io.images import encode_png
from irseg.recognition.base import READING_HEIGHT, Reading
from irseg.rendering import Scene
from irseg.segmentation.fit_file import fit_record
from irseg.segmentation.result import Segmentation, WordFit
from irseg.synthesis.datasets import Photo, RenderedPhotos, RenderedSigns, Sign

_PARTS = "images/{}.png", "masks/{}.png", "words/gt_{}.txt", "scenes/{}.json"
_SHADING = RenderedSigns.renderer.shading


class _Files(Dataset[tuple[str, list[bytes | str]]]):
    """Each item's text, and the contents of its `_PARTS`. So the workers encode them too."""

    def __init__(self, items: RenderedSigns | RenderedPhotos) -> None:
        self.items = items

    def __len__(self) -> int:
        return len(self.items)

    def __getitem__(self, index: int) -> tuple[str, list[bytes | str]]:
        item: Any = self.items[index]
        fit, words = _of_photo(item) if "words" in item else _of_sign(item)
        found = [FoundWord.of(Ribbon.of(np.array(p)), 1.0, 0, Reading(text, 1), fit.size) for text, p in words]
        scene = json.dumps(fit_record(fit), indent=1, allow_nan=False) + "\n"
        files = encode_png(item["image"]), encode_png(fit.mask), icdar_text(Detection(found, fit.size)), scene
        return item.get("text", ""), list(files)


def main(args: Namespace) -> int:
    require(args.workers >= 0, f"--workers cannot be negative, as {args.workers} is")
    is_free = not args.output.is_dir() or not any(args.output.iterdir())
    require(is_free, f"{args.output} is not empty; name a new folder")
    kind, (height, width) = (RenderedPhotos, (480, 640)) if args.photos else (RenderedSigns, (64, None))
    size: Any = (height if args.height is None else args.height, width if args.width is None else args.width)
    given = {"fonts": args.fonts, "word_list": args.words, "backgrounds": args.backgrounds}
    items = kind(args.count, size, args.seed, **{name: value for name, value in given.items() if value is not None})
    for part in _PARTS:
        make_folder((args.output / part).parent)
    labels: dict[str, str] = {}
    loader = DataLoader(_Files(items), batch_size=None, num_workers=args.workers, collate_fn=tuple)
    try:
        for index, (text, contents) in enumerate(track(loader, "Rendering", args.count)):
            name = str(index).zfill(max(6, len(str(args.count - 1))))
            write_together({args.output / part.format(name): own for part, own in zip(_PARTS, contents, strict=True)})
            labels[f"{name}.png"] = text
    finally:
        # What an interrupted command has written is a whole folder too.
        if labels and not args.photos:
            save_labels(args.output, labels)
    return 0


def _of_sign(sign: Sign) -> tuple[Segmentation, list[tuple[str, Any]]]:
    return _fit(sign["mask"], sign["scene"], sign["mask"].shape[1:]), [(sign["text"], sign["polygon"].tolist())]


def _of_photo(photo: Photo) -> tuple[Segmentation, list[tuple[str, Any]]]:
    words, mask, fits = photo["words"], photo["mask"], []
    for polygon, scene in zip(words.polygons, words.scenes, strict=True):
        warp = Straightening(polygon)
        size = max(1, round(warp.outline.height)), max(1, round(warp.outline.length))
        shares = warp(mask, (READING_HEIGHT, max(1, round(READING_HEIGHT * size[1] / size[0])))).clamp(0, 1)
        fits.append(WordFit(warp.outline.points(mask.shape[1:]), 1.0, warp.outline.points(), _fit(shares, scene, size)))
    scene = flat_scene(photo["image"], mask[0] > 0, _SHADING, [word.fit.sigma for word in fits])
    whole = Segmentation(mask[0] > 0, scene, _SHADING, (mask.shape[1], mask.shape[2]), layout="photo", words=(*fits,))
    return whole, [(text, word.frame) for text, word in zip(words.texts, fits, strict=True)]


def _fit(shares: Tensor, scene: Scene, size: tuple[int, ...]) -> Segmentation:
    levels = (255 * shares[0]).round().to(torch.uint8)
    return Segmentation(levels > 127, scene, _SHADING, (size[0], size[1]), levels)
