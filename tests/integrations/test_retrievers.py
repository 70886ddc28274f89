"""The retrievers, inside the real LangChain and LlamaIndex."""

import asyncio
from datetime import date
from functools import cache

import pytest
from langchain_core.tools import create_retriever_tool
from langchain_tests.integration_tests import RetrieversIntegrationTests
from llama_index.core.llms import MockLLM
from llama_index.core.query_engine import RetrieverQueryEngine
from llama_index.core.response_synthesizers import get_response_synthesizer
from llama_index.core.retrievers import QueryFusionRetriever
from llama_index.core.vector_stores import MetadataFilter, MetadataFilters
from llama_index.core.vector_stores.utils import build_metadata_filter_fn

import wordmover as wm
from wordmover.integrations import langchain, llama_index

QUERY = "a puppy leaps"
TEXTS = ["A dog jumps a gate", "The puppy sleeps", "Shares fell", "A cat naps", "A cat naps"]


@cache
def pets():
    columns = {"year": [2020, 2021, 2022, 2023, 2023], "score": ["A", "B", None, "C", "C"]}
    return wm.Index.build(TEXTS, columns=columns | {"day": [date(2024, 1, 2)] * 5})


class TestLangChainStandard(RetrieversIntegrationTests):
    @property
    def retriever_constructor(self):
        return langchain.WordMoverRetriever

    @property
    def retriever_constructor_params(self):
        return {"index": pets(), "k": 2}

    @property
    def retriever_query_example(self):
        return QUERY


def test_documents_carry_the_hits_and_no_column_is_overwritten():
    (found,), (hit,) = langchain.WordMoverRetriever(index=pets(), k=1).invoke(QUERY), pets().search(QUERY, 1)
    assert (found.id, found.page_content) == (str(hit.id), hit.text)
    ours = {"id": hit.id, "distance": hit.distance, "score_2": hit.similarity}
    assert found.metadata == hit.columns | {"day": "2024-01-02"} | ours


def test_langchain_filters_at_construction_and_in_a_call():
    retriever = langchain.WordMoverRetriever(index=pets(), where={"year": {"$gte": 2023}})
    assert [each.id for each in retriever.invoke(QUERY)] == ["3", "4"]
    for unset in (None, {}):
        assert [each.id for each in retriever.invoke(QUERY, filter=unset)] == ["3", "4"]
    assert retriever.invoke(QUERY, filter={"year": 2022}) == []
    one_user = langchain.WordMoverRetriever(index=pets(), where=["score=B"])
    assert asyncio.run(one_user.ainvoke(QUERY, where=["score=A"])) == []
    assert [each.id for each in one_user.invoke(QUERY, filter={"year": [2020, 2021]})] == ["1"]
    assert "A cat naps" in create_retriever_tool(retriever, "pets", "Finds pets.").invoke({"query": QUERY})
    with pytest.raises(TypeError, match="filters"):
        retriever.invoke(QUERY, filters={})
    with pytest.raises(ValueError, match="top_k"):
        langchain.WordMoverRetriever(index=pets(), top_k=1)


def test_nodes_are_the_hits_even_where_two_are_equal():
    retriever, hits = llama_index.WordMoverRetriever(index=pets(), k=5), pets().search(QUERY)
    for nodes in retriever.retrieve(QUERY), asyncio.run(retriever.aretrieve(QUERY)):
        assert [(each.node_id, each.text, each.score, each.metadata["year"]) for each in nodes] == [
            (str(hit.id), hit.text, hit.similarity, hit.columns["year"]) for hit in hits
        ]


def filtered(*tests, condition="and"):
    filters = [MetadataFilter(key=key, operator=operator, value=value) for key, operator, value in tests]
    both = MetadataFilters(filters=[filters[0], MetadataFilters(filters=filters[1:])], condition=condition)
    nodes = llama_index.WordMoverRetriever(pets(), 5, filters=both).retrieve(QUERY)
    return sorted(int(each.node_id) for each in nodes)


def test_llama_index_filters():
    assert filtered(("year", ">", 2020), ("year", "<=", 2022)) == [1, 2]
    assert filtered(("score", "in", ["A", "C"]), ("year", "!=", 2020)) == [3, 4]
    assert filtered(("year", "nin", [2020, 2021]), ("year", "!=", 2023)) == filtered(
        ("score", "is_empty", None)
    )
    assert filtered(("score", "==", "B")) == [1]
    with pytest.raises(ValueError, match='joined by "and"'):
        filtered(("year", "==", 2020), ("score", "==", "B"), condition="or")
    with pytest.raises(ValueError, match="'text_match' is not among"):
        filtered(("score", "text_match", "B"))
    assert filtered(("year", "in", [2020, 2022]), ("year", ">", 2021), ("day", ">=", "2024-01-02")) == [2]


def test_a_query_engine_gets_passages_that_point_into_their_documents():
    text = "Shares fell today. The puppy leaps high."
    index = wm.Index.build(
        [text], wm.Mover(metric="relevance"), ids=["news.md"], columns={"start": [7]}, split=4
    )
    synthesizer = get_response_synthesizer(MockLLM())  # it answers with its prompt
    answer = RetrieverQueryEngine(llama_index.WordMoverRetriever(index=index, k=1), synthesizer).query(QUERY)
    node = answer.source_nodes[0].node
    assert (node.ref_doc_id, text[node.start_char_idx : node.end_char_idx]) == ("news.md", node.text)
    assert "document: news.md\n\nThe puppy leaps high." in str(answer)


def test_both_retrievers_rerank_and_look_for_phrases():
    options = {"k": 3, "rerank": 5, "phrase": "a"}
    expected = [(str(hit.id), hit.similarity) for hit in pets().search(QUERY, **options)]
    documents = langchain.WordMoverRetriever(index=pets(), **options).invoke(QUERY)
    assert [(each.id, each.metadata["score_2"]) for each in documents] == expected
    nodes = llama_index.WordMoverRetriever(pets(), **options).retrieve(QUERY)
    assert [(each.node_id, each.score) for each in nodes] == expected


def test_one_passage_is_one_node_in_a_fusion():
    movers = wm.Mover(), wm.Mover(metric="overlap")
    retrievers = [llama_index.WordMoverRetriever(wm.Index.build(TEXTS, mover), 5) for mover in movers]
    fusion = QueryFusionRetriever(
        retrievers, MockLLM(), mode="reciprocal_rerank", similarity_top_k=20, num_queries=1, use_async=False
    )
    assert sorted(each.node_id for each in fusion.retrieve(QUERY)) == list("01234")


@pytest.mark.parametrize("operator", ["==", "!=", "in", "nin", "is_empty"])
@pytest.mark.parametrize("value", [None, "", "a"])
def test_empty_cells_are_filtered_as_llama_index_does(operator, value):
    cells = [None, "", [], "a", "b"]
    index = wm.Index.build(TEXTS, columns={"tag": cells})
    operand = [value or ""] if operator.endswith("in") else value
    filters = MetadataFilters(filters=[MetadataFilter(key="tag", operator=operator, value=operand)])
    passes = build_metadata_filter_fn(lambda at: {"tag": cells[at]}, filters)
    nodes = llama_index.WordMoverRetriever(index, 5, filters=filters).retrieve(QUERY)
    assert sorted(int(each.node_id) for each in nodes) == list(filter(passes, range(5)))


@pytest.mark.parametrize(
    ("filter", "ids"),
    [
        ({"year": {"$eq": 2021}}, "1"),
        ({"year": {"$in": [2020, 2022]}}, "02"),
        ({"$and": [{"year": {"$nin": [2020]}}, {"year": {"$lt": 2023}}, {"score": {"$ne": "B"}}]}, "2"),
    ],
)
def test_langchains_operators(filter, ids):
    found = langchain.WordMoverRetriever(index=pets(), k=5).invoke(QUERY, filter=filter)
    assert sorted(each.id for each in found) == list(ids)
