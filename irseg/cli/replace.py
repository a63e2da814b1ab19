"""`irseg replace`."""

from argparse import Namespace

from irseg import settings
from irseg.cli.names import read_names
from irseg.console import one_line, warn
from irseg.editing.edit import checked_text
from irseg.editing.font_library import first_that_sets
from irseg.editing.replacer import Editor, replacement, request_to_edit
from irseg.errors import InputError, require
from irseg.io.pictures import read_picture
from irseg.io.saving import format_of


def main(args: Namespace) -> int:
    texts, names, output = [*map(checked_text, args.texts)], read_names(args), args.output
    is_lossy = format_of(output) == "JPEG"
    picture = read_picture(args.image)
    require(not (output.exists() and output.samefile(args.image)), f"{output} is the input; choose another name")
    request = request_to_edit(picture, names)
    config = settings.compose("replace", args.overrides, args.config_dir)
    editor = Editor(config.part, settings.pick_device(config.device))
    config.require_used()
    font = None if args.font is None else first_that_sets([editor.library.named(args.font)], "".join(texts))
    try:
        result = replacement(editor.edits(request), texts, font)
    except InputError as error:
        raise error.about(args.image) from error
    result.save(output)
    if is_lossy and names:
        warn(f"{output}: JPEG changes all pixels a little; write a PNG to keep those away from the word exactly")
    print(one_line(f"{output}: set in {', '.join(dict.fromkeys(word.font.name for word in result.words))}"))
    return 0
