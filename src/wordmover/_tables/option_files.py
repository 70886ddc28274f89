"""Reading the small files that options name: word weights, stop words and lists of ids."""

from pathlib import Path

from wordmover._support.source import Source, suffix_of
from wordmover._tables.json_rows import parse_json
from wordmover._tables.opening import open_table


def read_weights(path: Path) -> dict[str, float]:
    """Return the weights in a table with the columns word and weight, or in a JSON object."""
    if suffix_of(path) == ".json":
        return _json_weights(path)
    table = open_table(path, named=("word", "weight"))
    word = table.find(None, ["word"])
    weight = table.find(None, ["weight"])
    if word is None or weight is None:
        raise ValueError(f"{path} must begin with a header that names the columns word and weight.")
    weights: dict[str, float] = {}
    for key, value in zip(table.texts(word, required=True), *table.floats([weight]), strict=True):
        if weights.setdefault(key, value) != value:
            raise ValueError(f"{path} gives {key!r} two weights: {weights[key]:g} and {value:g}.")
    return weights


def _json_weights(path: Path) -> dict[str, float]:
    weights = parse_json(Source(path, "utf-8").text(), str(path))
    if not isinstance(weights, dict):
        raise ValueError(f'{path} must hold one object from word to weight, like {{"cat": 2.5}}.')
    return weights


def read_stop_words(path: Path) -> list[str]:
    """Return the words of a file, separated by line ends, spaces or commas."""
    return Source(path, "utf-8").text().replace("\ufeff", " ").replace(",", " ").split()


def read_ids(path: Path) -> list[str]:
    """Return the lines of a file, or the column id of a table, as texts."""
    table = open_table(path, usual=["id"])
    column = "text" if table.all_lines else table.find(None, ["id"])
    if column is None:
        raise ValueError(f"{table.name} has no column named id.")
    return list(table.texts(column, required=True))
