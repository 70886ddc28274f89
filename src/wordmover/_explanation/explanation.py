"""What `explain` returns."""

import math
import os
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from wordmover._explanation.document import saved
from wordmover._explanation.nearness import Excerpt, best_passage, best_sentences, excerpt
from wordmover._explanation.page import Section, page, page_fragment
from wordmover._explanation.phrases import in_sentences, verdict
from wordmover._explanation.words import Dropped, Word, WordPlan
from wordmover._support.errors import positive_integer
from wordmover._transport.plan import Piles

_BRIEF_WORDS = 8


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Explanation(WordPlan):
    """Which word moved where. Row i of the plan is `source_words[i]`, and column j `target_words[j]`.

    The piles stand at the vectors that the costs come from: unit ones, except for raw WMD. If a text
    has no usable word, the cost is `inf`, nothing moves, and that text's piles are None.

    With a one-sided metric, `surplus` is the mass that stays unmoved at cost 1, and the potentials are each
    source word's cost for a unit of its mass, and zeros. For "overlap" the flow mixes both directions. So
    with every metric, the moves' costs and the surplus sum to the distance.

    Attributes:
        source_text, target_text: What the spans point into. A list of tokens is joined by spaces.
        source_words, target_words: A `Word` for each row, and for each column.
        alignment, differences: Which words correspond as they are written, and what differs. Both are
            computed when they are first read.
        dropped: A `Dropped` for each word that carries no mass.
        metric, similarity: The metric's name, and the distance as its similarity.

    >>> explanation = wm.Mover().explain("Take 2 tablets", "Do not take 8 tablets")
    >>> [each.kind for each in explanation.differences if each.material]
    ['negation', 'number']
    """

    # Given a count, returns the model's commonest words in the piles' space, for the word map.
    _background: Callable[[int], Piles | None] | None = None

    @property
    def distance(self) -> float:
        """The distance between the texts: the plan's cost."""
        return self.cost

    def passage(self, words: int | None = None) -> tuple[int, int]:
        """Return `(start, end)` in `target_text`: the whole sentences that best cover the source.

        With `words`, a positive integer, it is the best run of exactly so many words.
        """
        return best_sentences(self) if words is None else best_passage(self, positive_integer("words", words))

    def excerpt(self) -> Excerpt:
        """Return the best `passage` as an `Excerpt`, which also has its matched words."""
        return excerpt(self)

    def sentences(self, names: tuple[str, str] = ("A", "B")) -> list[tuple[str, bool]]:
        """Return what differs in plain sentences, each with whether it is material.

        The first sums them up.
        """
        is_material = any(each.material for each in self.differences)
        return [(verdict(self.differences), is_material), *in_sentences(self.differences, names)]

    def brief(self) -> str:
        """Return one line with the source's heaviest words, each with its nearest match and its cost."""
        words = sorted(self.source_words, key=lambda word: -word.mass)
        parts = [
            f"{word.text}→{word.nearest or '(no match)'} {word.cost:.3f}" for word in words[:_BRIEF_WORDS]
        ]
        return ", ".join(parts) + (", …" if words[_BRIEF_WORDS:] else "")

    def to_dict(self) -> dict[str, Any]:
        """Return the scores, texts, words, differences and moves, for JSON. An infinite distance is None."""

        def described(word: Word | Dropped) -> dict[str, Any]:
            nearest = {"nearest": word.nearest} if isinstance(word, Word) else {}
            return word._asdict() | {"spans": list(map(list, word.spans))} | nearest

        parts = "source_words", "target_words", "dropped"
        return {
            "distance": self.cost if math.isfinite(self.cost) else None,
            "similarity": self.similarity,
            **{part: list(map(described, getattr(self, part))) for part in parts},
            "alignment": [list(map(list, pair)) for pair in self.alignment],
            "differences": [each.to_dict() for each in self.differences],
            "moves": [move._asdict() for move in self.moves],
            **{name: getattr(self, name) for name in ("surplus", "metric", "source_text", "target_text")},
        }

    def details(self) -> dict[str, Any]:
        """Return `to_dict()` without the scores and the texts."""
        whole = self.to_dict()
        return {
            part: whole[part]
            for part in (
                "differences",
                "alignment",
                "source_words",
                "target_words",
                "dropped",
                "moves",
                "surplus",
            )
        }

    def to_html(self, path: str | os.PathLike[str] | None = None) -> str:
        """Return a self-contained page that shows what moved where. `path` saves it, or raises OSError."""
        return saved(page([Section("", self)], "What differs, and which word moved where"), path)

    def _repr_html_(self) -> str:
        return page_fragment(self)
