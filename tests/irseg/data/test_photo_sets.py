import io
import json

import lmdb
import numpy as np
import pytest
import torch
from PIL import Image

from irseg import InputError
from irseg.data.benchmarks import Icdar2013, Icdar2015, TextSeg, TotalText
from irseg.data.cut_out import as_words
from irseg.data.lmdb_words import LmdbWords
from irseg.data.photo_folder import PhotoFolder
from irseg.data.photos import LabelledPhoto
from irseg.data.turning import randomly_turned, turned
from irseg.data.word_files import read_quadrilaterals, read_rectangles, read_total_text
from irseg.io.images import as_image

PIXELS = np.random.default_rng(0).integers(256, size=(40, 60, 3), dtype=np.uint8)
CORNERS = [[10, 8], [30, 8], [30, 20], [10, 20]]
MASK, IGNORED = np.zeros((2, 40, 60), bool)
MASK[8:20, 10:30] = IGNORED[25:35, 40:50] = True
QUADRILATERALS = "\ufeff10,8,30,8,30,20,10,20,1,5\r\n40,25,50,25,50,35,40,35,###\r\n"


def write(root, files):
    for name, content in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        if isinstance(content, str):
            (root / name).write_bytes(content.encode())
        else:
            Image.fromarray(content).save(root / name, quality=95)
    return str(root)


def colored(background, text, ignored):
    return np.array([background, text, ignored], np.uint8)[MASK + 2 * IGNORED]


def icdar2013(prefix, image, mask, separator):
    words = ("10", "8", "30", "20", '"1,5"'), ("40", "25", "50", "35", '"###"')
    return {
        f"{prefix}_Task12_Images/{image}.jpg": PIXELS,
        f"{prefix}_Task1_GT/gt_{image}.txt": "\n".join(map(separator.join, words)),
        f"{prefix}_Task2_GT/{mask}": colored((255, 255, 255), (255, 250, 200), (9, 9, 99)),
        f"{prefix}_Task2_GT/{mask[:-4]}.txt": '255 250 200 20 14 10 8 29 19 "1"\n\n#9 9 99 45 30 40 25 49 34 ""\n',
    }


TEXTSEG_WORDS = {"0": {"text": "1,5", "bbox": np.ravel(CORNERS).tolist()}, "1": {"text": "#", "bbox": [40, 25] * 4}}
TEXTSEG = {
    "TextSeg/split.json": json.dumps({"train": ["a0"], "test": ["a1"]}),
    **{f"TextSeg/image/a{n}.jpg": PIXELS for n in "01"},
    **{f"TextSeg/semantic_label/a{n}_maskfg.png": colored(200, 100, 255) for n in "01"},
    **{f"TextSeg/annotation/a{n}_anno.json": json.dumps(TEXTSEG_WORDS) for n in "01"},
}
TOTAL_TEXT = {
    name.format(split): content
    for split in ("Train", "Test")
    for name, content in {
        "totaltext/Images/{}/img61.JPG": PIXELS,
        "groundtruth_pixel/{}/img61.jpg": colored(0, 255, 0),
        "txt_format/{}/poly_gt_img61.txt": "x: [[10 30\n 30 10]], y: [[ 8  8 20 20]], ornt: [u'h'], transcriptions: "
        "[u'1,5']\nx: [[40 50 45]], y: [[25 25 35]], ornt: [u'#'], transcriptions: [u'#']\n",
    }.items()
}
ICDAR_2013 = icdar2013("Challenge2_Training", "100", "100_GT.bmp", " ")
ICDAR_2013 |= icdar2013("Challenge2_Test", "img_1", "gt_img_1.png", ", ")
ICDAR_2015 = {
    "ch4_training_images/img_1.jpg": PIXELS,
    "ch4_training_localization_transcription_gt/gt_img_1.txt": QUADRILATERALS,
    "ch4_test_images/ch4_test_images/img_1.jpg": PIXELS,
    "Challenge4_Test_Task1_GT/gt_img_1.txt": QUADRILATERALS,
}
FOLDER = {"images/a.b.png": PIXELS, "masks/A.b.png": MASK, "words/gt_a.b.txt": QUADRILATERALS}


@pytest.mark.parametrize(
    ("load", "files", "mask", "ignored"),
    [
        (TextSeg, TEXTSEG, MASK, IGNORED),
        (TotalText, TOTAL_TEXT, MASK, None),
        (Icdar2013, ICDAR_2013, MASK, IGNORED),
        (Icdar2015, ICDAR_2015, None, None),
    ],
)
def test_each_publishers_layout(tmp_path, load, files, mask, ignored):
    for root in (None, str(tmp_path)):
        with pytest.raises(InputError, match=r"https://.*set data.root"):
            load(root)
    train, test = (load(write(tmp_path, files), split) for split in ("train", "test"))
    for (photo,) in (train, test):
        assert (photo.texts, photo.outlines[0].tolist()) == (["1,5", "###"], CORNERS)
        np.testing.assert_array_equal(photo.mask, mask)
        np.testing.assert_array_equal(photo.ignored, ignored)
    assert train.images != test.images
    train.require_trainable()
    for photos in (test, test.without_unreadable(), as_words(test)):
        with pytest.raises(InputError, match="is a test set"):
            photos.require_trainable()


@pytest.mark.parametrize("absent", ["masks", "words", "nothing"])
def test_a_photo_folder_has_masks_or_words_or_both(tmp_path, absent):
    photos = PhotoFolder(write(tmp_path, {name: file for name, file in FOLDER.items() if absent not in name}))
    (photo,) = photos
    assert (photos.has_masks, photos.has_boxes) == (absent != "masks", absent != "words")
    assert photo.boxes.tolist() == ([] if absent == "words" else [[10, 8, 30, 20], [40, 25, 50, 35]])
    np.testing.assert_array_equal(photo.mask, None if absent == "masks" else MASK)


@pytest.mark.parametrize(
    ("more", "message"),
    [({"images/c.png": PIXELS}, "no file named gt_c"), ({"images/a.b.jpg": PIXELS}, "a.b.jpg or with a.b.png")],
)
def test_a_photo_without_a_truth_of_its_own_is_refused(tmp_path, more, message):
    with pytest.raises(InputError, match=message):
        PhotoFolder(write(tmp_path, FOLDER | more))


@pytest.mark.parametrize(
    ("read", "content", "texts"),
    [
        (read_quadrilaterals, '10, 8, 30.0, 8, 3e1, 20, 10, 20, "a \\"b\\""\n\n,,,\n', ['a "b"']),
        (read_quadrilaterals, "10,8,30,8,30,20,10,20\r\ufeff10;8;30;8;30;20;10;20;a,,", ["", "a,,"]),
        (read_quadrilaterals, "2147483647,2147483647,0,2147483647,0,0,2147483647,0,###\n", []),
        (read_quadrilaterals, '"10",8,30,8,30,20,10,20,"5"" a",\n10,8,30,8,30,20,10,20,###,', ['5" a', "###"]),
        (read_quadrilaterals, "10,8,30,8,30,20,10,20,world,", ["world,"]),
        (read_rectangles, '10 8 30 20 "5\\" a, b"', ['5" a, b']),
        (read_total_text, 'x: [[10 30 30 10]], y: [[8 8 20 20]], ornt: [], transcriptions: [u"Jo\'s\\xe9"]', ["Jo'sé"]),
        (read_total_text, "x: [[1]], y: [[1]], ornt: [u'#'], transcriptions: []", []),
    ],
)
def test_word_files_as_people_save_them(tmp_path, read, content, texts):
    write(tmp_path, {"gt": content})
    assert [(word.polygon.tolist(), word.text) for word in read(tmp_path / "gt")] == [(CORNERS, t) for t in texts]


@pytest.mark.parametrize(
    ("read", "line", "message"),
    [
        (read_quadrilaterals, "10,8,30,20,word", "expected x1"),
        (read_quadrilaterals, "1,5;8;30;8;30;20;10;20;word", "expected x1"),
        (read_quadrilaterals, '"1,500",8,30,8,30,20,10,20,word', "expected x1"),
        (read_quadrilaterals, "1.500;8;30;8;30;20;10;20;word", "the point in 1.500 may mark thousands"),
        (read_quadrilaterals, "0,0,5,0,9,0,9,5,5,5,0,5,word", "more than four corners"),
        (read_quadrilaterals, "1e99,8,30,8,30,20,10,20,word", "a corner lies far outside"),
        (read_rectangles, '10,8,30,8,30,20,10,20,"word"', "expected left"),
        (read_total_text, "x: [[1 2 3]], y: [[1 2]], ornt: [u'h'], transcriptions: [u'a']", "expected x:"),
    ],
)
def test_a_line_that_cannot_be_read_is_named(tmp_path, read, line, message):
    write(tmp_path, {"gt": f"\n{line}"})
    with pytest.raises(InputError, match=f"line 2: {message}"):
        read(tmp_path / "gt")


def test_reducing_a_photo_reduces_all_its_truth():
    small = LabelledPhoto.from_polygons(PIXELS, [np.array(CORNERS)], ["a"], MASK, IGNORED).within(30)
    assert (2 * small.polygons[0]).tolist() == CORNERS
    np.testing.assert_array_equal(small.mask, MASK[::2, ::2])
    np.testing.assert_array_equal(small.ignored, IGNORED[::2, ::2] | IGNORED[1::2, 1::2])


def test_unreadable_words_are_painted_over_but_not_the_words_in_them():
    pixels, region = colored((200, 200, 200), (0, 0, 0), (0, 0, 0)), np.array([[5, 4], [55, 4], [55, 37], [5, 37]])
    photo = LabelledPhoto.from_polygons(pixels, [np.array(CORNERS), region], ["a", "###"]).without_unreadable()
    assert (photo.texts, photo.pixels[MASK].max()) == (["a"], 0)
    assert photo.pixels[IGNORED].min() > 150


def test_a_quarter_turn_is_numpys_and_its_word_is_cut_out_upright(tmp_path):
    photo = turned(LabelledPhoto(PIXELS, np.array([[10, 8, 30, 20]]), ["a"], mask=MASK, ignored=IGNORED), 90)
    for ours, original in ((photo.pixels, PIXELS), (photo.mask, MASK), (photo.ignored, IGNORED)):
        np.testing.assert_array_equal(ours, np.rot90(original, -1))
    np.testing.assert_allclose(photo.polygons[0], [[32, 10], [32, 30], [20, 30], [20, 10]], atol=1e-9)
    assert np.argwhere(photo.lines())[[0, -1]] == pytest.approx(np.array([[10, 26], [30, 26]]), abs=1)
    words = "32,10,32,30,20,30,20,10,a\n0,0,5,0,5,5,0,5,###"
    (word,) = as_words(PhotoFolder(write(tmp_path, {"images/a.png": photo.pixels, "words/gt_a.txt": words})))
    torch.testing.assert_close(word.image, as_image(PIXELS[8:20, 10:30]), atol=1e-4, rtol=0)


def test_random_turns_are_seeded_and_keep_mask_and_outline_together(tmp_path):
    photos = PhotoFolder(write(tmp_path, FOLDER))
    first, again, other = (randomly_turned(photos, 180, seed)[0] for seed in (1, 1, 2))
    np.testing.assert_array_equal(first.pixels, again.pixels)
    assert first.pixels.shape != other.pixels.shape
    for photo in (first, other):
        assert photo.mask.sum() == pytest.approx(MASK.sum(), abs=6)
        assert np.argwhere(photo.mask).mean(0)[::-1] + 0.5 == pytest.approx(photo.polygons[0].mean(0), abs=0.2)


def test_lmdb_words_count_from_one_and_join_the_databases_below_the_root(tmp_path):
    Image.fromarray(PIXELS).save(png := io.BytesIO(), "png")
    for folder, image in (("test/A", png.getvalue()), ("test/B", b"broken"), ("train/C", png.getvalue())):
        (tmp_path / folder).mkdir(parents=True)
        with lmdb.open(str(tmp_path / folder)) as store, store.begin(write=True) as transaction:
            transaction.put(b"num-samples", b"1")
            transaction.put(b"label-000000001", f"é{folder[-1]}".encode())
            transaction.put(b"image-000000001", image)
    words = LmdbWords(str(tmp_path / "test"))
    assert (words.names, words.texts) == (["A/000000001", "B/000000001"], ["éA", "éB"])
    assert torch.equal(words[0].image, as_image(PIXELS))
    assert [LmdbWords(str(tmp_path / part)).is_for_testing for part in ("", "test/A", "train")] == [True, True, False]
    with pytest.raises(InputError, match="image-000000001 is not a readable image"):
        words[1]
    (tmp_path / "train/C/data.mdb").write_bytes(b"no database")
    with pytest.raises(InputError, match="not a database of words"):
        LmdbWords(str(tmp_path / "train"))


def test_the_real_photo_folders(data_root):
    kaist, icdar = (PhotoFolder(data_root / f"{name}-photos/validation") for name in ("kaist", "icdar2015"))
    assert (len(kaist), len(icdar), icdar.has_masks) == (97, 50, False)
    stored = Image.open(data_root / "kaist-photos/validation/masks" / kaist.images[0].with_suffix(".png").name)
    np.testing.assert_array_equal(kaist[0].mask, np.asarray(stored))
