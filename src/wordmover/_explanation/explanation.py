"""What `explain` returns."""

import os
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from wordmover._explanation.page import fragment, page
from wordmover._explanation.words import WordPlan
from wordmover._support.files import replacing
from wordmover._transport.plan import Piles


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Explanation(WordPlan):
    """Which word moved where. Row i of the plan is `source_words[i]`, and column j `target_words[j]`.

    The piles stand at the vectors that the costs come from: unit ones, except for raw WMD. If a text
    has no usable word, the cost is `inf`, nothing moves, and that text's piles are None.

    Attributes:
        source_text, target_text: What the spans point into. A list of tokens is joined by spaces.
        source_words, target_words: A `Word` for each row, and for each column.
        dropped: A `Dropped` for each word that carries no mass.
        metric, similarity: The metric's name, and the distance as its similarity.
    """

    # Gives up to so many of the model's commonest words in the piles' space, for the word map.
    _background: Callable[[int], Piles | None] | None = None

    @property
    def distance(self) -> float:
        """The distance between the texts: the plan's cost."""
        return self.cost

    def to_html(self, path: str | os.PathLike[str] | None = None) -> str:
        """Return a self-contained page that shows what moved where. `path` saves it, or raises OSError."""
        document = page([("", self)], "Which word moved where")
        if path is not None:
            with replacing(Path(path)) as scratch:
                scratch.write_bytes(document.encode())
        return document

    def _repr_html_(self) -> str:
        return fragment(self)
