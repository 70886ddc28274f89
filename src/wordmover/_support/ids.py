"""What names a text, in an index and in users' tables."""

Id = int | str
