"""From texts to bags of vectors."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain
from typing import NamedTuple, TypeVar

import numpy as np
import regex

from wordmover._mover.recipe import Recipe
from wordmover._mover.report import Report
from wordmover._mover.vocabulary import (
    UNKNOWN,
    ZERO_VECTOR,
    ZERO_WEIGHT,
    Known,
    Vocabulary,
    check_size,
    look_up,
    look_up_in_context,
)
from wordmover._support.arrays import Array, Ints
from wordmover._text.lexicon import STOP_WORD
from wordmover._text.texts import CleanText
from wordmover._text.tokens import SEGMENTED_LANGUAGES
from wordmover._transport.bags import Bags, make_bags

Item = TypeVar("Item")

_BATCH_CHARACTERS = 2_000_000
_ALL_FAULTY = {UNKNOWN: "unknown words", ZERO_VECTOR: "zero vectors", ZERO_WEIGHT: "zero weights"}
_NOT_LATIN = regex.compile(r"[\p{L}--\p{Latin}]", regex.V1)
_UNSPACED = regex.compile(r"[\p{Han}\p{Hiragana}]")


class Encoded(NamedTuple):
    bags: Bags  # one for each text
    words: list[str]  # by the bags' word numbers
    report: Report


def text_batches(
    recipe: Recipe, items: Iterable[Item], texts_in: Callable[[Item], Iterable[CleanText]]
) -> Iterator[list[Item]]:
    """Group items into as much text as is comfortable to encode at once."""
    room = _BATCH_CHARACTERS // 20 if recipe.contextual else _BATCH_CHARACTERS
    batch: list[Item] = []
    size = 0
    for item in items:
        batch.append(item)
        for text in texts_in(item):
            size += 10 + (len(text) if isinstance(text, str) else 6 * len(text or ()))
        if size >= room:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch


def encode(recipe: Recipe, texts: Sequence[CleanText], known: Known | None = None) -> Encoded:
    words = [recipe.lexicon.words(text) for text in texts]
    for found in words:
        check_size(recipe, found)
    owners = np.repeat(np.arange(len(texts)), list(map(len, words)))  # the text of each use
    if recipe.contextual:
        vocabulary = look_up_in_context(recipe, texts, words)
        uses = order = np.arange(len(owners))
    else:
        flat = list(chain.from_iterable(words))
        vocabulary = look_up(recipe, sorted(set(flat)), known)
        numbers = dict(zip(vocabulary.words, range(len(vocabulary.words)), strict=True))
        uses = np.fromiter(map(numbers.__getitem__, flat), np.int64, len(flat))
        order = word_order(vocabulary.vectors)
    order = order[vocabulary.faults[order] == 0]
    bags = _count(vocabulary, order, uses, owners, len(texts))
    report = review(recipe, texts, vocabulary, uses, owners)
    return Encoded(bags, [vocabulary.words[row] for row in order.tolist()], report)


def word_order(vectors: Array) -> Ints:
    """The order of words in every bag, given their vectors in alphabetical order.

    It depends on the words alone, so a bag is solved the same way in any company. Sorting by vector
    first lets words with one vector stand in for each other.
    """
    return np.lexsort((vectors[:, -1], vectors[:, 0]))


def _count(vocabulary: Vocabulary, order: Ints, uses: Ints, owners: Ints, texts: int) -> Bags:
    size = len(order)
    ranks = np.full(len(vocabulary.words), -1)
    ranks[order] = np.arange(size)
    ranked = ranks[uses]
    entries, counts = np.unique((owners * size + ranked)[ranked >= 0], return_counts=True)
    starts = np.searchsorted(entries, np.arange(texts + 1) * size)
    rows = (vocabulary.weights[order], vocabulary.scales[order], vocabulary.vectors[order])
    return make_bags(starts, entries % max(size, 1), counts, *rows)


def review(
    recipe: Recipe, texts: Sequence[CleanText], vocabulary: Vocabulary, uses: Ints, owners: Ints
) -> Report:
    """Find the texts that deserve a warning, given the word and the text of each use."""
    report, sizes = Report(), np.bincount(owners, minlength=len(texts))
    is_ascii = all(map(str.isascii, vocabulary.words))
    if is_ascii and sizes.all() and not vocabulary.faults.any():
        return report

    def uses_of(marked: Sequence[bool] | Array) -> Array:
        return np.bincount(owners[np.asarray(marked, bool)[uses]], minlength=len(texts))

    empty = uses_of(vocabulary.faults == 0) == 0
    findings = {"empty": empty, "unknown": ~empty & (2 * uses_of(vocabulary.faults == UNKNOWN) > sizes)}
    if not is_ascii and recipe.model.english_only:
        findings["script"] = 2 * uses_of([bool(_NOT_LATIN.search(word)) for word in vocabulary.words]) > sizes
    if not is_ascii and recipe.lexicon.language not in SEGMENTED_LANGUAGES and not recipe.lexicon.tokenizer:
        unspaced = 2 * uses_of([bool(_UNSPACED.match(word)) for word in vocabulary.words]) > sizes
        findings["unspaced"] = unspaced & np.array([isinstance(text, str) for text in texts], bool)
    for finding, marked in findings.items():
        if marked.any():
            report.note(finding, int(marked.sum()), texts[int(marked.argmax())])
    report.causes = {_ALL_FAULTY[fault] for fault in set(vocabulary.faults[uses[empty[owners]]].tolist())}
    report.causes |= {_why_wordless(recipe, texts[k]) for k in np.flatnonzero(sizes == 0).tolist()}
    return report


def _why_wordless(recipe: Recipe, text: CleanText) -> str:
    if text is None:
        return "missing"
    string, tokens = recipe.lexicon.read(text)
    if any(token.skipped == STOP_WORD for token in tokens):
        return "only stop words"
    return "only punctuation" if string.strip() else "empty"
