"""Tesseract, as the reader that we did not train. It needs the `tesseract` extra and Tesseract's English data."""

import os
import shutil
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
from PIL import Image, ImageOps

from irseg.errors import InputError, require
from irseg.recognition.base import Evidence, Reader, Reading

# Where software is installed: by Linux, by hand or Homebrew on Intel, by Homebrew elsewhere, by MacPorts, on Windows.
_PREFIXES = (
    *("/usr", "/usr/local", "/opt/homebrew", "/home/linuxbrew/.linuxbrew", "/opt/local"),
    *("$PROGRAMFILES/Tesseract-OCR", "${PROGRAMFILES(X86)}/Tesseract-OCR"),
    *("$LOCALAPPDATA/Programs/Tesseract-OCR", "$LOCALAPPDATA/Tesseract-OCR"),
)
# Where the data lies below one: on Debian, on Fedora, on most others, in conda on Windows, and by Windows' installer.
_LAYOUTS = (
    *("share/tesseract-ocr/*/tessdata", "share/tesseract-ocr/tessdata", "share/tesseract/tessdata", "share/tessdata"),
    *("Library/share/tessdata", "tessdata"),
)
_ENGLISH = "eng.traineddata"
_MARGIN = 10
_MAX_WIDTH = 32_000


def find_tessdata(named: str | None = None) -> Path:
    """The folder with Tesseract's English data: the one that is named, or else the first usual one that has it."""
    # Before version 4, Tesseract was told the folder above.
    folders = _usual_folders() if named is None else (Path(named).expanduser() / part for part in ("", "tessdata"))
    for folder in folders:
        if os.path.isfile(folder / _ENGLISH):  # noqa: PTH113  Path's own raises where we may not look.
            return folder
    require(named is None, f"found no {_ENGLISH} in {named}, which reader.tessdata or TESSDATA_PREFIX names")
    raise InputError(f"found no {_ENGLISH}; install Tesseract's English data, or set reader.tessdata to its folder")


def _usual_folders() -> Iterator[Path]:
    prefixes = [Path(sys.prefix), *(Path(os.path.expandvars(name)) for name in ("$CONDA_PREFIX", *_PREFIXES))]
    if program := shutil.which("tesseract"):
        prefixes[1:1] = [folder for path in (Path(program), Path(program).resolve()) for folder in path.parents[:2]]
    for prefix in filter(Path.is_absolute, prefixes):
        for layout in _LAYOUTS:
            yield from sorted(prefix.glob(layout), reverse=True)  # The newest version first.


class TesseractReader(Reader):
    """Reads each mask as one line of black text, `height` rows high.

    Args:
        tessdata: the folder with eng.traineddata; None takes TESSDATA_PREFIX, or else looks in the Python
            environment, beside a `tesseract` on the PATH, and where package managers put it.
    """

    sees_pictures = True

    def __init__(self, height: int = 32, tessdata: str | None = None) -> None:
        require(8 <= height <= 512, f"height must be from 8 to 512, not {height}")
        try:
            import tesserocr
        except ImportError as error:
            raise InputError(
                'reader=tesseract needs an extra: pip install ".[tesseract]" in irseg\'s folder'
            ) from error
        self.height = height
        self.tessdata = find_tessdata(tessdata or os.environ.get("TESSDATA_PREFIX") or None)
        self._engine = tesserocr.PyTessBaseAPI(path=str(self.tessdata), psm=tesserocr.PSM.SINGLE_LINE)
        # Trying the inverse too would hide a segmenter's mistakes of polarity.
        self._engine.SetVariable("tessedit_do_invert", "0")

    def look(self, masks: Sequence[np.ndarray]) -> list[Evidence]:
        return [Evidence(self._read(Image.fromarray(~mask).convert("L"))) for mask in masks]

    def look_at_picture(self, pixels: np.ndarray) -> Evidence:
        """Tesseract gets its grey levels, as they are and inverted, and the surer reading counts."""
        grey = ImageOps.autocontrast(Image.fromarray(pixels).convert("L"))
        edge = int(np.median(np.concatenate([np.asarray(grey)[[0, -1]].ravel(), np.asarray(grey)[:, [0, -1]].ravel()])))
        readings = self._read(grey, edge), self._read(ImageOps.invert(grey), 255 - edge)
        return Evidence(max(readings, key=lambda reading: reading.confidence))

    def _read(self, page: Image.Image, paper: int = 255) -> Reading:
        width = min(_MAX_WIDTH, max(4, round(page.width * self.height / page.height)))
        page = page.resize((width, self.height), Image.Resampling.BILINEAR)
        self._engine.SetImage(ImageOps.expand(page, _MARGIN, paper))
        return Reading(" ".join(self._engine.GetUTF8Text().split()), max(0, self._engine.MeanTextConf()) / 100)
