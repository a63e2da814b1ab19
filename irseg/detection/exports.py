"""Detections in the formats of other tools: COCO JSON, ICDAR's text files, and PAGE XML."""

import json
import re
import xml.etree.ElementTree as ET
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from datetime import UTC, datetime
from typing import Any

import cv2
import numpy as np

from irseg.detection.result import Detection, FoundWord
from irseg.detection.word_strokes import height_of, strokes_of_words
from irseg.imaging.outlines import Window

_PAGE = "http://schema.primaresearch.org/PAGE/gts/pagecontent/2019-07-15"
_NOT_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
_MOST_DEGREES_IN_A_REGION = 20


def coco_json(photos: Iterable[tuple[str, Detection]]) -> str:
    """One COCO file for pairs of a photo's file name and its words. It holds one photo's mask at a time.

    A word's `segmentation` is its strokes in run lengths or, if the detection has no mask, its polygon.
    """
    images: list[dict[str, Any]] = []
    annotations: list[dict[str, Any]] = []
    for image_id, (name, detection) in enumerate(photos, 1):
        images.append({"id": image_id, "file_name": name, "height": detection.size[0], "width": detection.size[1]})
        for word, shape in zip(detection.words, _coco_shapes(detection), strict=True):
            own = {key: value for key, value in vars(word).items() if value is not None and key != "box"}
            ids = {"id": len(annotations) + 1, "image_id": image_id, "category_id": 1, "iscrowd": 0}
            annotations.append(ids | {"bbox": word.box} | shape | own)
    content = {
        "format": "irseg-coco",
        "info": {"description": "Words found by irseg"},
        "categories": [{"id": 1, "name": "word"}],
    }
    return json.dumps(content | {"images": images, "annotations": annotations}, allow_nan=False) + "\n"


def _coco_shapes(detection: Detection) -> Iterator[dict[str, Any]]:
    polygons = [np.array(word.polygon, float) for word in detection.words]
    if detection.mask is None:
        for polygon in polygons:
            yield {"segmentation": [polygon.ravel().tolist()], "area": cv2.contourArea(polygon.astype(np.float32))}
    else:
        for window, strokes in strokes_of_words(detection.mask.cpu().numpy(), polygons):
            counts = _packed(_run_lengths(strokes, window, detection.size))
            yield {"segmentation": {"size": detection.size, "counts": counts}, "area": int(strokes.sum())}


def _run_lengths(strokes: np.ndarray, window: Window, size: tuple[int, int]) -> np.ndarray:
    """Of background and strokes in turn, down each column of a photo that is empty outside the window."""
    columns, rows = np.nonzero(np.diff(strokes.T, prepend=False, append=False))
    # A run that ends at the foot of a column and one that starts the next are one run.
    places, times = np.unique((columns + window[1].start) * size[0] + rows + window[0].start, return_counts=True)
    end = size[0] * size[1]
    return np.diff(places[(times == 1) & (places < end)], prepend=0, append=end)


def _packed(runs: np.ndarray) -> str:
    """COCO's string: from the fourth on each run less the last of its kind, five signed bits to a character."""
    characters = []
    for value in np.concatenate([runs[:3], runs[3:] - runs[1:-2]]).tolist():
        while not -16 <= value < 16:
            characters.append(48 + 32 + value % 32)
            value >>= 5
        characters.append(48 + value % 32)
    return bytes(characters).decode()


def icdar_text(detection: Detection) -> str:
    """The content of res_NAME.txt: a line `x1,y1,…,x4,y4` for each word, with `,text` if the words were read."""
    lines = []
    for word in detection.words:
        cells = list(map(str, _four_corners(word).round().astype(int).ravel()))
        if word.text is not None:
            text = " ".join(word.text.splitlines())
            if "," in text or '"' in text or text != text.strip():
                text = '"' + text.replace("\\", "\\\\").replace('"', '\\"') + '"'
            cells.append(text)
        lines.append(",".join(cells) + "\r\n")
    return "".join(lines)


def _four_corners(word: FoundWord) -> np.ndarray:
    """A curved word gets the smallest rectangle around it, starting the side that runs most nearly its way."""
    polygon = np.array(word.polygon, np.float32)
    if len(polygon) == 4:
        return polygon
    corners = cv2.boxPoints(cv2.minAreaRect(polygon))  # Clockwise.
    sides, angle = np.roll(corners, -1, 0) - corners, np.radians(word.direction)
    return np.roll(corners, -np.cos(np.arctan2(sides[:, 1], sides[:, 0]) - angle).argmax(), 0)


def page_xml(name: str, detection: Detection, created: datetime | None = None) -> str:
    """PAGE XML of 2019-07-15 for the photo whose file is `name`. `created` is now, unless given."""
    height, width = detection.size
    root = ET.Element("PcGts", xmlns=_PAGE)
    metadata, time = ET.SubElement(root, "Metadata"), (created or datetime.now(UTC)).isoformat(timespec="seconds")
    for tag, text in (("Creator", "irseg"), ("Created", time), ("LastChange", time)):
        ET.SubElement(metadata, tag).text = text
    page = ET.SubElement(root, "Page", imageFilename=name, imageWidth=str(width), imageHeight=str(height))

    def add(parent: ET.Element, tag: str, key: str, words: Sequence[FoundWord]) -> ET.Element:
        points = np.vstack([word.polygon for word in words]).round().clip(0, (width, height)).astype(np.int32)
        hull = points if tag == "Word" else cv2.convexHull(points)[:, 0]
        element = ET.SubElement(parent, tag, id=key)
        coords = ET.SubElement(
            element, "Coords", points=" ".join(f"{x},{y}" for x, y in (hull if len(hull) > 2 else points))
        )
        if tag == "Word":
            coords.set("conf", f"{words[0].score:.4f}")
        return element

    for number, lines in enumerate(_regions(detection.words)):
        region = add(page, "TextRegion", f"r{number}", [word for line in lines for word in line])
        region.set("orientation", f"{180 - (180 + round(lines[0][0].direction, 1)) % 360:.1f}")
        for words in lines:
            line = add(region, "TextLine", f"l{words[0].line}", words)
            for place, word in enumerate(words):
                _add_text(add(line, "Word", f"l{word.line}w{place}", [word]), [[word]])
            _add_text(line, [words])
        _add_text(region, lines)
    ET.indent(root)
    # A parser would turn a bare carriage return into a newline.
    text = _NOT_IN_XML.sub("\ufffd", ET.tostring(root, "unicode")).replace("\r", "&#13;")
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{text}\n'


def _add_text(element: ET.Element, lines: Sequence[Sequence[FoundWord]]) -> None:
    """The confidence is that all the words are right."""
    read = [word for line in lines for word in line if word.text is not None]
    if read:
        equivalent = ET.SubElement(element, "TextEquiv")
        if confidences := [word.confidence for word in read if word.confidence is not None]:
            equivalent.set("conf", f"{np.prod(confidences):.4f}")
        texts = (" ".join(word.text for word in line if word.text) for line in lines)
        ET.SubElement(equivalent, "Unicode").text = "\n".join(texts)


def _regions(words: Sequence[FoundWord]) -> list[list[list[FoundWord]]]:
    """The words by region and line. Lines that run the same way, less than a height apart, share a region."""
    # Slow to import, and only this format needs them.
    import shapely
    from scipy.cluster.hierarchy import DisjointSet

    outlines = [np.array(word.polygon, float) for word in words]
    shapes = np.array([shapely.MultiPoint(outline).convex_hull for outline in outlines], object)
    heights, groups = np.array(list(map(height_of, outlines))), DisjointSet(word.line for word in words)
    for a, b in shapely.STRtree(shapes).query(shapely.buffer(shapes, heights), "intersects").T:
        turn = abs((words[a].direction - words[b].direction + 180) % 360 - 180)
        if heights[a] <= heights[b] and turn < _MOST_DEGREES_IN_A_REGION:
            groups.merge(words[a].line, words[b].line)
    regions: dict[int, dict[int, list[FoundWord]]] = defaultdict(lambda: defaultdict(list))
    for word in words:
        regions[groups[word.line]][word.line].append(word)
    return [list(lines.values()) for lines in regions.values()]
