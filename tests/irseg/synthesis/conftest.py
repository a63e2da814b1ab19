import pytest
from fontTools.fontBuilder import FontBuilder
from fontTools.pens.ttGlyphPen import TTGlyphPen


@pytest.fixture
def block_font():
    """Makes a font in which each of the characters is a block on the baseline, one em wide and `height` ems high."""

    def make(family, characters, height, style="Regular"):
        builder, pen = FontBuilder(1000), TTGlyphPen(None)
        pen.moveTo((0, 0))
        for corner in (0, 1000 * height), (1000, 1000 * height), (1000, 0):
            pen.lineTo(corner)
        pen.closePath()
        builder.setupGlyphOrder([".notdef", "block"])
        builder.setupCharacterMap(dict.fromkeys(map(ord, characters), "block"))
        builder.setupGlyf({".notdef": TTGlyphPen(None).glyph(), "block": pen.glyph()})
        builder.setupHorizontalMetrics({".notdef": (500, 0), "block": (1000, 0)})
        builder.setupHorizontalHeader(ascent=800, descent=-200)
        builder.setupNameTable({"familyName": family, "styleName": style})
        builder.setupOS2()
        builder.setupPost()
        return builder.font

    return make


@pytest.fixture
def no_shaping(monkeypatch):
    """Pillow as it is without FriBiDi."""
    monkeypatch.setattr("PIL._imagingft.HAVE_RAQM", False)
