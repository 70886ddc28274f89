"""The counts of words that IDF and relevance need, in an index that fitted itself.

Relevance weighs only the query, so its counts change with every commit. With other metrics the weights are
part of the segments, so they are renewed when the changes reach a tenth of the index.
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

_RENEWAL = 0.1


class Counted(NamedTuple):
    state: State
    recipe: Recipe
    must_reweigh: bool = False  # the texts that are already in segments


def follow(
    snapshot: Snapshot, state: State, added: Iterable[CleanText], removing: Ints, renews: bool = False
) -> Counted:
    """Bring the counts up to date with one write. `state` already counts its texts."""
    recipe, changes = snapshot.recipe, state.texts - snapshot.state.texts + 2 * len(removing)
    if state.fits_itself is None and (changes or renews or recipe.needs_fit):
        state = replace(state, fits_itself=recipe.needs_fit or _was_fitted_on_its_texts(snapshot))
    if not state.fits_itself or not (changes or renews or recipe.needs_fit):
        return Counted(state, recipe)
    changes, is_relevance = changes + state.changes, recipe.metric.needs_collection
    counts = snapshot.counts
    if counts is None or renews or (not is_relevance and changes >= _RENEWAL * state.texts):
        kept = (record.text for _, record in snapshot.texts.records(removing))
        counts, must_reweigh = recipe.count(chain(kept, added)), bool(snapshot.segments) and not is_relevance
    elif is_relevance:
        gone = (record.text for record in snapshot.records(removing.tolist()))
        counts, must_reweigh = counts.changed(recipe.count(added), recipe.count(gone)), False
    else:
        state = replace(state, changes=changes)
        if not (unused := _unused_words(snapshot, removing).intersection(counts.frequencies)):
            return Counted(state, recipe)
        counts = counts._replace(
            frequencies=Counter({w: n for w, n in counts.frequencies.items() if w not in unused})
        )
        return Counted(
            replace(state, counts=keep_json(snapshot.store, counts, "counts")), recipe.with_counts(counts)
        )
    are_masses_stale = is_relevance and snapshot.segments and (recipe.contextual or not renews)
    entry = keep_json(snapshot.store, counts, "counts")
    state = replace(state, counts=entry, changes=changes if are_masses_stale else 0)
    return Counted(state, recipe.with_counts(counts), must_reweigh)


def _unused_words(snapshot: Snapshot, removing: Ints) -> set[str]:
    """Return the words that only the removed texts had. No segment's weights depend on their counts."""
    unused = set(
        snapshot.recipe.count(record.text for record in snapshot.records(removing.tolist())).frequencies
    )
    for some in batches(snapshot.texts.records(removing), 1000) if unused else ():
        unused.difference_update(snapshot.recipe.count(record.text for _, record in some).frequencies)
        if not unused:
            break
    return unused


def without_counts(mover: str) -> str:
    """Take the fitted tables out of a saved recipe. The file of counts stands in for them."""
    saved = json.loads(mover)
    for weights in filter(None, (saved["weights"], saved.get("rarity"))):
        if weights["kind"] != "mapping":
            weights["table"] = None
    return json.dumps(saved)


def _was_fitted_on_its_texts(snapshot: Snapshot) -> bool:
    """Formats 1 and 2 do not say who fitted the mover. If the index did, it counted its own first texts."""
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
