"""The names along a heat map's axes, which never overlap."""

import numpy as np
from matplotlib.axis import Axis
from matplotlib.ticker import FuncFormatter, Locator

from wordmover._support.arrays import Floats
from wordmover.plots._style import literal, size_in_points, text_widths

TICK_FONT = 8.5


def label_axis(axis: Axis, labels: list[str], mass: Floats | None, side: str) -> None:
    """Name the rows or the columns. Without `mass` the names are numbers, and some of them are enough."""
    room = 1.2 * TICK_FONT
    rotation = 0
    if axis is axis.axes.xaxis:
        widest = (text_widths(labels).max() + 0.5) * TICK_FONT
        if mass is None or widest * len(labels) <= 0.9 * size_in_points(axis.axes)[0]:
            room = widest
        else:
            rotation = 90
    axis.set_major_locator(_SpacedLocator(len(labels), mass, room))
    axis.set_major_formatter(FuncFormatter(lambda place, _: _literal_tick(labels, round(place))))
    families = literal(labels)["fontfamily"]
    axis.set_tick_params(labelsize=TICK_FONT, labelrotation=rotation, labelfontfamily=families)
    axis.set_label_text(side, fontsize=9)


def _literal_tick(labels: list[str], place: int) -> str:
    # Ticks are made anew as the view changes, and do not inherit `parse_math`.
    return labels[place].replace("$", r"\$") if 0 <= place < len(labels) else ""


class _SpacedLocator(Locator):
    """Places ticks at least `room` points apart: at the heaviest piles, or evenly if `mass` is None."""

    def __init__(self, count: int, mass: Floats | None, room: float) -> None:
        self._count, self._mass, self._room = count, mass, room

    def __call__(self) -> list[float]:
        assert isinstance(self.axis, Axis)
        low, high = sorted(self.axis.get_view_interval())
        width, height = size_in_points(self.axis.axes)
        length = height if self.axis is self.axis.axes.yaxis else width
        apart = self._room * (high - low) / length
        if self._mass is None:
            step = next((step for step in (1, 2, 5, 10, 20, 50, 100) if step >= apart), int(apart) + 1)
            return list(range(0, self._count, step))
        ticks: list[float] = []
        for line in np.argsort(-self._mass, kind="stable"):
            if low <= line <= high and all(abs(line - tick) >= apart for tick in ticks):
                ticks.append(line)
        return sorted(ticks)
