"""What an index gives back."""

from typing import Any, NamedTuple

Id = int | str


class Record(NamedTuple):
    """A text as it was added."""

    id: Id
    text: str | list[str] | None
    columns: dict[str, Any]


class Hit(NamedTuple):
    """A text that a search found."""

    id: Id
    text: str | list[str]
    distance: float
    similarity: float
    columns: dict[str, Any]
