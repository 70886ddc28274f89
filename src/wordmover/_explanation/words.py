"""The words of an explanation: those that carry mass, and those that were dropped."""

from typing import Literal, NamedTuple

from wordmover._text.tokens import Span

NEAR = 0.7  # words are near if 1 − cos is below this, or below the metric's ceiling if that is under 1


class _WordFields(NamedTuple):
    text: str
    spans: tuple[Span, ...]
    mass: float
    cost: float
    partner: str | None


class Word(_WordFields):
    """A pile of an explanation: a distinct word, or with contextual vectors one use of a word.

    Attributes:
        spans: Its `(start, end)` places in the text.
        mass, cost: Its share of the text, and what that adds to the distance.
        partner: The word of the other text that shares most of that mass; None if none of it moves.
        nearest: The same word in the other text, or else the closest one; None if nothing is near.
    """

    nearest: str | None = None  # not a field of the tuple, because callers unpack exactly five fields

    def __repr__(self) -> str:
        return f"{super().__repr__()[:-1]}, nearest={self.nearest!r})"


class Dropped(NamedTuple):
    """A word that carries no mass, and why."""

    text: str
    spans: tuple[Span, ...]
    side: Literal["source", "target"]
    reason: str
