"""The spaCy component "wordmover", which implements `Doc.similarity` and `Span.similarity`.

spaCy imports this module at every start, through its entry point, so the library loads only on first use.
"""

from inspect import signature
from typing import TYPE_CHECKING, Any

from wordmover._support.errors import require
from wordmover._support.forks import cached_property

if TYPE_CHECKING:
    from wordmover._mover.mover import Mover

__all__ = ["WordMoverComponent"]

_Language = require("spacy.language", "spacy", "The spaCy component").Language


class WordMoverComponent:
    """What `nlp.add_pipe("wordmover", config=options)` adds. The options are `Mover`'s, except `tokenizer`.

    By default `language` is the pipeline's, and `model` is its word vectors or, if it has none or
    `contextual` is set, the default model.
    """

    def __init__(self, vocab: Any, options: dict[str, Any]) -> None:
        self._vocab, self._options = vocab, options

    @cached_property
    def mover(self) -> "Mover":
        """Made on first use, since `spacy.load` reads the vectors only after it has made the components."""
        from wordmover._models.static.spacy_vectors import SpacyVectors
        from wordmover._mover.mover import Mover

        options = dict(self._options)
        vectors = self._vocab.vectors
        if options["model"] is None and vectors.key2row and not options["contextual"]:
            options["model"] = SpacyVectors(self._vocab, vectors.name or "the pipeline")
        return Mover(**options)

    def __call__(self, doc: Any) -> Any:
        doc.user_hooks["similarity"] = doc.user_span_hooks["similarity"] = self._similarity
        return doc

    def _similarity(self, a: Any, b: Any) -> float:
        return self.mover.similarity(a.text, b.text)


def _make(
    nlp: Any,
    name: str,
    model: str | None = None,
    metric: str = "wrd",
    weighting: str | dict[str, float] = "auto",
    contextual: bool = False,
    normalize: bool = True,
    stop_words: str | list[str] | None = None,
    language: str | None = None,
    threads: int | None = None,
    converter: bool = False,
    device: str | None = None,
    layer: int | None = None,
    ceiling: float | None = None,
    spelling: float = 0.0,
    order: float = 0.0,
) -> WordMoverComponent:
    """spaCy checks a component's config against this signature."""
    given = locals()
    options = {option: given[option] for option in _DEFAULTS}
    return WordMoverComponent(nlp.vocab, options | {"language": language or nlp.lang})


# The options are the parameters of `_make` after `nlp` and `name`.
_DEFAULTS = {name: each.default for name, each in list(signature(_make).parameters.items())[2:]}
_Language.factory("wordmover", default_config=_DEFAULTS, func=_make)
