"""Line ends, guesses that could drop a row, and the limits on a line."""

import gzip
import json
import os
import subprocess
import sys

import pytest
from table_rows import cells, opened, records

from wordmover import LimitError, WordMoverWarning
from wordmover._support import limits
from wordmover._tables.option_files import read_weights


@pytest.mark.parametrize("end", ["\n", "\r\n", "\r\r\n"])
@pytest.mark.parametrize("at", range(3))
def test_a_stray_carriage_return_ends_no_line(save, end, at):
    texts = ["a\rb" if number == at else "c" for number in range(3)]
    expected = [[text] for text in texts]
    with pytest.warns(WordMoverWarning, match=f"line {at + 1}: a carriage return"):
        assert cells(save("a.txt", end.join(texts))) == expected
    assert cells(save("a.csv", end.join(["text", *texts]))) == expected
    assert cells(save("a.jsonl", end.join(f'{{"text":\r{json.dumps(text)}}}' for text in texts))) == expected
    rows = [[text, "1"] for text in texts]
    assert cells(save("a.tsv", end.join(map("\t".join, rows))), header=False) == rows


@pytest.mark.parametrize("count", [1, 20_000])
def test_old_macs_end_lines_with_a_carriage_return(save, count):
    assert cells(save("a.txt", 'a "b\rc\r' * count)) == [['a "b'], ["c"]] * count
    assert cells(save("a.csv", "n,text\r" + '1,"a\nb"\r' * count)) == [["1", "a\nb"]] * count


def test_a_code_fence_is_a_text(save):
    texts = [["```python"], ["x = 1"], ["```"]]
    assert cells(save("a.csv", "text\n```python\nx = 1\n```\n")) == texts
    assert cells(save("a.tsv", "```python\nx = 1\n```\n"), header=False) == texts
    assert cells(save("a.csv", "```csv\ntext\n```python\nx = 1\n```\n```\n")) == texts


@pytest.mark.parametrize("first", ["Text, call or write", "text;", "[text] a, b"])
def test_a_sentence_is_no_header(save, first):
    assert cells(save("a.txt", f"{first}\nYes, please\n")) == [[first], ["Yes, please"]]


def test_an_empty_text_keeps_its_place_in_one_column(save):
    assert cells(save("a.csv", 'text\na\n""\n\nb\n')) == [["a"], [""], ["b"]]


def test_a_declared_separator_is_no_row(save):
    assert cells(save("a.csv", "sep=;\n1;a,b\n"), header=False) == [["1", "a,b"]]


@pytest.mark.parametrize("name", ["sts.csv", "sts.tsv", "sts"])
@pytest.mark.parametrize("order", [[0, 1, 2, 3], [2, 0, 1, 3], [1, 2, 3, 0]])
def test_rows_of_tabs_with_no_header_may_differ_in_width(save, name, order):
    rows = [
        ["0001", "5,0", "A plane", "An air plane"],
        ["0002", "3,8", "He said", '"It opens'],
        ["0003", "2,0", "One", "Two", "source", "url"],
        ["0004", "0,5", "Three", 'It closes"'],
    ]
    rows = [rows[at] for at in order]
    path = save(name, "".join("\t".join(row) + "\n" for row in rows))
    assert [row[:4] for row in cells(path, ["3", "4"], header=False)] == [row[:4] for row in rows]


def test_a_bare_comma_is_still_refused_with_no_header(save):
    with pytest.raises(ValueError, match="line 2: 3 cells under 2"):
        cells(save("a.csv", "1,dog\n2,yes, no\n3,cat\n"), header=False)


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.txt", "a\n" + "b" * 1001, "line 2"),
        ("a.txt", "a\r" + "я" * 501, "line 2"),
        ("a.csv", "text\n" + "b" * 1001, "line 2"),
        ("a.csv", 'id,text\n1,"a\n' + "2,b\n" * 300, "line 2: a cell opens"),
        ("a.jsonl", '"a"\n\n"' + "b" * 1001, "line 3"),
        ("texts/a.md", "b\n" * 501, "a.md"),
    ],
    ids=range(6),
)
def test_what_is_read_whole_has_a_limit(save, monkeypatch, name, content, message):
    monkeypatch.setattr(limits, "LINE_BYTES", 1000)
    path = save(name, content)
    with pytest.raises(ValueError, match=f"{message}.* the limit of 1,000 bytes"):
        cells(path.parent if "/" in name else path)


def test_a_row_has_a_limit_on_its_cells(save):
    with pytest.raises(ValueError, match=r"a\.csv, line 2 is past the limit of 1,000,000 cells"):
        cells(save("a.csv", "id,text\n" + "," * 1_000_000))


@pytest.mark.skipif(sys.platform != "linux", reason="needs Linux's cap on memory")
@pytest.mark.parametrize(("name", "start"), [("a.txt", b"a\n"), ("a.csv", b"text\n"), ("a.jsonl", b'"a"\n"')])
def test_a_line_of_three_gigabytes_is_refused_in_little_memory(save, name, start):
    import resource

    path = save(name + ".gz", gzip.compress(start) + gzip.compress(b"w" * 3_000_000) * 1000)
    result = subprocess.run(
        [sys.executable, "-m", "wordmover", "score", path, path],
        capture_output=True,
        text=True,
        env=os.environ | {"OPENBLAS_NUM_THREADS": "1"},
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_DATA, (10**9, 10**9)),
    )
    assert result.returncode == 1
    assert "line 2 is past the limit of 64,000,000 bytes" in result.stderr


@pytest.mark.parametrize("depth", [101, 600, 100_000])
@pytest.mark.parametrize(("opening", "closing"), [("[", "]"), ('{"a":', "}")])
def test_nesting_has_a_limit(save, depth, opening, closing):
    def row(depth):
        return '{"text": "a", "deep": ' + opening * depth + "1" + closing * depth + "}"

    for name, form in {"a.jsonl": '"a"\n{}', "a.json": '["a",\n{}]'}.items():
        assert len(cells(save(name, form.format(row(100))))) == 2
        with pytest.raises(LimitError, match=r"(line|item) \d is past the limit of 100 lists and objects"):
            cells(save(name, form.format(row(depth))))
    with pytest.raises(LimitError, match="limit of 100"):
        read_weights(save("weights.json", row(depth)))


def test_a_number_of_too_many_digits_is_refused_with_its_line(save):
    with pytest.raises(ValueError, match="line 2: a number has too many digits"):
        cells(save("a.jsonl", '"a"\n{"n": ' + "1" * 5000 + "}"))


def test_an_array_has_a_limit_of_its_own_and_its_faults_are_located(save, monkeypatch):
    rows = [{"text": "a", "value": value} for value in [True, None, 10**25, 'é😀\\"', [[], {}], "], ["]]
    text = json.dumps(rows, indent=1)
    monkeypatch.setattr(limits, "LINE_BYTES", 100)  # far less than the array
    assert records(save("a.json", text)) == rows
    with pytest.raises(ValueError, match="line 2, character 2: not valid JSON"):
        opened(save("a.json", text.replace("{", "?{", 1)))
    monkeypatch.setattr(limits, "JSON_ARRAY_CHARACTERS", 100)
    with pytest.raises(ValueError, match=r"limit of 100 characters.*JSON Lines"):
        opened(save("a.json", text))
