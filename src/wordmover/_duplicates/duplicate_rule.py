"""The rule of de-duplication: a text is a copy of a near one only if they have no material difference."""

from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import NamedTuple

from xxhash import xxh3_128_intdigest

from wordmover._differences.differences import differences
from wordmover._differences.embedding import read_texts
from wordmover._differences.harmless import fingerprint, link_harmlessly, read_words
from wordmover._differences.kinds import HARMLESS, KINDS, Difference
from wordmover._differences.within_longer_text import differences_from_excerpt
from wordmover._differences.written_text import WrittenText
from wordmover._differences.written_words import split_keys
from wordmover._recipes.language_check import SAMPLED_TEXTS, check_language
from wordmover._recipes.paired import paired
from wordmover._recipes.recipe import Recipe
from wordmover._recipes.terms import KnownTerms
from wordmover._support.ids import Id
from wordmover._text.texts import CleanText, as_string
from wordmover._text.word_lists import word_lists

DISTANCE = "distance"  # why a pair is spared if one of its columns is not within the distance by itself
REASONS = (*KINDS, DISTANCE)
RowTexts = tuple[str | tuple[str, ...], ...]  # a text, and then each column that must pass by itself

# A fingerprint can ignore differences of these kinds. If any other kind is ignored, fingerprints cannot rule
# out any pair.
_HASHABLE = frozenset({"negation", "number", "order", "punctuation"}) | HARMLESS
_EXTRA_WORDS = frozenset({"missing", "added"})
_CACHED_ROWS = 2000


class Spared(NamedTuple):
    """Two texts within the distance, neither of which may be dropped for the other.

    Attributes:
        a, b: Their ids.
        kind: The kind of difference under which the pair is counted; or "distance", if one of several
            columns is not within the distance by itself.
        differences: Each `Difference` that spared the pair, from `a` to `b`.
    """

    a: Id
    b: Id
    distance: float
    kind: str
    differences: list[Difference]


def as_row(text: CleanText, columns: Iterable[object] = ()) -> RowTexts:
    cells = ("" if cell is None else str(cell).strip() for cell in columns)
    return (tuple(text) if isinstance(text, list) else text or "", *cells)


def text_of(row: RowTexts) -> CleanText:
    return list(row[0]) if isinstance(row[0], tuple) else row[0]


class DuplicateRule:
    """Decides whether one row may be dropped for another that is within the distance."""

    def __init__(
        self, recipe: Recipe, known: KnownTerms | None, cutoff: float, ignore: frozenset[str]
    ) -> None:
        self._recipe = recipe
        self._known = known
        self._cutoff = cutoff
        # Swapping the two texts turns "missing" into "added", so ignoring either kind ignores both.
        self._ignore = ignore | HARMLESS | (_EXTRA_WORDS if ignore & _EXTRA_WORDS else set())
        self._language = recipe.lexicon.language
        self._read = lru_cache(_CACHED_ROWS)(self._read_uncached)

    @property
    def has_fingerprints(self) -> bool:
        return self._ignore <= _HASHABLE and self._recipe.metric.symmetric

    def check_language(self, rows: Sequence[RowTexts]) -> None:
        if "negation" not in self._ignore:
            sample = rows[:: 1 + len(rows) // SAMPLED_TEXTS]
            check_language(self._recipe, list(map(text_of, sample)), always=True)

    def fingerprint(self, row: RowTexts) -> int:
        """Return a number that is equal for any two rows that may be copies."""
        if not self.has_fingerprints:
            return 0
        text = as_string(text_of(row))
        if self._ignore == HARMLESS:
            keys = split_keys(text, self._language)
        else:
            keys = [word.key for word in read_words(text, self._language) if word.role not in self._ignore]
        if "order" in self._ignore:
            keys.sort()
        return xxh3_128_intdigest(fingerprint(keys, self._language).encode(errors="replace"))

    def signature(self, row: RowTexts) -> dict[str, int]:
        """Return hashes of the row's negations and numbers. Unequal hashes prove such a difference."""
        keys = split_keys(as_string(text_of(row)), self._language)
        words = {
            "negation": [key for key in keys if key in word_lists(self._language).negations],
            "number": [key for key in keys if key[-1].isdigit()],
        }
        return {kind: hash(tuple(sorted(some))) for kind, some in words.items() if kind not in self._ignore}

    def passes(self, a: RowTexts, b: RowTexts) -> bool:
        """Whether the rows are copies. With nothing ignored, that needs neither vectors nor an alignment."""
        if a != b and self._ignore == HARMLESS and self._recipe.metric.symmetric:
            texts = zip([as_string(text_of(a)), *a[1:]], [as_string(text_of(b)), *b[1:]], strict=True)
            return all(self._differ_harmlessly(str(x), str(y)) for x, y in texts)
        return self.judge(a, b)[0] is None

    def judge(self, a: RowTexts, b: RowTexts) -> tuple[str | None, list[Difference]]:
        """Return why one row may not be dropped for the other, or None, and the differences behind that."""
        if a == b or self._ignore.issuperset(KINDS):
            return None, []
        compare = differences if self._recipe.metric.symmetric else differences_from_excerpt
        whole, *columns = zip(self._read(a), self._read(b), strict=True)
        by_column = [[each for each in compare(*pair) if each.material] for pair in columns]
        found = [each for some in by_column for each in some]
        if not found:
            found = [each for each in compare(*whole) if each.material]
        if counted := [each for each in found if each.kind not in self._ignore]:
            gravest = min((each.kind for each in counted), key=KINDS.index)
            return "added" if gravest == "missing" else gravest, counted
        # The fingerprints differ if, for example, an ignored number takes the place of an ordinary word.
        if self.fingerprint(a) != self.fingerprint(b):
            return "replaced", found
        # Each column must be within the distance by itself, or a long one would hide changes in a short one.
        for (x, y), some in zip(columns, by_column, strict=True):
            if some and paired(self._recipe, [x.text], [y.text])[0][0] > self._cutoff:
                return DISTANCE, some
        return None, []

    def _differ_harmlessly(self, a: str, b: str) -> bool:
        if a == b:
            return True
        words = read_words(a, self._language), read_words(b, self._language)
        return link_harmlessly(*words, self._language) is not None

    def _read_uncached(self, row: RowTexts) -> list[WrittenText]:
        return list(read_texts(self._recipe, [text_of(row), *map(str, row[1:])], self._known))
