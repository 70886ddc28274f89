"""Differences in plain sentences, for pages and for the terminal."""

from collections.abc import Callable, Iterator, Sequence

from wordmover._differences.differences import Difference
from wordmover._support.wording import in_quotes, listed

_NOUNS = {
    "negation": "negation",
    "number": "numbers",
    "name": "names",
    "symbol": "symbols",
    "order": "word order",
    "replaced": "wording",
}
_MOST_PHRASES = 30


def verdict(differences: Sequence[Difference]) -> str:
    """One sentence that says how two texts differ."""
    if found := [noun for kind, noun in _NOUNS.items() if any(each.kind == kind for each in differences)]:
        return f"The texts differ in {', '.join(found[:-1])}{' and ' * (len(found) > 1)}{found[-1]}."
    if any(each.kind != "form" for each in differences):
        return "The texts differ in words that only one of them has."
    return (
        "The texts differ only in form."
        if differences
        else "The texts have the same words in the same order."
    )


def in_sentences(
    differences: Sequence[Difference], names: tuple[str, str], quote: Callable[[str], str] = in_quotes
) -> Iterator[tuple[str, bool]]:
    """Yield a plain sentence for each difference, gravest first, and whether it is material.

    The words that are missing, those that are added and the differences of form have one sentence each.
    """
    first, second = names
    for kind in _NOUNS:
        for each in (each for each in differences if each.kind == kind):
            source, target = (quote(words or "") for words in (each.source, each.target))
            if each._is_move:
                said = f"{source} stands elsewhere in {second}"
            elif each.source and each.target:
                said = f"{first} has {source} where {second} has {target}"
            else:
                said = f"{first} has an extra {source}" if each.source else f"{second} has an extra {target}"
            yield f"{kind.capitalize()}: {said}.", True
    for kind, label in (
        ("missing", f"Missing from {second}"),
        ("added", f"Added in {second}"),
        ("form", "Form"),
    ):
        if some := [each for each in differences if each.kind == kind]:
            phrases = list(dict.fromkeys(each._briefly(quote).partition(": ")[2] for each in some))
            yield (
                f"{label}: {listed(phrases[:_MOST_PHRASES], len(phrases[_MOST_PHRASES:]))}.",
                some[0].material,
            )
