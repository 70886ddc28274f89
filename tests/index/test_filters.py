"""`where`: what it matches, and what it says when it cannot match."""

import operator
from datetime import UTC, date, datetime, timedelta, timezone

import numpy as np
import pandas as pd
import pytest
from oracles import brute_force, make_texts, make_vectors, ranking

import wordmover as wm

VECTORS = make_vectors()
MOVER = wm.Mover(VECTORS)
RANGES = {"$lt": operator.lt, "$lte": operator.le, "$gt": operator.gt, "$gte": operator.ge}
DAY, TOKYO = date(2024, 3, 5), timezone(timedelta(hours=9))
TIMES = pd.to_datetime(["2024-03-04 23:59", "2024-03-05 00:00", "2024-03-05 23:59", "2024-03-06 00:00", None])


def index_of(values):
    return wm.Index.build(["w7"] * len(values), MOVER, columns={"v": values})


def found(index, value):
    return [hit.id for hit in index.search("w7", None, where={"v": value})]


def test_a_list_is_found_by_its_items_and_as_a_whole():
    index = index_of([["billing", "urgent"], "urgent", ["billing"], [], None, np.array([1, 5]), [[1, 5]]])
    assert found(index, "urgent") == [0, 1]
    assert found(index, ["urgent", "billing"]) == [0, 1, 2]
    assert found(index, [["billing"]]) == [2]
    assert found(index, [[]]) == [3]
    assert found(index, None) == [4]
    assert found(index, 5.0) == found(index, {"$gt": 4}) == [5]
    assert found(index, {"$ne": "urgent"}) == [2, 3, 4, 5, 6]
    assert found(index, {"$ne": [None, "billing"]}) == [1, 3, 5, 6]


@pytest.mark.parametrize("zone", [None, UTC, TOKYO])
@pytest.mark.parametrize("day", [DAY, np.datetime64("2024-03-05")])
def test_a_date_stands_for_its_whole_day_in_the_zone_of_the_cell(zone, day):
    index = index_of(pd.Series(TIMES).dt.tz_localize(zone))
    assert found(index, day) == [1, 2]
    assert [found(index, {name: day}) for name in (*RANGES, "$ne")] == [
        [0],
        [0, 1, 2],
        [3],
        [1, 2, 3],
        [0, 3, 4],
    ]


def test_times():
    noon = datetime(2024, 3, 5, 12)
    assert found(index_of(TIMES), {"$gt": noon}) == [2, 3]
    assert found(index_of(TIMES), np.datetime64("2024-03-05T00:00:00.000000000")) == [1]
    zoned = index_of(TIMES.tz_localize(TOKYO))
    assert found(zoned, datetime(2024, 3, 5, 15, tzinfo=UTC)) == [3]
    assert found(zoned, {"$lt": datetime(2024, 3, 4, 15, tzinfo=UTC)}) == [0]
    dates = index_of([date.min, DAY, date.max])
    assert found(dates, pd.Timestamp(DAY)) == [1]
    assert found(dates, {"$lte": noon, "$gt": date.min}) == [1]
    assert found(index_of([datetime.min.replace(tzinfo=TOKYO)]), {"$lt": noon.replace(tzinfo=UTC)}) == [0]


def test_numbers_are_compared_exactly():
    index = index_of([2**53, 2**53 + 1, 10**30, -0.0, np.inf, -np.inf, True, "3", np.float32(0.5)])
    assert found(index, {"$gt": float(2**53)}) == [1, 2, 4]
    assert found(index, {"$gte": 0, "$lte": np.int64(1)}) == [3, 8]
    assert found(index, {"$lt": 0}) == [5]
    assert found(index, {"$gt": 5, "$lt": 5}) == []


@pytest.mark.parametrize(
    ("values", "value", "message"),
    [
        (TIMES.tz_localize(UTC), datetime(2024, 3, 5), "Give it a time zone"),
        (TIMES.tz_localize(UTC), {"$lt": pd.Timestamp(DAY)}, "Give it a time zone"),
        (TIMES.tz_localize(UTC), {"$ne": pd.Timestamp(DAY)}, "Give it a time zone"),
        (TIMES, pd.Timestamp(DAY, tz=UTC), "Leave out its time zone"),
        ([DAY], {"$gt": pd.Timestamp(DAY, tz=UTC)}, "Leave out its time zone"),
        ([1], {"$between": [DAY, DAY]}, r"unknown operator '\$between'"),
        ([1], {"$lt": 5, "$regex": "a"}, r"unknown operator '\$regex'"),
        ([1], {"lt": 5}, "unknown operator 'lt'"),
        ([1], {5: 5}, "unknown operator 5"),
        ([None], {"$all": [5]}, "unknown operator"),
        ([{"a": 1}], {"$all": [5]}, "unknown operator"),
        (["5", "50"], {"$lt": 100}, "holds texts, which cannot be compared with 100"),
        ([5], {"$lt": DAY}, "holds numbers"),
        (TIMES, {"$lt": 2024}, "holds times"),
        *(([5], {"$lt": bound}, "needs one number") for bound in ("9", None, np.nan, True, [9])),
    ],
)
def test_a_filter_that_cannot_be_applied_is_an_error(values, value, message):
    index = index_of(values)
    for search in (index.search, index.pruning, lambda query, where: index.search_many([query], where=where)):
        with pytest.raises(wm.OptionError, match=message):
            search("w7", where={"v": value})


@pytest.mark.parametrize(
    ("values", "value"),
    [
        ([2020], "2020"),
        (["2020"], [2020, 2021]),
        ([True], 1),
        ([["a"]], 5),
        (TIMES, "2024-03-05"),
        (["2024-03-05"], DAY),
        ([DAY], datetime(2024, 3, 5, 12)),
    ],
)
def test_a_value_of_the_wrong_type_warns_every_time(values, value):
    index = index_of(values)
    for wanted, expected in [(value, []), (value, []), ({"$ne": value}, index.ids)]:
        with pytest.warns(wm.WordMoverWarning, match="Column 'v' holds .* never equal"):
            assert found(index, wanted) == expected


def test_only_live_texts_give_a_column_its_types():
    index = index_of([1, 2, 3, "a"])
    assert found(index, "b") == found(index, [9, None]) == found(index_of([None]), 1) == []
    index.remove([3])
    with pytest.warns(wm.WordMoverWarning, match="holds numbers, which"):
        found(index, "a")


def test_a_mapping_that_a_cell_holds_is_a_value():
    index = index_of([{"a": 1, "b": 2}, {"$ref": "x"}, {"$lt": 1}, {}])
    values = {"b": 2, "a": 1}, {"$ref": "x"}, [{"$lt": 1}], {}, {"a": 9}
    assert [found(index, value) for value in values] == [[0], [1], [2], [3], []]


@pytest.mark.usefixtures("small_segments")
@pytest.mark.parametrize("stored", [False, True])
def test_filters_equal_brute_force_through_writes(tmp_path, stored):
    random, rows = np.random.default_rng(3), {}
    index = wm.Index.build([], MOVER, path=tmp_path if stored else None)
    for step in range(8):
        ids = random.choice(400, random.choice([3, 150]), replace=False).tolist()
        texts = make_texts(VECTORS, len(ids), seed=step)
        prices = [None if n < 20 else n / 2 for n in random.integers(200, size=len(ids)).tolist()]
        tags = [[f"é{n}" for n in random.integers(90, size=id % 4)] for id in ids]
        index.add(texts, ids=ids, columns={"price": prices, "tags": tags}, replace=True)
        rows = {id: row for id, row in rows.items() if id not in ids}
        rows |= dict(zip(ids, zip(texts, prices, tags, strict=True), strict=True))
        index.remove(gone := list(rows)[1 :: step + 2])
        rows = {id: row for id, row in rows.items() if id not in gone}
        assert index.get(index.ids) == [(id, a, {"price": b, "tags": c}) for id, (a, b, c) in rows.items()]
        end, some = int(random.integers(20, 80)), [f"é{n}" for n in range(1 + 9 * (step % 2))]
        for name, compare in RANGES.items():
            for is_wanted, tag_filter in [(True, some), (False, {"$ne": some})]:
                passed = {
                    id: text
                    for id, (text, price, tags) in rows.items()
                    if price is not None and compare(price, end) and bool({*tags} & {*some}) == is_wanted
                }
                hits = index.search(texts[0], None, where={"price": {name: end}, "tags": tag_filter})
                assert ranking(hits) == brute_force(MOVER, texts[0], list(passed.values()), ids=list(passed))


@pytest.mark.parametrize("values", [["a", "b", None], [1, 2.5, "1"], ["a", ["a", "b"], ["a"]], [True, 1, ""]])
@pytest.mark.parametrize("k", [1, 2, 3, 10, None])
def test_one_per_gives_the_first_hit_of_each_group(values, k):
    texts = make_texts(VECTORS, 300)
    cells = [values[0] if at % 50 else values[1 + at % 100 // 50] for at in range(300)]
    index, firsts = wm.Index.build(texts, MOVER, columns={"group": cells}), {}
    for hit in index.search(texts[1], None):
        firsts.setdefault(hit.id if cells[hit.id] in (None, "") else repr(cells[hit.id]), hit)
    assert index.search(texts[1], k, one_per="group") == list(firsts.values())[:k]
