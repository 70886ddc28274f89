import pytest
from plans import explain, marked_up, sized, vectors, wordless  # noqa: F401

import wordmover as wm


@pytest.fixture(scope="session")
def five():
    piles = wm.Piles([(323, 117), (38, 342)], [0.74, 0.26], ["A", "B"])
    return wm.move(piles, wm.Piles([(323, 266), (57, 38), (76, 152)], [0.23, 0.26, 0.51], ["X", "Y", "Z"]))


@pytest.fixture
def axes():
    """Makes axes on a figure that pyplot does not know."""
    from matplotlib.backends.backend_agg import FigureCanvasAgg
    from matplotlib.figure import Figure

    def make(size=(8, 6), count=1):
        return FigureCanvasAgg(Figure(size, layout="constrained")).figure.subplots(1, count)

    return make
