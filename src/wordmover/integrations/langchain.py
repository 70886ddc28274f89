"""A LangChain retriever over an `Index`."""

# ruff: noqa: E402
from wordmover._support.errors import require

require("langchain_core", "langchain", "The LangChain retriever")

import asyncio
from typing import Any

from langchain_core.callbacks import AsyncCallbackManagerForRetrieverRun, CallbackManagerForRetrieverRun
from langchain_core.documents import Document
from langchain_core.retrievers import BaseRetriever
from pydantic import ConfigDict

from wordmover._index.filters.conditions import AllOf
from wordmover._index.index import Index
from wordmover._text.texts import as_string
from wordmover.integrations._hits import metadata_of

__all__ = ["WordMoverRetriever"]


class WordMoverRetriever(BaseRetriever):
    """Gives the exact nearest texts of an index as `Document`s.

    Their metadata are the hit's columns, with its `id`, its `distance` and its similarity as `score`. The
    options are those of `Index.search`, and one call may replace them, as in `invoke(query, k=10)`.
    The exception is a call's `where` (or `filter`, as LangChain names it), which is combined with the
    retriever's own. So a retriever's `where` can keep one user from seeing another's texts.

    >>> from wordmover.integrations.langchain import WordMoverRetriever
    >>> index = wm.Index.build(["A dog jumps a gate", "Shares fell sharply"])
    >>> WordMoverRetriever(index=index, k=1, rerank=20).invoke("a puppy leaps")[0].page_content
    'A dog jumps a gate'
    """

    model_config = ConfigDict(extra="forbid")  # a mistyped filter must not be ignored

    index: Index
    k: int | None = 4
    max_distance: float | None = None
    where: dict[str, Any] | list[str] | None = None
    one_per: str | None = None
    rerank: int | None = None
    phrase: str | list[str] | None = None

    def _get_relevant_documents(
        self, query: str, *, run_manager: CallbackManagerForRetrieverRun, **options: Any
    ) -> list[Document]:
        return self._search(query, options)

    async def _aget_relevant_documents(
        self, query: str, *, run_manager: AsyncCallbackManagerForRetrieverRun, **options: Any
    ) -> list[Document]:
        return await asyncio.to_thread(self._search, query, options)

    def _search(self, query: str, given: dict[str, Any]) -> list[Document]:
        names = ("k", "max_distance", "one_per", "rerank", "phrase")
        options = {name: getattr(self, name) for name in names} | given
        options["where"] = AllOf([self.where, options.pop("where", None), options.pop("filter", None)])
        options.pop("verbose", None)  # LangChain's option, which `Index.search` does not take
        return [
            Document(
                as_string(hit.text),
                id=str(hit.id),
                metadata=metadata_of(hit, id=hit.id, distance=hit.distance, score=hit.similarity),
            )
            for hit in self.index.search(query, **options)
        ]
