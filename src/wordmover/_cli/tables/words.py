"""Files about words: their weights, and lists of stop words. Both are UTF-8."""

from pathlib import Path

from wordmover._cli.tables.json_rows import parse_json
from wordmover._cli.tables.reading import Reading, read_table
from wordmover._cli.tables.source import Source, suffix_of
from wordmover._cli.tables.values import numbers, texts


def read_weights(path: Path) -> dict[str, float]:
    """A table with the columns word and weight, or a JSON object from word to weight."""
    if suffix_of(path) == ".json":
        return _json_weights(path)
    table = read_table(path, Reading(), named=("word", "weight"))
    word, weight = table.find(None, ["word"]), table.find(None, ["weight"])
    if word is None or weight is None:
        raise ValueError(f"{path} must begin with a header that names the columns word and weight.")
    weights: dict[str, float] = {}
    for key, (value,) in zip(texts(table, word, required=True), numbers(table, [weight]), strict=True):
        if weights.setdefault(key, value) != value:
            raise ValueError(f"{path} gives {key!r} two weights: {weights[key]:g} and {value:g}.")
    return weights


def _json_weights(path: Path) -> dict[str, float]:
    weights = parse_json(Source(path, "utf-8").text(), str(path))
    if not isinstance(weights, dict):
        raise ValueError(f'{path} must hold one object from word to weight, like {{"cat": 2.5}}.')
    return weights


def read_stop_words(path: Path) -> list[str]:
    """Words parted by line ends, spaces or commas."""
    return Source(path, "utf-8").text().replace("\ufeff", " ").replace(",", " ").split()
