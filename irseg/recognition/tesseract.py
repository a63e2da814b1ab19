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
        self.tessdata = folders[0]
        self._engine = tesserocr.PyTessBaseAPI(path=str(folders[0]), psm=tesserocr.PSM.SINGLE_LINE)
        # Trying the inverse too would hide a segmenter's mistakes of polarity.
        self._engine.SetVariable("tessedit_do_invert", "0")

    def look(self, masks: Sequence[np.ndarray]) -> list[Evidence]:
        return [Evidence(self._read(Image.fromarray(~mask).convert("L"))) for mask in masks]

    def read_picture(self, pixels: np.ndarray) -> Reading:
        """Read an (H, W, 3) uint8 word with no segmenter of ours. Tesseract gets its grey levels, as they are and
        inverted, and the surer reading counts."""
        grey = ImageOps.autocontrast(Image.fromarray(pixels).convert("L"))
        edge = int(np.median(np.concatenate([np.asarray(grey)[[0, -1]].ravel(), np.asarray(grey)[:, [0, -1]].ravel()])))
        readings = self._read(grey, edge), self._read(ImageOps.invert(grey), 255 - edge)
        return max(readings, key=lambda reading: reading.confidence)

    def _read(self, page: Image.Image, paper: int = 255) -> Reading:
        width = min(_MAX_WIDTH, max(4, round(page.width * self.height / page.height)))
        page = page.resize((width, self.height), Image.Resampling.BILINEAR)
        self._engine.SetImage(ImageOps.expand(page, _MARGIN, paper))
        return Reading(" ".join(self._engine.GetUTF8Text().split()), max(0, self._engine.MeanTextConf()) / 100)
