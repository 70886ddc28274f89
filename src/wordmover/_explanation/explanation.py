"""A plan over the words of two texts."""

import os
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, NamedTuple

from wordmover._support.files import replacing
from wordmover._text.tokens import Span
from wordmover._transport.plan import Piles, Plan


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
class Explanation(Plan):
    """Which word moved where. Row i of the plan is `source_words[i]`, and column j `target_words[j]`.

    The piles stand at the vectors that the costs come from: unit ones, except for raw WMD. If a text
    has no usable word, the cost is `inf`, nothing moves, and that text's piles are None.

    Attributes:
        source_text, target_text: What the spans point into. A list of tokens is joined by spaces.
        metric: "wrd" or "wmd".
    """

    source_text: str
    target_text: str
    source_words: list[Word]
    target_words: list[Word]
    dropped: list[Dropped]
    metric: str
    similarity: float
    # Gives up to so many of the model's commonest words in the piles' space, for the word map.
    _background: Callable[[int], Piles | None] | None = None

    @property
    def distance(self) -> float:
        """The distance between the texts: the plan's cost."""
        return self.cost

    def to_html(self, path: str | os.PathLike[str] | None = None) -> str:
        """One self-contained page that shows both texts and what moved where. `path` also saves it."""
        from wordmover._explanation.page import page  # which imports this module

        document = page([("", self)], "Which word moved where")
        if path is not None:
            with replacing(Path(path)) as scratch:
                scratch.write_bytes(document.encode())
        return document

    def _repr_html_(self) -> str:
        from wordmover._explanation.page import fragment

        return fragment(self)
