"""What is written is read back by pandas and polars."""

import json
import math
from datetime import date

import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from table_rows import write_rows

from wordmover import write_table

ROWS = [["007", 'a, "b"\tc\nd é', 0.1 + 0.2], ["NA", "null", 1e-300]]
READERS = {
    "a.csv": lambda path: pl.read_csv(path, schema_overrides={"id": pl.String}),
    "a.csv.gz": lambda path: pl.read_csv(path, schema_overrides={"id": pl.String}),
    "a.tsv": lambda path: pl.read_csv(path, separator="\t", schema_overrides={"id": pl.String}),
    "a.jsonl": pl.read_ndjson,
    "a.parquet": pl.read_parquet,
}


@pytest.mark.parametrize("name", READERS)
def test_rows_come_back_exactly(tmp_path, name):
    write_rows(tmp_path / name, ["id", "text", "distance"], ROWS)
    frame = READERS[name](tmp_path / name)
    assert frame.columns == ["id", "text", "distance"]
    assert list(map(list, frame.rows())) == ROWS


@pytest.mark.parametrize(("name", "separator"), [("a.csv", ","), ("a.tsv", "\t")])
def test_a_text_never_becomes_a_formula(tmp_path, name, separator):
    formulas = ["=1+1", "+A1", "-2+3", "@SUM(A1)", " =1", "\t=1", "\r=1", "＝1"]
    harmless = ["-1.5", "+3", "-1,5", "a=b"]
    write_rows(tmp_path / name, ["=head"], [[text] for text in formulas + harmless])
    frame = pd.read_csv(tmp_path / name, sep=separator, dtype=str)
    assert frame["'=head"].tolist() == ["'" + text for text in formulas] + harmless


def test_json_lines_holds_only_json(tmp_path):
    write_rows(tmp_path / "a.jsonl", ["d", "day", "text"], [[math.inf, date(2024, 1, 2), "=half \ud83d"]])
    row = json.loads((tmp_path / "a.jsonl").read_text(encoding="utf-8"))
    assert row == {"d": None, "day": "2024-01-02", "text": "=half \ud83d"}


def test_parquet_takes_mixed_late_and_no_values(tmp_path):
    path = tmp_path / "a.parquet"
    with pytest.warns(match="'mixed' as text"):
        write_rows(path, ["mixed", "late"], [[1, None], ["a\ud83d", 2.5]])
    assert pl.read_parquet(path).rows() == [("1", None), ("a\\ud83d", 2.5)]
    write_rows(path, ["a", "b"], [])
    assert pl.read_parquet(path).shape == (0, 2)


@pytest.mark.parametrize("name", [*READERS, "a.txt"])
def test_a_failed_write_leaves_the_old_file(tmp_path, name):
    def rows():
        yield pa.record_batch({"text": ["new"]})
        raise KeyboardInterrupt

    (tmp_path / name).write_text("old")
    with pytest.raises(KeyboardInterrupt):
        write_table(
            pa.RecordBatchReader.from_batches(pa.schema({"text": pa.string()}), rows()), tmp_path / name
        )
    assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [(name, "old")]


def test_lines_refuse_what_they_cannot_hold(tmp_path):
    with pytest.raises(ValueError, match="to hold 'id', 'text'"):
        write_rows(tmp_path / "a.txt", ["id", "text"], [])
    with pytest.raises(ValueError, match="line breaks"):
        write_rows(tmp_path / "a.txt", ["text"], [["a\nb"]])
