import os
from pathlib import Path

import numpy as np
import pytest
import torch
from hypothesis import settings
from PIL import Image, ImageDraw, ImageFilter

from irseg.cli import main
from irseg.synthesis.fonts import built_in_fonts, load_font
from irseg.synthesis.words import SyntheticWords

settings.register_profile("quick", max_examples=25, derandomize=True, deadline=None, database=None)
settings.load_profile("quick")
# The tensors here are too small to gain from threads, and a busy machine makes them wait for each other.
torch.set_num_threads(1)


def pytest_addoption(parser):
    parser.addoption("--device", choices=["auto", "cpu", "cuda"], default="auto", help="where the tests run")


def pytest_configure(config):
    if config.getoption("--device") == "cuda" and not torch.cuda.is_available():
        raise pytest.UsageError("--device=cuda: PyTorch sees no GPU")


def _device(config, name):
    if config.getoption("--device") not in ("auto", name) or (name == "cuda" and not torch.cuda.is_available()):
        pytest.skip(f"not on {name}")
    return torch.device(name)


@pytest.fixture(params=["cpu", "cuda"])
def device(request):
    return _device(request.config, request.param)


@pytest.fixture
def gpu(request):
    """For the tests that compare CUDA with the CPU."""
    return _device(request.config, "cuda")


@pytest.fixture(scope="session")
def data_root():
    """The folder with icdar2003/, svt/ and kaist-words/, from IRSEG_DATA."""
    root = Path(os.environ.get("IRSEG_DATA", "no real data"))
    if not root.is_dir():
        pytest.skip("IRSEG_DATA does not name a folder of real data")
    return root


@pytest.fixture(scope="session")
def easy_words():
    return list(SyntheticWords(count=6, sigma=(0, 1), highlight=(0, 0.1), seed=7))


@pytest.fixture
def picture(easy_words):
    return Image.fromarray((easy_words[0].image * 255).round().byte().permute(1, 2, 0).numpy())


@pytest.fixture
def irseg_command(capsys, tmp_path, monkeypatch):
    """Runs the command line in an empty folder, and returns its status, standard output and standard error."""
    monkeypatch.chdir(tmp_path)

    def run(*arguments):
        status = main([str(argument) for argument in arguments])
        return status, *capsys.readouterr()

    return run


@pytest.fixture(scope="session")
def sign():
    """A 640 × 480 photo of two lines of words, and their boxes as x, y, width and height."""
    shade = np.linspace(0, 40, 640)[None, :, None] + np.random.default_rng(0).normal(0, 2, (480, 640, 3))
    photo = Image.fromarray((shade + np.array([150, 170, 190])).clip(0, 255).astype(np.uint8))
    canvas, font, boxes = ImageDraw.Draw(photo), load_font(built_in_fonts()[1], 56), {}
    canvas.rectangle((40, 380, 600, 420), fill=(90, 60, 40))
    for text, place in {"NORTH": (60, 90), "GATE": (350, 90), "Museum": (170, 220)}.items():
        canvas.text(place, text, (30, 30, 70), font)
        left, top, right, bottom = canvas.textbbox(place, text, font)
        boxes[text] = left, top, right - left, bottom - top
    return np.asarray(photo.filter(ImageFilter.GaussianBlur(0.7))), boxes
