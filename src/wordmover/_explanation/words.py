"""A plan over the words of two texts."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal, NamedTuple

from wordmover._explanation.alignment import Alignment, align
from wordmover._explanation.differences import Difference, differences
from wordmover._explanation.reading import Reading
from wordmover._support.forks import cached_property
from wordmover._text.tokens import Span
from wordmover._transport.plan import Plan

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

    nearest: str | None = None  # no field of the tuple, since programs unpack its five

    def __repr__(self) -> str:
        return f"{super().__repr__()[:-1]}, nearest={self.nearest!r})"


class Dropped(NamedTuple):
    """A word that carries no mass, and why."""

    text: str
    spans: tuple[Span, ...]
    side: Literal["source", "target"]
    reason: str


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class WordPlan(Plan):
    """The data of an `Explanation`, which its page reads."""

    source_text: str
    target_text: str
    source_words: list[Word]
    target_words: list[Word]
    dropped: list[Dropped]
    metric: str
    similarity: float
    _read: Callable[[], tuple[Reading, Reading]]  # the two texts' words as they are written
    _reach: float = NEAR  # the 1 − cos below which a word is near
    _is_centred: bool = False  # for that cosine, each text's mean direction is first taken off its words'

    @cached_property
    def alignment(self) -> list[tuple[Span, Span]]:
        """The spans of the words that correspond, one to one, in the order of the source."""
        a, b, alignment = self._aligned
        return alignment.spans(a, b)

    @cached_property
    def differences(self) -> list[Difference]:
        """Each `Difference` between the texts as they are written, in the order of the source."""
        return differences(*self._aligned)

    @cached_property
    def _aligned(self) -> tuple[Reading, Reading, Alignment]:
        a, b = self._read()
        return a, b, align(a, b)
