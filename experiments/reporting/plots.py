"""A table as a figure."""

import io
import math
import re

import matplotlib
import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from irseg.console import one_line

from .tables import Estimate, Table

_PANELS_ACROSS = 3
_MARKERS = "osD^vP"


def plot(table: Table, formats: tuple[str, ...] = ("png", "pdf")) -> dict[str, bytes]:
    """The files of a figure with a panel for each measured metric, or none if the table has no such metric.

    The label with the most values is the axis, and the others make the series.
    """
    frame = table.rows
    metrics = [key for key in table.estimates if any(isinstance(cell.mean, float) for cell in frame[key].dropna())]
    if not metrics:
        return {}
    axis = max(table.labels, key=lambda key: frame[key].nunique(), default="")
    others = [key for key in table.labels if key != axis and frame[key].nunique() > 1]
    names = [one_line(" ".join(f"{key}={row[key]}" for key in others)) for _, row in frame.iterrows()]
    frame = frame.set_index(frame[axis] if axis else pd.Index([""]))
    places = list(frame.index.unique())
    columns, rows = min(len(metrics), _PANELS_ACROSS), math.ceil(len(metrics) / _PANELS_ACROSS)
    # Settings may hold dollar signs.
    with matplotlib.rc_context({"text.parse_math": False, "pdf.fonttype": 42}):
        figure = Figure((max(6, 4.2 * columns), (2.6 + 0.12 * len(places)) * rows + 0.9), layout="constrained")
        for number, metric in enumerate(metrics):
            series = {name: points.dropna() for name, points in frame[metric].groupby(np.array(names), sort=False)}
            _panel(figure.add_subplot(rows, columns, number + 1), series, places, axis, metric)
        figure.suptitle(one_line(table.title))
        if others:
            figure.legend(
                *figure.axes[0].get_legend_handles_labels(), loc="outside lower center", ncols=columns, frameon=False
            )
        files = {name: io.BytesIO() for name in formats}
        for name, file in files.items():
            figure.savefig(file, format=name, dpi=130)
            figure.set_layout_engine("none")  # Laying it out is most of the work, and once is enough.
    return {name: file.getvalue() for name, file in files.items()}


def _panel(axes: Axes, series: dict[str, pd.Series], places: list[str], axis: str, metric: str) -> None:
    """Curves along a setting that is a number, and otherwise a row of points for each of its values."""
    is_numeric = len(places) > 1 and all(re.fullmatch(r"-?[0-9]+(\.[0-9]*)?(e[-+]?[0-9]+)?", text) for text in places)
    for number, (label, points) in enumerate(series.items()):
        order = sorted(points.index, key=float) if is_numeric else list(points.index)
        means, bars = [points[place].mean for place in order], [_bar(points[place]) for place in order]
        errors = [[bar[side] for bar in bars] for side in (0, 1)]
        marker, color = _MARKERS[number % len(_MARKERS)], f"C{number}"
        if is_numeric:
            axes.errorbar(list(map(float, order)), means, errors, marker=marker, color=color, label=label, capsize=2)
        else:
            heights = [places.index(place) + 0.5 * ((number + 0.5) / len(series) - 0.5) for place in order]
            axes.errorbar(means, heights, xerr=errors, fmt=marker, color=color, label=label, capsize=2)
    if is_numeric:
        axes.set(xlabel=axis, ylabel=metric)
    else:
        axes.set_yticks(range(len(places)), list(map(one_line, places)))
        axes.set(xlabel=metric, ylabel=axis, ylim=(len(places) - 0.5, -0.5))
    axes.grid(alpha=0.3)


def _bar(estimate: Estimate) -> tuple[float, float]:
    if estimate.low is None or estimate.high is None:
        return (estimate.sd or 0,) * 2
    return max(0, estimate.mean - estimate.low), max(0, estimate.high - estimate.mean)
