from dataclasses import replace

import cv2
import numpy as np
import pytest
import tifffile
import torch
from PIL import Image, ImageCms, ImageSequence, PngImagePlugin

from irseg import InputError, InputWarning
from irseg.io.pictures import read_picture
from irseg.io.saving import save_picture

pytestmark = pytest.mark.filterwarnings("error::irseg.InputWarning")
PROFILE = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
GREY_PROFILE = PROFILE[:16] + b"GRAY" + PROFILE[20:]
XMP = b'<x:xmpmeta xmlns:x="adobe:ns:meta/"><a tiff:Orientation="6" dc:creator="Lee"/></x:xmpmeta>'
DEEP = np.random.default_rng(0).integers(65536, size=(6, 9, 4), dtype=np.uint16)


def camera_exif():
    exif = Image.Exif()
    exif.update({271: "Cam", 274: 6, 0x8769: {36867: "2026:01:02 03:04:05"}, 0x8825: {1: "N"}})
    return exif.tobytes()


def copied(source, name):
    save_picture(read_picture(source), source.with_name(name))
    return source.with_name(name)


@pytest.mark.parametrize("source", ["a.jpg", "a.tif"])
@pytest.mark.parametrize("name", ["b.jpg", "b.png", "b.tif"])
def test_metadata_is_kept_and_the_image_is_not_turned_twice(picture, tmp_path, source, name):
    xmp = {"xmp": XMP} if source == "a.jpg" else {}
    picture.save(tmp_path / source, exif=camera_exif(), dpi=(300, 300), icc_profile=PROFILE, **xmp)
    with Image.open(copied(tmp_path / source, name)) as written:
        exif = written.getexif()
        assert (written.size, exif.get(274, 1), exif[271]) == (picture.size[::-1], 1, "Cam")
        assert (exif.get_ifd(0x8769)[36867], exif.get_ifd(0x8825)[1]) == ("2026:01:02 03:04:05", "N")
        assert tuple(map(float, written.info["dpi"])) == pytest.approx((300, 300), abs=0.01)
        assert written.info["icc_profile"] == PROFILE
        assert (b"Lee" in written.info.get("xmp", b"")) == bool(xmp)


@pytest.mark.parametrize("name", ["b.png", "b.tif"])
@pytest.mark.parametrize("channels", [1, 3, 4])
def test_sixteen_bits_keep_every_value_and_their_profile(tmp_path, name, channels):
    pixels, profile = DEEP[..., :channels].squeeze(), GREY_PROFILE if channels == 1 else PROFILE
    kind = "minisblack" if channels == 1 else "rgb"
    tifffile.imwrite(tmp_path / "a.tif", pixels, photometric=kind, iccprofile=profile, metadata=None, software=False)
    path = copied(tmp_path / "a.tif", name)
    written = np.atleast_3d(cv2.imread(str(path), cv2.IMREAD_UNCHANGED))
    np.testing.assert_array_equal(written[..., [2, 1, 0, 3][:channels] if channels > 1 else 0], pixels)
    with Image.open(path) as opened:
        assert opened.info["icc_profile"] == profile


def test_further_pages_keep_their_pixels_modes_and_resolutions(picture, tmp_path):
    pages = [np.asarray(picture), DEEP[..., 0] > 30000, DEEP[..., :3], DEEP[..., 0]]
    with tifffile.TiffWriter(tmp_path / "a.tif") as file:
        for number, page in enumerate(pages, 1):
            kind = "rgb" if page.ndim == 3 else "minisblack"
            file.write(page, photometric=kind, resolution=(100 * number,) * 2, metadata=None, software=False)
    path = copied(tmp_path / "a.tif", "b.tif")
    with tifffile.TiffFile(path) as written:
        for page, expected in zip(written.pages, pages, strict=True):
            np.testing.assert_array_equal(page.asarray(), expected, strict=True)
    with Image.open(path) as opened:
        assert [page.info["dpi"][0] for page in ImageSequence.Iterator(opened)] == [100, 200, 300, 400]


def test_a_pngs_text_is_kept(picture, tmp_path):
    notes = PngImagePlugin.PngInfo()
    notes.add_text("Author", "이")
    picture.save(tmp_path / "a.png", pnginfo=notes)
    with Image.open(copied(tmp_path / "a.png", "b.png")) as written:
        assert written.text == {"Author": "이"}


@pytest.mark.parametrize(
    ("mode", "source", "options", "name", "lost"),
    [
        ("RGBA", "a.png", {}, "b.jpg", "transparency"),
        ("I;16", "a.png", {}, "b.webp", "16-bit depth"),
        ("CMYK", "a.tif", {}, "b.tif", "CMYK colours"),
        ("RGB", "a.png", {"dpi": (300, 300)}, "b.webp", "DPI"),
        ("RGB", "a.jpg", {"exif": camera_exif(), "dpi": (96, 96)}, "b.bmp", "EXIF"),
        ("L", "a.png", {"icc_profile": GREY_PROFILE}, "b.webp", "colour profile"),
        ("RGB", "a.tif", {"append_images": [Image.new("L", (3, 3))]}, "b.png", "further pages or frames"),
    ],
)
def test_what_cannot_be_kept_is_named(tmp_path, mode, source, options, name, lost):
    Image.frombytes(mode, (6, 9), DEEP.tobytes()).save(tmp_path / source, **options)
    with pytest.warns(InputWarning, match=f"without the input's {lost}$"):
        assert copied(tmp_path / source, name).exists()


def test_an_odd_tag_is_named_and_the_others_are_kept(picture, tmp_path):
    picture.save(tmp_path / "a.png")
    odd = replace(read_picture(tmp_path / "a.png"), exif={(0, 271): "Cam", (0, 318): "72"})
    with pytest.warns(InputWarning, match="EXIF tags WhitePoint$"):
        save_picture(odd, tmp_path / "b.jpg")
    with Image.open(tmp_path / "b.jpg") as written:
        assert dict(written.getexif()) == {271: "Cam"}


def test_a_loss_is_refused_where_it_would_be_the_only_copy_or_the_whole_picture(picture, tmp_path):
    picture.convert("CMYK").save(tmp_path / "a.tif")
    before = (tmp_path / "a.tif").read_bytes()
    with pytest.raises(InputError, match="is the input, and would lose its CMYK"):
        copied(tmp_path / "a.tif", "a.tif")
    with pytest.raises(InputError, match="nearly black"):
        save_picture(DEEP[..., 0] >> 6, tmp_path / "b.jpg")
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [before]


@pytest.mark.parametrize(("gain", "dtype"), [(1, np.uint8), (0.01, np.uint16)])
def test_floats_get_sixteen_bits_only_where_eight_are_too_few(tmp_path, gain, dtype):
    image = gain * torch.linspace(0, 1, 200).expand(3, 5, -1)
    save_picture(image, tmp_path / "a.png")
    written = cv2.imread(str(tmp_path / "a.png"), cv2.IMREAD_UNCHANGED)
    assert (written.dtype, len(np.unique(written))) == (dtype, 200)
