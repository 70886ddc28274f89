"""Reading texts as their written words, each with its vector, for alignments and differences."""

from collections.abc import Iterable, Iterator

from wordmover._differences.written_text import WrittenText, written_text
from wordmover._recipes.encoding import Encoded, encode, text_batches
from wordmover._recipes.recipe import Recipe
from wordmover._recipes.terms import KnownTerms
from wordmover._text.texts import CleanText


def read_texts(
    recipe: Recipe, texts: Iterable[CleanText], known: KnownTerms | None = None
) -> Iterator[WrittenText]:
    for batch in text_batches(recipe, texts, lambda text: [text]):
        encoded = encode(recipe, batch, known)
        yield from (read_encoded(recipe, text, encoded, at) for at, text in enumerate(batch))


def read_encoded(recipe: Recipe, text: CleanText, encoded: Encoded, at: int) -> WrittenText:
    """Return the `WrittenText` of a text that has the index `at` in an encoded batch."""
    string, tokens = recipe.lexicon.read(text)
    used = [token for token in tokens if not token.skipped]
    terms = map(encoded.terms.__getitem__, encoded.uses[at])
    looked_up = [
        (token.span, term.vector)
        for token, term in zip(used, terms, strict=True)
        if token.span and not term.fault
    ]
    is_given = not isinstance(text, str) or recipe.lexicon.tokenizer is not None
    given = [token.span for token in tokens if token.span] if is_given else []
    return written_text(string, recipe.lexicon.language, given, looked_up, recipe.contextual)
