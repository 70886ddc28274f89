# ruff: noqa: E402
import itertools
import re
import subprocess
import sys
from xml.etree import ElementTree

import numpy as np
import pytest
from helpers import need, need_that

need("matplotlib")

import matplotlib
from matplotlib import font_manager, pyplot
from matplotlib.collections import LineCollection
from matplotlib.colors import to_rgb
from matplotlib.patches import FancyArrowPatch, Rectangle
from matplotlib.text import Text

import wordmover as wm
from wordmover import plots
from wordmover.plots._save import save_plot
from wordmover.plots._style import SHADES

# A missing glyph, a collapsed layout and a division by zero are all warnings.
pytestmark = pytest.mark.filterwarnings("error")
PLOTS = [getattr(plots, name) for name in plots.__all__ if name not in ("histograms", "save_plot")]


@pytest.fixture(autouse=True)
def no_display():
    matplotlib.use("agg")
    yield
    pyplot.close("all")


def labels(ax):
    """The box of each piece of text that is drawn in or beside the axes."""
    ticks = [*ax.get_xticklabels(), *ax.get_yticklabels()] if ax.axison and ax.images else []
    shown = [text for text in [*ax.texts, *ticks] if text.get_visible() and text.get_text()]
    return [(text.get_text(), Text.get_window_extent(text)) for text in shown]


def overlapping(ax):
    return [(a, b) for (a, one), (b, other) in itertools.combinations(labels(ax), 2) if one.overlaps(other)]


def written(ax):
    return " ".join(text.get_text() for text in ax.texts)


def only(ax, kind):
    [artist] = [child for child in ax.get_children() if type(child) is kind and child is not ax.patch]
    return artist


def bands(ax):
    """Each band's left and right edge at the top, and the same at the bottom."""
    corners = [path.vertices[:-1, 0] for path in ax.collections[0].get_paths()]
    return np.array([(x[0], x[-1], x[len(x) // 2 - 1], x[len(x) // 2]) for x in corners])


@pytest.mark.parametrize("size", [4, 30, 300])
@pytest.mark.parametrize("plot", [plots.flow, plots.heatmap, plots.word_map, plots.alignment])
def test_labels_do_not_overlap(plot, size, sized):
    figure = plot(sized(size)).figure
    figure.draw_without_rendering()
    assert sum(len(labels(ax)) for ax in figure.axes) > min(2 * size, 25)
    assert [overlapping(ax) for ax in figure.axes] == [[]] * len(figure.axes)


@pytest.mark.parametrize("plot", [plots.piles, plots.heatmap])
def test_labels_make_room_when_the_figure_shrinks(plot, sized):
    ax = plot(sized(30))
    ax.figure.draw_without_rendering()
    before = len(labels(ax))
    ax.figure.set_size_inches(4.5, 3.5)
    ax.figure.draw_without_rendering()
    assert 10 < len(labels(ax)) < before
    assert not overlapping(ax)


def test_area_is_mass(five):
    targets, sources = plots.piles(five).collections
    areas = np.concatenate([sources.get_sizes() * np.pi / 4, targets.get_sizes()])
    np.testing.assert_allclose(areas / areas[0] * 0.74, [0.74, 0.26, 0.23, 0.26, 0.51])
    np.testing.assert_array_equal(sources.get_offsets(), five.source.points)


def test_width_is_mass_and_the_costliest_move_is_an_arrow(five):
    ax = plots.flow(five)
    lines = only(ax, LineCollection)
    widths = np.array(lines.get_linewidths())
    drawn = dict(zip((tuple(line.flat) for line in lines.get_segments()), widths / widths.sum(), strict=True))
    assert drawn == pytest.approx(
        {
            (323, 117, 323, 266): 0.23,
            (323, 117, 57, 38): 0.26,
            (323, 117, 76, 152): 0.25,
            (38, 342, 76, 152): 0.26,
        }
    )
    box = only(ax, FancyArrowPatch).get_path().get_extents()
    np.testing.assert_allclose(box.extents, [57, 38, 323, 117], atol=20)
    assert "A → Y" in ax.get_legend().get_texts()[-1].get_text()
    assert "219.16" in ax.get_title("left")


@pytest.mark.parametrize("table", ["flow", "ground_cost", "cost"])
def test_a_heat_map_shows_its_table(five, table):
    ax = plots.heatmap(five, table)
    frame = five.to_frame(table)
    np.testing.assert_array_equal(ax.images[0].get_array().filled(0), frame)
    assert [text.get_text() for text in ax.get_yticklabels()] == list(frame.index)
    assert [text.get_text() for text in ax.get_xticklabels()] == list(frame.columns)
    assert tuple(only(ax, Rectangle).get_center()) == (1, 0)


@pytest.mark.parametrize("plot", [plots.flow, plots.heatmap, plots.alignment])
def test_what_is_left_out_is_told(plot):
    # The lightest move is the costliest, so it is shown in place of the third heaviest.
    mass = [40, 30, 15, 10, 5]
    plan = wm.move(wm.Piles([0, 100, 200, 300, 400], mass), wm.Piles([1, 101, 201, 301, 440], mass))
    assert "2 more moves, with 25.0% of the mass" in written(plot(plan, top=3))
    assert "Not shown" not in written(plot(plan))


def test_a_long_alignment_leads_with_the_heaviest_moves(sized):
    plan = sized(300)
    ax = plots.alignment(plan)
    count, share = re.search(r"(\d+) more moves, with ([\d.]+)%", written(ax)).groups()
    masses = np.sort(plan.flow[plan.flow > 0])
    assert len(bands(ax)) + int(count) == len(masses)
    assert float(share) == pytest.approx(100 * masses[: int(count)].sum(), abs=0.3)


def test_an_alignment_reads_as_written_and_its_bands_fill_the_bars(explain):
    ax = plots.alignment(explain("The cat sat, cat", "kitten rested the rug rug rug", stop_words=["the"]))
    assert written(ax).startswith("The cat sat cat kitten rested the rug rug rug")
    edges = bands(ax)
    bars = [(bar.get_bbox().xmin, bar.get_bbox().xmax, bar.get_height() < 0) for bar in ax.patches]
    assert len(bars) == 3 + 5
    for left, right, is_upper in bars:
        own = edges[:, :2] if is_upper else edges[:, 2:]
        own = own[(own[:, 0] > left - 1e-6) & (own[:, 1] < right + 1e-6)]
        assert np.diff(own).sum() == pytest.approx(right - left)


def test_bands_join_the_words_that_exchange_mass(explain):
    ax = plots.alignment(explain("cat sat mat", "rug kitten rested", metric="wmd"))
    words = {text.get_position()[0].round(6): text.get_text() for text in ax.texts[:3]}
    partners = {text.get_position()[0].round(6): text.get_text() for text in ax.texts[3:6]}
    joined = {words[band[:2].mean().round(6)]: partners[band[2:].mean().round(6)] for band in bands(ax)}
    assert joined == {"cat": "kitten", "sat": "rested", "mat": "rug"}


def test_a_narrow_alignment_shows_what_fits(sized, axes):
    ax = plots.alignment(sized(30), ax=axes((4, 3)))
    ax.figure.draw_without_rendering()
    assert "Not shown" in written(ax)
    assert not overlapping(ax)


@pytest.mark.parametrize("plot", PLOTS)
def test_a_plot_draws_on_the_axes_given(plot, five, axes):
    ax = axes((14, 4))
    assert plot(five, ax=ax) is (ax.figure if plot in (plots.heatmaps, plots.word_map) else ax)
    assert any(each.collections or each.images for each in ax.figure.axes)
    assert not pyplot.get_fignums()


def test_heat_maps_take_three_axes(five, axes):
    three = axes((14, 4), 3)
    plots.heatmaps(five, ax=three)
    assert [ax.images[0].get_array().sum() for ax in three] == pytest.approx(
        [1, five.ground_cost.sum(), five.cost]
    )
    with pytest.raises(ValueError, match="3 axes"):
        plots.heatmaps(five, ax=three[:2])


@pytest.mark.parametrize("plot", [plots.flow, plots.heatmap, plots.alignment])
def test_dollars_and_markup_stay_text(plot, marked_up, tmp_path):
    with matplotlib.rc_context({"svg.fonttype": "none"}):
        plot(marked_up).figure.savefig(tmp_path / "plot.svg")
    texts = {node.text for node in ElementTree.parse(tmp_path / "plot.svg").iterfind(".//{*}text")}
    assert {"$x^$", r"$\no$", "&amp;"} <= texts


@pytest.mark.parametrize("plot", [plots.flow, plots.heatmap, plots.alignment])
def test_chinese_finds_a_font(plot, explain):
    need_that(any("CJK" in font.name for font in font_manager.fontManager.ttflist), "A CJK font")
    ax = plot(explain(["女孩", "头发"], ["女子", "发型"]))
    ax.figure.canvas.draw()
    assert {"女孩", "发型"} <= {text for text, _ in labels(ax)}


ODD = {
    "one place": lambda: wm.move(
        wm.Piles([(1, 1, 1)], labels=["\x00\ud800\n" + "W" * 500]), wm.Piles([(1, 1, 1)])
    ),
    "a line with a surplus": lambda: wm.move(
        wm.Piles([0, 1, 5], [3, 0, 2], ["a", "a", (1, 2)]),
        wm.Piles([1, 9], [1, 1]),
        normalize=False,
        penalty=2,
    ),
    "forbidden and negative": lambda: wm.move(
        wm.Piles([(0, 0), (1, 0)]), wm.Piles([(0, 1), (1, 1)]), cost=lambda x, y: [[np.inf, 1], [-2, 3]]
    ),
}


@pytest.mark.parametrize("name", ODD)
@pytest.mark.parametrize("plot", [plots.flow, plots.heatmaps, plots.word_map, plots.alignment])
def test_odd_plans_are_drawn(plot, name):
    plan = ODD[name]()
    figure = plot(plan).figure
    figure.canvas.draw()
    total = sum(move.cost for move in plan.moves) if plot is plots.heatmaps else plan.cost
    assert any(f" {total:g}" in ax.get_title("left") for ax in figure.axes)
    assert not any(map(overlapping, figure.axes))


def test_repeated_labels_are_told_apart():
    ax = plots.heatmap(ODD["a line with a surplus"]())
    assert [text.get_text() for text in ax.get_yticklabels()] == ["a", "a (2)", "(1, 2)"]


def test_identical_texts_have_no_costliest_move(explain):
    ax = plots.flow(explain("cat sat", "sat cat"))
    ax.figure.draw_without_rendering()
    assert len(ax.get_legend().get_texts()) == 2
    assert [text for text, _ in labels(ax)].count("cat") == 1


@pytest.mark.parametrize("plot", PLOTS)
def test_a_text_without_words_is_said_to_have_none(plot, wordless):
    assert "the second text has no usable word" in written(plot(wordless).figure.axes[0])


def test_bad_input_names_the_way_out(five):
    with pytest.raises(ValueError, match=r"plots\.heatmaps"):
        plots.flow(wm.solve([1], [1], [[2]]))
    with pytest.raises(ValueError, match="differ in dimensions"):
        plots.flow(wm.move(wm.Piles([0]), wm.Piles([(0, 1)]), cost=lambda x, y: [[1]]))
    with pytest.raises(TypeError, match=r"wm\.solve.*not float"):
        plots.alignment(0.5)
    with pytest.raises(ValueError, match='"ground_cost"'):
        plots.heatmap(five, "distance")
    with pytest.raises(ValueError, match="top must be"):
        plots.flow(five, top=0)
    assert not pyplot.get_fignums()


def test_shades_darken_steadily():
    luminance = [np.dot(np.power(to_rgb(SHADES(x)), 2.2), [0.21, 0.72, 0.07]) for x in np.linspace(0, 1, 20)]
    assert (np.diff(luminance) < 0).all()


@pytest.mark.parametrize(("suffix", "start"), [("PNG", b"\x89PNG"), ("svg", b"<?xml"), ("pdf", b"%PDF")])
def test_a_plot_is_saved_in_the_format_of_its_suffix(suffix, start, five, marked_up, wordless, tmp_path):
    for number, plan in enumerate([five, marked_up, wordless, wm.solve([1], [1], [[2]])]):
        save_plot(plan, tmp_path / f"{number}.{suffix}")
    assert [path.read_bytes()[: len(start)] for path in tmp_path.iterdir()] == [start] * 4
    assert not pyplot.get_fignums()


def test_an_unknown_suffix_writes_nothing(five, tmp_path):
    with pytest.raises(ValueError, match=r"\.png"):
        save_plot(five, tmp_path / "plot.txt")
    assert not list(tmp_path.iterdir())


def test_a_missing_matplotlib_names_the_extra():
    code = "import sys; sys.modules['matplotlib'] = None; import wordmover.plots"
    assert '".[plots]"' in subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stderr


@pytest.mark.parametrize("metric", ["cover", "overlap", "relevance"])
@pytest.mark.parametrize("draw", ["alignment", "flow", "heatmap", "word_map"])
def test_one_sided_plans_are_drawn_even_if_nothing_matches(vectors, axes, metric, draw):
    mover = wm.Mover(vectors, metric=metric, ceiling=0.1).fit(["cat sat"])
    for other, title in [("kitten kitten rug", "of the mass unmoved"), ("rug", "no word matches")]:
        ax = axes()
        getattr(plots, draw)(mover.explain("cat sat the", other), ax=ax)
        ax.figure.canvas.draw()
        shown = [text.get_text() for text in ax.figure.findobj(lambda each: hasattr(each, "get_text"))]
        assert any(title in text or text.startswith("Flow") for text in shown)


def test_histograms_have_a_bar_for_each_pile_and_bands_that_do_not_cross():
    plan = wm.move(wm.Piles([3, 1, 2], [2, 5, 3]), wm.Piles([2, 3, 4], [1, 4, 5]))
    ax = plots.histograms(plan)
    assert [bar.get_height() for bar in ax.patches] == pytest.approx([1, 0.6, 0.4, 0, 0, -0.2, -0.8, -1])
    tops, bottoms = np.array(bands(ax)).reshape(-1, 2, 2).transpose(1, 0, 2)
    assert np.diff(tops).ravel() / 0.8 * 0.5 == pytest.approx([0.1, 0.4, 0.3, 0.2])
    assert (np.diff(tops.ravel()) > -1e-9).all()
    assert (np.diff(bottoms.ravel()) > -1e-9).all()


def test_many_piles_are_drawn_in_bins_on_a_line_and_by_their_heaviest_moves_in_the_plane(five):
    x, y = np.random.default_rng(0).random((2, 15_000, 2))
    assert "gathered in 30 bins" in written(plots.histograms(wm.move(wm.Piles(x[:, 0]), wm.Piles(y[:, 0]))))
    assert "14,800 more moves" in written(plots.flow(wm.move(wm.Piles(x), wm.Piles(y))))
    with pytest.raises(ValueError, match="on a line"):
        plots.histograms(five)


def test_of_equal_masses_the_flow_shows_a_sample_and_not_the_longest_moves():
    moves = wm.move(*map(wm.Piles, np.random.default_rng(0).random((2, 1000, 2))))._moves
    assert moves.heaviest_first(shuffles_ties=True).distance[:200].mean() == pytest.approx(
        moves.distance.mean(), rel=0.15
    )
