"""`irseg replace`."""

import re
from argparse import Namespace

from irseg import settings
from irseg.console import one_line, warn
from irseg.editing.edit import checked_text
from irseg.editing.font_library import first_that_sets
from irseg.editing.replacer import Editor, pasted, window_of
from irseg.errors import InputError, require
from irseg.io.pictures import read_picture
from irseg.io.saving import format_of


def main(args: Namespace) -> int:
    text, output = checked_text(args.text), args.output
    is_lossy = format_of(output) == "JPEG"
    picture = read_picture(args.image)
    require(not (output.exists() and output.samefile(args.image)), f"{output} is the input; choose another name")
    window = window_of(None if args.box is None else _numbers(args.box), picture.pixels.shape)
    config = settings.compose("replace", args.overrides, args.config_dir)
    device = settings.pick_device(config.device)
    editor = Editor(config.part, device, args.box is not None)
    config.require_used()
    font = None if args.font is None else first_that_sets([editor.library.named(args.font)], text)
    try:
        edit = editor.edit(picture.cropped(window)).with_text(text, font)
    except InputError as error:
        raise error.about(args.image) from error
    pasted(edit, picture, window).save(output)
    if is_lossy and args.box is not None:
        warn(f"{output}: JPEG changes all pixels a little; write a PNG to keep those outside the box exactly")
    print(one_line(f"{output}: set in {edit.font and edit.font.name}"))
    return 0


def _numbers(box: str) -> list[int]:
    parts = re.split(r"[\s,;]+", box.strip("[]() "))
    is_valid = len(parts) == 4 and all(re.fullmatch(r"-?[0-9]{1,9}", part) for part in parts)
    require(is_valid, f"--box takes four whole numbers, x,y,width,height, not {box}")
    return list(map(int, parts))
