"""Pictures of a Plan, drawn with Matplotlib.

Each function takes `ax=`. It raises TypeError for anything but a Plan, and ValueError for a bad option.
"""

# ruff: noqa: E402
from wordmover._support.errors import require as _require

_require("matplotlib", "plots", "Plotting")

from wordmover.plots._alignment import alignment
from wordmover.plots._flow import flow, piles
from wordmover.plots._heatmap import heatmap, heatmaps
from wordmover.plots._histograms import histograms
from wordmover.plots._word_map import word_map

__all__ = ["alignment", "flow", "heatmap", "heatmaps", "histograms", "piles", "word_map"]
