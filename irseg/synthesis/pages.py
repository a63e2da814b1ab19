"""Running text that fills the view, as in a book, a form or a screenshot."""

import numpy as np
from PIL import Image, ImageDraw

from irseg.imaging.outlines import Ribbon
from irseg.synthesis.collage import Collage, moved, projected, random_view
from irseg.synthesis.font_set import FontSet
from irseg.synthesis.fonts import load_font
from irseg.synthesis.materials import contrasting_color, spread
from irseg.synthesis.patterns import log_uniform
from irseg.synthesis.texts import Texts

_OVERSIZE = 1.25


def add_page(collage: Collage, fonts: FontSet, texts: Texts, random: np.random.Generator) -> None:
    """Cover a plain backdrop with lines of one font. Some pages repeat one line, as a table may."""
    side, em = round(_OVERSIZE * max(collage.mask.shape)), round(log_uniform(random, 12, 36))
    face, page = load_font(fonts.draw(random), em), Image.new("L", (side, side))
    style, repeats = (str.lower, str.lower, str.upper, str)[random.integers(4)], random.random() < 0.15
    canvas, space, leading = ImageDraw.Draw(page), em * random.uniform(0.28, 0.5), em * random.uniform(1.05, 1.6)
    line: list[str] = []
    words = []
    for top in np.arange(0, side, leading).round():
        line, left = line if repeats and line else [style(texts.word(random)) for _ in range(side // em)], 0
        for text in line:
            if left < side:
                canvas.text((left, top), text, 255, face)
                words.append((Ribbon.of_box(np.array(canvas.textbbox((left, top), text, face))), text))
                left += round(face.getlength(text) + space)
    ink, size = np.asarray(page, np.float32) / 255, np.array(collage.mask.shape[::-1])
    warp = moved(*(size * random.uniform(0.35, 0.65, 2))) @ random_view(ink.shape, random, random.random() < 0.5, 0.5)
    collage.paste(spread(contrasting_color(collage.pixels[0, 0] / 255, random, 0.3), ink.shape), ink, ink, warp)
    for outline, text in words:
        corners = projected(outline.polygon, warp)
        if outline.height > 1 and (corners.max(0) > 0).all() and (corners.min(0) < size).all():
            collage.add_word(outline, text, warp)
