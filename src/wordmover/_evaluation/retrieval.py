"""How well each method ranks documents for queries, by people's judgements."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from wordmover._evaluation.baselines import best_rows, bm25, pooled
from wordmover._evaluation.methods import each_metric, prepared
from wordmover._index.index import Index
from wordmover._mover.mover import Mover
from wordmover._text.texts import CleanText
from wordmover._transport.metrics import COVER, OVERLAP, RELEVANCE, WMD, WRD

TOP, DEPTH = 10, 100


class Judged(NamedTuple):
    """A query's relevant documents."""

    grades: Mapping[int, float]  # by position in the corpus
    absent: Sequence[float] = ()  # the grades of those that the corpus lacks
    itself: int | None = None  # the query's own position there, which is no answer to it


class Retrieval(NamedTuple):
    """Means over the queries: nDCG@10 with the grades as gains, as trec_eval has it; recall@100; MRR@10."""

    method: str
    ndcg: float
    recall: float
    mrr: float


def retrieve(
    mover: Mover, documents: Sequence[CleanText], queries: Sequence[CleanText], judged: Sequence[Judged]
) -> list[Retrieval]:
    recipe, rankings = prepared(mover, documents), {}
    for method, variant in each_metric(recipe, (RELEVANCE, COVER, OVERLAP, WRD, WMD), documents).items():
        hits = Index.build(documents, variant).search_many(queries, DEPTH + 1)
        rankings[method] = [[int(hit.id) for hit in some] for some in hits]
    means = np.split(pooled(recipe, [*documents, *queries]), [len(documents)])
    for method, (rows, asked) in {"BM25": bm25(recipe, documents, queries), "pooled": means}.items():
        rankings[method] = [[number for number, _ in some] for some in best_rows(rows, asked, DEPTH + 1)]
    return [judge(method, ranked, judged) for method, ranked in rankings.items()]


def judge(method: str, rankings: Sequence[Sequence[int]], judged: Sequence[Judged]) -> Retrieval:
    discounts, figures = 1 / np.log2(np.arange(TOP) + 2), []
    for hits, (grades, absent, itself) in zip(rankings, judged, strict=True):
        ranking = [at for at in hits if at != itself][:DEPTH]
        gains, ideal = (
            [grades.get(at, 0) for at in ranking],
            sorted([*grades.values(), *absent], reverse=True),
        )
        found, best = (discounts[: len(some[:TOP])] @ some[:TOP] for some in (gains, ideal))
        first = next((1 / rank for rank, gain in enumerate(gains[:TOP], 1) if gain), 0)
        figures.append([float(found / best), sum(map(bool, gains)) / len(ideal), first])
    return Retrieval(method, *np.mean(figures, axis=0).tolist())
