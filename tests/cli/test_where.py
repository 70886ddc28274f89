"""--where, on files with types and on files that have only text."""

from datetime import UTC, datetime
from pathlib import Path

import polars as pl
import pytest

TIMES = [datetime(2024, 3, 4, 9), datetime(2024, 3, 5, 0), datetime(2024, 3, 5, 18), None]
TABLE = pl.DataFrame(
    {"text": ["dog"] * 4, "price": [9.5, 100, 250, None], "at": TIMES, "age>65": ["yes", "no", "<5", "no"]}
)


def found(run, source, *conditions):
    result = run(f"search {source} dog MODEL --json", *(f"--where={each}" for each in conditions))
    return [hit["id"] for hit in result.json["hits"]], result.err


@pytest.mark.parametrize("source", ["a.csv", "a.jsonl", "a.parquet", "stored"])
def test_comparisons(run, source):
    TABLE.write_csv("a.csv")
    TABLE.write_ndjson("a.jsonl")
    TABLE.write_parquet("a.parquet")
    run("index build a.csv stored MODEL")
    for conditions, expected in [
        (["price<100"], [0]),
        (["Price <= 1e2"], [0, 1]),
        (["price>=100", "price<250"], [1]),
        (["price>9.5", "price>100"], [2]),
        (["price>1000"], []),
        (["price=9.5"], [0]),
        (["price!=9.5"], [1, 2, 3]),
        (["price!="], [0, 1, 2]),
        (["price=9.5", "price=250.0", "price>10"], [2]),
        (["at=2024-03-05"], [1, 2]),
        (["at!=2024-03-05"], [0, 3]),
        (["at<=2024-03-05"], [0, 1, 2]),
        (["at>2024-03-04"], [1, 2]),
        (["at<2024-03-05 12:00"], [0, 1]),
        (["age>65=yes"], [0]),
        (["age>65=<5"], [2]),
        (["age>65!=no"], [0, 2]),
    ]:
        assert found(run, source, *conditions) == (expected, ""), conditions


def test_a_code_is_not_a_number(run):
    Path("a.csv").write_text("text,code\ndog,007\ndog,7\ndog,1.1\ndog,1.10\n")
    assert found(run, "a.csv", "code=7")[0] == [1]
    assert found(run, "a.csv", "code=1.1")[0] == [2, 3]
    assert found(run, "a.csv", "code=8") == ([], "")
    assert found(run, "a.csv", "code=7.0") == ([1], "")


def test_a_list_is_found_by_an_item(run):
    Path("a.jsonl").write_text('{"text": "dog", "tags": ["a"]}\n{"text": "dog", "tags": ["a", "urgent"]}\n')
    assert found(run, "a.jsonl", "tags=urgent") == ([1], "")


def test_what_cannot_be_compared_is_reported(run):
    Path("a.csv").write_text("text,price\ndog,5\ndog,cheap\ndog,n/a\ndog,\n")
    ids, warning = found(run, "a.csv", "price<9999")
    assert ids == [0]
    assert "leaves out 2 values" in " ".join(warning.split())
    zoned = TABLE.with_columns(pl.col("at").dt.replace_time_zone(str(UTC)))
    zoned.write_csv("zoned.csv")
    assert found(run, "zoned.csv", "at=2024-03-05T19:00+01:00") == ([2], "")
    assert "time zone" in run("search zoned.csv dog MODEL --where at=2024-03-05T18:00", status=1).err
    zoned.write_parquet("a.parquet")
    assert "holds numbers" in found(run, "a.parquet", "price=cheap")[1]
    for condition, message in [
        ("price<cheap", "needs a number"),
        ("price<", "needs a number"),
        ("price<2024-03-05", "holds numbers"),
        ("age>65<3", "holds texts"),
        ("at=2024-03-05T18:00", "Give it a time zone"),
        ("cost<5", "cannot use a column 'cost'"),
    ]:
        assert message in " ".join(run("search a.parquet dog MODEL --where", condition, status=1).err.split())
