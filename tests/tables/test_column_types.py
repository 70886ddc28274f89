"""Columns of rarer types keep their values, and a filter finds equal numbers."""

from datetime import UTC, date, datetime
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pytest

import wordmover as wm

MOVER = wm.Mover({"a": [1.0, 0.0], "b": [0.0, 1.0]})


def stored(table):
    index = wm.Index.from_table(table, MOVER)
    return [record.columns["v"] for record in index.get(index.ids)]


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (pl.Series([{"k": 1}, "x"], dtype=pl.Object), [{"k": 1}, "x"]),
        (pl.Series([2**100, -1], dtype=pl.Int128), [2**100, -1]),
        (pd.period_range("2020-01", periods=2, freq="M"), ["2020-01", "2020-02"]),
        ([date(2020, 1, 1), datetime(2020, 1, 2, 9)], [datetime(2020, 1, 1), datetime(2020, 1, 2, 9)]),
        (
            [datetime(2020, 1, 1), datetime(2020, 1, 2, tzinfo=UTC)],
            ["2020-01-01T00:00:00", "2020-01-02T00:00:00+00:00"],
        ),
        ([Decimal("80.00"), Decimal("0.12345678901234567891")], [80, "0.12345678901234567891"]),
    ],
)
def test_an_index_stores_the_values(cells, expected):
    library = pl if isinstance(cells, pl.Series) else pd
    assert stored(library.DataFrame({"text": ["a", "b"], "v": cells})) == expected


def test_periods_in_parquet_and_objects_with_no_value(tmp_path):
    pd.DataFrame({"text": ["a"], "v": [pd.Period("2020Q3")]}).to_parquet(path := tmp_path / "a.parquet")
    assert stored(path) == ["2020Q3"]
    with pytest.raises(ValueError, match="no value to store"):
        stored(pl.DataFrame({"text": ["a"], "v": pl.Series([object()], dtype=pl.Object)}))


@pytest.mark.parametrize(
    ("cells", "typed", "ids"),
    [
        (["80", "80.00", "080", "8e1"], "80", [0, 1]),
        (["80", "80,00", "12,5", "1"], "80.0", [0, 1]),
        (["7", "007", "7.0", "x"], "007", [1]),
        (np.array([0.1, 19.99, 0.1, 3], np.float32), "0.1", [0, 2]),
        ([Decimal(each) for each in ("19.99", "19.90", "5", "19.9")], "19.9", [1, 3]),
    ],
)
def test_equal_numbers_match(cells, typed, ids):
    table = pd.DataFrame({"text": list("aaaa"), "price": cells})
    for index in (
        wm.Index.from_table(table, MOVER),
        wm.Index.build(table.text, MOVER, columns={"price": cells}),
    ):
        assert [hit.id for hit in index.search("a", where=[f"price={typed}"])] == ids


@pytest.mark.parametrize(
    "labels",
    [["x", "y"], [7, 3], pd.RangeIndex(101, 103), pd.Index(["x", "y"], name="sku"), [5, 5], [0.5, 1.5]],
)
def test_a_frame_has_the_same_ids_in_parquet(tmp_path, labels):
    frame = pd.DataFrame({"text": ["a", "b"]}, index=labels)
    frame.to_parquet(path := tmp_path / "a.parquet")
    assert wm.Index.from_table(path, MOVER).ids == wm.Index.from_table(frame, MOVER).ids
    assert wm.Index.from_table(path, MOVER, id="").ids == [0, 1]
