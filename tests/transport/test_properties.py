"""Seeded random problems against independent oracles."""

import numpy as np
import pytest
from oracles import exact_emd, pot_emd
from scipy.optimize import linprog
from scipy.spatial.distance import cdist

import wordmover as wm


def random_problem(random, n, m):
    """Half of the problems are full of ties and empty piles."""
    if random.random() < 0.5:
        return random.dirichlet(np.ones(n)), random.dirichlet(np.ones(m)), random.random((n, m))
    total = random.integers(1, 2 * (n + m))
    a, b = (random.multinomial(total, np.ones(size) / size) / total for size in (n, m))
    return a, b, random.integers(3, size=(n, m)) / 2


def assert_proven(plan, a, b, cost):
    u, v = plan.potentials
    assert plan.flow.min() >= 0
    np.testing.assert_allclose(plan.flow.sum(axis=1), a, rtol=1e-9, atol=1e-14)
    np.testing.assert_allclose(plan.flow.sum(axis=0), b, rtol=1e-9, atol=1e-14)
    assert (cost - u[:, None] - v).min() > -1e-11
    assert a @ u + b @ v == pytest.approx(plan.cost, abs=1e-11)


def test_small_problems_equal_pot():
    random = np.random.default_rng(1)
    problems = [random_problem(random, *random.integers(1, 48, size=2)) for _ in range(600)]
    copies = [[array.copy() for array in problem] for problem in problems]
    values = wm.emd_many(iter(problems), threads=1)
    np.testing.assert_allclose(values, [pot_emd(*problem) for problem in problems], atol=1e-12)
    np.testing.assert_array_equal(wm.emd_many(problems, threads=3), values)
    for problem, copy, value in zip(problems, copies, values, strict=True):
        plan = wm.solve(*problem)
        assert_proven(plan, *problem)
        assert plan.cost == pytest.approx(value, abs=1e-12)
        assert all(map(np.array_equal, problem, copy))


@pytest.mark.parametrize("shape", [(1, 5000), (20_000, 3), (3, 20_000), (307, 211), (701, 809)])
@pytest.mark.parametrize("seed", range(3))
def test_large_and_thin_problems_are_proven_optimal(shape, seed):
    problem = random_problem(np.random.default_rng(seed), *shape)
    plan = wm.solve(*problem)
    assert_proven(plan, *problem)
    assert wm.emd(*problem) == pytest.approx(plan.cost, abs=1e-12)


@pytest.mark.parametrize("shape", [(2, 289), (2, 4096), (7, 1009), (40, 2003)])
@pytest.mark.parametrize("power", [1, 2])
def test_thin_problems_in_sorted_order_are_proven_optimal(shape, power):
    (n, m), random = shape, np.random.default_rng(power)
    cost = np.abs(np.linspace(0, 0.3, n)[:, None] - np.linspace(0, 1, m)) ** power
    for a, b in (np.ones(n), np.ones(m)), (random.random(n) ** 4, random.random(m) ** 8):
        problem = a / a.sum(), b / b.sum(), cost
        assert_proven(wm.solve(*problem), *problem)


def test_two_piles_share_400_000_by_their_difference_in_cost():
    cost = np.random.default_rng(0).random((2, count := 400_000))
    expected = cost[1].sum() + np.sort(cost[0] - cost[1])[: count // 10].sum()
    assert wm.emd([0.1 * count, 0.9 * count], np.ones(count), cost) == pytest.approx(expected, rel=1e-10)


def test_points_on_a_line_match_in_order():
    x, y = np.random.default_rng(2).normal(size=(2, 900))
    plan = wm.move(wm.Piles(x), wm.Piles(y), cost="sqeuclidean")
    assert plan.cost == pytest.approx(np.mean((np.sort(x) - np.sort(y)) ** 2), rel=1e-9)


@pytest.mark.parametrize("seed", range(150))
def test_extreme_scales_equal_exact_arithmetic(seed):
    random = np.random.default_rng(seed)
    n, m = random.integers(2, 7, size=2)
    # Whole masses of up to 15 digits, whose totals are exactly equal.
    flow = np.floor(10 ** random.uniform(0, 14, (n, m))) * (random.random((n, m)) < 0.4)
    flow[0, 0] += 1
    a, b = flow.sum(axis=1), flow.sum(axis=0)
    digits = random.choice([3, 18, 150])
    cost = 10 ** random.uniform(-digits, digits, (n, m)) * random.choice(
        [1, 1, 1, -1 if seed % 3 else 0], (n, m)
    )
    cost[(flow == 0) & (random.random((n, m)) < 0.3)] = np.inf
    assert wm.emd(a, b, cost) == pytest.approx(exact_emd(a, b, cost), rel=1e-9, abs=0)


@pytest.mark.parametrize("seed", range(20))
def test_planted_optimum(seed):
    random = np.random.default_rng(seed)
    n, m = 53, 41
    flow = 10 ** random.uniform(-15, 0, (n, m)) * (random.random((n, m)) < 0.04)
    cost = random.random((n, 1)) + random.random(m) + (flow == 0) * 10 ** random.uniform(-9, 3, (n, m))
    assert wm.emd(flow.sum(axis=1), flow.sum(axis=0), cost) == pytest.approx((flow * cost).sum(), rel=1e-9)


@pytest.mark.parametrize("seed", range(30))
def test_penalty_equals_linprog(seed):
    random = np.random.default_rng(seed)
    a, b, cost = random_problem(random, n := 5, m := 7)
    b, penalty = b * random.choice([0.3, 2.5]), random.choice([0, 0.2, 3])
    limits = np.vstack([np.kron(np.eye(n), np.ones(m)), np.tile(np.eye(m), n)])
    moved = min(a.sum(), b.sum())
    best = linprog(cost.ravel(), limits, np.append(a, b), np.ones((1, n * m)), [moved]).fun
    plan = wm.solve(a, b, cost, penalty=penalty)
    assert plan.surplus == pytest.approx(abs(a.sum() - b.sum()))
    assert plan.cost == pytest.approx(best + penalty * plan.surplus, abs=1e-9)
    assert plan.flow.sum() == pytest.approx(moved)
    u, v = plan.potentials
    assert a @ u + b @ v == pytest.approx(plan.cost, abs=1e-9)
    assert (cost - u[:, None] - v).min() > -1e-11


@pytest.mark.parametrize("seed", range(30))
def test_token_metrics_and_their_bounds(seed):
    random = np.random.default_rng(seed)
    x, y = (random.normal(1, size=(random.integers(1, 14), 11)) for _ in range(2))
    a, b = np.linalg.norm(x, axis=1), np.linalg.norm(y, axis=1)
    wmd, wrd = wm.wmd(x, y), wm.wrd(x, y)
    assert wmd == pytest.approx(pot_emd(np.full(len(x), 1 / len(x)), np.ones(len(y)), cdist(x, y)), abs=1e-12)
    assert wrd == pytest.approx(pot_emd(a / a.sum(), b, cdist(x, y, "cosine")), abs=1e-12)
    assert 0 < wm.wmd_bound(x, y) <= wmd + 1e-12
    assert 0 < wm.wrd_bound(x, y) <= wrd + 1e-12
    assert wm.wmd(x, x[::-1]) == wm.wrd(x, x[::-1]) == 0
