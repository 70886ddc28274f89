import inspect

import numpy as np
import pytest
from helpers import need
from scipy.spatial.distance import cdist

from wordmover.integrations import pyemd as ours

need("pyemd")

import pyemd  # noqa: E402

LINE = np.array([[0.0, 1, 3], [1, 0, 2], [3, 2, 0]])


def problem(seed, balanced):
    random = np.random.default_rng(seed)
    size = random.integers(2, 14)
    points = random.normal(size=(size, 3))
    a, b = random.random((2, size)) * (random.random((2, size)) < 0.8) + np.eye(size)[:2]
    return (a / a.sum(), b / b.sum(), cdist(points, points)) if balanced else (a, b, cdist(points, points))


@pytest.mark.parametrize("balanced", [True, False])
@pytest.mark.parametrize("penalty", [-1, -2.5, 0, 0.3, 50])
def test_costs_and_flows_are_pyemds(balanced, penalty):
    for seed in range(20):
        arguments = (*problem(seed, balanced), penalty)
        (cost, flow), (their_cost, their_flow) = (
            ours.emd_with_flow(*arguments),
            pyemd.emd_with_flow(*arguments),
        )
        assert [cost, ours.emd(*arguments)] == pytest.approx([their_cost] * 2, abs=1e-9)
        assert (type(cost), type(flow), type(flow[0]), type(flow[0][0])) == (float, list, list, float)
        np.testing.assert_allclose(flow, their_flow, atol=1e-9)


@pytest.mark.parametrize(("a", "b"), [([0, 0, 0], [1, 0, 3]), ([1, 2, 0], [0, 0, 0]), ([0, 0, 0], [0, 0, 0])])
def test_an_empty_histogram_leaves_only_extra_mass(a, b):
    assert ours.emd_with_flow(a, b, LINE) == pyemd.emd_with_flow(np.array(a, float), np.array(b, float), LINE)


def test_a_larger_matrix_is_cut_to_the_histograms():
    a, b = np.array([1.0, 0]), np.array([0, 2.0])
    assert ours.emd_with_flow(a, b, LINE, backend="cpp") == pyemd.emd_with_flow(a, b, LINE, backend="cpp")


@pytest.mark.parametrize(
    ("a", "b", "cost", "right", "pyemds"),
    [([1, 1], [1, 1], [[5, 6], [6, 5]], 10, 0), ([1, 1, 0], [0, 1, 1], LINE**2, 5, 9)],
)
def test_costs_need_not_be_a_metric(a, b, cost, right, pyemds):
    assert ours.emd(a, b, cost) == right
    assert pyemd.emd(*(np.array(values, float) for values in (a, b, cost))) == pytest.approx(pyemds)


@pytest.mark.parametrize("barrier", [1e18, np.inf])
def test_a_barrier_does_not_magnify_rounding(barrier):
    cost = [[0, 1, barrier], [1, 0, barrier], [barrier, barrier, 0]]
    assert ours.emd([0.1, 0.2, 0], [0.3, 0, 0], cost) == pytest.approx(0.2)


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"bins": 7},
        {"bins": "sqrt", "range": (-1, 2)},
        {"range": (-9, 9)},
        {"bins": [-5, -1, 0, 0.5, 6]},
        {"normalized": False},
        {"normalized": False, "extra_mass_penalty": 0.25},
        {"distance": lambda x: np.sqrt(np.abs(x[:, None] - x))},
    ],
)
def test_samples(options):
    random = np.random.default_rng(0)
    a, b = random.normal(size=101), random.normal(1, 2, size=67).tolist()
    assert ours.emd_samples(a, b, **options) == pytest.approx(pyemd.emd_samples(a, b, **options), abs=1e-9)


@pytest.mark.parametrize(
    ("a", "b"), [([1, 1], [1]), ([1, 2, 3, 4], [2, 3, 4, 5]), ([[1, 2]], [[7, 3], [3, 3]])]
)
def test_small_integer_samples(a, b):
    assert ours.emd_samples(a, b) == pytest.approx(pyemd.emd_samples(a, b))


@pytest.mark.parametrize("name", ours.__all__)
def test_arguments_are_pyemds(name):
    mine, theirs = (inspect.signature(getattr(module, name)).parameters.values() for module in (ours, pyemd))
    assert [(one.name, one.default) for one in mine] == [(one.name, one.default) for one in theirs]


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: ours.emd([1, -1, 1], [0, 1, 0], LINE), r"first_histogram\[1\] is -1"),
        (lambda: ours.emd([1, 0, 0], [0, np.nan, 0], LINE), r"second_histogram\[1\] is nan"),
        (lambda: ours.emd([1, 0], [0, 1, 0], LINE), "2 and 3 bins"),
        (lambda: ours.emd([1] * 4, [1] * 4, LINE), r"shape \(3, 3\)"),
        (lambda: ours.emd([1], [1], [[np.nan]]), "is nan"),
        (lambda: ours.emd([1], [2], [[0]], np.nan), "extra_mass_penalty"),
        (lambda: ours.emd([1], [1], [[0]], backend="gpu"), "backend"),
        (lambda: ours.emd_samples([], [1]), "first_array is empty"),
        (lambda: ours.emd_samples([1], [2, np.nan]), r"second_array\[1\] is nan"),
        (lambda: ours.emd_samples([1, 2], [7], range=(0, 3)), "no sample in the bins"),
        (lambda: ours.emd_samples([1], [2], distance="cosine"), "euclidean"),
        (lambda: ours.emd_samples([1], [2], bins=10**6), "past the limit"),
    ],
)
def test_bad_input_is_named(call, message):
    with pytest.raises(ValueError, match=message):
        call()


@pytest.mark.parametrize(
    ("a", "b"),
    [([1, 1, 0], [0, 1, 1]), ([0, 1, 1], [1, 1, 0]), ([1, 1, 0], [0, 1, 3]), ([3, 2, 0], [0, 2, 1])],
)
def test_of_equal_flows_pyemds_is_chosen(a, b):
    cost = np.abs(np.arange(3.0)[:, None] - np.arange(3))
    assert ours.emd_with_flow(a, b, cost) == pyemd.emd_with_flow(np.array(a, float), np.array(b, float), cost)


@pytest.mark.parametrize("seed", range(20))
def test_shared_mass_stays_in_place_on_a_line(seed):
    random = np.random.default_rng(seed)
    (a, b), places = random.dirichlet(np.ones(11), 2), random.random(11)
    if seed % 2:
        b = a + 1e-12 * (b - a)
    cost = np.abs(places[:, None] - places)
    value, flow = ours.emd_with_flow(a, b, cost)
    np.testing.assert_array_equal(np.diag(flow), np.minimum(a, b))
    np.testing.assert_allclose([np.sum(flow, axis=1), np.sum(flow, axis=0)], [a, b], atol=1e-14)
    assert (flow * cost).sum() == pytest.approx(value, abs=1e-14)


@pytest.mark.parametrize("far", [9, np.inf])
def test_shared_mass_moves_where_that_is_cheaper(far):
    cost = [[0, 1, far], [1, 0, 1], [far, 1, 0]]
    assert ours.emd_with_flow([1, 1, 0], [0, 1, 1], cost) == (2, [[0, 1, 0], [0, 0, 1], [0, 0, 0]])
