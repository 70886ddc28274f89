"""The differences between two long texts, sentence by sentence."""

from collections.abc import Iterator

from wordmover._differences.differences import differences
from wordmover._differences.embedding import read_texts
from wordmover._differences.kinds import Difference
from wordmover._differences.revised_sentences import Sentence
from wordmover._differences.sentence_pairing import pair_sentences
from wordmover._recipes.recipe import Recipe
from wordmover._text.sentences import sentences
from wordmover._text.tokens import Span


def differences_by_sentence(recipe: Recipe, old: str, new: str) -> Iterator[Difference]:
    """Yield the differences of each pair of sentences, with spans that point into the whole texts."""
    old_spans, new_spans = sentences(old), sentences(new)
    groups = pair_sentences(recipe, _sentences(old, old_spans), _sentences(new, new_spans))
    pairs = [(_hull(old_spans, group.old), _hull(new_spans, group.new), group.is_moved) for group in groups]
    texts = [(old[slice(*a)], new[slice(*b)]) for a, b, _ in pairs]
    readings = read_texts(recipe, (text for a, b in texts if a.split() != b.split() for text in (a, b)))
    for (a, b, is_moved), (source, target) in zip(pairs, texts, strict=True):
        if is_moved:
            yield Difference("order", source, target, a, b, True)
        if source.split() != target.split():
            yield from (each._shifted(a[0], b[0]) for each in differences(next(readings), next(readings)))


def _sentences(text: str, spans: list[Span]) -> list[Sentence]:
    return [Sentence(" ".join(text[start:end].split())) for start, end in spans]


def _hull(spans: list[Span], places: range) -> Span:
    return (spans[places[0]][0], spans[places[-1]][1]) if places else (0, 0)
