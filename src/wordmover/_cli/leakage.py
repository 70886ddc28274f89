"""`duplicates --against`: the texts of one corpus that have a near copy in another."""

from concurrent.futures import Executor
from typing import NamedTuple

import wordmover as wm
from wordmover._cli.bands import Pair, Survey, sample_of, survey_of
from wordmover._cli.sides import Side


class Twin(NamedTuple):
    """The positions of a dropped text and of the one that it duplicates."""

    dropped: int
    kept: int
    distance: float


def survey_leaks(own: Side, index: "wm.Index", executor: Executor | None) -> Survey:
    texts = own.texts_at(sample_of(len(own.ids)))
    found = zip(texts.items(), index.search_many(texts.values(), 1, executor=executor), strict=True)
    pairs = [
        Pair(own.ids[at], hit.id, hit.distance, text, hit.text) for (at, text), hits in found for hit in hits
    ]
    return survey_of(pairs, len(own.ids), len(texts))


def find_leaks(
    own: Side, index: "wm.Index", cutoff: float, executor: Executor | None
) -> tuple[list[Twin], int]:
    """Return each text's nearest copy, and the number of texts that were spared.

    A text is spared if it differs from all its near copies in words that the model cannot read.
    """
    from wordmover._mover.encoding import unread_words
    from wordmover._mover.mover import recipe_of

    recipe, texts = recipe_of(index.mover), own.texts_at(range(len(own.ids)))
    places, twins = {id: at for at, id in enumerate(index.ids)}, list[Twin]()
    for k in (1, None):  # only where the nearest text is spared do the others matter
        found = index.search_many(texts.values(), k, max_distance=cutoff, executor=executor)
        near = {at: hits for at, hits in zip(texts, found, strict=True) if hits}
        others = {hit.id: hit.text for hits in near.values() for hit in hits}
        theirs = dict(zip(others, map(set, unread_words(recipe, others.values())), strict=True))
        for (at, hits), words in zip(near.items(), unread_words(recipe, map(texts.get, near)), strict=True):
            is_same = set(words).__eq__ if recipe.metric.symmetric else set(words).issubset
            if hit := next((hit for hit in hits if is_same(theirs[hit.id])), None):
                twins.append(Twin(at, places[hit.id], hit.distance))
                del texts[at]
        texts = {at: texts[at] for at in near if at in texts}
    return sorted(twins), len(texts)
