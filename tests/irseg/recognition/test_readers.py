import numpy as np
import pytest
import torch
from torch.nn.functional import pad

import irseg
from irseg import Lexicon, Reading, settings
from irseg.recognition.components import find_characters
from irseg.synthesis.fonts import built_in_fonts, set_text


def mask_of(text, font=0):
    return pad(set_text(text, built_in_fonts()[font], 56), (6,) * 4) > 0.5


@pytest.fixture(params=["ctc", "neutral", "crf", "tesseract"])
def reader(request):
    try:
        return settings.build(settings.compose("read", [f"reader={request.param}"]).reader)
    except irseg.InputError:
        if request.param != "tesseract":
            raise
        pytest.skip("Tesseract is not installed")


def test_reads_both_cases_and_digits_in_order(reader, device):
    texts = ["Bridge", "HARBOUR", "2847", "major"]
    readings = reader.to(device)([mask_of(text) for text in texts])
    assert [reading.text for reading in readings] == texts
    assert all(0.2 < reading.confidence <= 1 for reading in readings)


def test_answers_in_the_lexicons_spelling_and_reads_a_blank_as_nothing(reader):
    masks = [mask_of("CAFE"), torch.zeros(40, 90, dtype=torch.bool), mask_of("bakcry")]
    readings = reader(masks, Lexicon(["café", "Bakery", "a"], forced=True))
    assert [reading.text for reading in readings] == ["café", "", "Bakery"]
    assert readings[1] == Reading("", 0)


@pytest.mark.parametrize("size", [(1, 1), (1, 4000), (3000, 1), (60, 200)])
def test_masks_that_are_no_words_get_an_answer(reader, size):
    mask = torch.rand(size, generator=torch.Generator().manual_seed(0)) < 0.6
    (reading,) = reader([mask], Lexicon(["mississippi"], forced=True))
    assert reading.text in ("", "mississippi")
    assert reading.confidence < 0.3


def test_ctc_reads_a_long_line_and_letters_that_touch_or_break():
    reader = settings.build(settings.compose("read").reader)
    line = "the quick brown fox jumps over the lazy dog and runs home"
    touching, broken = mask_of("Market"), mask_of("Market", 1)
    touching[-9:-6], broken[24:28] = True, False
    texts = [reading.text for reading in reader([mask_of(line), touching, broken])]
    assert [text.replace(" ", "") for text in texts] == [line.replace(" ", ""), "Market", "Market"]


def test_dots_join_their_stems_and_specks_are_dropped():
    mask = mask_of("mini jet").numpy()
    clean = find_characters(mask.copy())
    mask[0, ::3] = mask[-1, ::5] = True
    specked = find_characters(mask)
    assert len(specked) == 7
    assert [window for window, _ in specked] == [window for window, _ in clean]
    assert sum(pixels.sum() for _, pixels in specked) == np.count_nonzero(mask[1:-1])


def test_read_takes_one_image_or_many_and_any_kind_of_lexicon(tmp_path):
    image = torch.where(mask_of("Garden"), 0.2, 0.7)
    (tmp_path / "words.txt").write_text("GARDEN\nWARDEN")
    assert irseg.read(image).text == "Garden"
    for lexicon in (tmp_path / "words.txt", {"GARDEN", "WARDEN"}, Lexicon(["GARDEN"])):
        assert [reading.text for reading in irseg.read([image, 0 * image], lexicon, reader="crf")] == ["GARDEN", ""]
    with pytest.raises(irseg.InputError, match="empty"):
        irseg.read(image, [])


def test_weights_of_another_model_are_refused(tmp_path):
    from irseg.recognition.crf import new_crf
    from irseg.recognition.ctc import CtcReader
    from irseg.weights import save_weights

    save_weights(new_crf(), "crf", tmp_path / "w", {})
    (tmp_path / "junk").write_text("junk")
    for name, message in (("w", "not weights of irseg's ctc"), ("junk", "cannot read"), ("absent", "cannot read")):
        with pytest.raises(irseg.InputError, match=message):
            CtcReader(str(tmp_path / name))
