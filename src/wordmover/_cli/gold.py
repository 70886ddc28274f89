"""`match --gold`: reading the true matches, and showing how well each threshold finds them."""

import math
from dataclasses import replace
from itertools import permutations
from pathlib import Path
from typing import Any

from wordmover._cli.sides import Side
from wordmover._cli.tables.reading import Reading, read_table
from wordmover._cli.tables.table import Table
from wordmover._cli.tables.values import texts
from wordmover._cli.terminal import say, show_table
from wordmover._explanation.wording import counted
from wordmover._support.errors import warn

_LABEL_NAMES = ("label", "match", "is_match", "matched", "gold")
_LABELS = dict.fromkeys(("1", "1.0", "true", "yes"), True) | dict.fromkeys(("0", "0.0", "false", "no"), False)
METHODS = {"wordmover": "", "trigram TF-IDF": "trigram "}


def read_gold(path: Path, reading: Reading, left: Side, right: Side) -> set[tuple[int, int]]:
    """The positions of the true pairs. Their columns are the two whose values are the tables' ids."""
    places, table = (_places(left), _places(right)), read_table(path, reading, needs_columns=True)
    if table.guessed_header and any(
        a in places[0] and b in places[1] for a, b in permutations(table.columns, 2)
    ):
        table = read_table(path, replace(reading, no_header=True), needs_columns=True)
    label = table.find(None, _LABEL_NAMES)
    columns = {name: texts(table, name) for name in table.columns if name != label and name.strip()}
    known = [{name: sum(map(side.__contains__, ids)) for name, ids in columns.items()} for side in places]
    names = max(permutations(columns, 2), key=lambda two: known[0][two[0]] + known[1][two[1]], default=None)
    if names is None:
        raise ValueError(f"{table.name} needs two columns: an id of {left.name}, and one of {right.name}.")
    rows = zip(columns[names[0]], columns[names[1]], _truths(table, label), strict=True)
    pairs = [(a, b) for a, b, is_true in rows if is_true and a and b]
    unknown = [pair for pair in pairs if pair[0] not in places[0] or pair[1] not in places[1]]
    if len(unknown) == len(pairs):
        raise ValueError(
            f"No row of {table.name} pairs an id of {left.name} with one of {right.name}. Name their columns "
            "of ids with --id-column and --right-id-column. Without one, rows count from 0."
        )
    if unknown:
        count = counted(len(unknown), "true pair")
        warn(f"Left out {count} with an id that the tables lack, such as {unknown[0]}.")
    return {(places[0][a], places[1][b]) for a, b in set(pairs).difference(unknown)}


def _places(side: Side) -> dict[str, int]:
    """A column of whole numbers that has a gap comes out of pandas as 7.0, in either file."""
    places = {str(id): at for id, at in side.places_by_id().items()}
    whole = {id.removesuffix(".0"): at for id, at in places.items() if id.removesuffix(".0").isdecimal()}
    return whole | {f"{id}.0": at for id, at in whole.items()} | places


def _truths(table: Table, label: str | None) -> list[bool]:
    if label is None:
        return [True] * table.count
    values = [value.casefold() for value in texts(table, label, required=True)]
    if other := next((value for value in values if value not in _LABELS), None):
        raise ValueError(f"{table.name}: column {label!r} must hold 1 or 0 for each pair, not {other!r}.")
    return [_LABELS[value] for value in values]


def show_gold(report: dict[str, Any]) -> None:
    figures = "precision", "recall", "f1"
    names = [prefix + name.replace("f1", "F1") for prefix in METHODS.values() for name in figures]
    rows = [
        [f"{each[0]['max_distance']:g}", *(_percent(one[name]) for one in each for name in figures)]
        for each in zip(*(report[method]["thresholds"] for method in METHODS), strict=True)
    ]
    say(
        f"Against {counted(report['true_pairs'], 'true pair')}, in percent. A trigram distance is 1 − cosine."
    )
    show_table(["max distance", *names], rows, numeric=["max distance", *names])
    say()
    for method in METHODS:
        best = report[method]["best"]
        say(
            f"{method}: the first match is right for {_percent(report[method]['first_hit'])}%. "
            f"The best F1 is {_percent(best['f1'])}, with --max-distance {best['max_distance']:g}."
        )
    if own := report.get("chosen"):
        precision, recall, f1 = (_percent(own[name]) for name in figures)
        say(f"With --max-distance {own['max_distance']:g}: precision {precision}, recall {recall}, F1 {f1}.")


def _percent(share: float) -> str:
    return "–" if math.isnan(share) else f"{100 * share:.1f}"
