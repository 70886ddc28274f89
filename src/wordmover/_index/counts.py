"""The word counts that IDF and relevance need, in an index that fits its recipe on its own texts.

Relevance weighs only the query, so its counts are updated at every commit. Other metrics store their weights
in the segments, so the words are counted again only when the changes reach a tenth of the index.
"""

import json
from collections import Counter
from collections.abc import Iterable
from dataclasses import replace
from itertools import chain
from typing import NamedTuple

import numpy as np

from wordmover._index.snapshot import Snapshot
from wordmover._index.storage.catalog import State
from wordmover._index.storage.json_file import keep_json
from wordmover._recipes.recipe import Recipe
from wordmover._support.arrays import Ints
from wordmover._support.scheduler import batches
from wordmover._text.texts import CleanText

_RECOUNT_SHARE = 0.1


class Counted(NamedTuple):
    state: State
    recipe: Recipe
    must_reweigh: bool = False  # whether the texts that are already in segments need new weights


def follow(
    snapshot: Snapshot, state: State, added: Iterable[CleanText], removing: Ints, renews: bool = False
) -> Counted:
    """Update the word counts for one write. `state.texts` is the number of texts after that write."""
    recipe = snapshot.recipe
    added_count = state.texts - snapshot.state.texts + len(removing)
    changes = added_count + len(removing)
    may_need_counting = changes or renews or recipe.needs_fit
    if state.fits_itself is None and may_need_counting:
        state = replace(state, fits_itself=recipe.needs_fit or _was_fitted_on_its_texts(snapshot))
    if not state.fits_itself or not may_need_counting:
        return Counted(state, recipe)
    changes += state.changes
    is_relevance = recipe.metric.needs_collection
    counts = snapshot.counts
    if counts is None or renews or (not is_relevance and changes >= _RECOUNT_SHARE * state.texts):
        kept = (record.text for _, record in snapshot.texts.records(removing))
        counts = recipe.count(chain(kept, added))
        must_reweigh = bool(snapshot.segments) and not is_relevance
    elif is_relevance:
        gone = (record.text for record in snapshot.records(removing.tolist()))
        counts = counts.changed(recipe.count(added), recipe.count(gone))
        must_reweigh = False
    else:
        state = replace(state, changes=changes)
        unused = _unused_words(snapshot, removing).intersection(counts.frequencies)
        if not unused:
            return Counted(state, recipe)
        used = {word: count for word, count in counts.frequencies.items() if word not in unused}
        counts = counts._replace(frequencies=Counter(used))
        state = replace(state, counts=keep_json(snapshot.store, counts, "counts"))
        return Counted(state, recipe.with_counts(counts))
    are_masses_stale = is_relevance and snapshot.segments and (recipe.contextual or not renews)
    entry = keep_json(snapshot.store, counts, "counts")
    state = replace(state, counts=entry, changes=changes if are_masses_stale else 0)
    return Counted(state, recipe.with_counts(counts), must_reweigh)


def _unused_words(snapshot: Snapshot, removing: Ints) -> set[str]:
    """Return the words that only the removed texts had. No segment's weights depend on their counts."""
    gone = (record.text for record in snapshot.records(removing.tolist()))
    unused = set(snapshot.recipe.count(gone).frequencies)
    if not unused:
        return unused
    for some in batches(snapshot.texts.records(removing), 1000):
        unused.difference_update(snapshot.recipe.count(record.text for _, record in some).frequencies)
        if not unused:
            break
    return unused


def without_counts(mover: str) -> str:
    """Remove the fitted weight tables from a saved recipe. They are rebuilt from the file of counts."""
    saved = json.loads(mover)
    for weights in filter(None, (saved["weights"], saved.get("rarity"))):
        if weights["kind"] != "mapping":
            weights["table"] = None
    return json.dumps(saved)


def _was_fitted_on_its_texts(snapshot: Snapshot) -> bool:
    """Infer whether an index of format 1 or 2, which do not record it, fitted its own recipe.

    If it did, the stored counts agree with its earliest texts, allowing for those removed since.
    """
    recipe = snapshot.recipe
    weights = recipe.rarity if recipe.metric.needs_collection else recipe.weights
    if not weights.is_fitted_kind or weights.table is None:
        return False
    texts, frequencies = weights.counts()
    later = np.arange(texts, snapshot.state.next_serial)
    left = recipe.count(record.text for _, record in snapshot.texts.records(later))
    most_missing = max((frequencies - left.frequencies).values(), default=0)
    is_part = left.texts > 0 and not left.frequencies - frequencies
    return texts <= snapshot.state.next_serial and is_part and most_missing <= texts - left.texts
