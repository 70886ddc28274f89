"""From texts to bags of vectors: the one way, for distances, explanations and searches alike."""

from bisect import bisect_left
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain, islice
from operator import attrgetter
from typing import NamedTuple, TypeVar

import numpy as np

from wordmover._mover.recipe import Recipe
from wordmover._mover.report import Report, review
from wordmover._mover.terms import Known, Term, look_up, look_up_in_context
from wordmover._support.limits import DISTINCT_WORDS_IN_TEXT
from wordmover._text.texts import CleanText, TextTooLong
from wordmover._transport.bags import Bags, make_bags

Item = TypeVar("Item")

_WORD = attrgetter("word")
_BATCH_CHARACTERS = 2_000_000


class Encoded(NamedTuple):
    bags: Bags  # one for each text
    terms: list[Term]  # by the bags' word numbers; then come those that cannot be used
    uses: list[list[int]]  # for each text, the term of each of its words in turn
    report: Report


def text_batches(
    recipe: Recipe, items: Iterable[Item], texts_in: Callable[[Item], Iterable[CleanText]]
) -> Iterator[list[Item]]:
    """Group items into as much text as is comfortable to encode at once."""
    capacity = _BATCH_CHARACTERS // 20 if recipe.contextual else _BATCH_CHARACTERS
    batch: list[Item] = []
    size = 0
    for item in items:
        batch.append(item)
        for text in texts_in(item):
            size += 10 + (len(text) if isinstance(text, str) else 6 * len(text or ()))
        if size >= capacity:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch


def encode(recipe: Recipe, texts: Sequence[CleanText], known: Known | None = None) -> Encoded:
    words = [words_of(recipe, text) for text in texts]
    if recipe.contextual:
        terms = look_up_in_context(recipe, texts, words)
        order = np.argsort([term.fault for term in terms], kind="stable")
        terms, places = [terms[at] for at in order], iter(order.argsort().tolist())
        uses = [list(islice(places, len(found))) for found in words]
    else:
        terms = sorted(look_up(recipe, set(chain(*words)), known))
        number_of = dict(zip(map(_WORD, terms), range(len(terms)), strict=True)).__getitem__
        uses = [list(map(number_of, found)) for found in words]
    usable = terms[: bisect_left(terms, (1,))] if terms and terms[-1].fault else terms
    return Encoded(
        bags_of(usable, uses, recipe.metric.is_ordered), terms, uses, review(recipe, texts, terms, uses)
    )


def bags_of(terms: Sequence[Term], uses: Iterable[Iterable[int]], is_ordered: bool = False) -> Bags:
    """Count each text's uses of these terms, or with `is_ordered` list them. Higher numbers are left out."""
    starts, words = [0], []
    counts: list[int] = []
    for used in uses:
        last, end = -1, len(terms)
        for number in used if is_ordered else sorted(used):
            if number == last and not is_ordered:
                counts[-1] += 1
            elif number < end:
                words.append(last := number)
                counts.append(1)
        starts.append(len(words))
    if not terms:
        return make_bags(starts, [], [], [], [], [], np.empty((0, 1), np.float32))
    _, _, _, _, vectors, weights, scales, norms = zip(*terms, strict=True)
    return make_bags(starts, words, counts, weights, scales, norms, np.array(vectors))


def words_of(recipe: Recipe, text: CleanText) -> list[str]:
    words = recipe.lexicon.words(text)
    limit, is_by_use = DISTINCT_WORDS_IN_TEXT, recipe.contextual or recipe.metric.is_ordered
    if len(words) > limit and (count := len(words if is_by_use else set(words))) > limit:
        kind = (
            "words in context" if recipe.contextual else "words in order" if is_by_use else "distinct words"
        )
        raise TextTooLong(text, f"has {count:,} {kind}, past the limit of {limit:,}")
    return words
