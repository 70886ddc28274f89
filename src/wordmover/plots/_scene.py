"""Piles at places in a plane, and the moves between them: what `flow` and `word_map` both draw."""

from collections.abc import Sequence

import numpy as np
from matplotlib import rcParams
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.lines import Line2D
from matplotlib.patches import FancyArrowPatch

from wordmover._explanation.explanation import Explanation
from wordmover._support.arrays import Floats
from wordmover._support.wording import SIDES, short
from wordmover._transport.moves import Moves
from wordmover._transport.plan import Piles, Plan
from wordmover.plots._labels import Label, Labels
from wordmover.plots._reading import masses, names
from wordmover.plots._style import COSTLIEST, FAINT, MOVE, SOURCE, TARGET, literal, size_in_points

_ADVICE = "Draw it with plots.heatmaps or plots.alignment."
_FEW = 12  # masses are written out for up to this many piles or moves
_MOST_NUMBERS = 30  # up to this many unlabelled piles are labelled with their row numbers
_CLOUD = 5000  # more piles than this are drawn as a faint backdrop to the moves


def piles_of(plan: Plan) -> tuple[Piles, Piles]:
    if plan.source is None or plan.target is None:
        raise ValueError(f"Only a plan from wm.move or Mover.explain has piles to place. {_ADVICE}")
    if plan.source.points.shape[1] != plan.target.points.shape[1]:
        raise ValueError(f"The two sets of piles differ in dimensions, so they share no map. {_ADVICE}")
    return plan.source, plan.target


class Scene:
    """The piles and moves to draw. `places`, `mass` and `names` list the sources, then the targets."""

    def __init__(self, plan: Plan, places: Floats, moves: Moves | None) -> None:
        self.plan, self.places, self.moves = plan, places, moves
        self.sources = plan.shape[0]
        self.mass = np.concatenate(masses(plan))
        self.names = [name for side in names(plan) for name in side]
        # Each move's two piles, as rows of `places`.
        self.ends = (
            np.column_stack([moves.rows, self.sources + moves.columns]) if moves else np.empty((0, 2), int)
        )
        self.costliest = moves.costliest if moves else None

    def draw(
        self, ax: Axes, *, most_labels: int, scale: float = 1.0, more_labels: Sequence[Label] = ()
    ) -> None:
        """Draw on `ax`, with markers and lines `scale` times their usual size."""
        areas = self._areas(ax) * scale**2
        radii = np.sqrt(areas / np.pi)
        is_cloud = len(areas) > _CLOUD
        sources, targets = slice(self.sources), slice(self.sources, None)
        # Matplotlib's size is the square of a marker's width, which for a disc is not its area.
        for side, marker, color, size in ((targets, "s", TARGET, 1), (sources, "o", SOURCE, 4 / np.pi)):
            x, y = self.places[side].T
            markers = ax.scatter(
                x, y, size * areas[side], marker=marker, color=color, alpha=0.3 if is_cloud else 0.8
            )
            markers.set(linewidth=0.5, zorder=1 if is_cloud else 3, in_layout=False, rasterized=is_cloud)
        obstacles = [np.column_stack([self.places, radii])[np.argsort(-radii)[:_CLOUD]]]
        if self.moves:
            widest = min(0.55 * radii.max(), 7.0)
            widths = np.maximum(widest * self.moves.mass / self.moves.mass.max(), 0.25)
            obstacles.append(self._draw_moves(ax, widths, radii))
        labels = [*self._pile_labels(radii, most_labels), *self._move_labels(), *more_labels]
        ax.add_artist(Labels(ax, labels, np.vstack(obstacles)))

    def legend(self, ax: Axes) -> None:
        source, target = SIDES.values() if isinstance(self.plan, Explanation) else SIDES
        handles = [
            Line2D([], [], linestyle="", marker="o", color=SOURCE, label=source),
            Line2D([], [], linestyle="", marker="s", color=TARGET, label=target),
        ]
        if self.moves and self.costliest is not None:
            start, end = (short(self.names[pile], 16) for pile in self.ends[self.costliest])
            label = f"costliest move: {start} → {end} (cost {self.moves.cost[self.costliest]:.3g})"
            handles.append(Line2D([], [], color=COSTLIEST, linewidth=2.5, label=label))
        legend = ax.legend(
            handles=handles,
            loc="upper left",
            bbox_to_anchor=(0, 0),
            borderaxespad=0.3 if len(ax.get_xticks()) == 0 else 2,
            ncols=3,
            frameon=False,
            fontsize=8.5,
            handletextpad=0.6,
            columnspacing=1,
        )
        for text in legend.get_texts():
            text.set(**literal([text.get_text()]))

    def _areas(self, ax: Axes) -> Floats:
        """Marker areas in square points: in proportion to mass, and together a small part of the axes."""
        room = np.prod(size_in_points(ax))
        share = self.mass / self.mass.sum()
        return np.asarray(share * room * min(0.05, 0.006 / share.max()))

    def _draw_moves(self, ax: Axes, widths: Floats, radii: Floats) -> Floats:
        """Draw the moves, and return obstacles along their lines for the labels to avoid."""
        lines = self.places[self.ends]
        strokes = LineCollection(list(lines), linewidths=widths, colors=MOVE, alpha=0.6, in_layout=False)
        ax.add_collection(strokes)
        if self.costliest is not None:
            start, end = self.ends[self.costliest]
            width = max(widths[self.costliest], 1.5)
            arrow = FancyArrowPatch(
                tuple(self.places[start]),
                tuple(self.places[end]),
                arrowstyle=f"simple,tail_width={width},head_width={width * 1.6 + 5},head_length={width + 7}",
                shrinkA=radii[start],
                shrinkB=radii[end],
                color=COSTLIEST,
                linewidth=0,
                zorder=4,
                in_layout=False,
            )
            ax.add_artist(arrow)
        steps = 40
        heavy = slice(60)
        along = np.linspace(lines[heavy, 0], lines[heavy, 1], steps, axis=1).reshape(-1, 2)
        return np.column_stack([along, np.repeat(widths[heavy] / 2 + 0.5, steps)])

    def _pile_labels(self, radii: Floats, most: int) -> list[Label]:
        """Label the costliest move's piles first, then those of the other drawn moves, heaviest first."""
        is_labelled = any(piles.labels for piles in piles_of(self.plan))
        rank = np.zeros(len(self.mass))
        rank[self.ends] = 1
        if self.costliest is not None:
            rank[self.ends[self.costliest]] = 2
        order = np.lexsort((-self.mass, -rank))[:most]
        if not is_labelled and len(self.mass) > _MOST_NUMBERS:
            order = order[rank[order] == 2]
        with_mass = len(self.mass) <= _FEW and not isinstance(self.plan, Explanation)
        extent = np.ptp(self.places, axis=0).max() or 1
        labels: dict[tuple[object, ...], Label] = {}
        for pile in order:
            text = ("" if is_labelled else "#") + self.names[pile]
            if with_mass:
                text += f": {self.mass[pile]:.3g}"
            color = COSTLIEST if rank[pile] == 2 else rcParams["text.color"]
            label = Label(text, self.places[pile], radii[pile], color)
            # A word of both texts stands in one place, and is named once.
            labels.setdefault((text.casefold(), *(self.places[pile] / extent).round(6)), label)
        return list(labels.values())

    def _move_labels(self) -> list[Label]:
        if not self.moves or len(self.moves) > _FEW or isinstance(self.plan, Explanation):
            return []
        return [
            Label(f"{mass:.3g}", start + 0.4 * (end - start), 4, FAINT)
            for mass, (start, end) in zip(self.moves.mass, self.places[self.ends], strict=True)
        ]
