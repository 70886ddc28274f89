"""Differences in plain sentences, for pages and for the terminal."""

from collections.abc import Callable, Iterator, Sequence

from wordmover._differences.kinds import Difference
from wordmover._support.wording import in_quotes, listed

# Each difference of these kinds gets a sentence of its own.
_NOUNS = {
    "negation": "negation",
    "number": "numbers",
    "name": "names",
    "symbol": "symbols",
    "link": "links",
    "order": "word order",
    "replaced": "wording",
}
_MOST_PHRASES = 30


def verdict(differences: Sequence[Difference]) -> str:
    """Say in one sentence how two texts differ."""
    kinds = {each.kind for each in differences}
    nouns = [noun for kind, noun in _NOUNS.items() if kind in kinds]
    if len(nouns) > 1:
        return f"The texts differ in {', '.join(nouns[:-1])} and {nouns[-1]}."
    if nouns:
        return f"The texts differ in {nouns[0]}."
    if kinds & {"missing", "added"}:
        return "The texts differ in words that only one of them has."
    if "punctuation" in kinds:
        return "The texts differ in punctuation."
    if kinds:
        return f"The texts differ only in {' and '.join(sorted(kinds))}."
    return "The texts have the same words in the same order."


def in_sentences(
    differences: Sequence[Difference], names: tuple[str, str], quote: Callable[[str], str] = in_quotes
) -> Iterator[tuple[str, bool]]:
    """Yield plain sentences, the most serious first, each with whether its difference is material."""
    for kind in _NOUNS:
        for each in differences:
            if each.kind == kind:
                yield f"{kind.capitalize()}: {_described(each, names, quote)}.", each.material
    labels = {"missing": f"Missing from {names[1]}", "added": f"Added in {names[1]}"}
    for kind in ("missing", "added", "punctuation", "grammar", "form"):
        some = [each for each in differences if each.kind == kind]
        if some:
            phrases = list(dict.fromkeys(each._briefly(quote).partition(": ")[2] for each in some))
            shown = listed(phrases[:_MOST_PHRASES], len(phrases[_MOST_PHRASES:]))
            yield f"{labels.get(kind, kind.capitalize())}: {shown}.", some[0].material


def _described(difference: Difference, names: tuple[str, str], quote: Callable[[str], str]) -> str:
    first, second = names
    source, target = quote(difference.source or ""), quote(difference.target or "")
    if difference._is_move:
        return f"{source} stands elsewhere in {second}"
    if difference.source and difference.target:
        return f"{first} has {source} where {second} has {target}"
    return f"{first} has an extra {source}" if difference.source else f"{second} has an extra {target}"
