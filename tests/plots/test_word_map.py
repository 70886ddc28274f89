# ruff: noqa: E402
import numpy as np
import pytest
from helpers import need

need("matplotlib")
need("sklearn")
need("ot")

import ot
from scipy.spatial.distance import cdist, pdist
from sklearn.decomposition import PCA

import wordmover as wm
from wordmover import plots

pytestmark = pytest.mark.filterwarnings("error")


@pytest.fixture
def draw(axes):
    return lambda plan, **options: plots.word_map(plan, ax=axes((11, 6), 2), **options).axes


def places(ax):
    """Of the common words, the source piles and the target piles."""
    common, targets, sources = (np.asarray(each.get_offsets()) for each in ax.collections[:3])
    return common, sources, targets


def joined(ax):
    """The row and column of each line."""
    _, sources, targets = places(ax)
    ends = np.array(ax.collections[3].get_segments())
    return set(zip(cdist(ends[:, 0], sources).argmin(1), cdist(ends[:, 1], targets).argmin(1), strict=True))


def support(flow):
    return set(zip(*np.nonzero(flow > 1e-12), strict=True))


def test_the_map_is_the_pca_of_the_common_words_and_the_flow_is_the_true_one(draw, sized, vectors):
    plan = sized(9)
    common = np.array(list(vectors.values())[:100])
    expected = PCA(2).fit(common / np.linalg.norm(common, axis=1, keepdims=True))
    for ax in draw(plan, background=100):
        background, sources, _ = places(ax)
        assert len(background) == 100
        np.testing.assert_allclose(np.abs(sources), np.abs(expected.transform(plan.source.points)), atol=1e-6)
        assert joined(ax) == support(plan.flow)


@pytest.mark.parametrize(("metric", "cost"), [("wmd", "euclidean"), ("wrd", "sqeuclidean")])
def test_solving_in_the_projection_is_optimal_there_and_matches_other_words(draw, sized, metric, cost):
    plan = sized(9, metric=metric)
    overview, _ = draw(plan, solve_in_projection=True)
    _, sources, targets = places(overview)
    flat = ot.emd(plan.source.mass, plan.target.mass, cdist(sources, targets, cost))
    assert joined(overview) == support(flat) != support(plan.flow)
    assert f"{np.abs(flat - plan.flow).sum() / 2:.1%} goes elsewhere" in overview.texts[-1].get_text()


def test_solving_in_the_projection_keeps_a_surplus_and_forbidden_pairs(draw):
    piles, holes = wm.Piles([0, 5, 20], [1, 1, 1]), wm.Piles([1, 6], [1, 1])
    plan = wm.move(
        piles, holes, cost=lambda x, y: [[np.inf, 6], [4, 1], [19, 14]], normalize=False, penalty=1
    )
    assert joined(draw(plan, solve_in_projection=True)[0]) == {(0, 1), (1, 0)}


def test_the_zoomed_panel_holds_the_chosen_words(draw, explain):
    overview, detail = draw(explain("Cat sat mat", "kitten rested rug"), zoom=["cat", "kitten"])
    _, sources, targets = places(detail)
    np.testing.assert_allclose(detail.viewLim.get_points().mean(axis=0), (sources[0] + targets[0]) / 2)
    assert detail.viewLim.width < overview.viewLim.width / 3
    np.testing.assert_allclose(overview.patches[0].get_bbox().extents, detail.viewLim.extents)


def test_tsne_is_cached_for_every_pair_and_survives_damage(draw, sized, tmp_path, monkeypatch):
    monkeypatch.setenv("WORDMOVER_CACHE", str(tmp_path))
    options = {"projection": "tsne", "background": 200}
    common, sources, _ = places(draw(sized(4), **options)[0])
    np.testing.assert_allclose(sources, common[:4])  # these words are among the common ones

    [path] = (tmp_path / "tsne").iterdir()
    np.save(path, -np.load(path, allow_pickle=False))
    np.testing.assert_allclose(places(draw(sized(5), **options)[0])[0], -common)

    path.write_bytes(path.read_bytes()[:300])
    np.testing.assert_allclose(places(draw(sized(4), **options)[0])[0], common)


def test_tsne_of_bare_piles_keeps_clusters_apart(draw):
    random = np.random.default_rng(0)
    plan = wm.move(*(wm.Piles(random.normal(centre, 1, (20, 5))) for centre in (0, 30)))
    _, sources, targets = places(draw(plan, projection="tsne")[0])
    assert max(pdist(sources).max(), pdist(targets).max()) < cdist(sources, targets).min()


@pytest.mark.parametrize(
    ("options", "message"),
    [({"projection": "umap"}, '"tsne"'), ({"background": -1}, "background"), ({"zoom": ["Q"]}, "'q'")],
)
def test_bad_options_are_named(five, options, message):
    with pytest.raises(ValueError, match=message):
        plots.word_map(five, **options)
