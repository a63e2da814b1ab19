"""The default reader behind the default segmenter, on drawn crops."""

import numpy as np
import pytest
from PIL import Image, ImageDraw, ImageFilter

import irseg
from irseg.synthesis.fonts import built_in_fonts, load_font
from irseg.synthesis.patterns import smooth_noise


def crop_of(text, font=1, ink=(40, 30, 90), paper=(215, 205, 170), behind=""):
    face = load_font(built_in_fonts()[font], 44)
    left, top, right, bottom = ImageDraw.Draw(Image.new("L", (1, 1))).multiline_textbbox((0, 0), text, face, spacing=12)
    crop = Image.new("RGB", (right - left + 24, bottom - top + 20), paper)
    ImageDraw.Draw(crop).text((0, 2), behind, tuple(round(0.82 * channel) for channel in paper), face)
    crop = crop.transpose(Image.Transpose.FLIP_LEFT_RIGHT).filter(ImageFilter.GaussianBlur(1))
    ImageDraw.Draw(crop).multiline_text((12 - left, 10 - top), text, ink, face, spacing=12)
    pixels = np.asarray(crop.filter(ImageFilter.GaussianBlur(0.8)), float)
    return (pixels + np.random.default_rng(0).normal(0, 3, pixels.shape)).clip(0, 255).astype(np.uint8)


def texts_of(crops, *lexicon):
    return [reading.text for reading in irseg.read(list(crops), *lexicon)]


@pytest.mark.parametrize("font", [0, 7])
def test_signs_accents_and_case_are_read(font):
    texts = [
        "-3.2",
        "41.05",
        "7,80",
        "85%",
        "€4.50",
        "19:30",
        "24/06",
        "Joe's",
        "R&D",
        "Café",
        "Piña",
        "Straße",
        "ESPAÑA",
        "iPhone",
        "ZÜRICH",
        "21°C",
    ]
    assert texts_of(crop_of(text, font) for text in texts) == texts


def test_a_lexicon_keeps_numbers_apart_and_is_not_forced_on_another_word():
    texts = ["12.5", "1.25", "-5", "5", "Window"]
    assert texts_of(map(crop_of, texts), ["1.25", "5", "12.5", "-5", "garden"]) == texts
    assert texts_of([crop_of("Window")], irseg.Lexicon(["garden"], forced=True)) == ["garden"]


@pytest.mark.parametrize("text", ["Station", "PARKING", "47.25", "GATE 12\nNorth"])
def test_a_turned_crop_reads_as_the_upright_one(text):
    assert texts_of(np.rot90(crop_of(text), turns) for turns in range(4)) == [text.replace("\n", " ")] * 4


def test_what_could_be_upside_down_is_taken_as_upright():
    texts = ["NO", "ON", "906", "18", "MOM"]
    assert texts_of(map(crop_of, texts)) == texts


def test_lines_come_in_reading_order():
    assert texts_of([crop_of("Fresh\nbread\ndaily")]) == ["Fresh bread daily"]


def test_a_tilted_word_is_read():
    crop = Image.fromarray(crop_of("Pharmacy"))
    tilted = [crop.rotate(angle, Image.Resampling.BICUBIC, True, fillcolor=(215, 205, 170)) for angle in (-25, 15, 35)]
    assert texts_of(tilted) == ["Pharmacy"] * 3


def test_print_that_shows_through_adds_no_letters():
    assert texts_of([crop_of("  an  ", behind="Bridge"), crop_of("page", behind="WHEN")]) == ["an", "page"]


def test_texture_reads_as_nothing():
    random = np.random.default_rng(1)
    shapes = [(2, 1), (4, 0.3), (6, 1), (12, 0.2), (3, 5), (9, 2)]
    textures = [(0.5 + 0.15 * smooth_noise((60, 200), grain, random, stretch)).clip(0, 1) for grain, stretch in shapes]
    assert irseg.read(textures, ["ill", "will"]) == [irseg.Reading("", 0)] * len(shapes)
