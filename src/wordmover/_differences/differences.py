"""Listing the differences between two texts, by linking their shared words and reading the gaps."""

import unicodedata
from bisect import bisect
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import groupby, zip_longest
from operator import itemgetter
from typing import NamedTuple, cast

from wordmover._differences.alignment import Alignment, align
from wordmover._differences.harmless import Link, is_same_word, link_at, link_harmlessly
from wordmover._differences.kinds import HARMLESS, KINDS, NAMED, Difference, Kind
from wordmover._differences.sequences import Pair, anchors, gaps
from wordmover._differences.written_text import WrittenText
from wordmover._differences.written_words import WrittenWord

_WORDS = "words"  # the class of ordinary words, whose role is not itself a kind of difference
_LONGEST_COMPOUND = 8  # the most words and hyphens in one compound


class _Finding(NamedTuple):
    place: float  # in the first text, for the order of the list
    kind: Kind
    rows: Sequence[int]
    columns: Sequence[int]


def differences(a: WrittenText, b: WrittenText, alignment: Alignment | None = None) -> list[Difference]:
    """Return all the differences, in the order of the first text."""
    links = link_harmlessly(a.words, b.words, a.language)
    if links is not None:
        return _listed(a, b, list(_along(a, b, links, set(), set())))
    alignment = alignment or align(a, b)
    moved = [pair for block in alignment.moved for pair in block]
    found = [*_along(a, b, _links(a, b, alignment), {i for i, _ in moved}, {j for _, j in moved})]
    found += _moves(a, b, alignment)
    for i, j in moved:
        found += _of_link(a, b, (range(i, i + 1), range(j, j + 1)))
    if all(each.kind in HARMLESS for each in found):
        # The texts failed the harmless test as a whole, as when a hyphen has moved, so some of these
        # findings must be reported as material.
        marks = [each for each in found if not (each.rows and each.columns)] or found
        found = [each._replace(kind="punctuation") if each in marks else each for each in found]
    return _listed(a, b, found)


def _links(a: WrittenText, b: WrittenText, alignment: Alignment) -> list[Link]:
    """Return the words that correspond in the order of both texts. A compound counts as one word."""
    chain = sorted([*alignment.ends(a), *alignment.in_order])
    equal = [(i, j) for i, j in chain if a.keys[i] == b.keys[j]]
    links = [(range(i, i + 1), range(j, j + 1)) for i, j in equal]
    unequal = dict(set(chain) - set(equal))
    moved = {i for block in alignment.moved for i, _ in block}
    for rows, columns in gaps(equal, range(len(a.words)), range(len(b.words))):
        compound = _compound(a, rows, b, columns) if moved.isdisjoint(rows) else None
        if compound:
            links.append(compound)
        else:
            links += [(range(i, i + 1), range(unequal[i], unequal[i] + 1)) for i in rows if i in unequal]
    return sorted(links, key=lambda link: link[0].start)


def _compound(a: WrittenText, rows: range, b: WrittenText, columns: range) -> Link | None:
    """Find a word in a short gap that one text writes in parts, such as "email" and "e-mail"."""
    if max(len(rows), len(columns)) > _LONGEST_COMPOUND:
        return None
    for i in rows:
        for j in columns:
            link = link_at(a.words, i, b.words, j, a.language)
            if (
                link
                and len(link[0]) != len(link[1])
                and link[0].stop <= rows.stop
                and link[1].stop <= columns.stop
            ):
                return link
    return None


def _along(
    a: WrittenText, b: WrittenText, links: list[Link], moved_rows: set[int], moved_columns: set[int]
) -> Iterator[_Finding]:
    """Yield the findings of each link, and of the gaps between the links, in order."""
    i = j = 0
    end = range(len(a.words), len(a.words)), range(len(b.words), len(b.words))
    for link in [*links, end]:
        if i < link[0].start or j < link[1].start:
            rows = [at for at in range(i, link[0].start) if at not in moved_rows]
            columns = [at for at in range(j, link[1].start) if at not in moved_columns]
            yield from _of_gap(a, rows, b, columns, i - 0.5)
        if link is not end:
            yield from _of_link(a, b, link)
        i, j = link[0].stop, link[1].stop


def _of_link(a: WrittenText, b: WrittenText, link: Link) -> Iterator[_Finding]:
    rows, columns = link
    own, other = a.words[rows.start], b.words[columns.start]
    if len(rows) != len(columns) or is_same_word(own, other):
        if a.written(rows) != b.written(columns):
            yield _Finding(rows.start, "form", rows, columns)
    elif own.role != other.role and own.role in NAMED and other.role in NAMED:
        yield _Finding(rows.start, cast(Kind, own.role), rows, [])
        yield _Finding(rows.start, cast(Kind, other.role), [], columns)
    else:
        yield _Finding(rows.start, _kind_of_replacement(own, other), rows, columns)


def _kind_of_replacement(a: WrittenWord, b: WrittenWord) -> Kind:
    if (
        a.key != b.key
        and not (a.key + b.key).isascii()
        and _without_accents(a.key) == _without_accents(b.key)
    ):
        return "symbol"
    for word in (a, b):
        if word.role in NAMED:
            return cast(Kind, word.role)
    return "punctuation" if a.role == b.role == "punctuation" else "replaced"


def _without_accents(word: str) -> str:
    letters = (letter for letter in unicodedata.normalize("NFD", word) if not unicodedata.combining(letter))
    # A stroke, as in "ø" and "đ", is not a combining mark, so it is cut from the letter's Unicode name.
    return " ".join(unicodedata.name(letter, letter).partition(" WITH ")[0] for letter in letters)


def _moves(a: WrittenText, b: WrittenText, alignment: Alignment) -> Iterator[_Finding]:
    """Yield the blocks that moved. If two blocks swapped places, each is reported with the other."""

    def route(block: list[Pair]) -> Pair:
        """Return how many pairs of the in-order chain precede the block, in each text."""
        chain = alignment.in_order
        return bisect(chain, block[0]), bisect(chain, block[0][1], key=itemgetter(1))

    blocks = [block for block in alignment.moved if any(a.keys[i] == b.keys[j] for i, j in block)]
    by_route = {route(block): block for block in blocks}
    for block in blocks:
        target = by_route.get(route(block)[::-1], block)
        yield _Finding(block[0][0], "order", [i for i, _ in block], [j for _, j in target])


def _of_gap(
    a: WrittenText, rows: list[int], b: WrittenText, columns: list[int], place: float
) -> Iterator[_Finding]:
    """Yield the findings between two links. Words that both texts have there count as replacements."""
    # The alignment's chain leaves out light words, such as articles, so those are paired here.
    shared = anchors([a.keys[i] for i in rows], [b.keys[j] for j in columns])
    marks = [(rows[i], columns[j]) for i, j in shared if is_same_word(a.words[rows[i]], b.words[columns[j]])]
    for i, j in marks:
        yield from _of_link(a, b, (range(i, i + 1), range(j, j + 1)))
    left = _runs(a, sorted(set(rows) - {i for i, _ in marks}))
    right = _runs(b, sorted(set(columns) - {j for _, j in marks}))
    for text, own, other in ((a, left, right), (b, right, left)):
        # A word may stand in the place of an article, as in "the card" and "your card".
        if len(own["grammar"]) == len(other[_WORDS]) == 1 and not own[_WORDS]:
            first, *rest = own["grammar"][0]
            words = other[_WORDS][0]
            if text.words[first].role == "article" and not rest and len(words) == 1:
                own[_WORDS] = own.pop("grammar")
    for word_class in sorted(left.keys() | right.keys()):
        for source, target in zip_longest(left[word_class], right[word_class], fillvalue=list[int]()):
            if word_class != _WORDS:
                kind = word_class
            elif source and target:
                kind = "replaced"
            else:
                kind = "missing" if source else "added"
            yield _Finding(source[0] if source else place, cast(Kind, kind), source, target)


def _runs(text: WrittenText, places: list[int]) -> defaultdict[str, list[list[int]]]:
    """Group neighbouring words by their class: a kind of difference, or `_WORDS`.

    An article is grouped with the ordinary words after it. So is a comma or hyphen between such words.
    """
    runs: defaultdict[str, list[list[int]]] = defaultdict(list)
    for _, group in groupby(enumerate(places), lambda item: item[1] - item[0]):
        neighbours = [at for _, at in group]
        classes = [_class_of(text.words[at]) for at in neighbours]
        plain = [at for at, word_class in enumerate(classes) if word_class == _WORDS]
        for last in plain:
            first = last
            while first > 0 and classes[first - 1] in HARMLESS:
                first -= 1
            if first == 0 or classes[first - 1] != _WORDS:
                while first < last and text.words[neighbours[first]].role != "article":
                    first += 1
            classes[first:last] = [_WORDS] * (last - first)
        for word_class, run in groupby(zip(classes, neighbours, strict=True), itemgetter(0)):
            runs[word_class].append([at for _, at in run])
    return runs


def _class_of(word: WrittenWord) -> str:
    if word.optional:
        return word.optional
    return word.role if word.role in KINDS else _WORDS


def _listed(a: WrittenText, b: WrittenText, found: list[_Finding]) -> list[Difference]:
    """Merge the findings that belong together, and convert them to `Difference` objects."""
    joined: list[_Finding] = []
    for each in sorted(found, key=lambda each: (each.place, [*each.columns[:1]], each.kind)):
        if joined and _belong_together(a, b, joined[-1], each):
            last = joined.pop()
            kind = each.kind if last.kind == "form" else last.kind
            each = _Finding(last.place, kind, _hull(last.rows, each.rows), _hull(last.columns, each.columns))
        joined.append(each)
    return [
        Difference(
            kind, a.written(rows), b.written(columns), a.span(rows), b.span(columns), kind not in HARMLESS
        )
        for _, kind, rows, columns in joined
    ]


def _hull(first: Sequence[int], second: Sequence[int]) -> Sequence[int]:
    ends = [*first[:1], *first[-1:], *second[:1], *second[-1:]]
    return range(min(ends), max(ends) + 1) if ends else ()


def _belong_together(a: WrittenText, b: WrittenText, first: _Finding, second: _Finding) -> bool:
    """Whether two findings are parts of one written word, or one run of numbers, names or symbols."""
    sides = [
        (text, one[-1], two[0])
        for text, one, two in ((a, first.rows, second.rows), (b, first.columns, second.columns))
        if one and two
    ]
    if not sides or any(not 0 <= start - end <= 1 for _, end, start in sides):
        return False
    if first.kind == second.kind and first.kind in NAMED and first.kind != "order":
        return True
    is_one_word = any(text.words[end].span == text.words[start].span for text, end, start in sides)
    return is_one_word and (first.kind == second.kind or "form" in (first.kind, second.kind))
