"""What was wrong with the texts of one call, gathered into one warning."""

from collections.abc import Callable, Sequence

import numpy as np
import regex

from wordmover._models.neural.hub import MULTILINGUAL
from wordmover._recipes.recipe import Recipe
from wordmover._recipes.terms import UNKNOWN, ZERO_VECTOR, ZERO_WEIGHT, Term, Terms
from wordmover._recipes.uses import Uses
from wordmover._support.errors import warn
from wordmover._text.lexicon import STOP_WORD
from wordmover._text.texts import CleanText
from wordmover._text.tokens import SEGMENTED_LANGUAGES

_FINDINGS = {
    "empty": "no usable word, which means a distance of inf and never a hit",
    "unknown": "most words are unknown to the model, and dropped: use a model for this language or field",
    "script": f"the script is foreign to this English model: use {MULTILINGUAL}, and set language",
    "unspaced": "Chinese or Japanese is split letter by letter: set language to zh or ja",
}
_ALL_FAULTY = {UNKNOWN: "unknown words", ZERO_VECTOR: "zero vectors", ZERO_WEIGHT: "zero weights"}
_NOT_LATIN = regex.compile(r"[\p{L}--\p{Latin}]", regex.V1)
_UNSPACED = regex.compile(r"[\p{Han}\p{Hiragana}]")


class TextWarnings:
    def __init__(self) -> None:
        self.counts: dict[str, int] = {}  # of texts, by finding
        self.examples: dict[str, str] = {}
        self.causes: set[str] = set()  # of the empty ones

    def note(self, finding: str, example: object) -> None:
        self.counts[finding] = self.counts.get(finding, 0) + 1
        if finding not in self.examples:
            shown = repr(example)
            self.examples[finding] = shown if len(shown) <= 50 else shown[:49] + "…"

    def add(self, other: "TextWarnings") -> None:
        self.counts |= {name: self.counts.get(name, 0) + count for name, count in other.counts.items()}
        self.examples = other.examples | self.examples
        self.causes |= other.causes

    def warn(self) -> None:
        sentences = []
        for finding, meaning in _FINDINGS.items() if self.counts else ():
            if count := self.counts.get(finding):
                texts = self.examples[finding]
                texts = f"one text, {texts}," if count == 1 else f"{count:,} texts, such as {texts},"
                causes = f" ({'; '.join(sorted(self.causes))})" if finding == "empty" else ""
                sentences.append(f"In {texts} {'there is ' * (finding == 'empty')}{meaning}{causes}.")
        if sentences:
            warn(" ".join(sentences))


def check_texts(recipe: Recipe, texts: Sequence[CleanText], terms: Terms, uses: Uses) -> TextWarnings:
    """Find the texts that deserve a warning, given the terms that each one uses."""
    report, lexicon = TextWarnings(), recipe.lexicon
    if uses.sizes.all() and terms.usable == len(terms) and "".join(terms.words).isascii():
        return report
    is_odd = ~np.fromiter(map(str.isascii, terms.words), bool)
    is_odd[terms.usable :] = True
    marks: dict[str, Callable[[Term], object]] = {"unknown": lambda term: term.fault == UNKNOWN}
    if recipe.model.english_only:
        marks["script"] = lambda term: _NOT_LATIN.search(term.word)
    if lexicon.language not in SEGMENTED_LANGUAGES and not lexicon.tokenizer:
        marks["unspaced"] = lambda term: _UNSPACED.match(term.word)
    # Every finding needs most of the words to be odd.
    for at in np.flatnonzero((2 * uses.count(is_odd) > uses.sizes) | (uses.sizes == 0)).tolist():
        text, numbers = texts[at], uses[at]
        used = [terms[number] for number in numbers if is_odd[number]]
        found = {
            finding for finding, mark in marks.items() if 2 * len(list(filter(mark, used))) > len(numbers)
        }
        if sum(term.fault > 0 for term in used) == len(numbers):
            found = found - {"unknown"} | {"empty"}
            report.causes |= {_ALL_FAULTY[term.fault] for term in used} or {_why_wordless(recipe, text)}
        for finding in found if isinstance(text, str) else found - {"unspaced"}:
            report.note(finding, text)
    return report


def _why_wordless(recipe: Recipe, text: CleanText) -> str:
    if text is None:
        return "missing"
    string, tokens = recipe.lexicon.read(text)
    if any(token.skipped == STOP_WORD for token in tokens):
        return "only stop words"
    return "only punctuation" if string.strip() else "empty"
