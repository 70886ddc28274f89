"""Choosing the plot that suits a plan, and writing it to a file."""

from pathlib import Path

from matplotlib.backend_bases import FigureCanvasBase
from matplotlib.figure import Figure

from wordmover._explanation.explanation import Explanation
from wordmover._support.files import replacing
from wordmover._transport.plan import Plan
from wordmover.plots._alignment import alignment, figure_size
from wordmover.plots._flow import SIZE, flow
from wordmover.plots._histograms import histograms, is_on_line


def save_plot(plan: Plan, path: str | Path) -> None:
    """Write the flow between piles, their histograms if they are on a line, or else the alignment.

    The suffix names the format. Return None.
    """
    path = Path(path)
    # PGF is refused, because it would pass the labels to TeX, which could run them as commands.
    if path.suffix[1:].lower() not in FigureCanvasBase.get_supported_filetypes().keys() - {"pgf"}:
        raise ValueError(f"Cannot tell a picture format from the name {path}: end it in .png, .svg or .pdf.")
    in_rows = isinstance(plan, Explanation) or plan.source is None
    # A Figure that is made without pyplot needs no display.
    figure = Figure(figure_size(plan) if in_rows else SIZE, layout="constrained")
    ax = figure.add_subplot()
    if in_rows:
        alignment(plan, ax=ax)
    elif is_on_line(plan):
        histograms(plan, ax=ax)
    else:
        flow(plan, ax=ax)
    with replacing(path) as scratch:
        figure.savefig(scratch, format=path.suffix[1:].lower(), dpi=150)
