import io
import struct
import warnings
import zlib
from concurrent.futures import ThreadPoolExecutor

import cv2
import numpy as np
import pillow_heif
import pytest
import tifffile
import torch
from PIL import Image, ImageDraw

from irseg import InputError, InputWarning
from irseg.io.files import write_atomically
from irseg.io.images import as_image, as_pixels, encode_png, list_images


def chunk(body):
    return struct.pack(">I", len(body) - 4) + body + struct.pack(">I", zlib.crc32(body))


def saved(image, path, **options):
    image.save(path, **options)
    return as_image(path)


@pytest.mark.parametrize("name", ["a.PNG", "photo (1) [x].Tif", "간판.bmp", "a.webp", "a.JPEG"])
def test_formats_and_names(picture, tmp_path, name):
    image = saved(picture, tmp_path / name, **({} if "Tif" in name else {"lossless": True, "quality": 100}))
    assert (image - as_image(picture)).abs().mean() <= (0.02 if "JPEG" in name else 0)


@pytest.mark.parametrize(("mode", "name"), [("L", "a.png"), ("P", "a.png"), ("1", "a.tif"), ("CMYK", "a.tif")])
def test_modes_equal_their_rgb_form(picture, tmp_path, mode, name):
    converted = picture.convert(mode)
    expected = torch.tensor(np.array(converted.convert("RGB"))).permute(2, 0, 1) / 255
    torch.testing.assert_close(saved(converted, tmp_path / name), expected)


@pytest.mark.parametrize(("dtype", "name"), [("<u2", "a.png"), ("<u2", "a.tif"), (">u2", "a.tif"), ("<i4", "a.tif")])
def test_sixteen_bits_are_scaled_and_not_clipped(picture, tmp_path, dtype, name):
    grey = np.asarray(picture.convert("L"))
    deep = Image.fromarray((grey.astype(int) * 257).astype(dtype))
    torch.testing.assert_close(saved(deep, tmp_path / name), as_image(grey))


@pytest.mark.parametrize("ink", [0, 255])
@pytest.mark.parametrize("mode", ["RGBA", "LA"])
def test_ink_on_transparency_stays_visible(easy_words, tmp_path, ink, mode):
    mask = easy_words[0].mask
    image = Image.new(mode, mask.shape[::-1], (ink,) * len(mode))
    image.putalpha(Image.fromarray(mask.numpy()).convert("L"))
    assert torch.equal(saved(image, tmp_path / "a.png")[0] > 0.5, mask if ink else ~mask)


@pytest.mark.parametrize("name", ["a.png", "a.tif", "a.webp", "a.jpg"])
def test_exif_rotation(picture, tmp_path, name):
    exif = Image.Exif()
    exif[0x0112] = 6
    turned = picture.transpose(Image.Transpose.ROTATE_90)
    from_file = saved(turned, tmp_path / name, exif=exif, **({} if "tif" in name else {"quality": 100}))
    with Image.open(tmp_path / name) as opened:
        for image in (from_file, as_image(opened)):
            assert (image - as_image(picture)).abs().mean() < 0.02


@pytest.mark.parametrize("suffix", ["heic", "avif", "gif", "jp2", "ppm", "tga", "qoi", "pcx", "sgi"])
def test_further_formats_are_listed_and_read(picture, tmp_path, suffix):
    path = tmp_path / f"a.{suffix}"
    (pillow_heif.from_pillow(picture) if suffix == "heic" else picture).save(path, quality=95)
    assert list_images(tmp_path) == [path]
    assert (as_image(path) - as_image(picture)).abs().mean() < 0.02


def test_postscript_is_no_image_under_any_name(picture, tmp_path):
    picture.save(tmp_path / "a.eps")
    assert list_images(tmp_path) == []
    with pytest.raises(InputError, match="not an image"):
        as_image((tmp_path / "a.eps").rename(tmp_path / "a.png"))


@pytest.mark.parametrize("exif", ["odd", "broken"])
def test_odd_exif_does_not_keep_the_pixels_from_being_read(picture, tmp_path, odd_exif, exif):
    stored = picture.transpose(Image.Transpose.ROTATE_90) if exif == "odd" else picture
    image = saved(stored, tmp_path / "a.png", exif=odd_exif if exif == "odd" else b"Exif\0\0nonsense")
    assert torch.equal(image, as_image(picture))


@pytest.mark.parametrize("orientation", range(1, 9))
@pytest.mark.parametrize(("channels", "dtype"), [(1, np.uint8), (4, np.uint8), (1, np.uint16), (3, np.uint16)])
def test_every_orientation_of_a_tiff_and_a_png(tmp_path, orientation, channels, dtype):
    stored = np.random.default_rng(0).integers(np.iinfo(dtype).max, size=(6, 9, channels), dtype=dtype).squeeze()
    upright = stored.swapaxes(0, 1) if orientation > 4 else stored
    upright = upright[:: -1 if orientation in (3, 4, 7, 8) else 1, :: -1 if orientation in (2, 3, 6, 7) else 1]
    kind = "rgb" if channels > 1 else "minisblack"
    tifffile.imwrite(tmp_path / "a.tif", stored, photometric=kind, extratags=[(274, "H", 1, orientation, True)])
    exif = Image.Exif()
    exif[274] = orientation
    png = cv2.imencode(".png", stored[..., [2, 1, 0, 3][:channels]] if channels > 1 else stored)[1].tobytes()
    (tmp_path / "a.png").write_bytes(png[:33] + chunk(b"eXIf" + exif.tobytes()[6:]) + png[33:])
    for name in ("a.tif", "a.png"):
        with Image.open(tmp_path / name) as opened:
            for source in (tmp_path / name, opened):
                assert torch.equal(as_image(source), as_image(upright))


@pytest.mark.parametrize("compression", [None, "zlib"])
@pytest.mark.parametrize(("dtype", "white"), [(np.uint8, 255), (np.uint16, 65535), (np.float32, 1)])
def test_white_as_zero(picture, tmp_path, dtype, white, compression):
    grey = np.asarray(picture.convert("L")) / 255
    stored = (white - white * grey + 1e-7).astype(dtype)
    tifffile.imwrite(tmp_path / "a.tif", stored, photometric="miniswhite", compression=compression)
    torch.testing.assert_close(as_image(tmp_path / "a.tif"), as_image(grey))


@pytest.mark.parametrize("name", ["a.png", "a.tif", "a.ppm", "grey.png", "alpha.png"])
@pytest.mark.parametrize("factor", [4, 16])
def test_ten_or_twelve_bits_in_sixteen_reach_the_detector(picture, tmp_path, name, factor):
    pixels = np.array(picture.convert("L" if name == "grey.png" else "RGB"))
    pixels[0, 0] = 255
    stored = pixels if pixels.ndim == 2 else pixels[..., ::-1]
    stored = np.dstack([stored, np.full(pixels.shape[:2], 255)]) if name == "alpha.png" else stored
    cv2.imwrite(str(tmp_path / name), stored.astype(np.uint16) * factor)
    assert (as_pixels(tmp_path / name) == np.atleast_3d(pixels)).all()
    assert as_image(tmp_path / name).max() == pytest.approx(255 * factor / 65535)


def test_planes_of_sixteen_bit_colour_are_refused_and_not_garbled(tmp_path):
    tifffile.imwrite(tmp_path / "a.tif", np.ones((3, 6, 9), np.uint16), photometric="rgb", planarconfig="separate")
    with pytest.raises(InputError, match="separate planes"):
        as_image(tmp_path / "a.tif")


@pytest.mark.parametrize(("radius", "color"), [(1, "red"), (4, "black"), (25, "navy")])
def test_white_ink_stays_visible_beside_a_coloured_dot_or_emblem(easy_words, radius, color):
    mask = easy_words[0].mask
    logo = Image.new("RGBA", (mask.shape[1] + 60, mask.shape[0]), (0, 0, 0, 0))
    logo.paste("white", (60, 0), Image.fromarray(mask.numpy()))
    ImageDraw.Draw(logo).circle((30, 30), radius, color)
    assert torch.equal(as_image(logo)[0, :, 60:] > 0.5, mask)


def test_a_white_plate_with_a_dark_mark_merges_with_white():
    badge = Image.new("RGBA", (100, 100), (0, 0, 0, 0))
    ImageDraw.Draw(badge).circle((50, 50), 40, "white")
    badge.paste("black", (45, 30, 55, 70))
    assert (as_image(badge)[0] < 0.5).sum() == 400


def test_further_pages_are_not_passed_over_in_silence(picture, tmp_path):
    with pytest.warns(InputWarning, match="all pages or frames but the first"):
        image = saved(picture, tmp_path / "a.tif", save_all=True, append_images=[picture.rotate(180)])
    assert torch.equal(image, as_image(picture))


def test_threads_leave_the_warning_filters_alone(picture, tmp_path):
    picture.save(tmp_path / "a.png")
    before = list(warnings.filters)
    with ThreadPoolExecutor(4) as pool:
        seen = list(pool.map(lambda path: (as_image(path), list(warnings.filters))[1], [tmp_path / "a.png"] * 100))
    assert all(filters == before for filters in [*seen, warnings.filters])


def test_array_layouts(picture):
    array, expected = np.asarray(picture), as_image(picture)
    same = array / 255, array.astype(int), array[::-1].copy()[::-1], torch.tensor(array)
    for variant in same:
        torch.testing.assert_close(as_image(variant), expected)


@pytest.mark.parametrize(
    ("image", "message"),
    [
        (np.full((5, 5), np.nan), "NaN"),
        (np.full((5, 5), 200.0), r"must lie in \[0, 1\]"),
        (np.zeros((0, 5)), "no pixels"),
        (np.zeros((7, 7, 7)), "channels"),
        (np.zeros((3, 20, 50)), "could be one image or several grey ones"),
        (np.zeros((4, 20, 50)), "could be one image or several grey ones"),
        (np.array([["a"]]), "numbers"),
        (np.broadcast_to(0.0, (10_001, 10_000)), "100 megapixels"),
        (None, "not NoneType"),
    ],
)
def test_bad_arrays(image, message):
    with pytest.raises(InputError, match=message):
        as_image(image)


@pytest.mark.filterwarnings("ignore::PIL.Image.DecompressionBombWarning")
@pytest.mark.parametrize("side", [10_001, 60_000])
def test_a_huge_file_is_refused_from_its_header(tmp_path, side):
    header = chunk(b"IHDR" + struct.pack(">IIBBBBB", side, side, 8, 0, 0, 0, 0))
    (tmp_path / "huge.png").write_bytes(b"\x89PNG\r\n\x1a\n" + header + chunk(b"IDAT"))
    with pytest.raises(InputError, match=r"huge\.png: .*100 megapixels"):
        as_image(tmp_path / "huge.png")


def test_an_interrupted_write_leaves_the_old_file_and_nothing_else(tmp_path, monkeypatch):
    def write_half(path, content):
        with path.open("wb") as file:
            file.write(content[:2])
        raise KeyboardInterrupt

    (tmp_path / "a").write_text("old")
    monkeypatch.setattr(type(tmp_path), "write_bytes", write_half)
    with pytest.raises(KeyboardInterrupt):
        write_atomically(tmp_path / "a", "new text")
    assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [("a", "old")]


@pytest.mark.parametrize("shape", [(5, 7), (5, 7, 3), (1, 1, 3)])
def test_pillow_reads_a_written_png_back(shape):
    pixels = np.random.default_rng(0).integers(256, size=shape, dtype=np.uint8)
    np.testing.assert_array_equal(Image.open(io.BytesIO(encode_png(pixels))), pixels)


def test_a_png_too_long_to_write_is_refused():
    with pytest.raises(InputError, match="side over"):
        encode_png(np.zeros((1, 1_000_001), bool))
