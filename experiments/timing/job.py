"""One timed job of `experiment=speed`, as a process. A peer's job loads no torch, so that its start is its own."""

import json
import sys
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from PIL import Image

import irseg

NEW_TEXT = "Replaced"
_PEER_HEIGHT = 64
_GRABCUT_ITERATIONS = 3

Job = Callable[[Sequence[np.ndarray]], list[Any]]


def _at_height(image: np.ndarray, height: int) -> np.ndarray:
    size = max(4, round(image.shape[1] * height / image.shape[0])), height
    return cv2.resize(image, size, interpolation=cv2.INTER_AREA if height < len(image) else cv2.INTER_CUBIC)


def grabcut(image: np.ndarray) -> np.ndarray:
    """OpenCV's GrabCut on an (H, W, 3) uint8 word, started from Otsu's split with the rarer class as the text."""
    small = _at_height(image, _PEER_HEIGHT)
    is_bright = cv2.threshold(cv2.cvtColor(small, cv2.COLOR_RGB2GRAY), 0, 1, cv2.THRESH_OTSU)[1]
    labels = cv2.GC_PR_BGD + (is_bright if is_bright.mean() < 0.5 else 1 - is_bright)
    if is_bright.any() and not is_bright.all():
        models = np.zeros((2, 1, 65))
        cv2.grabCut(small, labels, (0, 0, 0, 0), models[0], models[1], _GRABCUT_ITERATIONS, cv2.GC_INIT_WITH_MASK)
    return cv2.resize(np.uint8(255) * (labels == cv2.GC_PR_FGD), image.shape[1::-1]) > 127


def mser(frame: np.ndarray) -> Any:
    """The boxes of OpenCV's MSER, with its default settings."""
    return cv2.MSER.create().detectRegions(cv2.cvtColor(frame, cv2.COLOR_RGB2GRAY))[1]


def _tesseract(tessdata: str) -> Job:
    import tesserocr

    engine = tesserocr.PyTessBaseAPI(path=tessdata, psm=tesserocr.PSM.SINGLE_LINE)

    def read(image: np.ndarray) -> str:
        engine.SetImage(Image.fromarray(_at_height(image, _PEER_HEIGHT // 2)))
        return str(engine.GetUTF8Text())

    return lambda images: list(map(read, images))


def _job(name: str, options: dict[str, Any]) -> Job:
    if name == "tesseract":
        return _tesseract(**options)
    if name in ("grabcut", "mser"):
        return lambda images: [grabcut(image) if name == "grabcut" else mser(image) for image in images]
    arguments = [NEW_TEXT] if name == "replace" else []
    return lambda images: list(getattr(irseg, name)(images, *arguments, **options))


def main(name: str, folder: str, options: str, repeats: int, output: str | None) -> None:
    """Print the median seconds of `repeats` warm calls or, with an `output` folder, work as a command would."""
    job, files = _job(name, json.loads(options)), sorted(Path(folder).iterdir())
    images = (np.asarray(Image.open(file).convert("RGB")) for file in files)
    if output is not None:
        for file, image in zip(files, images, strict=True):
            if isinstance(result := job([image])[0], np.ndarray) and result.dtype == bool:
                Image.fromarray(result).save(Path(output) / f"{file.stem}.png")
            else:
                print(file, result)
        return
    loaded, seconds = list(images), []
    job(loaded[:16])
    for _ in range(repeats):
        began = time.perf_counter()
        job(loaded)
        seconds.append(time.perf_counter() - began)
    print(np.median(seconds))


if __name__ == "__main__":
    main(sys.argv[1], sys.argv[2], sys.argv[3], int(sys.argv[4]), sys.argv[5] if len(sys.argv) > 5 else None)
