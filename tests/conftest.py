import os
from pathlib import Path

import pytest
import torch
from hypothesis import settings
from PIL import Image

from irseg.cli import main
from irseg.synthesis.words import SyntheticWords

settings.register_profile("quick", max_examples=25, derandomize=True, deadline=None, database=None)
settings.load_profile("quick")
# The tensors here are too small to gain from threads, and a busy machine makes them wait for each other.
torch.set_num_threads(1)


@pytest.fixture(params=["cpu", "cuda"])
def device(request):
    if request.param == "cuda" and not torch.cuda.is_available():
        pytest.skip("no GPU")
    return torch.device(request.param)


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
