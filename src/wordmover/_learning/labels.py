"""Checking the labels that users give."""

import re
import unicodedata
from collections import Counter
from collections.abc import Hashable, Iterable, Sequence
from typing import Any

import numpy as np

from wordmover._support.arrays import Array, Ints
from wordmover._support.errors import warn
from wordmover._support.wording import counted
from wordmover._text.texts import as_many, is_missing


def given_labels(labels: Iterable[Any], count: int, noun: str) -> list[Any]:
    """Return the labels as plain Python values. Raise unless each of the `count` examples has one."""
    values = [each.item() if isinstance(each, np.generic) else each for each in as_many(labels, "labels")]
    if not count or count != len(values):
        raise ValueError(f"Each {noun} needs one label, but there are {count:,} and {len(values):,}.")
    if missing := [at for at, each in enumerate(values) if is_missing(each) or not str(each).strip()]:
        raise ValueError(
            f"There is no label for {counted(len(missing), noun)}, such as the one at position {missing[0]}. "
            "Label them, or leave them out."
        )
    # "é" may be one code point or two. Labels that differ only in that way all get the first one's spelling.
    firsts: dict[Any, Any] = {}
    return [firsts.setdefault(normal_form(each), each) if isinstance(each, str) else each for each in values]


def normal_form(label: Any) -> Any:
    return unicodedata.normalize("NFC", label) if isinstance(label, str) else label


def classes_of(labels: list[Any]) -> tuple[Array, Ints]:
    """Return the sorted classes, and each label's place among them."""
    kind = str if isinstance(labels[0], str) else (int, float)
    for label in labels:
        if not isinstance(label, kind) or (isinstance(label, float) and not label.is_integer()):
            raise ValueError(f"The labels must be all texts or all whole numbers, but one is {label!r:.60}.")
    names = sorted(set(labels))
    if len(names) < 2:
        raise ValueError(
            f"Every example has the label {names[0]!r:.60}. Give examples of at least two classes."
        )
    known = set(names)
    for name in names:
        parts = [part.strip() for part in re.split("[,;|]", str(name))]
        if len(parts) > 1 and known.issuperset(parts):
            raise ValueError(
                f"The label {name!r:.60} combines other labels, but a text has only one label here. "
                "Choose one for each text, or learn a classifier for each label. "
                "If it is a class of its own, rename it."
            )
    spellings: dict[str, Any] = {}
    for name in names:
        if (other := spellings.setdefault(str(name).strip().casefold(), name)) != name:
            warn(f"The labels {other!r} and {name!r} are two classes. If they are one, spell them alike.")
            break
    places = {name: at for at, name in enumerate(names)}
    return np.array(names, object if kind is str else None), np.array([places[each] for each in labels])


def warn_of_contradictions(things: Sequence[Hashable], codes: Ints, noun: str) -> None:
    counts = Counter(thing for thing, _ in dict.fromkeys(zip(things, codes.tolist(), strict=True)))
    if doubtful := [thing for thing, count in counts.items() if count > 1]:
        warn(
            f"The labels contradict each other for {counted(len(doubtful), noun)}, such as "
            f"{doubtful[0]!r:.80}. All of them are used."
        )
