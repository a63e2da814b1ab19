"""`irseg replace`."""

import re
from argparse import Namespace

import numpy as np
from PIL import Image
from torch import Tensor

from irseg import settings
from irseg.console import one_line, warn
from irseg.editing.edit import checked_text
from irseg.editing.font_library import first_that_sets
from irseg.editing.replacer import Editor, window_of
from irseg.errors import InputError, require
from irseg.io.images import as_image, decode, to_bytes
from irseg.io.saving import format_of, save_picture


def main(args: Namespace) -> int:
    text, output = checked_text(args.text), args.output
    is_lossy = format_of(output) == "JPEG"
    picture = decode(args.image)
    require(not (output.exists() and output.samefile(args.image)), f"{output} is the input; choose another name")
    rows, columns = window_of(None if args.box is None else _numbers(args.box), picture.size[::-1])
    config = settings.compose("replace", args.overrides, args.config_dir)
    device = settings.pick_device(config.device)
    editor = Editor(settings.build(config.replacer), settings.build(config.segmenter), device, args.box is not None)
    font = None if args.font is None else first_that_sets([editor.library.named(args.font)], text)
    corners = columns.start, rows.start, columns.stop, rows.stop
    try:
        edit = editor.edit(as_image(picture.crop(corners))).with_text(text, font)
    except InputError as error:
        raise error.about(args.image) from error
    save_picture(_with_patch(picture, edit.render(), corners), output)
    if is_lossy and args.box is not None:
        warn(f"{output}: JPEG changes all pixels a little; write a PNG to keep those outside the box exactly")
    print(one_line(f"{output}: set in {edit.font and edit.font.name}"))
    return 0


def _numbers(box: str) -> list[int]:
    parts = re.split(r"[\s,;]+", box.strip("[]() "))
    is_valid = len(parts) == 4 and all(re.fullmatch(r"-?[0-9]{1,9}", part) for part in parts)
    require(is_valid, f"--box takes four whole numbers, x,y,width,height, not {box}")
    return list(map(int, parts))


def _with_patch(picture: Image.Image, patch: Tensor, corners: tuple[int, int, int, int]) -> Image.Image:
    """The picture in its own mode where that can hold the patch, so that its other pixels keep their very values."""
    if picture.mode.startswith("I;16"):
        pixels = np.array(picture, np.uint16)
        pixels[corners[1] : corners[3], corners[0] : corners[2]] = (65535 * patch.mean(0)).round().numpy()
        return Image.fromarray(pixels)
    if picture.mode in ("I", "F"):
        picture = Image.fromarray(to_bytes(as_image(picture)))
    elif picture.mode not in ("L", "LA", "RGB", "RGBA") or "transparency" in picture.info:
        # A CMYK profile would not suit the converted pixels.
        picture.info = {} if picture.mode == "CMYK" else picture.info
        picture = picture.convert("RGBA" if picture.has_transparency_data else "RGB")
    picture.paste(Image.fromarray(to_bytes(patch)).convert(picture.mode), corners)
    return picture
