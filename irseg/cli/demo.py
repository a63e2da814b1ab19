"""`irseg demo`."""

from argparse import Namespace

from torch import Tensor

from irseg.api import erase, replace, segment
from irseg.console import print_table
from irseg.errors import require
from irseg.imaging.color import as_floats, channels_first
from irseg.io.files import write_atomically
from irseg.io.images import encode_png
from irseg.segmentation.metrics import score_word
from irseg.segmentation.panels import contact_sheet, fit_panels
from irseg.synthesis.shop_front import shop_front
from irseg.synthesis.words import SyntheticWords

_NEW_TEXTS = {"HARBOUR": "VILLAGE", "BAKERY": "MARKET", "Fresh bread": "Local honey", "COFFEE": "CHEESE"}


def main(args: Namespace) -> int:
    require(args.output.suffix.lower() == ".png", f"{args.output}: the picture's name must end in .png")
    write_atomically(args.output, encode_png(_photo(args) if args.photo else _words(args)))
    print(f"The picture is {args.output}")
    return 0


def _photo(args: Namespace) -> Tensor:
    photo, options = shop_front(), {"overrides": args.overrides, "config_dir": args.config_dir}
    fit, erased = segment(photo, **options), erase(photo, **options)
    # The built-in fonts give the same picture on every machine.
    replaced = replace(photo, _NEW_TEXTS, **options | {"overrides": [*args.overrides, "replacer.font_folders=[]"]})
    panels = {"a rendered photo": as_floats(channels_first(photo)), "irseg segment": fit.soft_mask.expand(3, -1, -1)}
    return contact_sheet([panels | {"irseg erase": erased.image, "irseg replace": replaced.image}])


def _words(args: Namespace) -> Tensor:
    words = list(SyntheticWords(count=6, sigma=(0, 3), highlight=(0.3, 0.7)))
    images = [word.image for word in words]
    results = segment(images, overrides=args.overrides, config_dir=args.config_dir, progress=True)
    rows = []
    for word, result, baseline in zip(words, results, segment(images, "sauvola"), strict=True):
        scores = score_word(word, result)
        figures = scores["f"], score_word(word, baseline)["f"], scores["true_sigma"], scores["sigma"], scores["psnr"]
        rows.append([word.text, *(f"{figure:.1f}" for figure in figures)])
    print_table(["word", "pixel F", "Sauvola's F", "true σ", "fitted σ", "PSNR"], rows, "Synthetic words")
    return contact_sheet(list(map(fit_panels, images, results)))
