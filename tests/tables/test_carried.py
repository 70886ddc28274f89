"""Parquet's columns keep their types and values on the way through. The oracle is pyarrow's own `take`."""

import json
import subprocess
import sys
from datetime import datetime
from decimal import Decimal

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from table_rows import cells, opened, records, write_rows

from wordmover import write_table
from wordmover._cli.terminal import show_json
from wordmover._tables.arrow import beside, records_of, take

NANO = 1_700_000_000_123_456_789
FAR = 300_000_000_000_000  # milliseconds, in the year 11476
COLUMNS = {
    "text": pa.array(["a", " b ", None], pa.large_string()),
    "uint64": pa.array([2**64 - 1, 1, None], pa.uint64()),
    "int8": pa.array([1, None, -3], pa.int8()),
    "float32": pa.array([0.5, float("inf"), 0.1], pa.float32()),
    "decimal": pa.array([Decimal("1.50"), None, Decimal("-2.25")], pa.decimal128(9, 2)),
    "map": pa.array([[("k", 1)], [], None], pa.map_(pa.string(), pa.int16())),
    "nano": pa.array([NANO, 1000, None], pa.timestamp("ns")),
    "zoned": pa.array([NANO, 0, None], pa.timestamp("ns", "Europe/Paris")),
    "clock": pa.array([1, 1000, None], pa.time64("ns")),
    "span": pa.array([1, 1000, None], pa.duration("ns")),
    "far": pa.array([FAR, 0, None], pa.timestamp("ms")),
    "far_zoned": pa.array([FAR, 0, 2**62], pa.timestamp("ms", "UTC")),
    "far_day": pa.array([3_000_000, 0, -800_000], pa.date32()),
    "nanos": pa.array([[NANO], [], None], pa.list_(pa.timestamp("ns"))),
    "nested": pa.array(
        [{"at": FAR, "n": 1}, None, {}], pa.struct({"at": pa.timestamp("ms"), "n": pa.int8()})
    ),
    "timed_map": pa.array([[("k", NANO)], [], None], pa.map_(pa.string(), pa.timestamp("ns"))),
    "dictionary": pa.array(["x", None, "y"]).dictionary_encode(),
    "vector": pa.array([[1, 2], [3, 4], [5, 6]], pa.list_(pa.float32(), 2)),
    "bytes": pa.array([b"\xff", b"", None]),
    "no_ints": pa.nulls(3, pa.int32()),
    "nothing": pa.nulls(3),
}
WITHOUT_PANDAS = """
import sys
class Refusal:
    def find_spec(self, name, *_):
        if name == "pandas":
            raise ModuleNotFoundError(name)
sys.meta_path.insert(0, Refusal())
from wordmover._tables.arrow import rows_of
from wordmover._tables.opening import open_table
print(ascii(list(map(list, rows_of(open_table(sys.argv[1]).arrow)))))
"""


@pytest.fixture
def typed(tmp_path):
    pq.write_table(pa.table(COLUMNS), tmp_path / "in.parquet", row_group_size=2)
    return tmp_path / "in.parquet"


@pytest.mark.parametrize("picks", [[0, 1, 2], [2, 0, 0], [None, None, 1, None], [None]])
def test_any_choice_of_rows_keeps_types_and_values(typed, tmp_path, picks):
    rows = take(opened(typed).arrow, picks)
    added = pa.table({"distance": [0.5] * len(picks), "again": rows["uint64"]})
    write_table(beside(rows, added), tmp_path / "out.parquet")
    written, expected = (
        pq.read_table(tmp_path / "out.parquet"),
        pq.read_table(typed).take(pa.array(picks, "int8")),
    )
    assert written.schema.types[:-2] == expected.schema.types
    for name in COLUMNS:
        as_stored = pa.string() if name == "dictionary" else expected[name].type
        assert written[name].cast(as_stored).equals(expected[name].cast(as_stored)), name
    assert written["again"].to_pylist() == expected["uint64"].to_pylist()


def test_text_formats_get_every_digit(typed, tmp_path, capsys):
    table = opened(typed)
    write_table(table.arrow, tmp_path / "out.jsonl")
    rows = list(map(json.loads, (tmp_path / "out.jsonl").read_text().splitlines()))
    assert [rows[0][name] for name in ("uint64", "decimal", "nano", "far", "span", "nanos")] == [
        *(2**64 - 1, "1.50", "2023-11-14T22:13:20.123456789", "11476-08-15T05:20:00.000", "1 ns"),
        ["2023-11-14 22:13:20.123456789"],
    ]
    assert rows[1]["nano"] == "1970-01-01T00:00:00.000001"
    show_json({"rows": records_of(table.arrow)})
    assert json.loads(capsys.readouterr().out) == {"rows": rows}
    write_table(table.arrow, sys.stdout)
    assert "\t2023-11-14 22:13:20.123456789\t" in capsys.readouterr().out


def test_times_are_read_without_pandas(typed):
    printed = subprocess.run([sys.executable, "-c", WITHOUT_PANDAS, typed], capture_output=True, text=True)
    assert printed.stdout.strip() == ascii(cells(typed)), printed.stderr


def test_a_frame_comes_back_as_pandas_saved_it(tmp_path):
    frame = pd.DataFrame(
        {
            "n": pd.array([1, None, 3], "Int64"),
            "size": pd.Categorical(["s", "l", "s"], ["s", "m", "l"], True),
        },
        index=pd.Index(["a", "b", "c"], name="key"),
    )
    frame.to_parquet(tmp_path / "in.parquet")
    table = opened(tmp_path / "in.parquet")
    write_table(take(table.arrow, [0, 2]), tmp_path / "out.parquet")
    pd.testing.assert_frame_equal(
        pd.read_parquet(tmp_path / "out.parquet"), pd.read_parquet(tmp_path / "in.parquet")[::2]
    )


def test_a_damaged_page_drops_no_row_in_silence(tmp_path):
    path = tmp_path / "a.parquet"
    pq.write_table(pa.table({"text": ["a", "b"]}), path, use_dictionary=False)
    data = path.read_bytes()
    path.write_bytes(data[:5] + b"\x46" + data[6:])  # the first page is now of no known kind
    with pytest.raises(ValueError, match=r"a\.parquet is (damaged|not a whole)"):
        records(path)


def test_spark_times_do_not_wrap_around_and_no_column_hides_another(tmp_path):
    end = datetime(9999, 12, 31)
    stored = pa.table([pa.array([end]), pa.array([1]), pa.array([2])], names=["until", "n", "n"])
    pq.write_table(stored, tmp_path / "a.parquet", use_deprecated_int96_timestamps=True, store_schema=False)
    assert records(tmp_path / "a.parquet") == [{"until": end, "n": 1, "n_2": 2}]


@pytest.mark.parametrize(
    ("values", "expected"),
    [
        ([None, 1, 2.5], [None, 1, 2.5]),
        ([1, 2**64 - 1], [1, 2**64 - 1]),
        ([[], None, [1]], [[], None, [1]]),
        ([{"a": 1}, {"b": "x"}], [{"a": 1, "b": None}, {"a": None, "b": "x"}]),
        ([2**60 + 1, 0.5], [str(2**60 + 1), "0.5"]),
        ([-1, 2**64 - 1], ["-1", str(2**64 - 1)]),
        ([0.5, True], ["0.5", "true"]),
        ([1, "a", None], ["1", "a", None]),
        ([{}, None], ["{}", None]),
    ],
)
def test_plain_values_get_one_type_or_become_text(tmp_path, recwarn, values, expected):
    write_rows(tmp_path / "a.parquet", ["a"], [[value] for value in values])
    assert pq.read_table(tmp_path / "a.parquet")["a"].to_pylist() == expected
    assert ["'a' as text" in str(each.message) for each in recwarn] == [True] * isinstance(expected[0], str)


@pytest.mark.parametrize("indent", [None, 2])
@pytest.mark.parametrize("count", [0, 1, 600])
def test_streamed_json_is_what_json_would_print(capsys, monkeypatch, count, indent):
    monkeypatch.setattr(sys.stdout, "isatty", lambda: bool(indent))
    items = [{"n": [n, "é\n"]} for n in range(count)]
    show_json({"first": {"a": [1]}, "items": iter(items), "last": None})
    assert (
        capsys.readouterr().out
        == json.dumps({"first": {"a": [1]}, "items": items, "last": None}, indent=indent) + "\n"
    )
