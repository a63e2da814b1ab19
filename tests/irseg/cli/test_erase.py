import json
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from PIL.ExifTags import IFD, Base

import irseg


def test_a_folder_is_erased_and_a_photo_without_the_word_is_named(irseg_command, sign):
    Path("in").mkdir()
    Image.fromarray(sign[0][40:300]).save("in/sign.png", dpi=(300, 300))
    Image.fromarray(sign[0][180:400]).save("in/museum.jpg")
    status, _, errors = irseg_command("erase", "in", "-o", "out", "--text", "gate")
    assert (status, sorted(path.name for path in Path("out").iterdir())) == (1, ["sign.erased.png", "sign.json"])
    assert "museum.jpg: found no 'gate', but 'Museum' at" in errors
    assert irseg.read("out/sign.erased.png").text == "NORTH Museum"
    assert round(Image.open("out/sign.erased.png").info["dpi"][0]) == 300
    record = Path("out/sign.json").read_text()
    assert (len(json.loads(record)["polygons"]), "gate" in record.lower()) == (1, False)


def test_erasing_into_the_inputs_folder_twice_takes_no_result_for_an_input(irseg_command, sign):
    Image.fromarray(sign[0][180:330]).save("a.png")
    for _ in range(2):
        assert irseg_command("erase", ".", "-o", ".")[0] == 0
    assert sorted(path.name for path in Path().iterdir()) == ["a.erased.png", "a.json", "a.png"]
    assert np.asarray(Image.open("a.erased.png")).min() > 130


def test_the_demo_erases_and_replaces_the_text_of_its_photo(irseg_command):
    assert irseg_command("demo", "--photo", "-o", "demo.png")[0] == 0
    sheet = np.asarray(Image.open("demo.png"))
    erased, replaced = np.array_split(sheet[-484:], 4, 1)[2:]
    assert irseg.detect(erased).words == []
    texts = {word.text for word in irseg.detect(replaced, read=True).words}
    assert texts == {"VILLAGE", "MARKET", "Local", "honey", "Open", "daily", "CHEESE"}


def test_no_further_page_or_preview_keeps_the_text(picture, tmp_path):
    picture.save(tmp_path / "a.tif", save_all=True, append_images=[picture])
    exif = Image.Exif()
    exif[Base.Artist], exif[IFD.Exif] = "Someone", {Base.MakerNote: b"PREVIEW"}
    picture.save(tmp_path / "a.jpg", exif=exif, xmp=b"<xmpGImg:image>PREVIEW</xmpGImg:image>")
    for name, lost in (("a.tif", "further pages"), ("a.jpg", "XMP, maker's note")):
        with pytest.warns(irseg.InputWarning, match=lost):
            irseg.erase(tmp_path / name).save(written := tmp_path / f"erased-{name}")
        assert (getattr(Image.open(written), "n_frames", 1), b"PREVIEW" in written.read_bytes()) == (1, False)
    assert Image.open(written).getexif()[Base.Artist] == "Someone"
