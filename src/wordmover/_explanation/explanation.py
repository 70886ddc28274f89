"""What `explain` returns."""

import os
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from wordmover._differences.alignment import Alignment, align
from wordmover._differences.differences import differences
from wordmover._differences.kinds import Difference
from wordmover._differences.written_text import WrittenText
from wordmover._explanation.excerpts import Excerpt, best_passage, best_sentences, excerpt
from wordmover._explanation.words import NEAR, Dropped, Word
from wordmover._pages.explanation_page import PageSection, explanation_page, page_fragment
from wordmover._pages.html_file import save_page
from wordmover._support.arrays import Floats
from wordmover._support.errors import positive_integer
from wordmover._support.forks import cached_property
from wordmover._support.results import as_json
from wordmover._text.tokens import Span
from wordmover._transport.plan import Piles, Plan

_BRIEF_WORDS = 8


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Explanation(Plan):
    """Which word moved where. Row i of the plan is `source_words[i]`, and column j `target_words[j]`.

    The piles' points are the vectors that the costs come from: unit vectors, except for raw WMD. If a text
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

    source_text: str
    target_text: str
    source_words: list[Word]
    target_words: list[Word]
    dropped: list[Dropped]
    metric: str
    similarity: float
    _describe_recipe: Callable[[], dict[str, Any]]
    _read: Callable[[], tuple[WrittenText, WrittenText]]  # the two texts' words as they are written
    _reach: float = NEAR  # two words are near if 1 − cos is below this
    _is_centred: bool = False  # whether each text's mean direction is subtracted before that cosine is taken
    _likeness: Floats | None = None  # the similarity of each pair of words; only set for a reranked hit
    # Given a count, returns the model's commonest words in the piles' space, for the word map.
    _background: Callable[[int], Piles | None] | None = None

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
    def _aligned(self) -> tuple[WrittenText, WrittenText, Alignment]:
        a, b = self._read()
        return a, b, align(a, b)

    @property
    def distance(self) -> float:
        """The distance between the texts: the plan's cost."""
        return self.cost

    def passage(self, words: int | None = None) -> tuple[int, int]:
        """Return `(start, end)` in `target_text`: the whole sentences that best cover the source.

        With `words`, a positive integer, it is the best run of exactly so many words.
        """
        return best_sentences(self) if words is None else best_passage(self, positive_integer("words", words))

    def _excerpt(self) -> Excerpt:
        """Return the best `passage` as an `Excerpt`, which also has its matched words."""
        return excerpt(self)

    def _brief(self) -> str:
        """Return one line with the source's heaviest words, each with its nearest match and its cost."""
        words = sorted(self.source_words, key=lambda word: -word.mass)
        parts = [
            f"{word.text}→{word.nearest or '(no match)'} {word.cost:.3f}" for word in words[:_BRIEF_WORDS]
        ]
        return ", ".join(parts) + (", …" if words[_BRIEF_WORDS:] else "")

    def to_dict(self) -> dict[str, Any]:
        """Return what `wordmover compare --json` prints. An infinite distance is None."""
        scores = {"distance": as_json(self.cost), "similarity": self.similarity, "metric": self.metric}
        texts = {"source_text": self.source_text, "target_text": self.target_text}
        return scores | texts | self._details() | {"recipe": self._describe_recipe()}

    def _details(self) -> dict[str, Any]:
        """The words, differences and moves, ready for JSON."""

        def described(words: list[Word]) -> list[dict[str, Any]]:
            return [as_json(word._asdict()) | {"nearest": word.nearest} for word in words]

        return {
            "differences": [each.to_dict() for each in self.differences],
            "alignment": as_json(self.alignment),
            "source_words": described(self.source_words),
            "target_words": described(self.target_words),
            "dropped": [as_json(word._asdict()) for word in self.dropped],
            "moves": [move._asdict() for move in self.moves],
            "surplus": self.surplus,
        }

    def to_html(self, path: str | os.PathLike[str] | None = None) -> str:
        """Return a self-contained page that shows what moved where. `path` saves it, or raises OSError."""
        page = explanation_page([PageSection("", self)], "What differs, and which word moved where")
        return save_page(page, path)

    def _repr_html_(self) -> str:
        return page_fragment(self)
