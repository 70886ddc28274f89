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
        self.counts: dict[str, int] = {}  # how many texts have each finding
        self.examples: dict[str, str] = {}
        self.causes: set[str] = set()  # why the "empty" texts have no usable word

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
        if not self.counts:
            return
        sentences = []
        for finding, meaning in _FINDINGS.items():
            if count := self.counts.get(finding):
                example = self.examples[finding]
                texts = f"one text, {example}," if count == 1 else f"{count:,} texts, such as {example},"
                if finding == "empty":
                    causes = "; ".join(sorted(self.causes))
                    sentences.append(f"In {texts} there is {meaning} ({causes}).")
                else:
                    sentences.append(f"In {texts} {meaning}.")
        if sentences:
            warn(" ".join(sentences))


def check_texts(recipe: Recipe, texts: Sequence[CleanText], terms: Terms, uses: Uses) -> TextWarnings:
    """Find the texts that deserve a warning, given the terms that each one uses."""
    report = TextWarnings()
    lexicon = recipe.lexicon
    if uses.sizes.all() and terms.usable == len(terms) and "".join(terms.words).isascii():
        return report
    is_suspect = ~np.fromiter(map(str.isascii, terms.words), bool)
    is_suspect[terms.usable :] = True
    marks: dict[str, Callable[[Term], object]] = {"unknown": lambda term: term.fault == UNKNOWN}
    if recipe.model.english_only:
        marks["script"] = lambda term: _NOT_LATIN.search(term.word)
    if lexicon.language not in SEGMENTED_LANGUAGES and not lexicon.tokenizer:
        marks["unspaced"] = lambda term: _UNSPACED.match(term.word)
    # A text can have a finding only if it has no words, or if most of them are unusable or not ASCII.
    is_candidate = (2 * uses.count(is_suspect) > uses.sizes) | (uses.sizes == 0)
    for at in np.flatnonzero(is_candidate).tolist():
        text = texts[at]
        numbers = uses[at]
        used = [terms[number] for number in numbers if is_suspect[number]]
        found = {
            finding for finding, mark in marks.items() if 2 * len(list(filter(mark, used))) > len(numbers)
        }
        if sum(term.fault > 0 for term in used) == len(numbers):
            found = (found - {"unknown"}) | {"empty"}
            report.causes |= {_ALL_FAULTY[term.fault] for term in used} or {_why_wordless(recipe, text)}
        if not isinstance(text, str):  # a list of tokens was split by the user
            found.discard("unspaced")
        for finding in found:
            report.note(finding, text)
    return report


def _why_wordless(recipe: Recipe, text: CleanText) -> str:
    if text is None:
        return "missing"
    string, tokens = recipe.lexicon.read(text)
    if any(token.skipped == STOP_WORD for token in tokens):
        return "only stop words"
    return "only punctuation" if string.strip() else "empty"
