from statistics import fmean

import numpy as np
import pytest
import torch
from PIL import Image

import irseg
from irseg.segmentation.metrics import overlap


@pytest.mark.parametrize(("segmenter", "least_f"), [("joint", 0.86), ("paper", 0.8)])
def test_accuracy_holds_on_every_tenth_validation_word(segmenter, least_f, data_root):
    folder = data_root / "kaist-words"
    files = sorted((folder / "images").iterdir())[::10]
    truths = [torch.from_numpy(np.array(Image.open(folder / "masks" / file.name).convert("L")) > 127) for file in files]
    results = irseg.segment(files, segmenter)
    assert fmean(overlap(result.mask, truth)[0] for result, truth in zip(results, truths, strict=True)) > least_f
