"""Corpora as people and programs save them. The oracles are the literal rows, pandas and polars."""

import csv
import gzip
import io
import json
import random
import sys
import tracemalloc
from pathlib import Path

import pandas as pd
import polars as pl
import pytest
from table_rows import cells, records

from wordmover import TableFile, WordMoverWarning
from wordmover._tables import arrow
from wordmover._tables.corpus import open_corpus

ROWS = [("007", "A dog, running; fast"), ("008", "NA"), ("009", 'He said "café"\nand left'), ("1e3", "null")]
CLEAN = 'id,text\n007,"A dog, running; fast"\n008,NA\n009,"He said ""café""\nand left"\n1e3,null\n'


def separated_by(separator, **options):
    out = io.StringIO()
    csv.writer(out, delimiter=separator, lineterminator="\n", **options).writerows([("id", "text"), *ROWS])
    return out.getvalue()


def documents(path, text_column=None, id_column=None, **reading):
    corpus = open_corpus(TableFile(path, **reading), text_column, id_column)
    return list(zip(corpus.given_ids or [None] * len(corpus), corpus.texts, strict=True))


SAME = {
    "clean.csv": CLEAN,
    "capitals.CSV": CLEAN.replace("id,text", "ID , Text "),
    "bom.csv": "\ufeff" + CLEAN,
    "crlf.csv": CLEAN.replace("\n", "\r\n"),
    "cr.csv": CLEAN.replace("\n", "\r"),
    "empty-rows.csv": "\n" + CLEAN.replace("008,", "\n  \n,\n008,") + ",\n\n",
    "spaces.csv": CLEAN.replace('007,"', '007, "').replace("008,NA", " 008 , NA "),
    "trailing.csv": CLEAN.replace("text\n", "text,\n").replace("NA\n", "NA,\n"),
    "fenced.csv": f"```csv\n{CLEAN}```\n",
    "semicolons.csv": separated_by(";"),
    "declared.csv": "sep=;\n" + separated_by(";"),
    "bars.csv": separated_by("|"),
    "tabs.csv": separated_by("\t"),
    "sheet.tsv": separated_by("\t"),
    "all-quoted.tsv": separated_by("\t", quoting=csv.QUOTE_ALL),
    "sheet.txt": separated_by("\t"),
    "zipped.csv.gz": gzip.compress(CLEAN.encode(), mtime=0),
    "rows.jsonl": "\n\n".join(json.dumps({"text": text, "id": id}) for id, text in ROWS),
    "unnamed": "\n".join(json.dumps({"id": id, "text": text}) for id, text in ROWS),
    "array.json": json.dumps([{"id": id, "text": text} for id, text in ROWS], indent=2),
}


@pytest.mark.parametrize("name", SAME)
def test_every_way_of_saving_gives_the_same_rows(save, name):
    assert documents(save(name, SAME[name])) == ROWS


@pytest.mark.parametrize("name", ["clean.csv", "sheet.tsv", "zipped.csv.gz", "rows.jsonl"])
def test_standard_input_is_told_by_its_content(save, monkeypatch, name):
    with save(name, SAME[name]).open() as stdin:
        monkeypatch.setattr(sys, "stdin", stdin)
        assert documents(Path("-")) == ROWS


def test_parquet_from_two_writers(tmp_path):
    pd.DataFrame(ROWS, columns=["id", "text"]).to_parquet(tmp_path / "a.parquet")
    pl.DataFrame(ROWS, schema=["id", "text"], orient="row").write_parquet(tmp_path / "b")
    assert documents(tmp_path / "a.parquet") == documents(tmp_path / "b") == ROWS


@pytest.mark.parametrize("title", ["Report\n\n", "Report,\n,\n", "# Exported, today\n# by: us\n"])
def test_a_title_is_skipped_and_reported(save, title):
    named = "text" if "Exported" in title else None
    with pytest.warns(WordMoverWarning, match="took line 3 as the header"):
        assert documents(save("a.csv", title + CLEAN), named) == ROWS


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16"])
def test_another_encoding_must_be_named(save, encoding):
    path = save("a.csv", CLEAN.encode(encoding))
    with pytest.raises(ValueError, match="name its encoding"):
        documents(path)
    assert documents(path, encoding=encoding) == ROWS


def test_lines_are_split_only_at_line_ends(save):
    path = save("a.txt", '\ufeff"one, two\r\n\r\n  \nNA\u2028x\x0cy\n007\tz')
    assert documents(path) == [(None, '"one, two'), (None, "NA\u2028x\x0cy"), (None, "007\tz")]


def test_a_single_column_may_hold_bare_commas(save):
    path = save("a.csv", 'text\nHello, world\n"Yes, no"\nOne, two\n')
    assert [text for _, text in documents(path)] == ["Hello, world", "Yes, no", "One, two"]


def test_a_file_without_a_header_loses_no_row(save):
    path = save("a.csv", "A dog runs\nA cat sleeps\n")
    with pytest.raises(ValueError, match="header=False"):
        documents(path)
    assert [text for _, text in documents(path, header=False)] == ["A dog runs", "A cat sleeps"]
    assert documents(save("b.tsv", "7\tdog\n8\tcat\n"), "2", "1", header=False) == [
        ("7", "dog"),
        ("8", "cat"),
    ]


@pytest.mark.parametrize("seed", range(60))
def test_tsv_with_and_without_quoting(save, seed):
    rng = random.Random(seed)
    plain = ['"opens', 'closes"', '"Yes," she said', 'a "b" c', "word", "x, y", "5'10\""]
    rows = [[str(at), rng.choice(plain), rng.choice(plain)] for at in range(rng.randint(1, 6))]
    path = save("plain.tsv", "".join("\t".join(row) + "\n" for row in [["n", "a", "b"], *rows]))
    assert cells(path) == rows

    rows = [[n, a, rng.choice([b, "two\nlines", "a\ttab", '"whole"'])] for n, a, b in rows]
    pd.DataFrame(rows, columns=["n", "a", "b"]).to_csv(path, sep="\t", index=False)
    assert cells(path) == rows


def test_a_late_stray_quote_decides_for_the_whole_tsv(save):
    texts = ['"whole"', *["plain"] * 3000, '"opens', "between", 'closes"']
    path = save("a.tsv", "id\ttext\n" + "".join(f"{at}\t{text}\n" for at, text in enumerate(texts)))
    assert [text for _, text in documents(path)] == texts


def test_columns_are_never_lost(save):
    table = records(save("a.csv", ",text,note,note,\n0,dog,a,b,\n"))
    assert list(table) == [{"column_1": "0", "text": "dog", "note": "a", "note_2": "b"}]
    table = records(save("a.jsonl", '{"text": "a"}\n{"late": [1], "text": "b"}\n'))
    assert list(table) == [{"text": "a", "late": None}, {"text": "b", "late": [1]}]


def test_short_rows_are_kept_and_reported(save):
    with pytest.warns(WordMoverWarning, match="line 3: fewer cells"):
        assert documents(save("a.csv", "id,text,tag\n1,dog,x\n2,cat\n")) == [("1", "dog"), ("2", "cat")]


def test_a_very_long_cell(save):
    assert documents(save("a.csv", "id,text\n1," + "w" * 300_000)) == [("1", "w" * 300_000)]


def test_a_folder_of_texts(save, tmp_path):
    save("b.TXT", "two\r\nlines\r\n")
    save("a/10.md.gz", gzip.compress(b"first"))
    save(".hidden", "no")
    save("photo.jpg", b"\xff\xd8")
    with pytest.warns(WordMoverWarning, match="skipped 1 of its files, such as photo.jpg"):
        assert documents(tmp_path) == [("a/10.md.gz", "first"), ("b.TXT", "two\nlines")]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.csv", "title,summary\nx,y\n", "text= .*'title', 'summary'"),
        ("a.csv", "body,comment\nx,y\n", "text= .*'body', 'comment'"),
        ("a.csv", 'id,text\n1,"open\n2,b\n3,say "x" now\n', 'line 2: a cell opens with "'),
        ("a.csv", "id,text\n1,a\n2,b, c\n", "line 3: 3 cells under 2 columns"),
        ("a.csv", "id,text\n1,a\n,b\n", "line 3 has no id"),
        ("a.csv", "id,text\n", "nothing to read"),
        ("a.txt", "", "nothing to read"),
        ("a.jsonl", '{"text": "a"}\n{"text": "b",}\n', "line 2, character 1[34]: not valid JSON"),
        ("a.jsonl", '{"text": "a"}\n5\n', "line 2: expected an object"),
        ("a.jsonl", '{"text": ["a"]}\n', "line 1: column 'text' holds a list"),
        ("a.txt.gz", gzip.compress(b"dog\n" * 999, mtime=0)[:-9], "damaged gzip"),
        ("a.parquet", b"PAR1 and no more", "not a whole Parquet file"),
        ("a.xlsx", b"PK\x03\x04", "workbook"),
    ],
)
def test_a_bad_file_is_refused_with_its_name_and_the_cause(save, name, content, message):
    with pytest.raises(ValueError, match=message) as error:
        documents(save(name, content))
    assert name in str(error.value)


@pytest.mark.parametrize("name", ["a.csv", "a.tsv", "a.jsonl"])
def test_rows_are_streamed(tmp_path, monkeypatch, name):
    monkeypatch.setattr(arrow, "_BATCH_ROWS", 200)
    frame = pl.DataFrame({"id": range(10_000), "text": ["word " * 100] * 10_000})
    path = tmp_path / name
    if name == "a.jsonl":
        frame.write_ndjson(path)
    else:
        frame.write_csv(path, separator="," if name == "a.csv" else "\t")
    tracemalloc.start()
    try:
        assert sum(1 for _ in open_corpus(path).each_text()) == 10_000
        assert tracemalloc.get_traced_memory()[1] < path.stat().st_size / 4
    finally:
        tracemalloc.stop()
