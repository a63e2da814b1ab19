import os

import numpy as np
import pytest
import torch
from torch.nn.functional import pad

from irseg import InputError, Reading
from irseg.recognition.ppocr import PpOcrReader
from irseg.synthesis.fonts import built_in_fonts, set_text

onnx = pytest.importorskip("onnx")


def colour_model(path, dictionary=None):
    """With PP-OCR's input and output. Eight blue columns are class 1, red ones class 2, and all others the blank."""
    weights = np.zeros((4, 3, 48, 8), np.float32)
    weights[1:3] = np.array([[1, -0.5, -0.5], [-0.5, -0.5, 1]])[..., None, None] / 20
    biases = np.array([10, 0, 0, 0], np.float32)
    model = onnx.parser.parse_model("""
        <ir_version: 8, opset_import: ["" : 12]>
        colours (float[1, 3, 48, W] x) => (float[1, T, 4] y) {
            frames = Conv <strides = [48, 8]> (x, weights, biases)
            row = Squeeze <axes = [2]> (frames)
            logits = Transpose <perm = [0, 2, 1]> (row)
            y = Softmax <axis = 2> (logits)
        }""")
    model.graph.initializer.extend(map(onnx.numpy_helper.from_array, (weights, biases), ("weights", "biases")))
    onnx.helper.set_model_props(model, {} if dictionary is None else {"character": dictionary})
    onnx.save(model, path)
    return str(path)


def test_the_model_gets_bgr_and_its_frames_are_merged_as_ctc_does(tmp_path):
    blue, red, grey = (0, 0, 255), (255, 0, 0), (128, 128, 128)
    stripes = np.uint8([[blue, blue, red, grey, red]]).repeat(24, 0).repeat(4, 1)
    (tmp_path / "dictionary").write_bytes(b"\xef\xbb\xbfb\r\nr\r\n")
    stored = PpOcrReader(colour_model(tmp_path / "a.onnx", "b\nr"))
    beside = PpOcrReader(colour_model(tmp_path / "b.onnx"), str(tmp_path / "dictionary"))
    for reader in (stored, beside):
        assert reader.look_at_picture(stripes).reading == Reading("brr", pytest.approx(1, abs=1e-3))


def test_a_wrong_model_or_dictionary_is_named(tmp_path):
    (tmp_path / "junk").write_text("junk")
    cases = {
        None: "reader.model=FILE",
        str(tmp_path / "junk"): "cannot read the model",
        colour_model(tmp_path / "a.onnx"): "holds no dictionary",
        colour_model(tmp_path / "b.onnx", "a\nb\nc\nd\ne"): "4 classes, but its dictionary 5",
    }
    for model, message in cases.items():
        with pytest.raises(InputError, match=message):
            PpOcrReader(model)


@pytest.mark.skipif("IRSEG_PPOCR" not in os.environ, reason="IRSEG_PPOCR does not name a model file")
def test_the_real_model_reads_masks():
    masks = [pad(set_text(text, built_in_fonts()[0], 48), (4,) * 4) > 0.5 for text in ("Harbour", "-6.5")]
    readings = PpOcrReader(os.environ["IRSEG_PPOCR"])([*masks, torch.zeros(9, 9)])
    assert [reading.text for reading in readings] == ["Harbour", "-6.5", ""]
