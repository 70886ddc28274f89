"""A plan over the words of two texts."""

from dataclasses import dataclass
from typing import Literal, NamedTuple

from wordmover._text.tokens import Span
from wordmover._transport.plan import Plan


class Word(NamedTuple):
    """A pile of an explanation: a distinct word, or with contextual vectors one use of a word.

    `spans` are its `(start, end)` places in the text, `cost` is what moving its `mass` costs, and
    `partner` is the word of the other text that shares most of that mass.
    """

    text: str
    spans: tuple[Span, ...]
    mass: float
    cost: float
    partner: str | None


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
