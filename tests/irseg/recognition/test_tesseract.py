import os
import sys

import pytest

from irseg import InputError
from irseg.recognition import tesseract
from irseg.recognition.tesseract import find_tessdata


@pytest.fixture
def install(tmp_path, monkeypatch):
    """An empty machine below `tmp_path`, and a function that puts the English data into a folder of it."""
    moved = [f"{tmp_path}{prefix}" if prefix.startswith("/") else prefix for prefix in tesseract._PREFIXES]
    monkeypatch.setattr(tesseract, "_PREFIXES", moved)
    monkeypatch.setattr(sys, "prefix", str(tmp_path / "python"))
    for name in "CONDA_PREFIX", "PROGRAMFILES", "PROGRAMFILES(X86)", "LOCALAPPDATA", "PATH":
        monkeypatch.setenv(name, str(tmp_path / name))

    def put(folder):
        (tmp_path / folder).mkdir(parents=True)
        (tmp_path / folder / "eng.traineddata").touch()
        return tmp_path / folder

    return put


@pytest.mark.parametrize(
    "folder",
    [
        "usr/share/tesseract-ocr/5/tessdata",
        "usr/share/tesseract/tessdata",
        "usr/share/tessdata",
        "usr/local/share/tessdata",
        "opt/homebrew/share/tessdata",
        "home/linuxbrew/.linuxbrew/share/tessdata",
        "python/share/tessdata",
        "python/Library/share/tessdata",
        "CONDA_PREFIX/share/tessdata",
        "PROGRAMFILES/Tesseract-OCR/tessdata",
        "PROGRAMFILES(X86)/Tesseract-OCR/tessdata",
        "LOCALAPPDATA/Programs/Tesseract-OCR/tessdata",
    ],
)
def test_the_data_is_found_where_it_is_usually_installed(install, folder):
    with pytest.raises(InputError, match=r"set reader\.tessdata"):
        find_tessdata()
    assert install(folder) == find_tessdata()


@pytest.mark.skipif(os.name == "nt", reason="links need privileges")
@pytest.mark.parametrize("folder", ["own/bin/tessdata", "own/share/tessdata"])
def test_the_data_of_the_program_on_the_path_comes_before_the_systems(install, tmp_path, folder):
    _, expected = install("usr/share/tessdata"), install(folder)
    for name in "own/bin", "PATH":
        (tmp_path / name).mkdir(exist_ok=True)
    (tmp_path / "own/bin/tesseract").touch(0o755)
    (tmp_path / "PATH/tesseract").symlink_to(tmp_path / "own/bin/tesseract")
    assert find_tessdata().samefile(expected)


def test_a_named_folder_or_its_parent_is_taken_and_never_passed_over(install, tmp_path):
    _, own = install("usr/share/tessdata"), install("own/tessdata")
    assert find_tessdata(str(own)) == find_tessdata(str(own.parent)) == own
    with pytest.raises(InputError, match="TESSDATA_PREFIX names"):
        find_tessdata(str(tmp_path))
