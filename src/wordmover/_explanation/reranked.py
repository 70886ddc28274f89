"""The explanation of a reranked hit: the index's plan and the contextual one, mixed like their distances."""

from dataclasses import replace

import numpy as np

from wordmover._explanation.explanation import Explanation
from wordmover._explanation.likeness import likeness
from wordmover._explanation.words import Word
from wordmover._recipes.recipe import Recipe
from wordmover._recipes.second_reading import CONTEXT_SHARE, blended, read_again
from wordmover._support.arrays import Floats, Ints
from wordmover._text.texts import CleanText

# Two uses of words match if their cost is below this. It is low, because in context all the words of texts on
# one topic are fairly near each other.
_NEAR_IN_CONTEXT = 0.4


def with_second_reading(recipe: Recipe, first: Explanation, query: CleanText, text: CleanText) -> Explanation:
    """Return the explanation `first`, blended with the plan from contextual vectors.

    All uses of a word share that word's row or column. Mass that has no row or column counts as surplus.
    """
    if first.source is None or first.target is None:
        return first
    (second,) = read_again(recipe, query, [text])
    rows = _piles_of(recipe, query, first.source_words, second.query.words)[: len(second.masses)]
    columns = _piles_of(recipe, text, first.target_words, second.text.words)[second.nearest]
    is_placed = (rows >= 0) & (columns >= 0) & (second.costs < 1)
    cells = rows[is_placed], columns[is_placed]
    flow = (1 - CONTEXT_SHARE) * first.flow
    work = flow * first.ground_cost
    masses = CONTEXT_SHARE * second.masses
    costs = masses * second.costs
    np.add.at(flow, cells, masses[is_placed])
    np.add.at(work, cells, costs[is_placed])
    alike = likeness(first.source, first.target, first._reach, is_centred=False)
    is_near = second.costs[is_placed] < _NEAR_IN_CONTEXT
    np.maximum.at(alike, cells, np.where(is_near, 1 - second.costs[is_placed], 0))
    source_masses = _mixed([word.mass for word in first.source_words], rows, masses)
    source_costs = _mixed([word.cost for word in first.source_words], rows, costs)
    target_masses = np.array([word.mass for word in first.target_words])
    target_costs = _mixed([word.cost for word in first.target_words], np.where(is_placed, columns, -1), costs)
    distance = blended(first.distance, second.distance)
    return replace(
        first,
        cost=distance,
        similarity=float(recipe.metric.similarity(np.array(distance))),
        _flow=flow,
        _ground_cost=np.divide(work, flow, out=first.ground_cost.copy(), where=flow > 0),
        potentials=(source_costs / source_masses, np.zeros(len(target_costs))),
        surplus=max(distance - float(work.sum()), 0.0),
        source=type(first.source)(first.source.points, source_masses, first.source.labels),
        source_words=_words(first.source_words, first.target_words, source_masses, source_costs, flow, alike),
        target_words=_words(
            first.target_words, first.source_words, target_masses, target_costs, flow.T, alike.T
        ),
        _likeness=alike,
    )


def _piles_of(recipe: Recipe, text: CleanText, piles: list[Word], words: list[str]) -> Ints:
    """Return the pile of each word, or −1."""
    by_span = {span: at for at, pile in enumerate(piles) for span in pile.spans}
    by_word = {pile.text: at for at, pile in enumerate(piles)}  # for a word that a tokeniser has rewritten
    by_word |= {
        token.word: by_span[token.span] for token in recipe.lexicon.read(text)[1] if token.span in by_span
    }
    return np.array([by_word.get(word, -1) for word in words], np.int64)


def _mixed(first: list[float], piles: Ints, second: Floats) -> Floats:
    mixed: Floats = (1 - CONTEXT_SHARE) * np.array(first)
    np.add.at(mixed, piles[piles >= 0], second[piles >= 0])
    return mixed


def _words(
    own: list[Word], other: list[Word], masses: Floats, costs: Floats, flow: Floats, alike: Floats
) -> list[Word]:
    words = []
    for word, mass, cost, moved, near in zip(own, masses.tolist(), costs.tolist(), flow, alike, strict=True):
        partner = other[moved.argmax()].text if moved.any() else None
        blended_word = Word(word.text, word.spans, mass, cost, partner)
        blended_word.nearest = other[near.argmax()].text if near.any() else None
        words.append(blended_word)
    return words
