"""The one picture that suits a plan, written to a file."""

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
    # PGF would hand the labels to TeX.
    if path.suffix[1:].lower() not in FigureCanvasBase.get_supported_filetypes().keys() - {"pgf"}:
        raise ValueError(f"Cannot tell a picture format from the name {path}: end it in .png, .svg or .pdf.")
    in_rows = isinstance(plan, Explanation) or plan.source is None
    figure = Figure(figure_size(plan) if in_rows else SIZE, layout="constrained")  # no pyplot, so no display
    (alignment if in_rows else histograms if is_on_line(plan) else flow)(plan, ax=figure.add_subplot())
    with replacing(path) as scratch:
        figure.savefig(scratch, format=path.suffix[1:].lower(), dpi=150)
