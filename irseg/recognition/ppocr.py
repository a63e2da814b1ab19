"""PP-OCR's recogniser, as a modern reader that we did not train. It needs the `ppocr` extra and a model file."""

import math
from collections.abc import Sequence
from pathlib import Path

import cv2
import numpy as np
import torch

from irseg.errors import InputError, require
from irseg.imaging.resampling import resample
from irseg.io.files import read_text
from irseg.recognition.alphabet import Alphabet
from irseg.recognition.base import Reader
from irseg.recognition.evidence import NOTHING, Evidence, Reading

# PaddleOCR's own input: this many rows, padded to at least this many columns.
_HEIGHT, _LEAST_WIDTH, _MOST_WIDTH = 48, 320, 8192
# Around a mask, as a share of its height. It has learned from boxes with a margin.
_MARGIN = 0.1


class PpOcrReader(Reader):
    """Reads each mask as one line of black text on white, through ONNX Runtime on the CPU.

    Args:
        model: a recognition model of PP-OCR, version 3 or later, as an ONNX file.
        characters: its dictionary, with one character a line. None takes the one that RapidOCR's files hold.
    """

    sees_pictures = True

    def __init__(self, model: str | None = None, characters: str | None = None) -> None:
        require(model is not None, "reader=ppocr needs reader.model=FILE, a recognition model of PP-OCR in ONNX")
        try:
            import onnxruntime
        except ImportError as error:
            raise InputError('reader=ppocr needs an extra: pip install ".[ppocr]" in irseg\'s folder') from error
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = torch.get_num_threads()
        try:
            self._session = onnxruntime.InferenceSession(
                Path(str(model)).expanduser(), options, ["CPUExecutionProvider"]
            )
        except Exception as error:  # Its errors have no narrower base.
            raise InputError(f"{model}: cannot read the model ({error})") from error
        stored = self._session.get_modelmeta().custom_metadata_map.get("character", "")
        listed = stored if characters is None else read_text(Path(characters).expanduser())
        require(bool(listed), f"{model} holds no dictionary; name PP-OCR's as reader.characters=FILE")
        self._classes = ["", *listed.replace("\r\n", "\n").rstrip("\n").split("\n"), " "]
        self.alphabet = Alphabet.of(self._classes)
        shape = self._probabilities(np.zeros((_HEIGHT, _HEIGHT, 3), np.uint8)).shape
        require(len(shape) == 2, f"{model} is no recognition model")
        count = len(self._classes) - 2
        require(shape[1] - count in (1, 2), f"{model} has {shape[1]} classes, but its dictionary {count} characters")

    def look(self, masks: Sequence[np.ndarray]) -> list[Evidence]:
        pages = (np.pad(~mask, round(_MARGIN * len(mask)), constant_values=True) * np.uint8(255) for mask in masks)
        return [self.look_at_picture(cv2.cvtColor(page, cv2.COLOR_GRAY2RGB)) for page in pages]

    def look_at_picture(self, pixels: np.ndarray) -> Evidence:
        """The confidence is the mean probability of the characters, as in PaddleOCR."""
        frames = self._probabilities(pixels)
        classes = frames.argmax(1)
        is_new = (classes > 0) & (np.diff(classes, prepend=0) != 0)
        text = " ".join("".join(self._classes[number] for number in classes[is_new]).split())
        return Evidence(Reading(text, float(frames[is_new].max(1).mean())) if text else NOTHING, self.alphabet)

    def _probabilities(self, pixels: np.ndarray) -> np.ndarray:
        width = min(_MOST_WIDTH, math.ceil(_HEIGHT * pixels.shape[1] / len(pixels)))
        line = np.zeros((1, 3, _HEIGHT, max(width, _LEAST_WIDTH)), np.float32)
        for plane, channel in zip(line[0], reversed(cv2.split(pixels)), strict=True):
            plane[:, :width] = resample(channel.astype(np.float32), (_HEIGHT, width)) / 127.5 - 1
        return self._session.run(None, {self._session.get_inputs()[0].name: line})[0][0]
