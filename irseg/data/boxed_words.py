"""ICDAR 2003 and Street View Text: photographs with word boxes, in the XML that their publishers ship."""

import functools
import xml.etree.ElementTree as ET
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

import numpy as np

from irseg.data.photos import LabelledPhoto, PhotoSet
from irseg.data.words import Word, WordSet, passes_standard_filter
from irseg.errors import InputError, require
from irseg.io.files import read_text
from irseg.io.images import as_image
from irseg.io.pictures import decode

_ICDAR_HELP = (
    "Download the scene sets TrialTrain and TrialTest of the ICDAR 2003 Robust Reading Competitions from "
    "http://www.iapr-tc11.org/mediawiki/index.php/ICDAR_2003_Robust_Reading_Competitions, unpack them, and set "
    "data.root to the folder that holds SceneTrialTrain/words.xml and SceneTrialTest/words.xml."
)
_SVT_HELP = (
    "Download svt.zip from http://www.iapr-tc11.org/mediawiki/index.php/The_Street_View_Text_Dataset, unpack it, and "
    "set data.root to the folder that holds train.xml, test.xml and img/."
)
# The test set has this very file under another name.
_ICDAR_TRAIN_LEAK = "aPICT0002.JPG"


@dataclass(frozen=True)
class Box:
    """A word in a photo, in whole pixels. It may reach outside the photo."""

    x: int
    y: int
    width: int
    height: int
    text: str


@dataclass(frozen=True)
class Photo:
    """An annotated photograph, with its place in the XML file."""

    number: int
    path: Path
    boxes: tuple[Box, ...]
    lexicon: tuple[str, ...] | None


def read_photos(xml: Path) -> list[Photo]:
    """The photos that an ICDAR 2003 or SVT annotation file lists."""

    def read_box(node: ET.Element) -> Box:
        x, y, width, height = (int(float(node.attrib[key])) for key in ("x", "y", "width", "height"))
        return Box(x, y, width, height, node.findtext("tag", ""))

    def read_photo(number: int, node: ET.Element) -> Photo:
        lexicon = tuple(word.strip() for word in node.findtext("lex", "").split(",") if word.strip())
        boxes = tuple(map(read_box, node.iter("taggedRectangle")))
        return Photo(number, xml.parent / node.findtext("imageName", "").strip(), boxes, lexicon or None)

    try:
        return [read_photo(number, node) for number, node in enumerate(ET.parse(xml).getroot())]
    except (ET.ParseError, KeyError, ValueError) as error:
        raise InputError(f"{xml}: not a readable annotation file ({type(error).__name__}: {error})") from error


class BoxedWords(WordSet):
    """The word boxes of some photos, cut out.

    Args:
        standard_filter: keep only words of three or more letters or digits.
        is_complete: whether all the text in the photos has a box.
        sources: the files and folders that any of the set's splits reads.
    """

    def __init__(
        self,
        name: str,
        photos: Sequence[Photo],
        standard_filter: bool,
        is_complete: bool = True,
        sources: Sequence[Path] = (),
    ) -> None:
        self.sources = [path for path in sources if path.exists()]
        self.name = name
        self.is_complete = is_complete
        self.photos = photos
        self._boxes = [
            (photo, number, box)
            for photo in photos
            for number, box in enumerate(photo.boxes)
            if not standard_filter or passes_standard_filter(box.text)
        ]
        require(bool(self._boxes), f"{name} has no word boxes")
        # Boxes count in the pixels as they are stored, whatever the EXIF tag says.
        self._decode = functools.lru_cache(maxsize=1)(functools.partial(decode, upright=False))

    @property
    def texts(self) -> list[str]:
        return [box.text for _, _, box in self._boxes]

    @property
    def names(self) -> list[str]:
        return [f"{photo.number:03d}-{number:02d}" for photo, number, _ in self._boxes]

    @property
    def lexicons(self) -> list[tuple[str, ...] | None]:
        return [photo.lexicon for photo, _, _ in self._boxes]

    def __getitem__(self, index: int) -> Word:
        photo, _, box = self._boxes[index]
        picture = self._decode(photo.path)
        left, top = max(0, box.x), max(0, box.y)
        right, bottom = min(picture.width, box.x + box.width), min(picture.height, box.y + box.height)
        require(left < right and top < bottom, f"{photo.path}: the box of {box.text!r} lies outside the photo")
        image = as_image(picture.crop((left, top, right, bottom)))
        return Word(image, box.text)

    def unfiltered(self) -> WordSet:
        return BoxedWords(self.name, self.photos, False, self.is_complete, self.sources)

    def whole_photos(self) -> PhotoSet:
        return BoxedPhotos(self.name, self.photos, self.is_complete)


class BoxedPhotos(PhotoSet):
    """Photos with all their word boxes, whatever the filter on words."""

    def __init__(self, name: str, photos: Sequence[Photo], is_complete: bool) -> None:
        self.name = name
        self.photos = photos
        self.is_complete = is_complete

    @property
    def names(self) -> list[str]:
        return [f"{photo.number:03d}" for photo in self.photos]

    def __len__(self) -> int:
        return len(self.photos)

    def __getitem__(self, index: int) -> LabelledPhoto:
        photo = self.photos[index]
        pixels = np.asarray(decode(photo.path, upright=False).convert("RGB"))
        boxes = np.array([[b.x, b.y, b.x + b.width, b.y + b.height] for b in photo.boxes], float).reshape(-1, 4)
        return LabelledPhoto(pixels, boxes.clip(0, pixels.shape[1::-1] * 2), [box.text for box in photo.boxes])


def _find(root: str | None, file: str, folders: Sequence[str], advice: str) -> Path:
    require(root is not None, f"data.root is not set. {advice}")
    base = Path(str(root)).expanduser().resolve()
    for folder in folders:
        if (path := (base / folder).resolve() / file).is_file():
            return path
    raise InputError(f"found no {file} in {base}. {advice}")


def icdar2003(
    root: str | None, split: Literal["test", "train", "fitting", "tuning"] = "test", standard_filter: bool = True
) -> BoxedWords:
    """The scene sets of ICDAR 2003 (Lucas et al.), with Wang's lexicons where they lie beside the test set.

    `fitting` and `tuning` divide `train`. Neighbouring photos often show one sign, so `tuning` is every fourth run of
    ten photos.
    """
    folder = "SceneTrialTest" if split == "test" else "SceneTrialTrain"
    xml = _find(root, f"{folder}/words.xml", ["", "icdar2003", ".."], _ICDAR_HELP)
    photos = read_photos(xml)
    if split == "test" and (lexicons := xml.parents[1] / "icdarTestLex" / "lex50").is_dir():
        photos = [
            replace(photo, lexicon=tuple(read_text(lexicons / f"I{photo.number:05d}.jpg.txt").split()))
            if (lexicons / f"I{photo.number:05d}.jpg.txt").is_file()
            else photo
            for photo in photos
        ]
    if split in ("fitting", "tuning"):
        photos = [photo for photo in photos if (photo.number // 10 % 4 == 3) == (split == "tuning")]
    if split != "test":
        photos = [photo for photo in photos if photo.path.name != _ICDAR_TRAIN_LEAK]
    sources = [xml.parents[1] / part for part in ("SceneTrialTrain", "SceneTrialTest", "icdarTestLex")]
    return BoxedWords(f"icdar2003-{split}", photos, standard_filter, sources=sources)


def svt(root: str | None, split: Literal["train", "test"] = "train", standard_filter: bool = True) -> BoxedWords:
    """Street View Text (Wang and Belongie 2010), with its lexicon for each photo."""
    xml = _find(root, f"{split}.xml", ["", "svt", "svt1", "svt/svt1"], _SVT_HELP)
    sources = [xml.parent / part for part in ("train.xml", "test.xml", "img")]
    return BoxedWords(f"svt-{split}", read_photos(xml), standard_filter, is_complete=False, sources=sources)
