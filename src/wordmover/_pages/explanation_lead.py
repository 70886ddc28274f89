"""The opening of an explanation page: what differs, or what a query matched and its best passage."""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import TYPE_CHECKING

from wordmover._differences.descriptions import in_sentences, verdict
from wordmover._differences.kinds import Difference
from wordmover._pages.markup import escape, quoted
from wordmover._support.wording import counted, listed, short
from wordmover._text.sentences import is_long, sentence_starts

if TYPE_CHECKING:
    from wordmover._explanation.excerpts import Excerpt
    from wordmover._explanation.explanation import Explanation
    from wordmover._explanation.words import Word

_EXAMPLES = 3
_ITEMS_IN_VIEW = 12


def what_differs(plan: Explanation, differences: Sequence[Difference], names: tuple[str, str]) -> str:
    """A verdict, and a list of plain sentences under it. Long texts get one list for each sentence."""
    if is_long(plan.source_text) or is_long(plan.target_text):
        groups = by_sentence(plan.source_text, plan.target_text, differences, names)
        items = [
            f"<li>{escape(place[0].upper() + place[1:])}:{_list(_items(some, names))}</li>"
            for place, some in groups
        ]
    else:
        items = _items(differences, names)
    lead = f'<div class="wm-summary">{verdict(differences)}</div>{_list(items[:_ITEMS_IN_VIEW])}'
    if rest := items[_ITEMS_IN_VIEW:]:
        lead += f"<details><summary>{len(rest):,} more</summary>{_list(rest)}</details>"
    return lead


def by_sentence(
    source: str, target: str, differences: Sequence[Difference], names: tuple[str, str]
) -> Iterator[tuple[str, list[Difference]]]:
    """Group neighbouring differences under the name of their sentence: the target's, if they are in it."""
    starts = sentence_starts(source), sentence_starts(target)

    def place(each: Difference) -> str:
        side, span = (1, each.target_span) if each.target_span else (0, each.source_span or (0, 0))
        return f"sentence {bisect_right(starts[side], span[0])} of {names[side]}"

    return ((name, list(some)) for name, some in groupby(differences, place))


def _items(differences: Sequence[Difference], names: tuple[str, str]) -> list[str]:
    sentences = in_sentences(differences, (escape(names[0]), escape(names[1])), quoted)
    return [
        f'<li class="wm-{"material" if is_material else "minor"}">{said}</li>'
        for said, is_material in sentences
    ]


def _list(items: list[str]) -> str:
    return f'<ul class="wm-differences">{"".join(items)}</ul>' if items else ""


def what_matches(plan: Explanation, names: tuple[str, str], excerpt: Excerpt) -> str:
    """Which words of a query a text has, which it lacks, and its best passage."""
    words = plan.source_words
    first, second = map(escape, names)
    found = [word for word in words if word.nearest]
    # The best examples have a high mass and a low cost.
    closest = sorted(found, key=lambda word: word.cost - word.mass)[:_EXAMPLES]
    examples = f" ({', '.join(map(_pair, closest))})" if closest else ""
    verb = "has" if len(found) == 1 else "have"
    said = f"{len(found):,} of the {counted(len(words), 'word')} in {first} {verb} a match in {second}"
    lead = f'<div class="wm-summary">{said}{examples}.</div>'
    lacking, more = _unmatched(words)
    if lacking:
        missing = listed([f"<bdi>{escape(short(text, 60))}</bdi>" for text in lacking], more)
        lead += f'<div class="wm-unmatched"><b>Missing from {second}:</b> {missing}</div>'
    return f'{lead}<div class="wm-best"><div class="wm-name">Best passage</div>{passage_quote(excerpt)}</div>'


def passage_quote(excerpt: Excerpt) -> str:
    pieces = (
        f'<mark title="Matches {escape(short(match.matches, 60))}">{escape(text)}</mark>'
        if match
        else escape(text)
        for text, match in excerpt.pieces
    )
    return f'<blockquote class="wm-passage">{"".join(pieces)}</blockquote>'


def _pair(word: Word) -> str:
    is_same = word.text.casefold() == (word.nearest or "").casefold()
    return quoted(word.text) if is_same else f"{quoted(word.text)} with {quoted(word.nearest or '')}"


def _unmatched(words: list[Word], most: int = 30) -> tuple[list[str], int]:
    """Return the heaviest words that have no near word, in text order, and how many more there are."""
    unmatched = {word.text: word for word in words if word.nearest is None}
    heaviest = set(sorted(unmatched, key=lambda text: -unmatched[text].mass)[:most])
    return [text for text in unmatched if text in heaviest], len(unmatched) - len(heaviest)
