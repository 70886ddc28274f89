"""A LlamaIndex retriever over an `Index`."""

# ruff: noqa: E402
from wordmover._support.errors import require

require("llama_index.core", "llama-index", "The LlamaIndex retriever")

import asyncio
import hashlib
import json
from collections.abc import Iterator
from typing import Any

from llama_index.core.retrievers import BaseRetriever
from llama_index.core.schema import NodeRelationship, NodeWithScore, QueryBundle, RelatedNodeInfo, TextNode
from llama_index.core.vector_stores import FilterCondition, MetadataFilter, MetadataFilters

from wordmover._index.filters.conditions import Typed
from wordmover._index.filters.parsing import written_test
from wordmover._index.index import Index, Where
from wordmover._index.passages import passage_columns
from wordmover._index.querying import Hit
from wordmover._tables.cells import cell_text
from wordmover._text.texts import as_string
from wordmover.integrations._hits import metadata_of

__all__ = ["WordMoverRetriever"]

_SIGNS = {"==": "=", "in": "=", "!=": "!=", "nin": "!=", "is_empty": "="}
_SIGNS |= {sign: sign for sign in ("<", "<=", ">", ">=")}


class WordMoverRetriever(BaseRetriever):
    """Gives the exact nearest texts of an index as nodes, each with its similarity as its score.

    A node's metadata are the hit's columns and its `distance`. A passage's node refers to its document.

    Args:
        k, max_distance, where, one_per, rerank, phrase: As in `Index.search`.
        filters: In place of `where`: comparisons, `in`, `nin` and `is_empty`, joined by "and".
        options: Those of `BaseRetriever`, such as `callback_manager`.

    >>> from wordmover.integrations.llama_index import WordMoverRetriever
    >>> index = wm.Index.build(["A dog jumps a gate", "Shares fell sharply"])
    >>> WordMoverRetriever(index=index, k=1, rerank=20).retrieve("a puppy leaps")[0].text
    'A dog jumps a gate'
    """

    def __init__(
        self,
        index: Index,
        k: int | None = 4,
        *,
        max_distance: float | None = None,
        where: Where = None,
        one_per: str | None = None,
        rerank: int | None = None,
        phrase: str | list[str] | None = None,
        filters: MetadataFilters | None = None,
        **options: Any,
    ) -> None:
        if not isinstance(index, Index):
            raise TypeError(f"index must be a wordmover Index, not {type(index).__name__}: use Index.open.")
        if filters is not None and where is not None:
            raise TypeError("Give either filters or where: they are two forms of one option.")
        super().__init__(**options)
        self.index = index
        self.k = k
        self.max_distance = max_distance
        self.one_per = one_per
        self.rerank = rerank
        self.phrase = phrase
        self.where = where if filters is None else _where(filters)

    def _retrieve(self, query_bundle: QueryBundle) -> list[NodeWithScore]:
        hits = self.index.search(
            query_bundle.query_str,
            self.k,
            max_distance=self.max_distance,
            where=self.where,
            one_per=self.one_per,
            rerank=self.rerank,
            phrase=self.phrase,
        )
        passage = self.index._reader.read(passage_columns)
        return [NodeWithScore(node=_node(hit, passage), score=hit.similarity) for hit in hits]

    async def _aretrieve(self, query_bundle: QueryBundle) -> list[NodeWithScore]:
        return await asyncio.to_thread(self._retrieve, query_bundle)


class _Node(TextNode):
    """A node whose hash, by which LlamaIndex finds duplicates, covers its id and its text.

    The default hash covers the text and the metadata. But two records may have the same text, and a record's
    `distance` differs from query to query.
    """

    @property
    def hash(self) -> str:
        return hashlib.sha256(json.dumps([self.id_, self.text]).encode()).hexdigest()


def _node(hit: Hit, passage: list[str]) -> TextNode:
    """`passage` names the columns of a passage's document, start and end."""
    metadata = metadata_of(hit, distance=hit.distance)
    hidden = [name for name in metadata if name not in hit.columns or metadata[name] is None]
    node = _Node(id_=str(hit.id), text=as_string(hit.text))
    node.metadata = metadata
    if passage and (document := hit.columns[passage[0]]) is not None:
        node.start_char_idx, node.end_char_idx = (hit.columns[name] for name in passage[1:])
        node.relationships[NodeRelationship.SOURCE] = RelatedNodeInfo(node_id=str(document))
        hidden += passage[1:]
    node.excluded_llm_metadata_keys = hidden
    node.excluded_embed_metadata_keys = list(hidden)
    return node


def _where(filters: MetadataFilters) -> dict[str, Typed]:
    """Convert filters to a `where`. Values are parsed as on the command line, so a text may be a date."""
    tests: dict[str, list[tuple[str, list[Any]]]] = {}
    for each in _flattened(filters):
        if (sign := _SIGNS.get(each.operator.value)) is None:
            raise ValueError(f"The filter {each.operator.value!r} is not among {', '.join(_SIGNS)}.")
        given: list[Any] = each.value if isinstance(each.value, list) else [each.value]
        # For LlamaIndex nothing equals None, and only an empty text equals "".
        typed = [cell_text(value) for value in given if value not in (None, "")]
        operator, values = written_test(sign, typed, f"{each.key}{sign}{each.value}")
        if each.operator.value == "is_empty":
            values = [None, []]
        elif "" in given:
            values.append("")
        tests.setdefault(each.key, []).append((operator, values))
    return {column: Typed(some) for column, some in tests.items()}


def _flattened(filters: MetadataFilters) -> Iterator[MetadataFilter]:
    condition = filters.condition or FilterCondition.AND
    if condition == FilterCondition.NOT or (condition == FilterCondition.OR and len(filters.filters) > 1):
        raise ValueError('Filters can only be joined by "and". For one of several values, use "in".')
    for each in filters.filters:
        yield from _flattened(each) if isinstance(each, MetadataFilters) else [each]
