import json
from pathlib import Path

import pytest
from PIL import Image


def record(path):
    return json.loads(Path(path).read_text())


def test_writes_boxes_and_with_read_texts_and_a_mask(irseg_command, sign):
    Image.fromarray(sign[0]).save("a.png")
    Image.new("RGB", (300, 200), "grey").save("blank.jpg")
    Path("bad.jpg").write_text("no photo")
    status, _, errors = irseg_command("detect", "bad.jpg", "a.png", "blank.jpg", "-o", "out")
    assert (status, len(errors.splitlines()), record("out/blank.json")["words"]) == (1, 1, [])
    assert [("box" in word, "text" in word) for word in record("out/a.json")["words"]] == [(True, False)] * 3
    assert (Path("out/a.overlay.png").exists(), Path("out/a.mask.png").exists()) == (True, False)
    assert irseg_command("detect", "a.png", "-o", "out", "--read")[0] == 0
    assert [word["text"] for word in record("out/a.json")["words"]] == list(sign[1])
    assert Image.open("out/a.mask.png").size == (640, 480)
    assert irseg_command("detect", "a.png", "-o", "out")[0] == 0
    assert not Path("out/a.mask.png").exists()


def test_a_rotated_phone_photo_gives_the_upright_boxes(irseg_command, sign):
    exif = Image.Exif()
    exif[274] = 6
    Image.fromarray(sign[0]).save("a.png")
    Image.fromarray(sign[0]).rotate(90, expand=True).save("b.png", exif=exif)
    irseg_command("detect", "a.png", "b.png", "-o", "out")
    assert record("out/a.json")["words"] == record("out/b.json")["words"] != []


def test_a_fit_and_a_detection_share_a_folder_with_their_photo(irseg_command, picture):
    picture.save("a.png")
    irseg_command("segment", "a.png", "-o", ".")
    for _ in range(2):
        assert irseg_command("detect", ".", "-o", ".", "--read")[0] == 0
    formats = {path.name: record(path)["format"] for path in Path().glob("*.json")}
    assert formats == {"a.json": "irseg-fit", "a.png.json": "irseg-detection"}


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["reader=crf"], "not used"),
        (["detector=east"], "no such choice"),
        (["detector.threshold=2"], "0 to 1"),
        (["detector.weights=no"], "no:"),
    ],
)
def test_a_bad_setting_writes_nothing(irseg_command, picture, arguments, message):
    picture.save("a.png")
    status, _, errors = irseg_command("detect", "a.png", "-o", "out", *arguments)
    assert (status, message in errors, Path("out").exists()) == (1, True, False)
