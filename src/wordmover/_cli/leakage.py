"""`duplicates --against` without a threshold: how near one corpus's texts come to another's."""

from concurrent.futures import Executor

import wordmover as wm
from wordmover._cli.bands import Pair, Survey, sample_of, survey_of
from wordmover._cli.sides import Side


def survey_leaks(own: Side, index: "wm.Index", executor: Executor | None) -> Survey:
    texts = own.texts_at(sample_of(len(own.ids)))
    found = zip(texts.items(), index.search_many(texts.values(), 1, executor=executor), strict=True)
    pairs = [
        Pair(own.ids[at], hit.id, hit.distance, text, hit.text) for (at, text), hits in found for hit in hits
    ]
    return survey_of(pairs, len(own.ids), len(texts))
