"""The types that identify a text or a column, in an index and in users' tables."""

from collections.abc import Sequence

Id = int | str
ColumnNames = str | Sequence[str] | None  # one column, several to join, or None to detect it
