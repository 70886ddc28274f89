"""Whatever is written reads back, for seeded tables of awkward texts."""

import gzip
import json
import random
import sys

import pytest
from table_rows import cells, opened, stored_cells, write_rows

from wordmover import write_table

PRINTABLE = [*"\"\"'' ,;|=+-@\\#5é😀", "```", "sep=", "NA", "007", "text", "id", "a dog", "-Ab3"]
PIECES = [*PRINTABLE, *"\t\n\r\x00\x1f\x85\u2028", "\r\n", "a\ufeff"]


def random_table(rng, pieces):
    columns = ["text", "id", "=total", "a, b"][: rng.randint(1, 4)]
    pieces = rng.sample(pieces, rng.choice([3, 6, len(pieces)]))
    rows = [
        ["".join(rng.choices(pieces, k=rng.randint(0, 4))) for _ in columns] for _ in range(rng.randint(1, 5))
    ]
    return columns, [
        row if "".join(row).strip() else ["a", *row[1:]] for row in rows
    ]  # or it is an empty row


@pytest.mark.parametrize("name", ["a.csv", "a.tsv", "a.csv.gz", "a.jsonl", "a.parquet"])
def test_texts_read_back_exactly(tmp_path, name):
    for seed in range(100):
        columns, rows = random_table(random.Random(seed), PIECES)
        write_rows(tmp_path / name, columns, rows)
        table = opened(tmp_path / name)
        assert (table.columns, stored_cells(tmp_path / name), len(table)) == (columns, rows, len(rows)), seed


def test_piped_rows_read_back(save, capsys):
    for seed in range(300):
        columns, rows = random_table(random.Random(seed), PRINTABLE)
        write_rows(sys.stdout, columns, rows)
        assert cells(save("a.tsv", capsys.readouterr().out)) == [
            [cell.strip() for cell in row] for row in rows
        ], seed


def test_lines_read_back(tmp_path):
    for seed in range(100):
        texts = [row[:1] for row in random_table(random.Random(seed), PRINTABLE)[1] if row[0].strip()]
        write_rows(tmp_path / "a.txt", ["text"], [["first"], *texts])
        assert stored_cells(tmp_path / "a.txt") == [["first"], *texts], seed


def random_value(rng, depth=0):
    if depth < 3 and rng.random() < 0.4:
        items = [random_value(rng, depth + 1) for _ in range(rng.randint(0, 2))]
        return rng.choice([items, dict(zip("ab", items, strict=False))])
    return rng.choice([None, True, 0, -1, 2**64 - 1, 10**30, 1.0, rng.random(), "", " a ", "\ud83d"])


@pytest.mark.filterwarnings("ignore:.*as text")
def test_json_rows_pass_through_unchanged_and_fit_every_format(save, tmp_path):
    for seed in range(100):
        rng = random.Random(seed)
        rows = [
            {"text": "a"} | {name: random_value(rng) for name in "xyz" if rng.random() < 0.7}
            for _ in range(3)
        ]
        table = opened(save("in.jsonl", "\n".join(map(json.dumps, rows))))
        for name in ("a.jsonl.gz", "a.csv", "a.tsv", "a.parquet"):
            write_table(table.arrow, tmp_path / name)
            assert (opened(tmp_path / name).columns, len(stored_cells(tmp_path / name))) == (table.columns, 3)
        written = map(json.loads, gzip.decompress((tmp_path / "a.jsonl.gz").read_bytes()).splitlines())
        assert json.dumps(list(written), sort_keys=True) == json.dumps(rows, sort_keys=True), seed


@pytest.mark.parametrize("depth", [40, 41, 100])
def test_deep_values_reach_parquet(tmp_path, recwarn, depth):
    value = json.loads("[" * depth + "1" + "]" * depth)
    write_rows(tmp_path / "a.parquet", ["deep"], [[value]])
    assert stored_cells(tmp_path / "a.parquet") == [[json.dumps(value) if depth > 40 else value]]
    assert len(recwarn) == (depth > 40)


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        (',text,n\r\n0, a ,007\r\n1,"b\r\nc",1.50\r\n', ',text,n\r\n0," a ",007\r\n1,"b\r\nc",1.50\r\n'),
        ('id,text\n1, "a, b"\n', 'id,text\r\n1,"a, b"\r\n'),
        ("id , text\n1  , a\n", "id,text\r\n1,a\r\n"),
    ],
)
def test_other_programs_cells_pass_through(save, tmp_path, content, expected):
    table = opened(save("in.csv", content))
    write_table(table.arrow, tmp_path / "out.csv")
    assert (tmp_path / "out.csv").read_bytes() == expected.encode()
