"""The room around a line of text that new text may fill."""

from dataclasses import dataclass

import numpy as np

# In heights: the gap that is left to an edge, and to a word or a busy background, beside the line and above it.
_GAP_TO_EDGE, _GAPS = 0.08, (0.32, 0.12)
# A word within this many heights is the line's next.
_NEXT_WORD = 1.0


@dataclass(frozen=True)
class Room:
    """
    Attributes:
        box: left, top, right and bottom.
        anchor: the x at which new text starts or, if `ends` is set, ends; None centres it on the old.
    """

    box: np.ndarray
    anchor: float | None = None
    ends: bool = False

    @staticmethod
    def around(box: np.ndarray, limits: np.ndarray) -> "Room":
        """The old line's box, grown to each side for as long as nothing is in the way.

        Args:
            limits: (H, W, 3) shares of busy background, of other words, and of what is out of bounds.
        """
        left, top, right, bottom = box.tolist()
        height, inset, room, neighbours = bottom - top, (bottom - top) // 8, [], []
        # The old letters may reach out of a box, but the new ones stay in it.
        if len(within := left + np.flatnonzero(limits[(top + bottom) // 2, left:right, 2] < 0.5)) > (right - left) / 2:
            left, right = int(within[0]), int(within[-1]) + 1
        profiles = limits[top + inset : bottom - inset].mean(0), limits[:, left:right].mean(1)
        for profile, (low, high), gap in zip(profiles, ((left, right), (top, bottom)), _GAPS, strict=True):
            lows, highs = [], []
            for stops, share in zip((profile > [0.2, 0.02, 0.05]).T, (gap, gap, _GAP_TO_EDGE), strict=True):
                places = np.flatnonzero(stops)
                lows.append(places[places < low].max(initial=-np.iinfo(np.int32).max) + 1 + share * height)
                highs.append(places[places >= high].min(initial=np.iinfo(np.int32).max) - share * height)
            first, end = max(*lows, _GAP_TO_EDGE * height), min(*highs, len(profile) - _GAP_TO_EDGE * height)
            room.append((min(low, first), max(high, end)))
            neighbours.append((low - lows[1] < _NEXT_WORD * height, highs[1] - high < _NEXT_WORD * height))
        follows, precedes = neighbours[0]
        anchor = None if follows == precedes else left if follows else right
        return Room(np.array(room, float).T.ravel(), anchor, bool(precedes))
