"""Two versions of a document, sentence by sentence."""

from collections.abc import Iterator
from typing import NamedTuple

from wordmover._differences.differences import differences
from wordmover._differences.embedding import read_texts
from wordmover._differences.kinds import Difference
from wordmover._differences.sentence_pairing import pair_sentences
from wordmover._recipes.recipe import Recipe
from wordmover._text.sentences import sentences
from wordmover._text.tokens import Span


class Counterparts(NamedTuple):
    """A sentence of each version, or several if they were split or joined. One that came or went has None."""

    old: Span | None
    new: Span | None
    is_moved: bool
    is_equal: bool  # apart from white space


def counterparts(recipe: Recipe, old: str, new: str) -> list[Counterparts]:
    """Return all of both documents, in the order of the new one."""
    spans = sentences(old), sentences(new)
    unwrapped = (
        [" ".join(text[start:end].split()) for start, end in some]
        for text, some in zip((old, new), spans, strict=True)
    )
    found = []
    for *sides, is_moved in pair_sentences(recipe, *unwrapped):
        a, b = (
            (some[at[0]][0], some[at[-1]][1]) if at else None for some, at in zip(spans, sides, strict=True)
        )
        found.append(Counterparts(a, b, is_moved, part(old, a).split() == part(new, b).split()))
    return found


def part(text: str, span: Span | None) -> str:
    return text[slice(*span)] if span else ""


def differences_of_each(
    recipe: Recipe, old: str, new: str, pairs: list[Counterparts]
) -> Iterator[list[Difference]]:
    """Yield each pair's differences, with spans that point into its sentences."""
    readings = read_texts(
        recipe, (text for pair in pairs for text in (part(old, pair.old), part(new, pair.new)))
    )
    return map(differences, readings, readings)


def differences_by_sentence(recipe: Recipe, old: str, new: str) -> Iterator[Difference]:
    """Yield the differences within each pair of sentences, with spans that point into the whole texts."""
    pairs = [pair for pair in counterparts(recipe, old, new) if not pair.is_equal]
    for pair, found in zip(pairs, differences_of_each(recipe, old, new, pairs), strict=True):
        for each in found:
            yield each._replace(
                source_span=_shifted(each.source_span, pair.old),
                target_span=_shifted(each.target_span, pair.new),
            )


def _shifted(span: Span | None, within: Span | None) -> Span | None:
    return (within[0] + span[0], within[0] + span[1]) if span and within else None
