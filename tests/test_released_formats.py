"""Files as each release wrote them. Never regenerate these; add new ones beside them."""

import json
import shutil
from pathlib import Path

import pytest
import torch

import irseg
from irseg.recognition.ctc import CtcReader
from irseg.synthesis.fonts import built_in_fonts, set_text
from irseg.weights import shipped

RELEASED = Path(__file__).parent / "released"


def test_a_fit_of_version_1_renders_as_it_did():
    fit = irseg.load_fit(RELEASED / "fit-1.json")
    assert (fit.size, int(fit.mask.sum())) == ((20, 67), 517)
    assert fit.render()[:, 10, 20].tolist() == pytest.approx([0.21867, 0.30775, 0.40668], abs=1e-4)


def test_a_run_of_version_1_is_reported(irseg_command):
    status, report, _ = irseg_command("report", RELEASED / "run-1", "-o", "report")
    assert status == 0
    assert ["otsu", "2", "0"] in [line.split()[:3] for line in report.splitlines()]


def test_the_shards_of_a_sweep_of_version_1_are_merged(irseg_command):
    status, report, _ = irseg_command("report", RELEASED / "sweep-1", "-o", "report")
    assert (status, "unfinished" in report) == (0, False)
    assert ["otsu", "4", "39.04"] in [line.split()[:3] for line in report.splitlines()]


def test_a_detection_of_version_1_is_known_as_its_photos_own_output(irseg_command, picture):
    released = json.loads(Path(shutil.copy(RELEASED / "detection-1.json", "photo.json")).read_text())
    picture.save("photo.png")
    assert irseg_command("detect", "photo.png", "-o", ".", "--read")[0] == 0
    written = json.loads(Path("photo.json").read_text())
    assert written["width"] == picture.width
    assert written.keys() >= released.keys()
    assert written["words"][0].keys() >= released["words"][0].keys()


def test_a_photos_fit_of_version_2_keeps_its_words():
    fit = irseg.load_fit(RELEASED / "fit-2.json")
    assert (fit.layout, fit.size, int(fit.mask.sum())) == ("photo", (200, 240), 579)
    assert [word.fit.sigma for word in fit.words] == pytest.approx([0.53934], abs=1e-4)
    assert fit.render()[:, 100, 120].tolist() == pytest.approx([0.90307, 0.86383, 0.74557], abs=1e-4)


def test_a_detection_of_version_2_opens():
    (word,) = irseg.Detection.from_record(json.loads((RELEASED / "detection-2.json").read_text())).words
    assert (word.text, word.direction, list(word.polygon[0])) == ("Bakery", -28.1, [69.55, 112.09])


def test_a_reader_of_version_1_reads_letters_and_digits():
    mask = set_text("Gate42", built_in_fonts()[0], 48) > 0.5
    reader = CtcReader(str(shipped("neutral")))
    assert (reader([mask])[0].text, reader.alphabet.characters[-3:]) == ("Gate42", "YZ ")


def test_a_reader_of_version_2_has_its_own_shape_and_alphabet():
    network = CtcReader(str(RELEASED / "ctc-2.safetensors")).network
    assert (network.alphabet.characters, network.shape["vocabulary"]) == ("ab ж", ["ab ba"])
    assert network(torch.ones(1, 1, 32, 8)).verdicts[0].tolist() == pytest.approx([-0.3793, 0.0351, 0.2526], abs=1e-3)


def test_an_erasure_of_version_1_is_known_as_its_photos_own_output(irseg_command, picture):
    released = json.loads(Path(shutil.copy(RELEASED / "erasure-1.json", "photo.json")).read_text())
    for name in ("photo.png", "photo.erased.png"):
        picture.save(name)
    assert irseg_command("erase", ".", "-o", ".")[0] == 0
    assert sorted(path.name for path in Path().iterdir()) == ["photo.erased.png", "photo.json", "photo.png"]
    assert json.loads(Path("photo.json").read_text()).keys() >= released.keys()
