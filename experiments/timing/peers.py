"""What irseg is timed against. None of them loads torch, so that a peer's start and memory are its own."""

from collections.abc import Callable
from functools import partial
from typing import Any

import cv2
import numpy as np
from PIL import Image

Peer = Callable[[np.ndarray], Any]

RAPIDOCR_STAGES = {"ppocr-read": ("rec",), "ppocr-detect": ("det",), "rapidocr": ("det", "cls", "rec")}
_HEIGHT = 64
_GRABCUT_ITERATIONS = 3
# RapidOCR pads a crop to 320 columns, which doubles the time of a short word for nothing.
_QUICK_CROPS = {"Rec.rec_img_shape": [3, 48, 160]}


def peer_named(name: str, tessdata: str | None) -> Peer:
    """A function of an (H, W, 3) uint8 image, on one thread."""
    if name in RAPIDOCR_STAGES:
        return _rapidocr(RAPIDOCR_STAGES[name])
    return _tesseract(tessdata) if name == "tesseract" else {"grabcut": grabcut, "mser": mser}[name]


def _at_height(image: np.ndarray, height: int) -> np.ndarray:
    size = max(4, round(image.shape[1] * height / image.shape[0])), height
    return cv2.resize(image, size, interpolation=cv2.INTER_AREA if height < len(image) else cv2.INTER_CUBIC)


def grabcut(image: np.ndarray) -> np.ndarray:
    """OpenCV's GrabCut on a word, started from Otsu's split with the rarer class as the text."""
    small = _at_height(image, _HEIGHT)
    is_bright = cv2.threshold(cv2.cvtColor(small, cv2.COLOR_RGB2GRAY), 0, 1, cv2.THRESH_OTSU)[1]
    labels = cv2.GC_PR_BGD + (is_bright if is_bright.mean() < 0.5 else 1 - is_bright)
    if is_bright.any() and not is_bright.all():
        models = np.zeros((2, 1, 65))
        cv2.grabCut(small, labels, (0, 0, 0, 0), models[0], models[1], _GRABCUT_ITERATIONS, cv2.GC_INIT_WITH_MASK)
    return cv2.resize(np.uint8(255) * (labels == cv2.GC_PR_FGD), image.shape[1::-1]) > 127


def mser(frame: np.ndarray) -> Any:
    """The boxes of OpenCV's MSER, with its default settings."""
    return cv2.MSER.create().detectRegions(cv2.cvtColor(frame, cv2.COLOR_RGB2GRAY))[1]


def _tesseract(tessdata: str | None) -> Peer:
    import tesserocr

    engine = tesserocr.PyTessBaseAPI(path=tessdata, psm=tesserocr.PSM.SINGLE_LINE)

    def read(image: np.ndarray) -> str:
        engine.SetImage(Image.fromarray(_at_height(image, _HEIGHT // 2)))
        return str(engine.GetUTF8Text())

    return read


def _rapidocr(stages: tuple[str, ...]) -> Peer:
    from rapidocr import RapidOCR

    threads = {f"EngineConfig.onnxruntime.{kind}_op_num_threads": 1 for kind in ("intra", "inter")}
    engine = RapidOCR(params={"Global.log_level": "error", **threads, **({} if "det" in stages else _QUICK_CROPS)})
    run: Peer = partial(engine, use_det="det" in stages, use_cls="cls" in stages, use_rec="rec" in stages)
    return lambda image: getattr(run(cv2.cvtColor(image, cv2.COLOR_RGB2BGR)), "txts" if "rec" in stages else "boxes")
