"""Folders as Spark, Hadoop, pyarrow and dataset hubs write them."""

import gzip
import json

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from table_rows import opened, records

from wordmover import WordMoverWarning, write_table
from wordmover._tables.corpus import open_corpus
from wordmover._tables.folders import choose_shards

ROWS = [{"id": id, "text": text} for id, text in zip("abcd", ["one", "two", "three", "four"], strict=True)]


def stored(kind, rows):
    if kind == "parquet":
        pq.write_table(pa.Table.from_pylist(rows), sink := pa.BufferOutputStream())
        return sink.getvalue().to_pybytes()
    if kind == "jsonl":
        return "".join(json.dumps(row) + "\n" for row in rows).encode()
    return "".join(",".join(row) + "\n" for row in [ROWS[0], *map(dict.values, rows)]).encode()


@pytest.mark.parametrize("is_named", [False, True])
@pytest.mark.parametrize("kind", ["csv", "jsonl", "parquet"])
@pytest.mark.parametrize("name", ["part-0000{n}", "part-r-0000{n}.gz", "{n}.{kind}", "data/{n}.{kind}.gz"])
def test_shards_give_their_rows_in_name_order(save, tmp_path, name, kind, is_named):
    for number, content in [(2, stored(kind, ROWS[3:])), (1, stored(kind, ROWS[:3])), (0, stored(kind, []))]:
        save(name.format(n=number, kind=kind), gzip.compress(content) if ".gz" in name else content)
    for marker in ("_SUCCESS", "_metadata", ".part-00000.crc", "README.md", "_temporary/part-00009"):
        save(marker, "marker")
    assert records(tmp_path, format=kind if is_named else None) == ROWS


def test_shards_of_lines_count_their_lines_through(save, tmp_path):
    save("part-00000", "one\n\n")
    save("part-00001", "id,text\nthree\n")
    table = opened(tmp_path)
    assert list(zip(table.numbers, table.texts("text"), strict=True)) == [
        (1, "one"),
        (3, "id,text"),
        (4, "three"),
    ]
    assert table.place(2).endswith("part-00001, line 2")


def test_texts_stay_texts_unless_a_format_is_given(save, tmp_path):
    save("part-1.txt", "a\nb")
    save("_index.md", "c")
    save("part-2.txt", "d")
    save("sizes.csv", "text\ne")
    with pytest.warns(WordMoverWarning, match=r"such as sizes\.csv.*format"):
        assert [row["text"] for row in records(tmp_path)] == ["c", "a\nb", "d"]
    with pytest.warns(WordMoverWarning, match=r"shards of one table: skipped 1 .* sizes\.csv"):
        assert [row["text"] for row in records(tmp_path, format="lines")] == ["c", "a", "b", "d"]
    with pytest.warns(WordMoverWarning, match=r"skipped 3 .* _index\.md"):
        assert records(tmp_path, format="csv") == [{"text": "e"}]


def test_files_beside_the_shards_are_reported(save, tmp_path):
    save("train.parquet", stored("parquet", ROWS))
    save("dataset_info.json", "{}")
    save("DONE", "")
    with pytest.warns(WordMoverWarning, match="skipped 2 of its files"):
        assert records(tmp_path) == ROWS


@pytest.mark.parametrize(
    ("names", "chosen"),
    [
        ("a.md part-1.pdf part-00000.png page-00001-of-00002.jpg", ""),
        ("part-1 part-2 240101_0", ""),
        ("a.txt b.txt part-0.jsonl.gz more.jsonl", "more.jsonl part-0.jsonl.gz"),
        ("part-00000 part-00000.crc stats.csv", "part-00000"),
        ("part-00000-1f-c000.snappy.parquet notes.txt _SUCCESS", "part-00000-1f-c000.snappy.parquet"),
        ("out.jsonl-00000-of-00001 notes.txt", "out.jsonl-00000-of-00001"),
        ("a.txt b.txt _SUCCESS", "a.txt b.txt"),
        ("_extra.csv main.csv _meta.json", "_extra.csv main.csv"),
    ],
)
@pytest.mark.filterwarnings("ignore:.*skipped")
def test_names_tell_shards_from_texts(save, tmp_path, names, chosen):
    for name in names.split():
        save(name, "a")
    assert [path.name for path in choose_shards(tmp_path, None)] == chosen.split()


def test_an_empty_parquet_shard_is_refused(save, tmp_path):
    save("0.parquet", "")
    save("1.parquet", stored("parquet", ROWS))
    with pytest.raises(ValueError, match=r"0\.parquet is empty"):
        opened(tmp_path)


def test_shards_may_differ_in_their_columns(save, tmp_path):
    save("0.csv", "id,text\na,one\n")
    save("1.csv", "Text;note;ID\ntwo;x;b\n")
    with pytest.warns(WordMoverWarning, match=r"0\.csv lacks 'note'"):
        table = opened(tmp_path)
    assert table.arrow.to_pylist() == [ROWS[0] | {"note": None}, ROWS[1] | {"note": "x"}]
    write_table(table.arrow, tmp_path / "out.jsonl")
    assert (tmp_path / "out.jsonl").read_bytes() == stored("jsonl", [ROWS[0], ROWS[1] | {"note": "x"}])


def test_partitions_are_columns_and_types_are_kept(tmp_path):
    table = pa.table({"text": ["a", "b"], "n": pa.array([1, 2], pa.uint8()), "city": ["New York", None]})
    pq.write_to_dataset(table, tmp_path / "in", partition_cols=["city"])
    shards = opened(tmp_path / "in")
    write_table(shards.arrow, tmp_path / "out.parquet")
    assert pq.read_table(tmp_path / "out.parquet").equals(table)


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"_SUCCESS": ""}, "nothing to read"),
        ({"DONE": ""}, "nothing to read"),
        ({"_SUCCESS": "", "part-00000": ""}, "nothing to read"),
        ({"a.csv": "text\na", "b.jsonl": '"a"'}, "as csv and as jsonl. Choose one with format="),
        ({"0.csv": "id,text\n1,a", "1.csv": "2,b\n3,c"}, "Give every shard a header"),
        ({"0.csv": "id,text\n1,a", "1.csv": "id,text\n\n2,b\n,c"}, r"1\.csv, line 4 has no id"),
        ({"0.jsonl": '"a"', "1.jsonl": '"b"\n{'}, r"1\.jsonl, line 2"),
        ({"_delta_log/0.json": "{}", "a.parquet": ""}, "Delta table"),
    ],
)
@pytest.mark.filterwarnings("ignore:.*such as _SUCCESS")
def test_a_bad_folder_is_refused(save, tmp_path, files, message):
    for name, content in files.items():
        save(name, content)
    with pytest.raises(ValueError, match=message):
        assert open_corpus(tmp_path).ids
