"""Tesseract, as the reader that we did not train. It needs the `tesseract` extra and Tesseract's English data."""

import os
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from PIL import Image, ImageOps

from irseg.errors import InputError, require
from irseg.recognition.base import Evidence, Reader, Reading

_USUAL_FOLDERS = ("usr/share/tesseract-ocr/*/tessdata", "usr/share/tessdata", "opt/homebrew/share/tessdata")
_MARGIN = 10
_MAX_WIDTH = 32_000


class TesseractReader(Reader):
    """Reads each mask as one line of black text, `height` rows high.

    Args:
        tessdata: the folder with eng.traineddata; None looks in TESSDATA_PREFIX and where package managers put it.
    """

    def __init__(self, height: int = 32, tessdata: str | None = None) -> None:
        require(8 <= height <= 512, f"height must be from 8 to 512, not {height}")
        try:
            import tesserocr
        except ImportError as error:
            raise InputError(
                'reader=tesseract needs an extra: pip install ".[tesseract]" in irseg\'s folder'
            ) from error
        named = tessdata or os.environ.get("TESSDATA_PREFIX")
        folders = [Path(named)] if named else [path for pattern in _USUAL_FOLDERS for path in Path("/").glob(pattern)]
        folders = [folder for folder in folders if (folder / "eng.traineddata").is_file()]
        require(
            bool(folders), "found no eng.traineddata; install tesseract-ocr-eng, or set reader.tessdata to its folder"
        )
        self.height = height
        self._engine = tesserocr.PyTessBaseAPI(path=str(folders[0]), psm=tesserocr.PSM.SINGLE_LINE)
        # Trying the inverse too would hide a segmenter's mistakes of polarity.
        self._engine.SetVariable("tessedit_do_invert", "0")

    def look(self, masks: Sequence[np.ndarray]) -> list[Evidence]:
        return [Evidence(self._read(mask)) for mask in masks]

    def _read(self, mask: np.ndarray) -> Reading:
        width = min(_MAX_WIDTH, max(4, round(mask.shape[1] * self.height / mask.shape[0])))
        page = Image.fromarray(~mask).convert("L").resize((width, self.height), Image.Resampling.BILINEAR)
        self._engine.SetImage(ImageOps.expand(page, _MARGIN, 255))
        return Reading(" ".join(self._engine.GetUTF8Text().split()), max(0, self._engine.MeanTextConf()) / 100)
