"""How a column is found by its name, and how a new one is named."""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from itertools import count

ID_NAMES = ("id", "_id")
TEXT_NAMES = (
    *("text", "texts", "sentence", "content", "contents", "body", "document", "passage", "abstract"),
    *("query", "question", "caption", "message", "comment", "review", "description"),
)
_ROW_NAMES = re.compile(r"_?id|index|level_\d+|row(_?(id|nr|number|names?))?|unnamed:_\d+")
_LISTED_COLUMNS = 20


def name_key(name: str) -> str:
    """Normalise a column's name: ignore letter case, and treat spaces and hyphens as underscores."""
    return "_".join(unicodedata.normalize("NFKC", name).casefold().replace("-", " ").split())


def names_rows(name: str) -> bool:
    """Return whether the name suggests a column of row numbers or row labels, such as "index"."""
    return _ROW_NAMES.fullmatch(name_key(name)) is not None


def fresh_names(names: Sequence[str], taken: Sequence[str]) -> list[str]:
    """Return the names, with a suffix such as "_2" on any whose `name_key` is taken or repeated."""
    used = set(map(name_key, taken))
    fresh = []
    for name in names:
        numbered = (f"{name}_{number}" if number > 1 else name for number in count(1))
        fresh.append(next(each for each in numbered if name_key(each) not in used))
        used.add(name_key(fresh[-1]))
    return fresh


def distinct_names(names: Sequence[str]) -> list[str]:
    """Return the names, with a suffix such as "_2" on each exact repeat."""
    taken = set(map(name_key, names))
    last: dict[str, int] = {}
    distinct = []
    for name in names:
        fresh = name
        number = last.get(name, 1)
        while name in last and name_key(fresh) in taken:
            number += 1
            fresh = f"{name}_{number}"
        last[name] = number
        taken.add(name_key(fresh))
        distinct.append(fresh)
    return distinct


def find_column(name: str, columns: Sequence[str]) -> str | None:
    """Return the column with exactly this name, or else the first with the same `name_key`, or None."""
    return find_columns([name], columns)[0]


def named_column(name: str, columns: Sequence[str], table: str) -> str:
    """Like `find_column`, for a column that must exist. The error names the `table`."""
    if (column := find_column(name, columns)) is None:
        raise ValueError(f"{table} has no column {name!r}. Its columns are {list_columns(columns)}.")
    return column


def find_columns(names: Iterable[str], columns: Sequence[str]) -> list[str | None]:
    """`find_column` for many names at once."""
    exact = {name: name for name in columns}
    loose = {name_key(name): name for name in reversed(columns)}
    return [exact.get(name, loose.get(name_key(name))) for name in names]


def respelled(names: Sequence[str], known: Sequence[str]) -> dict[str, str]:
    """Map each name to the known name that differs from it only in spelling. Each is used at most once."""
    shared = set(names) & set(known)
    free = [name for name in known if name not in shared]
    found = find_columns(free, [name for name in names if name not in shared])
    return {name: spelling for name, spelling in zip(found, free, strict=True) if name is not None}


def list_columns(columns: Sequence[str]) -> str:
    shown = [repr(name if len(name) <= 40 else name[:39] + "…") for name in columns[:_LISTED_COLUMNS]]
    rest = len(columns) - len(shown)
    return ", ".join(shown) + (f" and {rest} more" if rest else "")
