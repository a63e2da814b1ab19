import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from PIL import Image, ImageOps

import irseg


def names(folder):
    return sorted(path.name for path in Path(folder).iterdir())


def test_writes_mask_fit_and_panels_and_passes_over_other_files(irseg_command, picture):
    Path("in").mkdir()
    picture.save("in/간판 (1) [b].PNG")
    for other in ("notes.txt", "._x.png"):
        Path("in", other).write_text("no image")
    passed_over = "irseg: in: passed over 2 hidden or non-image files\n"
    assert irseg_command("segment", "in", "-o", "out", "--panels", "--min-height", 128) == (0, "", passed_over)
    assert names("out") == [f"간판 (1) [b].{suffix}" for suffix in ("json", "mask.png", "panels.png")]
    expected = irseg.segment(picture, min_height=128).mask.numpy()
    np.testing.assert_array_equal(Image.open("out/간판 (1) [b].mask.png"), 255 * expected)
    np.testing.assert_array_equal(irseg.load_fit("out/간판 (1) [b].json").mask, expected)


def test_bad_files_get_a_line_each_and_the_rest_are_processed(irseg_command, picture):
    picture.save("good.png")
    Path("cut.png").write_bytes(Path("good.png").read_bytes()[:300])
    Path("empty.jpg").touch()
    Path("bare").mkdir()
    bad = ["bare", "cut.png", "missing.png", "empty.jpg"]
    status, _, errors = irseg_command("segment", *bad, "-o", "out", "good.png", "segmenter=otsu")
    assert status == 1
    assert [line.split(": ")[1] for line in errors.splitlines()] == bad
    assert names("out") == ["good.json", "good.mask.png"]


def test_equal_stems_never_share_an_output_even_across_runs(irseg_command, picture):
    paths = ["a/x.png", "a/x.bmp", "b/x.png", "c/X.png"]
    for number, path in enumerate(paths):
        Path(path).parent.mkdir(exist_ok=True)
        picture.crop((0, 0, 50 + number, 64)).save(path)
    for inputs in (paths[:3], paths[3:], paths[::-1]):
        assert irseg_command("segment", *inputs, "-o", "out", "segmenter=otsu")[0] == 0
        widths = {path.name: Image.open(path).width for path in Path("out").glob("*.png")}
    assert widths == {"x.mask.png": 50, "x.bmp.mask.png": 51, "x.png.mask.png": 52, "X.png-2.mask.png": 53}


def test_inputs_and_foreign_files_survive_and_a_rerun_adds_nothing(irseg_command, picture):
    picture.save("x.png")
    ImageOps.invert(picture).save("x.mask.png")
    picture.save("y.png")
    Path("y.json").write_text('{"my": "notes"}')
    before = {name: Path(name).read_bytes() for name in names(".")}
    for _ in range(2):
        assert irseg_command("segment", ".", "-o", ".", "segmenter=otsu")[0] == 0
        assert len(names(".")) == 4 + 3 * 2
    assert {name: Path(name).read_bytes() for name in before} == before


def test_a_file_named_like_a_setting_is_a_file(irseg_command, picture):
    picture.save("iso=100.png")
    assert irseg_command("segment", "iso=100.png", "-o", "k=1", "segmenter=otsu")[0] == 0
    assert names("k=1") == ["iso=100.json", "iso=100.mask.png"]


@pytest.mark.parametrize(
    ("setting", "message"),
    [
        ("segmenter=papr", "there are .*paper"),
        ("segmentr=paper", "no such setting: segmentr"),
        ("segmenter.hieght=32", "no such setting: segmenter.hieght"),
        ("+segmenter.hieght=32", "hieght"),
        ("segmenter.height=tall", "height must be int"),
        ("segmenter.height=0", "height must be from"),
        ("segmenter.shading.specular=flase", "specular must be bool"),
        ("segmenter.lighting.stride=0", "stride"),
        ("polarity=drak", "polarity must be"),
        ("device=gpu", "device must be"),
        ("device=cuda:99", "no such GPU"),
        ("seed=(", "bad setting"),
    ],
)
def test_a_mistyped_setting_fails_in_one_line_before_any_output(irseg_command, picture, setting, message):
    picture.save("x.png")
    status, _, errors = irseg_command("segment", "x.png", "-o", "out", setting)
    assert (status, errors.count("\n"), names(".")) == (1, 1, ["x.png"])
    with pytest.raises(irseg.InputError, match=message):
        irseg.segment(picture, overrides=[setting])


def test_the_demo_prints_a_table_and_saves_a_picture(irseg_command):
    status, table, _ = irseg_command("demo")
    assert status == 0
    assert "pixel F" in table
    assert Image.open("irseg-demo.png").width > 500


def test_help_does_not_import_torch():
    command = [sys.executable, "-X", "importtime", "-m", "irseg", "segment", "--help"]
    result = subprocess.run(command, capture_output=True, text=True, check=True)
    assert "--min-height" in result.stdout
    assert "torch" not in result.stderr
