"""Problems that store no matrix: large sets of points, points on a line, and sparse costs."""

import pickle
import subprocess
import sys
from contextlib import contextmanager

import numpy as np
import pytest
from oracles import exact_emd, pot_emd
from scipy import sparse
from scipy.spatial.distance import cdist
from scipy.stats import wasserstein_distance

import wordmover as wm
from wordmover._tables.piles import moves_table
from wordmover._transport import points, problems

COSTS = ["euclidean", "sqeuclidean"]


@pytest.fixture
def never_dense(monkeypatch):
    """Small problems take the way of large ones, so that oracles can check them."""
    monkeypatch.setattr(points, "_DENSE_CELLS", 0)
    monkeypatch.setattr(problems, "_DENSE_CELLS", 0)


def random_piles(random, count, dimensions):
    """Smooth, clustered or full of ties and repeats; with equal, uneven or partly empty masses."""
    shape = count, dimensions
    places = [
        random.normal(size=shape),
        random.integers(3, size=shape) + 0.01 * random.normal(size=shape),
        1.0 + random.integers(6, size=shape),
    ][random.integers(3)]
    mass = [np.ones(count), random.random(count) ** 8, random.integers(3, size=count)][random.integers(3)]
    mass[0] = 1
    return wm.Piles(places, mass)


def assert_proven(plan, a, b, cost, tolerance=1e-10):
    (u, v), flow = plan.potentials, plan.sparse_flow
    assert flow.data.min() > 0
    assert flow.nnz < len(a) + len(b)
    for moved, mass in (flow.sum(axis=1), a), (flow.sum(axis=0), b):
        assert (moved <= mass * (1 + 1e-9) + 1e-14).all()
    assert flow.sum() == pytest.approx(min(a.sum(), b.sum()), rel=1e-12)
    assert (cost - u[:, None] - v).min() >= -tolerance
    assert a @ u + b @ v == pytest.approx(plan.cost, abs=tolerance * max(a.sum(), b.sum()))
    np.testing.assert_allclose(plan.to_frame().distance, [cost[move[:2]] for move in plan.moves], atol=1e-14)


def with_spare_pile(a, b, cost):
    excess = a.sum() - b.sum()
    return np.append(a, max(-excess, 0)), np.append(b, max(excess, 0)), np.pad(cost, (0, 1))


@pytest.mark.usefixtures("never_dense")
@pytest.mark.parametrize("seed", range(120))
def test_points_equal_pot(seed):
    random = np.random.default_rng(seed)
    dimensions, name = random.choice([1, 2, 2, 3, 4, 5, 37]), [*COSTS, "cosine"][seed % 3]
    source, target = (random_piles(random, random.choice([1, 3, 17, 128, 211]), dimensions) for _ in range(2))
    penalty = None if seed % 4 else 0.7
    plan = wm.move(source, target, cost=name, normalize=penalty is None, penalty=penalty)
    a, b, cost = plan.source.mass, plan.target.mass, cdist(source.points, target.points, name)
    expected = pot_emd(*with_spare_pile(a, b, cost)) + 0.7 * abs(a.sum() - b.sum())
    assert plan.cost == pytest.approx(expected, rel=1e-10, abs=1e-12)
    assert_proven(plan, a, b, cost)
    np.testing.assert_allclose(plan.ground_cost, cost, atol=1e-13)
    np.testing.assert_array_equal(plan.flow, plan.sparse_flow.toarray())


@pytest.mark.parametrize("name", COSTS)
@pytest.mark.parametrize("shape", [(2003, 2111, 2), (60_000, 70, 2), (70, 60_000, 3), (2003, 2111, 20)])
def test_large_and_thin_problems_are_proven_optimal(shape, name):
    (n, m, dimensions), random = shape, np.random.default_rng(0)
    x, y = random.random((n, dimensions)), random.normal(size=(m, dimensions))
    plan = wm.move(wm.Piles(x), wm.Piles(y, random.random(m)), cost=name)
    assert_proven(plan, plan.source.mass, plan.target.mass, cdist(x, y, name))


@pytest.mark.usefixtures("never_dense")
@pytest.mark.parametrize("dimensions", [1, 2, 6])
@pytest.mark.parametrize("name", COSTS)
@pytest.mark.parametrize("far", [1e4, 1e9, 1e14])
@pytest.mark.parametrize("outliers", [1, 100])
def test_far_piles_leave_the_near_ones_exact(dimensions, name, far, outliers):
    random = np.random.default_rng(0)
    near, distant = random.random((2, 150, dimensions)), far + random.random((2, outliers, dimensions))
    x, y = np.concatenate([distant, near], axis=1)
    parts = (pot_emd(*np.ones((2, part.shape[1])), cdist(*part, name)) for part in (near, distant))
    plan = wm.move(wm.Piles(x), wm.Piles(y), cost=name)
    assert plan.cost == pytest.approx(sum(parts) / len(x), rel=1e-10)
    assert_proven(plan, plan.source.mass, plan.target.mass, cdist(x, y, name))


@pytest.mark.usefixtures("never_dense")
@pytest.mark.parametrize("dimensions", [1, 2, 6])
@pytest.mark.parametrize("noise", [0, 1e-12, 1e-6])
def test_nearly_equal_clouds(dimensions, noise):
    random = np.random.default_rng(1)
    x = random.random((300, dimensions))
    y = x + noise * random.random(x.shape)
    plan = wm.move(wm.Piles(x), wm.Piles(y[::-1]), cost="sqeuclidean")
    assert plan.cost == pytest.approx(np.square(x - y).sum(axis=1).mean(), rel=1e-10, abs=0)


@pytest.mark.usefixtures("never_dense")
@pytest.mark.parametrize("seed", range(60))
def test_extreme_scales_equal_exact_arithmetic(seed):
    random = np.random.default_rng(seed)
    n, m = random.integers(2, 7, size=2)
    flow = np.floor(10 ** random.uniform(0, 14, (n, m))) * (random.random((n, m)) < 0.4)
    flow[0, 0] += 1
    a, b = flow.sum(axis=1), flow.sum(axis=0)
    x, y = (10 ** random.uniform(-9, 9, (count, 1 + seed % 2)) for count in (n, m))
    cost = cdist(x, y, "sqeuclidean")
    plan = wm.move(wm.Piles(x, a), wm.Piles(y, b), cost="sqeuclidean", normalize=False)
    assert plan.cost == pytest.approx(exact_emd(a, b, cost), rel=1e-10, abs=0)
    cost[(flow == 0) & (random.random((n, m)) < 0.5)] = np.inf
    assert wm.emd(a, b, stored(cost)) == pytest.approx(exact_emd(a, b, cost), rel=1e-10, abs=0)


@pytest.fixture(scope="module")
def planted():
    """The gradient of a convex function is the optimal map for squared costs (Brenier, 1991)."""
    random = np.random.default_rng(2)
    x, order = random.random((20_000, 2)), random.permutation(20_000)
    y = np.empty_like(x)
    y[order] = x @ [[2, 1], [1, 3]] + x**3
    return wm.move(wm.Piles(x), wm.Piles(y), cost="sqeuclidean"), order


def test_a_planted_map_is_found_past_the_dense_limit(planted):
    plan, order = planted
    assert isinstance(plan.sparse_flow, sparse.csr_array)
    np.testing.assert_array_equal(plan.sparse_flow.indices, order)
    gaps = plan.source.points - plan.target.points[order]
    assert plan.cost == pytest.approx(np.square(gaps).sum(axis=1).mean(), rel=1e-12)


def test_a_large_plan_has_everything_but_dense_matrices(planted):
    plan = pickle.loads(pickle.dumps(planted[0]))
    assert repr(plan).endswith("20000 × 20000, 20000 moves)")
    assert list(plan.to_frame().itertuples(index=False)) == plan.moves
    assert moves_table(plan).to_pylist() == [move._asdict() for move in plan.moves]
    for read in lambda: plan.flow, lambda: plan.ground_cost, lambda: plan.to_frame("cost"):
        with pytest.raises(wm.LimitError, match=r"20,000 × 20,000 .* sparse_flow"):
            read()


def test_every_plan_has_a_sparse_flow():
    explanation = wm.Mover({"a": [1.0, 0], "b": [0, 1.0]}).explain("a b", "b")
    for plan in wm.solve([1, 0, 1], [2, 0], np.ones((3, 2))), explanation:
        np.testing.assert_array_equal(plan.sparse_flow.toarray(), plan.flow)


@pytest.mark.parametrize("name", COSTS)
@pytest.mark.parametrize("seed", range(40))
def test_the_plan_on_a_line_is_monotone(name, seed):
    random = np.random.default_rng(seed)
    source, target = (random_piles(random, random.integers(1, 60), 1) for _ in range(2))
    plan = wm.move(source, target, cost=name, normalize=bool(seed % 2), penalty=None if seed % 2 else 1)
    assert_proven(plan, plan.source.mass, plan.target.mass, cdist(source.points, target.points, name))
    ends = sorted((source.points[i, 0], target.points[j, 0]) for i, j, *_ in plan.moves)
    assert (np.diff(ends, axis=0) >= 0).all()


@pytest.mark.usefixtures("never_dense")
@pytest.mark.parametrize("name", ["euclidean", "sqeuclidean"])
@pytest.mark.parametrize("noise", [0, 1e-15, 1e-9, 1e-4])
@pytest.mark.parametrize("dimensions", [2, 3, 20])
def test_points_on_or_near_a_slanted_line_are_proven_optimal(name, noise, dimensions, monkeypatch):
    if not noise:
        monkeypatch.delattr(points, "points_optimum")  # they need no simplex
    random = np.random.default_rng(dimensions)
    start, direction = random.normal(size=(2, dimensions))
    x, y = (start + random.random((count, 1)) * direction for count in (83, 61))
    x += noise * random.normal(size=x.shape)
    plan = wm.move(wm.Piles(x, random.random(83)), wm.Piles(y), cost=name)
    assert_proven(plan, plan.source.mass, plan.target.mass, cdist(x, y, name), tolerance=1e-11)


def test_a_long_line_equals_scipy():
    random = np.random.default_rng(3)
    x, y, a = random.normal(size=200_000), random.integers(50, size=150_001), random.random(200_000)
    plan = wm.move(wm.Piles(x, a), wm.Piles(y))
    assert plan.cost == pytest.approx(wasserstein_distance(x, y, a), rel=1e-10)
    np.testing.assert_allclose(plan.sparse_flow.sum(axis=1), plan.source.mass, rtol=1e-9, atol=1e-15)


def test_costs_that_overflow_are_refused():
    with pytest.raises(ValueError, match="too large for float64"):
        wm.move(wm.Piles([1e200]), wm.Piles([-1e200]), cost="sqeuclidean")


def stored(cost):
    """The finite costs as a sparse matrix, zeros too."""
    allowed = np.nonzero(cost < np.inf)
    return sparse.coo_array((cost[allowed], allowed), shape=cost.shape)


@pytest.mark.usefixtures("never_dense")
@pytest.mark.parametrize("seed", range(80))
def test_sparse_costs_equal_pot(seed):
    random = np.random.default_rng(seed)
    shape = random.integers(1, 70, size=2)
    flow = random.integers(1, 4, shape) / 7 * (random.random(shape) < 0.03)
    flow[0, 0] = 1
    cost = random.normal(size=shape) if seed % 2 else random.integers(3, size=shape) / 2
    cost[(flow == 0) & (random.random(shape) < 0.85)] = np.inf
    a, b, penalty = flow.sum(axis=1), flow.sum(axis=0), None
    if seed % 3 == 0:
        a, b, penalty = (a + random.random(len(a)), b, 2) if seed % 4 < 2 else (a, 3 * b, 2)
    plan = wm.solve(a, b, stored(cost), penalty=penalty)
    expected = pot_emd(*with_spare_pile(a, b, np.minimum(cost, 1000))) + 2 * abs(a.sum() - b.sum())
    assert plan.cost == pytest.approx(expected, abs=1e-8)
    assert_proven(plan, a, b, cost)
    np.testing.assert_array_equal(plan.ground_cost, cost)


@pytest.fixture(params=["small", "large"])
def either_way(request):
    if request.param == "large":
        request.getfixturevalue("never_dense")


@pytest.mark.usefixtures("either_way")
@pytest.mark.parametrize("kind", [sparse.csr_array, sparse.csc_matrix, sparse.coo_array, sparse.lil_array])
def test_an_absent_pair_is_forbidden_and_a_stored_zero_is_free(kind):
    cost = kind(sparse.coo_array(([0, 5, 2], ([0, 0, 1], [0, 1, 1]))))
    assert wm.emd([2, 1], [1, 2], cost) == wm.emd_many([([2, 1], [1, 2], cost)])[0] == 7
    with pytest.raises(ValueError, match="No flow exists: a mass of 1 "):
        wm.emd([1, 2], [2, 1], cost)


@pytest.mark.usefixtures("either_way")
@pytest.mark.parametrize(
    ("cost", "message"),
    [
        (sparse.csr_array((2, 2)), "No flow exists"),
        (sparse.eye_array(3), r"\(2, 2\), not \(3, 3\)"),
        (sparse.csr_array([[1, np.nan], [1, 1]]), r"cost\[0, 1\] is nan"),
        (sparse.eye_array(2) * 1j, "real numbers"),
    ],
)
def test_bad_sparse_costs_are_named(cost, message):
    with pytest.raises(ValueError, match=message):
        wm.emd([1, 1], [1, 1], cost)


def test_a_planted_sparse_optimum_past_the_dense_limit():
    random, count = np.random.default_rng(4), 20_000
    rows, columns = np.arange(count).repeat(5), random.integers(count, size=5 * count)
    rows, columns = np.divmod(np.unique(rows * count + columns), count)
    flow = random.random(len(rows)) * (random.random(len(rows)) < 0.3)
    cost = random.random(count)[rows] + random.random(count)[columns] + (flow == 0) * random.random(len(rows))
    a, b = np.bincount(rows, flow, count), np.bincount(columns, flow, count)
    matrix = sparse.csr_array((cost, (rows, columns)), shape=(count, count))
    assert wm.emd(a, b, matrix) == pytest.approx(flow @ cost, rel=1e-10)


def test_problems_past_the_limits_are_refused():
    many, wide = wm.Piles(np.zeros((2_000_001, 2))), wm.Piles(np.zeros((400_000, 5)))
    with pytest.raises(wm.LimitError, match="2,000,000 a side"):
        wm.move(many, wm.Piles(np.eye(3, 2)))
    with pytest.raises(wm.LimitError, match="more than four dimensions"):
        wm.move(wide, wide)
    with pytest.raises(wm.LimitError, match="built-in cost"):
        wm.move(wide, wide, cost=cdist)


def test_a_long_solve_reports_progress():
    amounts = []

    @contextmanager
    def show(description, total):
        yield amounts.append

    with wm.show_progress(show):
        wm.move(*map(wm.Piles, np.random.default_rng(5).random((2, 2100, 2))))
    assert len(amounts) > 10
    assert sum(amounts) > 2100


def test_small_problems_compile_none_of_this():
    code = """
import wordmover as wm
from scipy.sparse import eye_array
from wordmover._support import jit
modules, compile_kernel = set(), jit._compile
jit._compile = lambda kernel, types: modules.add(kernel.py_func.__module__) or compile_kernel(kernel, types)
wm.move(wm.Piles([0, 1]), wm.Piles([2]))
assert not modules
wm.move(wm.Piles([(0, 1)]), wm.Piles([(2, 3)])), wm.emd([1], [1], eye_array(1))
print(*sorted(module.split(".")[-1] for module in modules))
"""
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "exact solver\n"
