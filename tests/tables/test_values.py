"""Numbers, piles, aligned files and weights."""

import pytest

from wordmover import TableFile, WordMoverWarning
from wordmover._tables.option_files import read_stop_words, read_weights
from wordmover._tables.piles import read_piles
from wordmover._tables.text_pairs import read_aligned


@pytest.fixture
def both(tmp_path):
    def write(first, second, suffix=".csv"):
        paths = tmp_path / f"a{suffix}", tmp_path / f"b{suffix}"
        for path, content in zip(paths, (first, second), strict=True):
            path.write_text(content, encoding="utf-8")
        return paths

    return write


def test_coordinates_match_by_name_and_decimal_commas_are_read(both):
    first, second, axes = read_piles(*both("x,y\n1,2\n", "Name;Y;X;Mass\n007;\u22121,5;1,250;2\n"))
    assert (axes, first.points.tolist(), first.labels) == (["x", "y"], [[1, 2]], None)
    assert (second.points.tolist(), list(second.mass), list(second.labels)) == ([[1.25, -1.5]], [2], ["007"])


def test_an_id_beside_a_name_is_no_coordinate(both):
    with pytest.warns(WordMoverWarning, match="left out 'id', 'depot_id'"):
        piles = read_piles(*both("id,name,depot_id,lat,lon\n1,A,7,0,0\n", "name,lat,lon\nC,0,0\n"))
    assert piles.coordinates == ["lat", "lon"]


def test_a_column_that_is_left_out_is_reported(both):
    with pytest.warns(WordMoverWarning, match="left out 'people'"):
        read_piles(*both("x,y,people\n1,2,3\n", "x,y\n1,2\n"))


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("x;y\n1,250;3\n", "line 2: '1,250' in column 'x' is not clearly a number"),
        ("x;y\n1,5;1.234\n", "line 2: '1.234'"),
        ("x,y\n1,NaN\n", "'NaN' in column 'y'"),
        ("x,y\n1,\n", "line 2: column 'y' is empty"),
        ("label,x,y\na,1,2\nTotal,1,2\n", "line 3 looks like a row of totals"),
        ("1,2\n3,4\n", "header=False"),
        ("lat,lon\n1,2\n", "'lat', 'lon', but those of .* are 'x', 'y'"),
    ],
)
def test_doubtful_piles_are_refused(both, content, message):
    with pytest.raises(ValueError, match=message):
        read_piles(*both(content, "x,y\n1,2\n"))


def test_totals_are_refused_with_no_header_too(both):
    with pytest.raises(ValueError, match="line 2 looks like a row of totals"):
        read_piles(
            *(TableFile(path, header=False) for path in both("a,1\nTotal,1\n", "a,1\n")), coordinates=["2"]
        )


def test_blank_lines_keep_aligned_files_in_step(both):
    sides = read_aligned(both("a\n\nc\nd\n\n\n", "A\nB\nC\n\n", ".txt"), None)
    assert list(zip(*dict(sides).values(), strict=True)) == [("a", "A"), ("", "B"), ("c", "C"), ("d", "")]
    with pytest.raises(ValueError, match=r"has 3 texts and .* has 2"):
        read_aligned(both("a\nb\nc\n", "A\nB\n", ".txt"), None)


def test_weights_and_stop_words(both):
    table, clash = both("Weight\tWord\n2.5\tnull\n0\tthe\n", "word,weight\na,1\na,2\n")
    as_json, _ = both('{"null": 2.5, "the": 0}', "", ".json")
    assert read_weights(table) == read_weights(as_json) == {"null": 2.5, "the": 0}
    with pytest.raises(ValueError, match="two weights"):
        read_weights(clash)
    assert read_stop_words(both("\ufeffthe\r\n\r\nand, of\n", "", ".txt")[0]) == ["the", "and", "of"]
