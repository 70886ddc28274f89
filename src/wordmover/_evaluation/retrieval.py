"""How well each method ranks documents for queries, by people's judgements."""

from collections.abc import Callable, Collection, Mapping, Sequence
from concurrent.futures import Executor
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from wordmover._evaluation.baselines import best_rows, bm25, pooled
from wordmover._evaluation.methods import each_metric, prepared
from wordmover._index.index import Index
from wordmover._mover.mover import Mover
from wordmover._support.errors import warn
from wordmover._support.results import Result, Summary, SummaryTable
from wordmover._support.wording import counted, in_percent
from wordmover._text.texts import CleanText
from wordmover._transport.metrics import COVER, OVERLAP, RELEVANCE, WMD, WRD

TOP, DEPTH = 10, 100


class Judged(NamedTuple):
    """A query's relevant documents."""

    grades: Mapping[int, float]  # by position in the corpus
    absent: Sequence[float] = ()  # the grades of those that the corpus lacks
    itself: int | None = None  # the query's own position in the corpus, which is left out of its ranking


class Retrieval(NamedTuple):
    """Means over the queries: nDCG@10 with the grades as gains, as trec_eval has it; recall@100; MRR@10."""

    method: str
    ndcg: float
    recall: float
    mrr: float


@dataclass(frozen=True, repr=False)
class Retrievals(Result):
    """The counts, and the `scores`: each `method`, with its mean `ndcg`, `recall` and `mrr`."""

    documents: int
    queries: int
    unjudged_queries: int
    scores: list[Retrieval]
    recipe: dict[str, Any] = field(default_factory=dict)

    def _json(self) -> dict[str, Any]:
        return vars(self) | {"scores": [each._asdict() for each in self.scores]}

    def summary(self) -> Summary:
        """Return a summary with a row for each method."""
        caption = f"Means × 100, in {counted(self.documents, 'document')}. Queries: {self.queries:,}."
        if self.unjudged_queries:
            caption += (
                f" Left out, since no document is judged relevant to them: {self.unjudged_queries:,} more."
            )
        rows = [[method, *map(in_percent, figures)] for method, *figures in self.scores]
        return Summary(
            [SummaryTable(caption, ["method", f"nDCG@{TOP}", f"recall@{DEPTH}", f"MRR@{TOP}"], rows)]
        )


def judged_queries(
    documents: dict[str, str],
    queries: dict[str, str],
    grades_by_query: dict[str, dict[str, float]],
    names: tuple[str, str, str],
) -> dict[str, Judged]:
    """Return the queries that have a relevant document, by id. `names` are those of the three tables."""
    positions = {id: at for at, id in enumerate(documents)}
    judged = {}
    as_query, as_document = _spelling_in(queries), _spelling_in(documents)
    for named, grades in grades_by_query.items():
        query = as_query(named)
        relevant = {as_document(id): grade for id, grade in grades.items() if grade > 0}
        # The corpus may hold the query itself, perhaps with a title before its text.
        is_itself = query in queries and query in documents and documents[query].endswith(queries[query])
        if relevant:
            judged[query] = Judged(
                {positions[id]: grade for id, grade in relevant.items() if id in positions},
                [grade for id, grade in relevant.items() if id not in positions],
                positions[query] if is_itself and query not in relevant else None,
            )
    asked = {id: judged[id] for id in queries if id in judged}
    if not any(each.grades for each in asked.values()):
        raise ValueError(
            f"No judgement in {names[2]} names both a document of {names[0]} "
            f"and a query of {names[1]}. Check that the three files use the same ids."
        )
    if unknown := [id for id in judged if id not in queries]:
        warn(f"{names[1]} lacks {len(unknown):,} judged queries, such as {unknown[0]!r}. They are left out.")
    if absent := sum(len(each.absent) for each in asked.values()):
        warn(f"{names[0]} lacks the documents of {counted(absent, 'judgement')}. They count as not found.")
    return asked


def _spelling_in(ids: Collection[str]) -> Callable[[str], str]:
    """Return a function that gives an id the leading zeros that it has in `ids`.

    For example, TREC's topic 051 is 51 in its judgements.
    """
    padded = {id.lstrip("0"): id for id in ids if id.isdecimal()}
    return lambda id: padded.get(id.lstrip("0"), id) if id.isdecimal() and id not in ids else id


def retrieve(
    mover: Mover,
    documents: Sequence[CleanText],
    queries: Sequence[CleanText],
    judged: Sequence[Judged],
    executor: Executor | None = None,
) -> list[Retrieval]:
    recipe = prepared(mover, documents)
    rankings = {}
    for method, variant in each_metric(recipe, (RELEVANCE, COVER, OVERLAP, WRD, WMD), documents).items():
        index = Index.build(documents, variant, executor=executor)
        hits = index.search_many(queries, DEPTH + 1, executor=executor)
        rankings[method] = [[int(hit.id) for hit in some] for some in hits]
    means = np.split(pooled(recipe, [*documents, *queries]), [len(documents)])
    for method, (rows, asked) in {"BM25": bm25(recipe, documents, queries), "pooled": means}.items():
        rankings[method] = [[number for number, _ in some] for some in best_rows(rows, asked, DEPTH + 1)]
    return [judge(method, ranked, judged) for method, ranked in rankings.items()]


def judge(method: str, rankings: Sequence[Sequence[int]], judged: Sequence[Judged]) -> Retrieval:
    discounts = 1 / np.log2(np.arange(TOP) + 2)
    figures = []
    for hits, (grades, absent, itself) in zip(rankings, judged, strict=True):
        ranking = [at for at in hits if at != itself][:DEPTH]
        gains = [grades.get(at, 0) for at in ranking]
        ideal = sorted([*grades.values(), *absent], reverse=True)
        dcg, ideal_dcg = (discounts[: len(some[:TOP])] @ some[:TOP] for some in (gains, ideal))
        recall = sum(map(bool, gains)) / len(ideal)
        reciprocal_rank = next((1 / rank for rank, gain in enumerate(gains[:TOP], 1) if gain), 0)
        figures.append([float(dcg / ideal_dcg), recall, reciprocal_rank])
    return Retrieval(method, *np.mean(figures, axis=0).tolist())
