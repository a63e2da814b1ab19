from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw

from irseg.data.patches import textless_crops
from irseg.data.photos import LabelledPhoto
from irseg.synthesis.fonts import built_in_fonts, load_font


def test_patches_keep_clear_of_the_boxes():
    pixels = np.random.default_rng(0).integers(200, size=(300, 400, 3), dtype=np.uint8)
    pixels[100:160, 150:260] = 255
    photo = LabelledPhoto(pixels, np.array([[150, 100, 260, 160]], float), ["a"])
    crops = list(textless_crops([photo] * 4, 5, np.random.default_rng(0)))
    assert (len(crops), max(crop.max() for crop in crops)) == (20, 199)


def test_unlabelled_text_counts_as_marked_and_a_plain_wall_does_not(irseg_command, records):
    wall = Image.fromarray(np.tile(np.linspace(20, 250, 420).astype(np.uint8), (300, 1)))
    page = Image.new("L", (420, 300), 230)
    ImageDraw.Draw(page).multiline_text(
        (0, 0), "garden museum harbour north road\n" * 13, 20, load_font(built_in_fonts()[1], 22)
    )
    for name, photo in (("wall", wall), ("page", page)):
        for folder in ("images", "words"):
            Path(name, folder).mkdir(parents=True)
        photo.save(f"{name}/images/a.png")
        Path(name, "words/gt_a.txt").write_text("0,0,3,0,3,3,0,3,###\n")
        status, _, errors = irseg_command(
            "run", "experiment=textless", "data=photos", f"data.root={name}", f"hydra.run.dir=r/{name}"
        )
        assert status == 0, errors
    found = {folder.name: record["metrics"] for folder, record in records().items()}
    assert [found[name][key] for name in ("wall", "page") for key in ("views_marked", "views_read")] == [0, 0, 100, 100]
