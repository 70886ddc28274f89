from concurrent.futures import ThreadPoolExecutor
from datetime import datetime

import numpy as np
import pytest
from oracles import brute_force, make_texts, make_vectors
from scipy.optimize import linear_sum_assignment

import wordmover as wm
from wordmover._matching import candidates
from wordmover._transport.assignment import assign

VECTORS = make_vectors()
LEFT, RIGHT = make_texts(VECTORS, 70, seed=1), make_texts(VECTORS, 90, seed=2)


def triples(matches):
    return [(each.left, each.right, each.distance) for each in matches]


def least_total(costs, unmatched):
    padded = np.hstack([np.where(costs <= unmatched, costs, 1e6), np.full((len(costs),) * 2, unmatched)])
    return padded[linear_sum_assignment(padded)].sum()


@pytest.mark.parametrize("metric", ["wrd", "overlap", "cover"])
@pytest.mark.parametrize(("k", "limit"), [(1, None), (3, 0.2), (None, 0.15)])
@pytest.mark.parametrize("few", [None, 0, 64])
def test_matches_are_the_nearest_of_their_block(metric, k, limit, few, monkeypatch, small_segments):
    monkeypatch.setattr(candidates, "_FEW_TEXTS", few or 0)
    mover, expected = wm.Mover(VECTORS, metric=metric), []
    keys = [at % 4 for at in range(70)], [at % 3 for at in range(90)]
    for row, text in enumerate(LEFT):
        ids = [at for at in range(90) if few is None or keys[1][at] == keys[0][row]]
        near = brute_force(mover, text, [RIGHT[at] for at in ids], k, limit or np.inf, ids) if ids else []
        expected += [(row, *each) for each in near or [(None, np.inf)]]
    options = {"k": k, "max_distance": limit, "block": None if few is None else keys}
    found = wm.match(LEFT, RIGHT, mover, **options)
    assert triples(found) == expected
    assert [each.similarity for each in found] == mover.to_similarity(
        [each.distance for each in found]
    ).tolist()
    with ThreadPoolExecutor(2) as executor:
        assert wm.match(iter(LEFT), iter(RIGHT), mover, executor=executor, **options) == found


@pytest.mark.usefixtures("first_stage")
@pytest.mark.parametrize("metric", ["wrd", "overlap"])
def test_near_copies_and_farther_matches_with_a_batch_on_each_thread(metric, monkeypatch, tune):
    monkeypatch.setattr(candidates, "_ROWS_AT_ONCE", 8)
    mover, left = wm.Mover(VECTORS, metric=metric, threads=2), [*LEFT, *RIGHT[:20]]
    nearest = [brute_force(mover, text, RIGHT, 1)[0] for text in left]
    middle = sorted(distance for _, distance in nearest)[60]
    tune(near_copy=middle)  # exactly at one text's distance
    for limit in (None, middle, middle / 2, middle * 1.2):
        expected = [each if each[1] <= (limit or np.inf) else (None, np.inf) for each in nearest]
        assert [each[1:3] for each in wm.match(left, RIGHT, mover, max_distance=limit)] == expected


@pytest.mark.parametrize(("metric", "limit"), [("overlap", None), ("overlap", 0.2), ("wrd", 0.3), ("wmd", 5)])
@pytest.mark.parametrize("sides", [(LEFT, RIGHT), (RIGHT, LEFT), (LEFT[:3] * 20, RIGHT)])
def test_one_to_one_is_optimal(metric, limit, sides):
    mover = wm.Mover(VECTORS, metric=metric)
    found = wm.match(*sides, mover, max_distance=limit, one_to_one=True)
    used = [each.right for each in found if each.right is not None]
    assert [each.left for each in found] == list(range(len(sides[0])))
    assert len(set(used)) == len(used)
    total = sum(min(each.distance, limit or 1) for each in found)
    assert total == pytest.approx(least_total(mover.matrix(*sides), limit or 1))


def test_one_to_one_pairs_many_copies_and_heeds_k():
    mover = wm.Mover(VECTORS)
    found = wm.match([LEFT[0]] * 700, [LEFT[0]] * 600, mover, max_distance=0.01, one_to_one=True)
    assert sorted(each.right for each in found if each.right is not None) == list(range(600))
    nearest = {(each.left, each.right) for each in wm.match(LEFT[:40], RIGHT, mover, k=2)}
    distinct = [row for row, text in enumerate(LEFT[:40]) if LEFT[:40].count(text) == 1]
    chosen = wm.match(LEFT[:40], RIGHT, mover, k=2, one_to_one=True)
    assert {each[:2] for each in chosen if each.right is not None and each.left in distinct} <= nearest


@pytest.mark.parametrize("seed", range(30))
def test_the_assignment_agrees_with_scipy(seed):
    random = np.random.default_rng(seed)
    costs = np.round(random.random(random.integers(1, 40, 2)), 1 + seed % 3 * 4)  # with many ties, or none
    costs[random.random(costs.shape) < seed / 32] = np.inf
    rows = [[(cost, at) for at, cost in enumerate(row) if cost <= 0.8] for row in costs.tolist()]
    chosen = assign(rows, costs.shape[1], 0.8)[0]
    assert len({some[0][1] for some in chosen if some}) == sum(map(len, chosen))
    assert sum(some[0][0] if some else 0.8 for some in chosen) == pytest.approx(least_total(costs, 0.8))


def test_the_right_side_may_be_a_stored_index(tmp_path):
    mover, ids = wm.Mover(VECTORS), [f"r{at}" for at in range(90)]
    index = wm.Index.build(RIGHT, mover, ids=ids, path=tmp_path)
    index.remove(ids[:5])
    for options in ({}, {"one_to_one": True}, {"block": ("ab" * 35, "aab" * 28 + "b")}):
        options = {
            name: tuple(map(list, value)) if name == "block" else value for name, value in options.items()
        }
        expected = [
            each._replace(right=None if each.right is None else ids[5 + each.right])
            for each in wm.match(LEFT, RIGHT[5:], mover, **options)
        ]
        assert wm.match(LEFT, index, **options) == expected
    with pytest.raises(wm.OptionError, match="own recipe"):
        wm.match(LEFT, index, mover)


def test_the_default_recipe_reads_codes_typos_and_meaning():
    right = [
        "Sony SBV41S speaker",
        "SONY SB-V40S",
        "Couch, three seats",
        "Stainless steel kettle",
        "Desk lamp",
    ]
    found = wm.match(["Sony SBV40S speaker", "three-seat sofa", "stainles steel ketle"], right)
    assert [each.right for each in found] == [1, 2, 3]
    assert wm.match(["three-seat sofa"], right, wm.Mover.for_matching())[0][1:] == found[1][1:]


def test_among_texts_at_distance_0_the_same_string_goes_first():
    right, mover = ["w2 w1", "w1, w2", "W1 W2", "w1 w2", "w9"], wm.Mover(VECTORS)
    assert [each.right for each in wm.match(["w1 w2", "W1 w2", "w2, w1"], right, mover)] == [3, 2, 0]
    assert [each.right for each in wm.match(["w1 w2"], right, mover, k=5)] == [3, 2, 0, 1, 4]


def test_empty_and_unusable_sides_lose_no_row():
    mover = wm.Mover(VECTORS, weighting="idf")
    assert wm.match([], RIGHT, mover) == wm.match([], [], mover, one_to_one=True) == []
    assert triples(wm.match(LEFT[:2], [], mover, one_to_one=True)) == [(0, None, np.inf), (1, None, np.inf)]
    with pytest.warns(wm.WordMoverWarning, match="no usable word"):
        found = wm.match([None, "w1", ""], ["", "w1"], mover, block=([np.nan] * 3, [None] * 2))
    assert triples(found) == [(0, None, np.inf), (1, 1, 0), (2, None, np.inf)]


@pytest.mark.parametrize(
    "options", [{"k": 0}, {"k": None}, {"max_distance": -1}, {"block": ([1], [1])}, {"block": "a"}]
)
def test_bad_options_are_named(options):
    with pytest.raises(wm.OptionError) as error:
        wm.match(LEFT, RIGHT, wm.Mover(VECTORS), **options)
    assert error.value.option == next(iter(options))


@pytest.mark.parametrize("limit", [None, 10])
@pytest.mark.parametrize("sizes", [(300, 300), (300, 120), (120, 300)])
def test_one_to_one_has_no_cap_on_its_candidates(sizes, limit):
    """Every left row has the same favourites, so most must take a text far down their rankings."""
    random = np.random.default_rng(0)
    points = {f"l{at}": random.normal(0, 0.01, 3) for at in range(300)}
    points |= {f"r{at}": random.normal(1, 1, 3) for at in range(300)}
    left, right = ([f"{side}{at}" for at in range(size)] for side, size in zip("lr", sizes, strict=True))
    mover = wm.Mover(points, metric="wmd", normalize=False)
    found = [
        each
        for each in wm.match(left, right, mover, max_distance=limit, one_to_one=True)
        if each.right is not None
    ]
    costs = mover.matrix(left, right)
    assert len({each.right for each in found}) == min(sizes)
    assert sum(each.distance for each in found) == pytest.approx(costs[linear_sum_assignment(costs)].sum())


def test_one_to_one_is_optimal_within_blocks():
    mover, keys = wm.Mover(VECTORS), ([at % 4 for at in range(70)], [at % 3 for at in range(90)])
    found = wm.match(LEFT, RIGHT, mover, max_distance=0.9, one_to_one=True, block=keys)
    costs = np.where(np.equal.outer(*keys), mover.matrix(LEFT, RIGHT), np.inf)
    assert sum(min(each.distance, 0.9) for each in found) == pytest.approx(least_total(costs, 0.9))


def test_a_day_is_one_block_however_it_is_typed_and_blocks_must_meet():
    days = [datetime(1980, 3, 5), np.datetime64("1980-03-05"), "1980-03-05 00:00:00"]
    found = wm.match(["w1"] * 3, ["w1", "w1"], wm.Mover(VECTORS), block=(days, ["1980-03-06", "1980-03-05"]))
    assert [each.right for each in found] == [1, 1, 1]
    with pytest.raises(wm.OptionError, match=r"same block.*'05/03/1980'"):
        wm.match(["w1"] * 3, ["w1"], wm.Mover(VECTORS), block=(days, ["05/03/1980"]))


def test_initials_match_with_or_without_their_dots():
    found = wm.match(
        ["I.B.M. Corp", "ABC Holdings"], ["I.C.M. Corp", "IBM Corp", "A.B.D. Holdings", "A.B.C. Holdings"]
    )
    assert [each[1:3] for each in found] == [(1, 0), (3, 0)]
