"""How many kept texts are near another text, with an example of each kind of difference, for the summary."""

import random
from itertools import pairwise
from typing import NamedTuple

from wordmover._differences.kinds import KINDS, Difference
from wordmover._duplicates.duplicate_rule import DuplicateRule, as_row
from wordmover._index.index import Index
from wordmover._mover.mover import recipe_of
from wordmover._recipes.paired import paired
from wordmover._support.errors import gathered_warnings
from wordmover._support.ids import Id
from wordmover._text.texts import CleanText, as_string

_SAMPLE = 2000  # the most texts whose near neighbours are looked up
_JUDGED = 200  # pairs among which the examples are chosen
_DEPTH = 8  # hits of a search, since a text's own copies come first


class Example(NamedTuple):
    kind: str
    differences: list[Difference]
    texts: tuple[CleanText, CleanText]


class NearTexts(NamedTuple):
    texts: int
    is_estimate: bool
    examples: list[Example]


def near_texts(
    kept: dict[Id, CleanText], index: Index, cutoff: float, ignore: frozenset[str], *, is_own_index: bool
) -> NearTexts:
    """Count the kept texts that are within the distance of another kept text, or of another table's text."""
    sample = list(kept) if len(kept) <= _SAMPLE else random.Random(0).sample(list(kept), _SAMPLE)
    # Warnings are discarded, because building the index has already issued them.
    with gathered_warnings():
        partners = _alphabetic_neighbours(kept, set(sample), index, cutoff) if is_own_index else {}
        rest = [id for id in sample if id not in partners]
        found = index.search_many(
            [kept[id] for id in rest], _DEPTH if is_own_index else 1, max_distance=cutoff
        )
    for id, hits in zip(rest, found, strict=True):
        others = [hit for hit in hits if not is_own_index or (hit.id != id and hit.id in kept)]
        if others:
            partners[id] = others[0].text
    rule = DuplicateRule(recipe_of(index.mover), None, cutoff, ignore)
    examples: dict[str | None, Example] = {}
    for id in [id for id in sample if id in partners][:_JUDGED]:
        kind, differences = rule.judge(as_row(kept[id]), as_row(partners[id]))
        if kind:
            examples.setdefault(kind, Example(kind, differences, (kept[id], partners[id])))
    count = round(len(partners) * len(kept) / max(len(sample), 1))
    return NearTexts(count, len(sample) < len(kept), [examples[kind] for kind in KINDS if kind in examples])


def _alphabetic_neighbours(
    kept: dict[Id, CleanText], wanted: set[Id], index: Index, cutoff: float
) -> dict[Id, CleanText]:
    """Return the alphabetical neighbour of each wanted text, if it is within the distance.

    Texts from one template are all near each other, so a search would solve every pair of them. This finds a
    near text for each with one solve.
    """
    recipe = recipe_of(index.mover)
    if recipe.contextual:  # each pair would be embedded again
        return {}
    order = sorted(kept, key=lambda id: as_string(kept[id]))
    # Each text is paired with the next one, and the last text with the one before it.
    pairs = [(a, b) for a, b in pairwise([*order, *order[-2:-1]]) if a in wanted]
    distances = paired(recipe, [kept[a] for a, _ in pairs], [kept[b] for _, b in pairs])[0]
    return {a: kept[b] for (a, b), distance in zip(pairs, distances, strict=True) if distance <= cutoff}
