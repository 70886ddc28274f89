"""The service's requests and answers, from which its OpenAPI schema is made."""

from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, model_validator

from wordmover._support.limits import (
    COMPARED_CHARACTERS,
    CONDITIONS,
    EXPLAINED_CHARACTERS,
    EXPLAINED_HITS,
    HITS,
    PHRASES,
    QUERY_CHARACTERS,
    RERANKED_HITS,
)

Query = Annotated[str, Field(max_length=QUERY_CHARACTERS)]
Phrase = Annotated[str, Field(max_length=1000)]
_SHORT_TEXT = 500  # characters
_FEW_HITS, _FEW_EXPLAINED = 100, 20


class Request(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True)  # a mistyped filter must not be ignored

    @property
    def is_costly(self) -> bool:
        """Whether to use the queue for costly requests, so that ordinary ones never wait behind this."""
        return False


class SearchRequest(Request):
    query: Query
    k: int | None = Field(10, ge=1, le=HITS, description="Null for every text within `max_distance`.")
    max_distance: float | None = Field(None, ge=0, description="The greatest distance of a hit.")
    where: dict[str, Any] | list[str] | None = Field(
        None,
        max_length=CONDITIONS,
        description="Conditions on columns, as in `Index.search`. Write those on dates as a list of texts.",
        examples=[{"year": {"$gte": 2020}}, ["sent>=2024-03-01"]],
    )
    one_per: str | None = Field(None, description="Only the best hit for each value of this column.")
    rerank: int | None = Field(
        None, ge=1, le=RERANKED_HITS, description="Read the best so many again, in context."
    )
    phrase: Phrase | Annotated[list[Phrase], Field(max_length=PHRASES)] | None = Field(
        None, description="Only texts that hold these words in this order."
    )
    passage: bool = Field(False, description="Add each hit's best passage, with its matched words.")
    explain: bool = Field(False, description="Add each hit's words, moves and differences.")

    @property
    def most_hits(self) -> int:
        if self.passage or self.explain:
            return _most_explained(self.query)
        return RERANKED_HITS if self.rerank else HITS

    @property
    def is_costly(self) -> bool:
        hits = self.k or self.most_hits
        is_large = hits > (_FEW_EXPLAINED if self.passage or self.explain else _FEW_HITS)
        return bool(self.rerank) or is_large or len(self.query) > _SHORT_TEXT

    @model_validator(mode="after")
    def _check_k(self) -> Self:
        if (self.k or 0) > self.most_hits:
            option = (
                "passage or explain, and a query of this length" if self.passage or self.explain else "rerank"
            )
            raise ValueError(f"with {option}, k must be at most {self.most_hits}")
        return self


class CompareRequest(Request):
    a: str = Field(max_length=COMPARED_CHARACTERS)
    b: str = Field(max_length=COMPARED_CHARACTERS)

    @property
    def is_costly(self) -> bool:
        return max(len(self.a), len(self.b)) > _SHORT_TEXT


class HitsRequest(Request):
    query: Query
    k: int = Field(ge=1, le=EXPLAINED_HITS)
    is_final: bool = False  # the typing has stopped

    @property
    def is_costly(self) -> bool:
        return self.is_final or self.k > _FEW_EXPLAINED or len(self.query) > _SHORT_TEXT

    @model_validator(mode="after")
    def _check_k(self) -> Self:
        if self.k > _most_explained(self.query):
            raise ValueError("so long a query can show no more hits")
        return self


class TextRequest(Request):
    """A text that the page shows: its id as JSON, and the digest that it came with."""

    id: str = Field(pattern=r'^(?:"|-?\d{1,19}$)')
    digest: str


class NeighbourRequest(TextRequest):
    step: Literal[-1, 1]


class ExplanationRequest(TextRequest):
    query: Query
    reranked: bool

    @property
    def is_costly(self) -> bool:
        return len(self.query) > _SHORT_TEXT


def _most_explained(query: str) -> int:
    return min(EXPLAINED_HITS, EXPLAINED_CHARACTERS // max(len(query), 1))


class MatchedWord(BaseModel):
    start: int
    end: int
    text: str
    matches: str = Field(description="The word of the query.")


class Passage(BaseModel):
    """Whole sentences of a hit. Offsets count the code points of the hit's text."""

    start: int
    end: int
    text: str
    matches: list[MatchedWord]


class _Details(BaseModel):
    """The parts of `Explanation.to_dict`."""

    differences: list[dict[str, Any]] = []
    alignment: list[list[list[int]]] = []
    source_words: list[dict[str, Any]] = []
    target_words: list[dict[str, Any]] = []
    dropped: list[dict[str, Any]] = []
    moves: list[dict[str, Any]] = []
    surplus: float = 0.0


class Hit(_Details):
    id: int | str
    distance: float
    similarity: float
    text: str | list[str]
    columns: dict[str, Any] = Field(description="A passage has `document`, `start` and `end` among them.")
    passage: Passage | None = None


class SearchAnswer(BaseModel):
    hits: list[Hit]
    warnings: list[str]


class CompareAnswer(_Details):
    distance: float | None = Field(description="Null if a text has no usable word.")
    similarity: float
    metric: str
    source_text: str
    target_text: str
    warnings: list[str]


class Health(BaseModel):
    status: str


class Refusal(BaseModel):
    detail: str
