"""The service's requests and answers, from which its OpenAPI schema is made."""

from typing import Annotated, Any, Self

from pydantic import BaseModel, ConfigDict, Field, model_validator

from wordmover._support.limits import COMPARED_CHARACTERS, CONDITIONS, EXPLAINED_HITS, HITS, QUERY_CHARACTERS

Query = Annotated[str, Field(max_length=QUERY_CHARACTERS)]


class _Request(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True)  # a mistyped filter must not be ignored


class SearchRequest(_Request):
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
    passage: bool = Field(False, description="Add each hit's best passage, with its matched words.")
    explain: bool = Field(False, description="Add each hit's words, moves and differences.")

    @property
    def most_hits(self) -> int:
        return EXPLAINED_HITS if self.passage or self.explain else HITS

    @model_validator(mode="after")
    def _check_k(self) -> Self:
        if (self.k or 0) > self.most_hits:
            raise ValueError(f"with passage or explain, k must be at most {self.most_hits}")
        return self


class CompareRequest(_Request):
    a: str = Field(max_length=COMPARED_CHARACTERS)
    b: str = Field(max_length=COMPARED_CHARACTERS)


class HitsRequest(_Request):
    query: Query
    k: int = Field(ge=1, le=EXPLAINED_HITS)


class ExplanationRequest(_Request):
    query: Query
    id: int | str


class Match(BaseModel):
    start: int
    end: int
    text: str
    matches: str = Field(description="The word of the query.")


class Passage(BaseModel):
    """Whole sentences of a hit. Offsets count the code points of the hit's text."""

    start: int
    end: int
    text: str
    matches: list[Match]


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
