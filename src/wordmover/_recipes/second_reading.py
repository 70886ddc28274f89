"""Reading a query and its hits again, in context, for `rerank`. docs/index.md defines the result."""

import math
from collections.abc import Sequence
from functools import lru_cache, partial
from itertools import filterfalse
from typing import NamedTuple

import numpy as np

from wordmover._recipes.paired import paired
from wordmover._recipes.recipe import Recipe
from wordmover._recipes.terms import words_in_text
from wordmover._support.arrays import Floats, Ints, Singles
from wordmover._support.errors import OptionError, Setting
from wordmover._support.scheduler import check_halt, run_each
from wordmover._text.lexicon import Lexicon
from wordmover._text.sentences import count_words, sentence_runs
from wordmover._text.texts import CleanText

CONTEXT_SHARE = 0.7  # the contextual distance's weight in the blend, tuned on SciFact's training claims
_PART_WORDS = 160  # so that a part nearly always fits the model's window
_MOST_PARTS = 3  # a longer text is reranked by its best parts only
_CACHED_PARTS = 512  # at most 125 MB with the default model

_Part = str | tuple[str, ...]


class ContextWords(NamedTuple):
    """Each use of a word that has a vector, with that vector's direction and length."""

    words: list[str]
    directions: Singles
    lengths: Floats


class SecondReading(NamedTuple):
    """The `cover` distance in context: each use of a query word moves to the nearest use in the text."""

    query: ContextWords
    text: ContextWords
    masses: Floats
    nearest: Ints
    costs: Floats

    @property
    def distance(self) -> float:
        return math.fsum(self.masses * self.costs) if len(self.masses) else 1.0


def can_rerank(recipe: Recipe) -> bool:
    return recipe.model.has_context and not recipe.contextual


def check_can_rerank(recipe: Recipe) -> None:
    if recipe.contextual:
        raise OptionError(
            "rerank", "This index reads its texts in context already, so it takes no ", Setting("rerank"), "."
        )
    if not can_rerank(recipe):
        reason = (
            " reads texts in context, and this model has only one vector for each word. "
            "Use a transformer, such as the default model."
        )
        raise OptionError("rerank", Setting("rerank"), reason)


def blended(first: float, second: float) -> float:
    return (1 - CONTEXT_SHARE) * first + CONTEXT_SHARE * second


def read_again(recipe: Recipe, query: CleanText, texts: Sequence[CleanText]) -> list[SecondReading]:
    parts = [_parts(query), *(_best_parts(recipe, query, text) for text in texts)]
    flat = [part for text_parts in parts for part in text_parts]
    found = dict(zip(flat, run_each(partial(_in_context, recipe.lexicon), flat, recipe.cores), strict=True))
    query_words, *hits = (_joined([found[part] for part in text_parts]) for text_parts in parts)
    return [_cover(query_words, hit_words) for hit_words in hits]


def _parts(text: CleanText) -> list[_Part]:
    """Cut a text into parts of about equal length, at the ends of sentences."""
    if not isinstance(text, str):
        tokens = text or []
        return [tuple(tokens[at : at + _PART_WORDS]) for at in range(0, len(tokens), _PART_WORDS)]
    if (words := count_words(text)) <= _PART_WORDS:
        return [text]
    part_count = math.ceil(words / _PART_WORDS)
    even_size = math.ceil(words / part_count)
    most_words = min(even_size + even_size // 5, _PART_WORDS)
    return [text[start:end] for start, end in sentence_runs(text, most_words)]


def _best_parts(recipe: Recipe, query: CleanText, text: CleanText) -> list[_Part]:
    """Return the parts of a text that are nearest to the query by the index's own metric, in order."""
    parts = _parts(text)
    if len(parts) <= _MOST_PARTS:
        return parts
    check_halt()
    distances, _ = paired(recipe, [query] * len(parts), list(map(_as_text, parts)))
    return [parts[at] for at in sorted(np.argsort(distances, kind="stable")[:_MOST_PARTS])]


@lru_cache(_CACHED_PARTS)
def _in_context(lexicon: Lexicon, part: _Part) -> ContextWords:
    check_halt()
    words = list(filterfalse(lexicon.is_overlong, lexicon.words(_as_text(part))))
    if not words:
        return _joined([])
    (vectors,) = lexicon.model.in_context([words_in_text(lexicon, _as_text(part), words)])
    lengths = np.linalg.norm(vectors.astype(np.float64), axis=1)
    usable = np.flatnonzero(lengths > 0)  # an unknown word's length is NaN
    directions = (vectors[usable] / lengths[usable, None]).astype(np.float32)
    return ContextWords([words[at] for at in usable.tolist()], directions, lengths[usable])


def _as_text(part: _Part) -> CleanText:
    return part if isinstance(part, str) else list(part)


def _joined(parts: list[ContextWords]) -> ContextWords:
    parts = [part for part in parts if part.words]
    if len(parts) <= 1:
        return parts[0] if parts else ContextWords([], np.empty((0, 1), np.float32), np.empty(0))
    words, directions, lengths = zip(*parts, strict=True)
    return ContextWords(
        [word for some in words for word in some], np.concatenate(directions), np.concatenate(lengths)
    )


def _cover(query: ContextWords, text: ContextWords) -> SecondReading:
    if not (query.words and text.words):
        return SecondReading(query, text, np.empty(0), np.empty(0, np.int64), np.empty(0))
    # Unlike BLAS, einsum gives the same bits on any number of threads.
    cosines = np.einsum("id,jd->ij", query.directions, text.directions).astype(np.float64)
    costs = np.clip(1 - cosines.max(axis=1), 0, 1)
    return SecondReading(query, text, query.lengths / query.lengths.sum(), cosines.argmax(axis=1), costs)
