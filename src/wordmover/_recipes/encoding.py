"""Encoding texts as bags of vectors. Distances, explanations and searches all use this code."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import count, pairwise
from typing import NamedTuple, TypeVar

import numpy as np

from wordmover._recipes.recipe import Recipe
from wordmover._recipes.terms import KnownTerms, Terms, look_up, look_up_in_context
from wordmover._recipes.text_warnings import TextWarnings, check_texts
from wordmover._recipes.uses import Uses
from wordmover._support.limits import DISTINCT_WORDS_IN_TEXT
from wordmover._text.texts import CleanText, TextTooLong
from wordmover._transport.bags import Bags, make_bags

Item = TypeVar("Item")

_BATCH_CHARACTERS = 5_000_000


class Encoded(NamedTuple):
    bags: Bags  # one for each text
    terms: Terms  # indexed by the bags' word numbers, with the unusable terms at the end
    uses: Uses
    report: TextWarnings


def text_batches(
    recipe: Recipe, items: Iterable[Item], texts_in: Callable[[Item], Iterable[CleanText]]
) -> Iterator[list[Item]]:
    """Group items into batches with a bounded amount of text, to limit the memory that encoding takes."""
    capacity = _BATCH_CHARACTERS // 50 if recipe.contextual else _BATCH_CHARACTERS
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


def encode(recipe: Recipe, texts: Sequence[CleanText], known: KnownTerms | None = None) -> Encoded:
    words: list[str] = []
    starts = [0]
    for text in texts:
        words += words_of(recipe, text)
        starts.append(len(words))
    if recipe.contextual:
        rows = look_up_in_context(recipe, texts, [words[start:stop] for start, stop in pairwise(starts)])
        order = np.argsort([fault for fault, *_ in rows], kind="stable")
        terms = Terms([rows[at] for at in order])
        uses = Uses(starts, order.argsort())
    else:
        firsts: dict[str, int] = {}  # where each word is first used
        first_uses = np.fromiter(map(firsts.setdefault, words, count()), np.int64, len(words))
        terms = Terms(sorted(look_up(recipe, firsts, known)))
        # Each term's number is stored at its word's first use, where the later uses look it up.
        numbers = np.empty(len(words), np.int64)
        numbers[list(map(firsts.__getitem__, terms.words))] = np.arange(len(terms))
        uses = Uses(starts, numbers[first_uses])
    bags = bags_of(terms, uses, recipe.metric.is_ordered)
    return Encoded(bags, terms, uses, check_texts(recipe, texts, terms, uses))


def bags_of(terms: Terms, uses: Uses, is_ordered: bool = False) -> Bags:
    """Count each text's uses of the usable terms, or with `is_ordered` list them."""
    starts, words, counts = uses.entries(terms.usable, is_ordered)
    return make_bags(starts, words, counts, *terms.columns())


def words_of(recipe: Recipe, text: CleanText) -> list[str]:
    words = recipe.lexicon.words(text)
    limit = DISTINCT_WORDS_IN_TEXT
    if len(words) <= limit:
        return words
    if recipe.contextual:
        found, kind = len(words), "words in context"
    elif recipe.metric.is_ordered:
        found, kind = len(words), "words in order"
    else:
        found, kind = len(set(words)), "distinct words"
    if found > limit:
        raise TextTooLong(text, f"has {found:,} {kind}, past the limit of {limit:,}")
    return words
