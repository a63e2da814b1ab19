"""`irseg demo`."""

from argparse import Namespace

from irseg.api import segment
from irseg.console import print_table
from irseg.errors import require
from irseg.io.files import write_atomically
from irseg.io.images import encode_png
from irseg.segmentation.metrics import score_word
from irseg.segmentation.panels import contact_sheet, fit_panels
from irseg.synthesis.words import SyntheticWords


def main(args: Namespace) -> int:
    require(args.output.suffix.lower() == ".png", f"{args.output}: the picture's name must end in .png")
    words = list(SyntheticWords(count=6, sigma=(0, 3), highlight=(0.3, 0.7)))
    images = [word.image for word in words]
    results = segment(images, overrides=args.overrides, config_dir=args.config_dir, progress=True)
    rows = []
    for word, result, baseline in zip(words, results, segment(images, "sauvola"), strict=True):
        scores = score_word(word, result)
        figures = scores["f"], score_word(word, baseline)["f"], scores["true_sigma"], scores["sigma"], scores["psnr"]
        rows.append([word.text, *(f"{figure:.1f}" for figure in figures)])
    print_table(["word", "pixel F", "Sauvola's F", "true σ", "fitted σ", "PSNR"], rows, "Synthetic words")
    write_atomically(args.output, encode_png(contact_sheet(list(map(fit_panels, images, results)))))
    print(f"The picture is {args.output}")
    return 0
