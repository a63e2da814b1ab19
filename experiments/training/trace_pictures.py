"""The pictures of the paper's appendix, for TensorBoard."""

from collections.abc import Mapping, Sequence

import numpy as np
from matplotlib import colormaps
from matplotlib.figure import Figure
from torch.utils.tensorboard import SummaryWriter

from irseg.gets.contours import in_contour_order
from irseg.gets.edges import BUCKETS

from .trace_classifiers import Scorer, TracedPhoto

_EXAMPLES = 6
_SHORTEST_SHOWN = 40
# By truth and verdict: rightly left, falsely found, missed, rightly found.
_OUTCOMES = np.array([[[70, 110, 220], [255, 60, 60]], [[255, 220, 0], [0, 255, 0]]], np.uint8)


def log_photos(board: SummaryWriter, photos: Sequence[TracedPhoto], scorers: Mapping[str, Scorer]) -> None:
    """Each photo with its lines, its edges coloured by their angle, and each classifier's verdicts. A step a photo."""
    for step, photo in enumerate(photos):
        traces = photo.traces
        hues = colormaps["hsv"](traces.angles / (2 * np.pi) + 0.5, bytes=True)[:, :3]
        marked = np.where(photo.photo.lines()[..., None], np.array([255, 0, 255], np.uint8), photo.photo.pixels)
        pictures = {"photo/marked": marked, "photo/edges": traces.paint(hues)}
        for name, scorer in scorers.items():
            verdicts = _OUTCOMES[photo.is_text.astype(int), (scorer(photo) > 0).astype(int)]
            painted = traces.paint(verdicts[traces.owners])
            pictures[f"classified/{name}"] = np.maximum(painted, photo.grey[..., None] // 4)
        for tag, picture in pictures.items():
            board.add_image(tag, picture, step, dataformats="HWC")


def log_angles(board: SummaryWriter, photos: Sequence[TracedPhoto], random: np.random.Generator) -> None:
    """Angle sequences in contour order, and histograms, of random traces of each class."""
    figures = {name: Figure((12, 4), layout="constrained") for name in ("sequences", "histograms")}
    sequences, histograms = (figure.subplots(2, _EXAMPLES, sharex=True, sharey=True) for figure in figures.values())
    for row, (label, is_text) in enumerate((("text", True), ("not text", False))):
        choices = [
            (photo, number)
            for photo in photos
            for number in np.flatnonzero((photo.is_text == is_text) & (photo.traces.lengths >= _SHORTEST_SHOWN))
        ]
        for column, choice in enumerate(random.permutation(len(choices))[:_EXAMPLES]):
            photo, number = choices[choice]
            contours, angles = in_contour_order(photo.traces), photo.traces.paint(np.degrees(photo.traces.angles))
            sequences[row, column].plot(angles[contours.y[:, number], contours.x[:, number]], ".-", color=f"C{row}")
            starts, shares = np.linspace(-180, 180, BUCKETS + 1)[:-1], photo.traces.histograms()[number]
            histograms[row, column].bar(starts, shares, 330 / BUCKETS, align="edge", color=f"C{row}")
        sequences[row, 0].set_ylabel(f"{label}: degrees")
        histograms[row, 0].set_ylabel(f"{label}: share")
    for (name, figure), label in zip(figures.items(), ("step along the contour", "angle in degrees"), strict=True):
        figure.supxlabel(label)
        board.add_figure(f"angles/{name}", figure, close=False)
