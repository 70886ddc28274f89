"""Solving one pair of texts so that every word can be traced."""

import math
from functools import partial
from typing import Literal, NamedTuple

import numpy as np

from wordmover._differences.embedding import read_encoded
from wordmover._differences.written_text import WrittenText
from wordmover._explanation.explanation import Explanation
from wordmover._explanation.likeness import likeness
from wordmover._explanation.words import NEAR, Dropped, Word
from wordmover._recipes.encoding import Encoded, bags_of, encode
from wordmover._recipes.recipe import Recipe
from wordmover._recipes.terms import UNKNOWN, ZERO_VECTOR, ZERO_WEIGHT, KnownTerms, Terms, common_terms
from wordmover._recipes.uses import Uses
from wordmover._support.arrays import Floats, Ints
from wordmover._text.texts import CleanText
from wordmover._text.tokens import Span
from wordmover._transport.bags import Bags, counts_of, plan_two, vectors_of
from wordmover._transport.plan import Piles

_REASONS = {UNKNOWN: "unknown to the model", ZERO_VECTOR: "zero vector", ZERO_WEIGHT: "zero weight"}
_SIDES: tuple[Literal["source", "target"], ...] = ("source", "target")


class _Side(NamedTuple):
    """A text's piles, in the order in which its words first appear."""

    text: str
    piles: Piles | None
    places: Ints  # the position of each pile in the text's bag
    labels: list[str]
    spans: list[tuple[Span, ...]]
    dropped: list[Dropped]


def explain(recipe: Recipe, a: CleanText, b: CleanText, known: KnownTerms | None = None) -> Explanation:
    encoded = encode(recipe, [a, b], known)
    encoded.report.warn()
    source, target = _read(recipe, a, encoded, 0), _read(recipe, b, encoded, 1)
    plan = plan_two(encoded.bags, recipe.metric)
    cells = np.ix_(source.places, target.places)
    flow = plan.flow[cells]
    ground_cost = plan.ground_cost[cells]
    u, v = plan.potentials
    all_moves = bool(flow.size and not recipe.metric.filling)
    ceiling = recipe.metric.ceiling
    reach = ceiling if ceiling and ceiling < 1 else NEAR
    is_centred = recipe.contextual and reach == NEAR
    alike = likeness(source.piles, target.piles, reach, is_centred)
    costs = _word_costs(recipe, source, target, flow, ground_cost, u[source.places])
    # If both texts move, the flow mixes the two directions. A word's partner is then its nearest word.
    shared = 1 - ground_cost if recipe.metric.moves_both_texts else flow
    return Explanation(
        cost=plan.cost,
        _flow=flow,
        _ground_cost=ground_cost,
        potentials=(u[source.places], v[target.places]),
        surplus=plan.surplus,
        source=source.piles,
        target=target.piles,
        source_text=source.text,
        target_text=target.text,
        source_words=_words(source, target, shared, costs[0], alike, all_moves),
        target_words=_words(target, source, shared.T, costs[1], alike.T, all_moves),
        dropped=source.dropped + target.dropped,
        metric=recipe.metric.name,
        similarity=float(recipe.metric.similarity(np.array(plan.cost))),
        _describe_recipe=recipe.summary,
        _read=partial(_read_both, recipe, a, b, encoded),
        _reach=reach,
        _is_centred=is_centred,
        _background=partial(_common_words, recipe),
    )


def _read_both(
    recipe: Recipe, a: CleanText, b: CleanText, encoded: Encoded
) -> tuple[WrittenText, WrittenText]:
    return read_encoded(recipe, a, encoded, 0), read_encoded(recipe, b, encoded, 1)


def _read(recipe: Recipe, text: CleanText, encoded: Encoded, side: int) -> _Side:
    string, tokens = recipe.lexicon.read(text)
    groups: dict[tuple[int | str, str | None], tuple[str, list[Span]]] = {}
    uses = iter(encoded.uses[side])
    is_ordered = recipe.metric.is_ordered
    # Each pile, and each dropped word, is labelled with the spelling of its first use.
    for place, token in enumerate(tokens):
        term = token.word if token.skipped else next(uses)
        reason = token.skipped if isinstance(term, str) else _REASONS.get(encoded.terms[term].fault)
        written = string[slice(*token.span)] if token.span else token.word
        key = place if is_ordered and not reason else term
        _, spans = groups.setdefault((key, reason), (written, []))
        if token.span:
            spans.append(token.span)
    kept = {key: group for (key, reason), group in groups.items() if not reason}
    dropped = [
        Dropped(name, tuple(spans), _SIDES[side], why) for (_, why), (name, spans) in groups.items() if why
    ]
    places = np.argsort(np.argsort(list(kept)))  # the rank of each key, since a bag is sorted by them
    labels = [name for name, _ in kept.values()]
    piles = _piles(encoded.bags, encoded.bags.starts[side] + places, labels)
    return _Side(string, piles, places, labels, [tuple(spans) for _, spans in kept.values()], dropped)


def _piles(bags: Bags, entries: Ints, labels: list[str]) -> Piles | None:
    words = bags.words[entries]
    mass = counts_of(bags)[entries] * bags.weights[words]
    points = vectors_of(bags)[words] * bags.scales[words, None]
    return Piles(points, mass / math.fsum(mass), labels) if labels else None


def _word_costs(
    recipe: Recipe, source: _Side, target: _Side, flow: Floats, ground_cost: Floats, u: Floats
) -> tuple[Floats, Floats]:
    """Return the cost of each word of both texts. With a one-sided metric, it includes unmoved mass."""
    filling = recipe.metric.filling
    moves = flow * ground_cost
    if not (filling and source.piles and target.piles):
        return moves.sum(axis=1), moves.sum(axis=0)
    if not filling.both_ways:
        return source.piles.mass * u, moves.sum(axis=0)
    # With precision P and recall R, the distance 1 − 2PR / (P + R) is the mean of 1 − R and 1 − P, weighted
    # by P and R. Scaling the two directions by those weights makes all the words' costs sum to the distance.
    forth = source.piles.mass * u
    back = target.piles.mass * ground_cost.min(axis=0)
    recall, precision = (max(1 - costs.sum(), 1e-12) for costs in (forth, back))
    return forth * precision / (precision + recall), back * recall / (precision + recall)


def _words(
    own: _Side, other: _Side, flow: Floats, costs: Floats, alike: Floats, all_moves: bool
) -> list[Word]:
    """Describe one text's words. With `all_moves`, even a word whose flow rounds to 0 gets a partner."""
    masses = own.piles.mass.tolist() if own.piles else []
    partners = [other.labels[moved.argmax()] if moved.any() or all_moves else None for moved in flow]
    words = list(map(Word, own.labels, own.spans, masses, costs.tolist(), partners))
    for word, row in zip(words, alike, strict=True):
        word.nearest = other.labels[row.argmax()] if row.any() else None
    return words


def _common_words(recipe: Recipe, count: int) -> Piles | None:
    usable = common_terms(recipe, count)
    each = np.arange(len(usable))
    return _piles(bags_of(Terms(usable), Uses([0, len(usable)], each)), each, [term.word for term in usable])
