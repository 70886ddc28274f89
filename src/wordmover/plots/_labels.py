"""Labels beside points, which never overlap.

They are placed anew at each draw, since layout, resizing and zooming all move the points after the
plot function has returned. A label that finds no room is hidden; the first in the list chooses first.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.backend_bases import RendererBase
from matplotlib.text import Annotation, Text

from wordmover._support.arrays import Array, Floats
from wordmover.plots._style import FAINT, literal

_DIRECTIONS = np.array([(0, 1), (0, -1), (1, 0), (-1, 0), (1, 1), (-1, 1), (1, -1), (-1, -1)], dtype=float)
_PADDING = np.array([2.0, 1.0])
_NEAR = 2.0
_GAPS = (_NEAR, 11.0, 22.0)  # points between a marker and its label; past the first, a line joins them


class Label(NamedTuple):
    text: str
    point: Floats
    radius: float  # of the marker there, in points
    color: str
    is_minor: bool = False  # a minor label is small, and is hidden unless it fits right beside its point


class Labels(Artist):
    """Places the labels just before they are drawn, clear of the `obstacles` where there is room.

    Each obstacle is a row `(x, y, radius)`, with the radius in points.
    """

    zorder = -1

    def __init__(self, ax: Axes, labels: Sequence[Label], obstacles: Floats) -> None:
        super().__init__()
        self._ax, self._labels, self._obstacles = ax, labels, obstacles
        style = literal(label.text for label in labels)
        self._texts = [_annotate(ax, label) for label in labels]
        for text in self._texts:
            text.set(**style)
        self.set_in_layout(False)

    def draw(self, renderer: RendererBase) -> None:
        scale = self._ax.figure.dpi / 72
        frame = np.divide(self._ax.bbox.extents, scale)
        centres = self._ax.transData.transform(self._obstacles[:, :2]) / scale
        obstacles = _boxes(centres, self._obstacles[:, 2:])
        taken = np.empty((0, 4))
        for label, text in zip(self._labels, self._texts, strict=True):
            point = self._ax.transData.transform(label.point) / scale
            text.set_visible(bool(_inside(_boxes(point[None], np.zeros(2)), frame)[0]))
            if not text.get_visible():
                continue
            half = np.divide(Text.get_window_extent(text, renderer).size, 2 * scale) + _PADDING
            offsets, gaps = _candidates(label, half)
            boxes = _boxes(point + offsets, half)
            free = _inside(boxes, frame) & ~_overlaps(boxes, taken).any(axis=1)
            covered = _overlaps(boxes, obstacles).sum(axis=1) / (4 * half.prod())
            best = np.where(free, np.minimum(covered, 1) + gaps / 100, np.inf).argmin()
            text.set_visible(bool(free[best] and not (label.is_minor and covered[best])))
            if text.get_visible():
                text.xyann = tuple(offsets[best])
                if text.arrow_patch:
                    text.arrow_patch.set_visible(gaps[best] > _NEAR)
                taken = np.vstack([taken, boxes[best]])


def _annotate(ax: Axes, label: Label) -> Annotation:
    leader = {"arrowstyle": "-", "color": FAINT, "linewidth": 0.5, "shrinkA": 0, "shrinkB": label.radius}
    return ax.annotate(
        label.text,
        (label.point[0], label.point[1]),
        (0, 0),
        textcoords="offset points",
        arrowprops=None if label.is_minor else leader,
        ha="center",
        va="center",
        color=label.color,
        fontsize=7.5 if label.is_minor else 9.5,
        bbox={"pad": 0.5, "facecolor": ax.get_facecolor(), "edgecolor": "none", "alpha": 0.7},
        in_layout=False,
        zorder=5,
    )


def _candidates(label: Label, half: Floats) -> tuple[Floats, Floats]:
    """Offsets from the point to the label's centre, and the gap that each leaves."""
    gaps = np.array(_GAPS[:1] if label.is_minor else _GAPS)
    units = _DIRECTIONS / np.linalg.norm(_DIRECTIONS, axis=1, keepdims=True)
    offsets = np.vstack([units * (label.radius + gap) + _DIRECTIONS * half for gap in gaps])
    return offsets, np.repeat(gaps, len(_DIRECTIONS))


def _boxes(centres: Floats, half: Floats) -> Floats:
    return np.hstack([centres - half, centres + half])


def _inside(boxes: Floats, frame: Floats) -> Array:
    return np.asarray(((boxes[:, :2] >= frame[:2]) & (boxes[:, 2:] <= frame[2:])).all(axis=1))


def _overlaps(boxes: Floats, others: Floats) -> Floats:
    """The area that each box shares with each of the others."""
    low = np.maximum(boxes[:, None, :2], others[None, :, :2])
    high = np.minimum(boxes[:, None, 2:], others[None, :, 2:])
    return np.asarray(np.maximum(high - low, 0).prod(axis=2))
