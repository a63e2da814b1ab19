import numpy as np
import pytest
import torch
from PIL import Image

from irseg import InputError
from irseg.data.boxed_words import icdar2003, svt
from irseg.data.folder import WordFolder
from irseg.data.pooled import PooledWords
from irseg.io.images import as_image
from irseg.io.label_table import read_label_table
from irseg.synthesis.words import SyntheticWords

XML = """<?xml version="1.0" encoding="ISO-8859-1"?>
<tagset><image><imageName>img/a.JPG</imageName>{lexicon}<taggedRectangles>
<taggedRectangle x="-3.0" y="4.9" width="20.0" height="900.0"><tag>Exit</tag></taggedRectangle>
<taggedRectangle x="1" y="1" width="5" height="5"><tag>caf\xe9</tag></taggedRectangle>
</taggedRectangles></image></tagset>"""


def write_scenes(xml, picture, lexicon=""):
    (xml.parent / "img").mkdir(parents=True)
    picture.save(xml.parent / "img/a.JPG")
    xml.write_text(XML.format(lexicon=lexicon), encoding="latin-1")


def test_icdar_boxes_are_clipped_filtered_and_given_wangs_lexicon(tmp_path, picture):
    write_scenes(tmp_path / "SceneTrialTest/words.xml", picture)
    (tmp_path / "icdarTestLex/lex50").mkdir(parents=True)
    (tmp_path / "icdarTestLex/lex50/I00000.jpg.txt").write_text("EXIT\r\nOPEN\r\n")
    (word,) = icdar2003(str(tmp_path))
    assert word.text == "Exit"
    assert torch.equal(word.image, as_image(tmp_path / "SceneTrialTest/img/a.JPG")[:, 4:, :17])
    assert icdar2003(str(tmp_path / "SceneTrialTest"), standard_filter=False).texts == ["Exit", "café"]
    assert icdar2003(str(tmp_path / "SceneTrialTest")).lexicons[0] == ("EXIT", "OPEN")


def test_svt_as_unpacked_from_its_archive(tmp_path, picture):
    write_scenes(tmp_path / "svt1/train.xml", picture, "<lex>EXIT,BAR</lex>")
    assert svt(str(tmp_path)).lexicons[0] == ("EXIT", "BAR")


@pytest.mark.parametrize(
    ("load", "advice"), [(icdar2003, "Download.*words.xml"), (svt, "Download.*train.xml"), (WordFolder, "labels.tsv")]
)
def test_a_missing_set_says_what_is_expected(tmp_path, load, advice):
    for root in (None, str(tmp_path)):
        with pytest.raises(InputError, match=advice):
            load(root)


def test_the_real_sets_have_their_published_sizes(data_root):
    root = str(data_root)
    test = icdar2003(root)
    assert (len(test), len(icdar2003(root, standard_filter=False)), len(svt(root))) == (860, 1107, 257)
    assert len({text.lower() for text in test.texts}) == 563
    fitting, tuning, train = ({p.path for p in icdar2003(root, s).photos} for s in ("fitting", "tuning", "train"))
    assert fitting ^ tuning == train
    assert len(train) == 249


@pytest.mark.parametrize(
    "table",
    [
        "image\ttext\na.png\tNA\nb.png\t007\nc.png\t=A1\n",
        "\ufeffImage;TEXT\r\na.png;NA\r\n;\r\n\r\nb.png;007\r\nc.png;=A1",
        'My words, 2027\n\n"text","id","image"\n"NA",1,a.png\n007,2, b.png\n=A1,3,c.png,,\n',
        "sep=;\r;image ; text\r;a.png;NA\r;b.png;007\r;b.png;007\r;c.png;=A1\r",
    ],
)
def test_label_tables_as_people_save_them(tmp_path, table):
    (tmp_path / "t").write_bytes(table.encode())
    assert read_label_table(tmp_path / "t") == {"a.png": "NA", "b.png": "007", "c.png": "=A1"}


@pytest.mark.parametrize(
    ("table", "message"),
    [
        (b"a.png\tword\n", "no header"),
        (b"image\ttext\n", "no rows"),
        (b'image\ttext\na.png\t"Hi\nb.png\tthere"\n', "line 2: a cell that starts with a quote"),
        (b"image,text\na.png,1,000\n", "line 2: more cells"),
        (b"image,text\na.png\n", "line 2: fewer cells"),
        (b"image,text\na.png,x\na.png,y\n", "line 3: a.png is listed twice"),
        ("image\ttext\n".encode("utf-16"), "not UTF-8"),
    ],
)
def test_an_ambiguous_table_names_the_cause(tmp_path, table, message):
    (tmp_path / "t").write_bytes(table)
    with pytest.raises(InputError, match=message):
        read_label_table(tmp_path / "t")


def test_a_word_folder_matches_names_loosely_and_reads_zero_one_masks(tmp_path, picture, easy_words):
    for part in ("images", "masks"):
        (tmp_path / part).mkdir()
    picture.save(tmp_path / "images/Sign.JPG")
    Image.fromarray(easy_words[0].mask.numpy().astype(np.uint8)).save(tmp_path / "masks/Sign.png")
    (tmp_path / "labels.tsv").write_text("image\ttext\nimages\\sign.jpg\tHello\n")
    (word,) = WordFolder(str(tmp_path))
    assert (WordFolder(str(tmp_path)).names, word.text) == (["Sign.JPG"], "Hello")
    assert torch.equal(word.mask, easy_words[0].mask)
    (tmp_path / "labels.tsv").write_text("image\ttext\nother.png\tHello\n")
    with pytest.raises(InputError, match=r"lists other\.png"):
        WordFolder(str(tmp_path))


def test_pooled_sets_keep_their_words_in_order_under_distinct_names():
    first, second = SyntheticWords(2, 16), SyntheticWords(3, 16, seed=1)
    pooled = PooledWords({"a": first, "none": None, "b": second})
    assert ([word.text for word in pooled], len(set(pooled.names))) == (first.texts + second.texts, 5)
    assert torch.equal(pooled[3].image, second[1].image)
