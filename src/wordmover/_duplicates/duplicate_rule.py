"""The one rule of de-duplication: a text is dropped only for one from which it has no material difference."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from typing import NamedTuple

from wordmover._differences.differences import KINDS, Difference, differences_beyond_form
from wordmover._differences.embedding import read_texts
from wordmover._differences.within_longer_text import differences_from_excerpt
from wordmover._differences.written_text import WrittenText
from wordmover._recipes.language_check import SAMPLED_TEXTS, check_language
from wordmover._recipes.paired import paired
from wordmover._recipes.recipe import Recipe
from wordmover._recipes.terms import KnownTerms
from wordmover._support.errors import bad_option
from wordmover._support.ids import Id
from wordmover._support.scheduler import batches
from wordmover._text.texts import CleanText

DISTANCE = "distance"  # the reason for a pair of which one column alone is too far apart
REASONS = (*KINDS[:-1], DISTANCE)
RowTexts = tuple[str | tuple[str, ...], ...]  # a text, and then each column that must pass by itself

_ROWS_AT_ONCE = 256
_KEPT_WORDS = 1_000_000  # in the readings that are remembered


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


def ignored_kinds(ignore: str | Iterable[str]) -> frozenset[str]:
    """Check the option `ignore`."""
    names = [ignore] if isinstance(ignore, str) or not isinstance(ignore, Iterable) else list(ignore)
    if strays := [name for name in names if name not in (*KINDS, "all")]:
        raise bad_option("ignore", f'"all", or any of {", ".join(KINDS[:6])}', strays[0])
    return frozenset(KINDS if "all" in names else names)


def as_row(text: CleanText, columns: Iterable[object] = ()) -> RowTexts:
    cells = ("" if cell is None else str(cell).strip() for cell in columns)
    return (tuple(text) if isinstance(text, list) else text or "", *cells)


class DuplicateRule:
    """Judges pairs among some rows, which it knows by their positions."""

    def __init__(
        self,
        recipe: Recipe,
        known: KnownTerms | None,
        rows: Sequence[RowTexts],
        cutoff: float,
        ignore: frozenset[str],
    ) -> None:
        self._recipe, self._known, self._rows, self._cutoff, self.ignore = recipe, known, rows, cutoff, ignore
        self._readings: dict[int, list[WrittenText]] = {}
        self._words = 0
        self.passes_all = ignore >= set(KINDS) and all(len(row) == 1 for row in rows)
        if "negation" not in ignore:
            check_language(
                recipe, [_text(row[0]) for row in rows[:: 1 + len(rows) // SAMPLED_TEXTS]], always=True
            )

    def judge(self, a: int, b: int) -> tuple[str | None, list[Difference]]:
        """Return why row `a` may not be dropped for row `b`, or None, and the differences behind that."""
        first, second = self._rows[a], self._rows[b]
        if first == second or self.passes_all:
            return None, []
        self._read((a, b))
        compare = differences_beyond_form if self._recipe.metric.symmetric else differences_from_excerpt
        readings = list(zip(self._readings[a], self._readings[b], strict=True))
        columns = [compare(*pair) for pair in readings[1:]]
        material = self._material(chain(*columns)) or self._material(compare(*readings[0]))
        if material:
            return min((each.kind for each in material), key=KINDS.index), material
        # A long column would hide any number of words that come and go in a short one.
        for (x, y), found in zip(readings[1:], columns, strict=True):
            if found and paired(self._recipe, [x.text], [y.text])[0][0] > self._cutoff:
                return DISTANCE, found
        return None, []

    def _material(self, differences: Iterable[Difference]) -> list[Difference]:
        return [each for each in differences if each.material and each.kind not in self.ignore]

    def _read(self, places: Sequence[int]) -> None:
        """Have these rows' readings at hand. One call for many rows is quicker than a call for each."""
        if new := [at for at in places if at not in self._readings]:
            if self._words > _KEPT_WORDS:
                self._readings, self._words, new = {}, 0, list(places)
            texts = (_text(text) for at in new for text in self._rows[at])
            readings = list(read_texts(self._recipe, texts, self._known))
            self._readings.update(zip(new, batches(readings, len(self._rows[new[0]])), strict=True))
            self._words += sum(len(reading.words) for reading in readings)

    def readings(self, places: Iterable[int]) -> Iterator[list[WrittenText]]:
        """Yield these rows' readings in turn."""
        for some in batches(places, _ROWS_AT_ONCE):
            self._read(some)
            yield from map(self._readings.__getitem__, some)


def _text(text: str | tuple[str, ...]) -> CleanText:
    return list(text) if isinstance(text, tuple) else text
