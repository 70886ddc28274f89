"""Solving one pair of texts so that every word can be traced."""

import math
from dataclasses import replace
from functools import partial
from typing import Literal, NamedTuple

import numpy as np

from wordmover._explanation.explanation import Explanation
from wordmover._explanation.words import Dropped, Word
from wordmover._mover.encoding import review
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
from wordmover._support.arrays import Floats
from wordmover._text.texts import CleanText
from wordmover._text.tokens import Span
from wordmover._transport.plan import Piles, Plan
from wordmover._transport.points import move

_REASONS = {UNKNOWN: "unknown to the model", ZERO_VECTOR: "zero vector", ZERO_WEIGHT: "zero weight"}


class _Reading(NamedTuple):
    text: str
    piles: Piles | None
    spans: list[tuple[Span, ...]]  # of each pile
    dropped: list[Dropped]


def explain(recipe: Recipe, a: CleanText, b: CleanText, known: Known | None = None) -> Explanation:
    report = Report()
    source, target = _read(recipe, a, "source", known, report), _read(recipe, b, "target", known, report)
    report.warn()
    if source.piles and target.piles:
        plan = move(
            source.piles, target.piles, cost="cosine" if recipe.rotates else "euclidean", normalize=False
        )
    else:
        n, m = len(source.spans), len(target.spans)
        nothing = np.zeros((n, m))
        plan = Plan(cost=math.inf, flow=nothing, ground_cost=nothing, potentials=(np.zeros(n), np.zeros(m)))
    costs = plan._costs()
    return Explanation(
        **vars(replace(plan, source=source.piles, target=target.piles)),
        source_text=source.text,
        target_text=target.text,
        source_words=_words(source, target, plan.flow, costs),
        target_words=_words(target, source, plan.flow.T, costs.T),
        dropped=source.dropped + target.dropped,
        metric=recipe.metric,
        similarity=float(recipe.to_similarity(plan.cost)),
        _background=partial(_common_words, recipe),
    )


def _read(
    recipe: Recipe, text: CleanText, side: Literal["source", "target"], known: Known | None, report: Report
) -> _Reading:
    words = recipe.lexicon.words(text)
    check_size(recipe, words)
    if recipe.contextual:
        vocabulary, uses = look_up_in_context(recipe, [text], [words]), np.arange(len(words))
    else:
        numbers = {word: number for number, word in enumerate(dict.fromkeys(words))}
        vocabulary, uses = (
            look_up(recipe, list(numbers), known),
            np.array([numbers[w] for w in words], np.int64),
        )
    report.add(review(recipe, [text], vocabulary, uses, np.zeros_like(uses)))

    # A pile, or a dropped word, is called as it is first written.
    string, tokens = recipe.lexicon.read(text)
    groups: dict[tuple[int | str, str | None], tuple[str, list[Span]]] = {}
    rows = iter(uses.tolist())
    for token in tokens:
        row = token.word if token.skipped else next(rows)
        reason = token.skipped if isinstance(row, str) else _REASONS.get(vocabulary.faults[row])
        written = string[slice(*token.span)] if token.span else token.word
        groups.setdefault((row, reason), (written, []))[1].extend([token.span] if token.span else [])
    kept = [group for (_, reason), group in groups.items() if not reason]
    dropped = [
        Dropped(name, tuple(spans), side, reason) for (_, reason), (name, spans) in groups.items() if reason
    ]
    piles = _piles(vocabulary, np.bincount(uses), [name for name, _ in kept])
    return _Reading(string, piles, [tuple(spans) for _, spans in kept], dropped)


def _piles(vocabulary: Vocabulary, counts: np.ndarray, labels: list[str]) -> Piles | None:
    if not labels:
        return None
    usable = vocabulary.faults == 0
    mass = (counts * vocabulary.weights)[usable]
    return Piles(vocabulary.vectors[usable] * vocabulary.scales[usable, None], mass / math.fsum(mass), labels)


def _words(own: _Reading, other: _Reading, flow: Floats, costs: Floats) -> list[Word]:
    if own.piles is None:
        return []
    partners = (other.piles and other.piles.labels) or []
    return [
        Word(str(label), spans, float(mass), float(cost), str(partners[moved.argmax()]) if partners else None)
        for label, spans, mass, cost, moved in zip(
            own.piles.labels or [], own.spans, own.piles.mass, costs.sum(axis=1), flow, strict=True
        )
    ]


def _common_words(recipe: Recipe, count: int) -> Piles | None:
    words = recipe.model.common_words(count, recipe.lexicon.language)
    if recipe.contextual:
        words = [word for word in words if len(recipe.lexicon.words(word)) == 1]
        vocabulary = look_up_in_context(recipe, words, [[word] for word in words])
    else:
        vocabulary = look_up(recipe, words)
    labels = [word for word, fault in zip(words, vocabulary.faults, strict=True) if not fault]
    return _piles(vocabulary, np.ones(len(words)), labels)
