"""Worked values, and the inputs that break other solvers."""

import numpy as np
import pytest
from oracles import pot_emd
from scipy.spatial.distance import cdist

import wordmover as wm

K = np.array([[8, 6, 5], [3, 3, 1], [1, 1, 2]], float)
THIRDS = np.full(3, 1 / 3)
PILES = wm.Piles([(323, 117), (38, 342)], [0.74, 0.26], ["p", "q"])
HOLES = wm.Piles([(323, 266), (57, 38), (76, 152)], [0.23, 0.26, 0.51], ["x", "y", "z"])


@pytest.fixture(params=["emd", "emd_many", "solve"])
def emd(request):
    """Each case goes through every entry point."""
    return {
        "emd": wm.emd,
        "emd_many": lambda *problem: wm.emd_many([(THIRDS, THIRDS, K), problem])[1],
        "solve": lambda *problem: wm.solve(*problem).cost,
    }[request.param]


def test_five_piles():
    plan = wm.move(PILES, HOLES)
    assert plan.cost == pytest.approx(219.1608375, abs=1e-7)
    np.testing.assert_allclose(plan.flow, [[0.23, 0.26, 0.25], [0, 0, 0.26]], atol=1e-15)
    assert [move[:2] for move in plan.moves] == [("p", "y"), ("p", "z"), ("q", "z"), ("p", "x")]
    assert plan.to_frame()["cost"].sum() == pytest.approx(plan.cost)
    assert plan.to_frame("cost").loc["p", "x"] == pytest.approx(0.23 * 149)
    assert plan.to_frame("ground_cost").loc["p", "x"] == 149


def test_costs_need_be_no_metric(emd):
    assert emd([0.5, 0.5], [0.5, 0.5], [[5, 6], [6, 5]]) == 5
    assert emd([1, 1], [2, 0], np.zeros((2, 2))) == 0


@pytest.mark.parametrize("scale", [1e-300, 1e-17, 1e-8, 1e5, 1e17, 1e300])
def test_scaling(emd, scale):
    assert emd(THIRDS, THIRDS, K * scale) == pytest.approx(8 / 3 * scale, rel=1e-12, abs=0)
    assert emd(THIRDS * scale, THIRDS * scale, K) == pytest.approx(8 / 3 * scale, rel=1e-12, abs=0)


def test_shifting(emd):
    assert emd(THIRDS, THIRDS, K - 100) == pytest.approx(8 / 3 - 100, rel=1e-12)
    assert emd([1, 1, 1], [1, 1, 1], K - [[5], [2], [1]]) == 0
    assert emd(THIRDS, THIRDS, (K - 4.5) * 4e307) == pytest.approx((8 / 3 - 4.5) * 4e307)


@pytest.mark.parametrize("barrier", [1e18, 1e300, np.inf])
@pytest.mark.parametrize(
    ("a", "b"), [([0.25] * 4, [0.25] * 4), ([0.1, 0.2, 0.3, 0.4], [0.15, 0.15, 0.3, 0.4])]
)
def test_barriers(emd, barrier, a, b):
    cost = np.pad(K, (0, 1), constant_values=barrier)
    cost[3, 3] = 0
    assert emd(a, b, cost) == pytest.approx(pot_emd(np.array(a[:3]), np.array(b[:3]), K), rel=1e-12)


def test_a_tiny_mass_still_pays_for_its_barrier(emd):
    assert emd([1, 1e-15], [1, 1e-15], [[1, 1], [1e18, 1e18]]) == pytest.approx(1001, rel=1e-12)
    assert emd([1, 1 + 2**-49], [1 + 2**-49, 1], [[0, 1e18], [1e18, 0]]) == 1e18 * 2**-49


@pytest.mark.parametrize(
    ("a", "b", "cost"),
    [
        ([1], [1], [[np.inf]]),
        ([1, 2], [2, 1], [[0, np.inf], [np.inf, 0]]),
        ([1, 1e-15], [1, 1e-15], [[0, 1], [np.inf, np.inf]]),
    ],
)
def test_no_flow(emd, a, b, cost):
    with pytest.raises(ValueError, match="No flow exists"):
        emd(a, b, cost)


def test_any_array_will_do(emd):
    frozen = K.copy()
    frozen.flags.writeable = False
    for cost in (K.astype(int), np.asfortranarray(K), K.repeat(2, axis=1)[:, ::2], frozen, K.tolist()):
        assert emd(THIRDS, THIRDS.astype(np.float32), cost) == pytest.approx(8 / 3, rel=1e-12)


@pytest.mark.parametrize(
    ("a", "cost", "message"),
    [
        ([1.5, -0.5], np.ones((2, 2)), r"a\[1\] is -0.5"),
        ([np.nan, 1], np.ones((2, 2)), r"a\[0\] is nan"),
        ([0, 0], np.ones((2, 2)), "sum to 0"),
        ([], np.ones((0, 2)), "sum to 0"),
        ([0.5, 0.5], [[1, 1], [np.nan, 1]], r"cost\[1, 0\] is nan"),
        ([1, 0], [[1, 1], [1, -np.inf]], r"cost\[1, 1\] is -inf"),
        (THIRDS, np.ones((2, 2)), r"\(3, 2\), not \(2, 2\)"),
        (THIRDS, np.ones((2, 3)), r"\(3, 2\), not \(2, 3\)"),
        ([[0.5], [0.5]], np.ones((2, 2)), "flat list"),
        (1.0, np.ones((1, 2)), "flat list"),
        ([0.5, 0.5], np.ones((2, 2)) * 1j, "real numbers"),
        ([1, 1], np.ones((2, 2)), "a sums to 2 but b to 1"),
    ],
)
def test_bad_input_is_named(emd, a, cost, message):
    with pytest.raises(ValueError, match=message):
        emd(a, [0.5, 0.5], cost)


def test_a_batch_names_its_bad_problem():
    with pytest.raises(ValueError, match="Problem 20000: "):
        wm.emd_many([(THIRDS, THIRDS, K)] * 20_000 + [(THIRDS, -THIRDS, K)])
    with pytest.raises(TypeError, match="Problem 0 is not a triple"):
        wm.emd_many([(THIRDS, K)])
    assert wm.emd_many([]).shape == (0,)


def test_an_oversized_problem_is_refused_before_any_copy(emd):
    mass = np.ones(50_000)
    with pytest.raises(ValueError, match="50,000 × 50,000 piles is past the limit"):
        emd(mass, mass, np.broadcast_to(1.0, (50_000, 50_000)))


def test_piles_at_one_position_add_up():
    doubled = wm.Piles([(323, 117), (38, 342), (323, 117)], [0.5, 0.26, 0.24])
    assert wm.move(doubled, HOLES).cost == pytest.approx(219.1608375)


@pytest.mark.parametrize(
    "cost", ["euclidean", "sqeuclidean", "cosine", lambda x, y: cdist(x, y, "cityblock")]
)
def test_ground_costs(cost):
    expected = cdist(PILES.points, HOLES.points, cost if isinstance(cost, str) else "cityblock")
    np.testing.assert_allclose(wm.move(PILES, HOLES, cost=cost).ground_cost, expected, rtol=1e-12)


def test_unequal_piles():
    source, target = wm.Piles([0, 10], [2, 3]), wm.Piles([1], [4])
    assert wm.move(source, target).cost == pytest.approx(0.4 * 1 + 0.6 * 9)
    plan = wm.move(source, target, normalize=False, penalty=100)
    assert (plan.cost, plan.surplus) == (2 * 1 + 2 * 9 + 100, 1)
    with pytest.raises(ValueError, match="penalty"):
        wm.move(source, target, normalize=False, penalty=-1)


def test_bad_piles():
    with pytest.raises(ValueError, match="2 points but 3 masses"):
        wm.Piles([(0, 0), (1, 1)], THIRDS)
    with pytest.raises(ValueError, match=r"points\[0, 1\] is nan"):
        wm.Piles([(0, np.nan)])
    with pytest.raises(ValueError, match="differ in dimensions"):
        wm.move(PILES, wm.Piles([(1, 2, 3)]))
    with pytest.raises(ValueError, match="no direction"):
        wm.move(PILES, wm.Piles([(0, 0)]), cost="cosine")


def test_token_vectors():
    a, a2, b, z = (3, 0), (6, 0), (0, 4), (0, 0)
    assert (wm.wmd([a], [a2]), wm.wrd([a], [a2])) == (3, 0)
    assert (wm.wmd([z, a], [b]), wm.wrd([z, a], [b])) == (4.5, 1)
    assert wm.wmd_bound([z, a], [b]) == pytest.approx(np.hypot(1.5, 4))
    assert wm.wrd_bound([a, b], [b]) == pytest.approx((3 / 7) ** 2)
    assert wm.wmd([(3e200, 0)], [(0, 4e200)]) == pytest.approx(5e200)
