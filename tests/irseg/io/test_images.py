import io
import struct
import zlib

import numpy as np
import pytest
import torch
from PIL import Image

from irseg import InputError
from irseg.io.files import write_atomically
from irseg.io.images import as_image, encode_png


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


def test_array_layouts(picture):
    array, expected = np.asarray(picture), as_image(picture)
    same = array / 255, array.astype(int), array.transpose(2, 0, 1), array[::-1].copy()[::-1], torch.tensor(array)
    for variant in same:
        torch.testing.assert_close(as_image(variant), expected)


@pytest.mark.parametrize(
    ("image", "message"),
    [
        (np.full((5, 5), np.nan), "NaN"),
        (np.full((5, 5), 200.0), r"must lie in \[0, 1\]"),
        (np.zeros((0, 5)), "no pixels"),
        (np.zeros((7, 7, 7)), "channels"),
        (np.array([["a"]]), "numbers"),
        (np.broadcast_to(0.0, (10_001, 10_000)), "100 megapixels"),
        (None, "not NoneType"),
    ],
)
def test_bad_arrays(image, message):
    with pytest.raises(InputError, match=message):
        as_image(image)


@pytest.mark.parametrize("side", [10_001, 60_000])
def test_a_huge_file_is_refused_from_its_header(tmp_path, side):
    def chunk(body):
        return struct.pack(">I", len(body) - 4) + body + struct.pack(">I", zlib.crc32(body))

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
