"""What differs between two texts, read from their alignment. docs/guide.md defines the kinds."""

from bisect import bisect
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from itertools import accumulate, chain, groupby, permutations, starmap, zip_longest
from operator import itemgetter
from typing import Any, Literal, NamedTuple, cast

from wordmover._differences.alignment import Alignment, align
from wordmover._differences.sequences import Pair, gaps
from wordmover._differences.turns import count_of_be, turn_of
from wordmover._differences.written_text import EXACT_ROLES, LIGHT_ROLES, WrittenText
from wordmover._differences.written_words import WrittenWord, is_name_like, without_marks
from wordmover._support.wording import in_quotes
from wordmover._text.tokens import Span
from wordmover._text.typos import is_typo_of
from wordmover._text.word_lists import word_lists

Kind = Literal["negation", "number", "name", "symbol", "order", "replaced", "missing", "added", "form"]
KINDS: tuple[Kind, ...] = (
    *("negation", "number", "name", "symbol", "order", "replaced"),
    *("missing", "added", "form"),
)  # the gravest first
_MARKED = (*EXACT_ROLES, "name")  # roles that are also kinds
_LONGEST_COMPOUND = 5  # words and hyphens


class Difference(NamedTuple):
    """One thing that differs between two texts.

    Attributes:
        kind: "negation", "number", "name", "symbol", "order", "replaced", "missing", "added" or "form".
        source, target: The words of each text as they are written, or None where a text has none.
        source_span, target_span: Their `(start, end)` in each text, or None.
        material: Whether it may change the meaning by more than the distance shows.
    """

    kind: Kind
    source: str | None
    target: str | None
    source_span: Span | None
    target_span: Span | None
    material: bool

    def to_dict(self) -> dict[str, Any]:
        """Return the difference, ready for JSON."""
        return {
            name: list(value) if isinstance(value, tuple) else value for name, value in self._asdict().items()
        }

    def __str__(self) -> str:
        return self._briefly(in_quotes)

    def _briefly(self, quote: Callable[[str], str]) -> str:
        """Describe it as a change from the source to the target, as in: number: “5” → “7”."""
        kind, source, target = self[:3]
        if source and target:
            return f"{kind}: {quote(source)} " + ("moved" if self._is_move else f"→ {quote(target)}")
        verb = "" if kind in ("missing", "added") else " missing" if source else " added"
        return f"{kind}: {quote(source or target or '')}{verb}"

    @property
    def _is_move(self) -> bool:
        """Whether it gives the same words in both their places."""
        source, target = ((words or "").casefold().split() for words in self[1:3])
        return self.kind == "order" and source == target


class _Found(NamedTuple):
    place: float  # in the first text, for the order of the list
    kind: Kind
    rows: Sequence[int]
    columns: Sequence[int]


def differences(a: WrittenText, b: WrittenText, alignment: Alignment | None = None) -> list[Difference]:
    """Return all the differences, in the order of the first text."""
    alignment = alignment or align(a, b)
    respelled = (
        _Found(i, "form", [i], [j])
        for i, j in chain(alignment.ends(a), alignment.pairs)
        if a.keys[i] == b.keys[j] and a.written([i]) != b.written([j])
    )
    return _listed(a, b, [*_find(a, b, alignment), *respelled])


def differences_beyond_form(a: WrittenText, b: WrittenText) -> list[Difference]:
    """Return the differences of every kind but "form". It takes no time over the texts' common ends."""
    return _listed(a, b, [each for each in _find(a, b, align(a, b)) if each.kind != "form"])


def _find(a: WrittenText, b: WrittenText, alignment: Alignment) -> Iterator[_Found]:
    surplus = count_of_be(a, alignment.rows) - count_of_be(b, alignment.columns)
    for each in _by_roles(a, b, alignment):
        if each.kind in ("missing", "added", "form") and not (each.rows and each.columns):
            turn = turn_of(a, each.rows, surplus > 0) or turn_of(b, each.columns, surplus < 0)
            yield each._replace(kind=turn or each.kind)
        else:
            yield each


def _by_roles(a: WrittenText, b: WrittenText, alignment: Alignment) -> Iterator[_Found]:
    compounds = list(_compounds(a, b, alignment))
    yield from compounds
    rows, columns = (
        {i for each in compounds for i in each.rows},
        {j for each in compounds for j in each.columns},
    )
    pairs = [(i, j) for i, j in alignment.pairs if i not in rows and j not in columns]
    for i, j in pairs:
        if a.keys[i] != b.keys[j]:
            yield from _of_pair(a, i, b, j)
    rows.update(i for i, _ in pairs)
    columns.update(j for _, j in pairs)
    yield from _moves(a, b, alignment)
    for own, other in gaps(alignment.in_order, alignment.rows, alignment.columns):
        left, right = [i for i in own if i not in rows], [j for j in other if j not in columns]
        if left or right:
            yield from _of_unpaired(a, left, b, right, own.start - 0.5)


def _moves(a: WrittenText, b: WrittenText, alignment: Alignment) -> Iterator[_Found]:
    """Find the blocks that moved. Of two that changed places, each is given with the other."""

    def is_same(i: int, j: int) -> bool:
        return a.keys[i] == b.keys[j] or _kind_of(a.words[i], b.words[j], a.language) == "form"

    def route(block: list[Pair]) -> Pair:
        return bisect(alignment.in_order, block[0]), bisect(
            alignment.in_order, block[0][1], key=itemgetter(1)
        )

    blocks = [block for block in alignment.moved if any(starmap(is_same, block))]
    by_route = {route(block): block for block in blocks}
    for block in blocks:
        target = by_route.get(route(block)[::-1], block)
        yield _Found(block[0][0], "order", [i for i, _ in block], [j for _, j in target])


def _compounds(a: WrittenText, b: WrittenText, alignment: Alignment) -> Iterator[_Found]:
    """Find words that are written as one in a text and apart in the other, as "topup" and "top up" are."""
    if max(len(alignment.rows), len(alignment.columns)) < 2 or not word_lists(a.language):
        return
    equal = [(i, j) for i, j in alignment.in_order if a.keys[i] == b.keys[j]]
    for gap in gaps(equal, alignment.rows, alignment.columns):
        if max(map(len, gap)) <= _LONGEST_COMPOUND:
            left, right = (
                [at for at in places if text.words[at].role != "punctuation"]
                for text, places in zip((a, b), gap, strict=True)
            )
            words = [a.words[i] for i in left], [b.words[j] for j in right]
            is_plain = all(word.role == "content" for word in chain(*words))
            if left and is_plain and "".join(w.key for w in words[0]) == "".join(w.key for w in words[1]):
                yield _Found(left[0], "form", range(left[0], left[-1] + 1), range(right[0], right[-1] + 1))


def _of_pair(a: WrittenText, i: int, b: WrittenText, j: int) -> Iterator[_Found]:
    own, other = a.words[i], b.words[j]
    if own.role != other.role and own.role in _MARKED and other.role in _MARKED:
        yield _Found(i, cast(Kind, own.role), [i], [])
        yield _Found(i, cast(Kind, other.role), [], [j])
    elif (own.role, other.role) == ("free", "function"):  # "the card" for "my card" only adds a word
        yield from (_Found(i, "form", [i], []), _Found(i, "added", [], [j]))
    elif (own.role, other.role) == ("function", "free"):
        yield from (_Found(i, "missing", [i], []), _Found(i, "form", [], [j]))
    else:
        yield _Found(i, _kind_of(own, other, a.language), [i], [j])


def _kind_of(a: WrittenWord, b: WrittenWord, language: str) -> Kind:
    roles, lists = {a.role, b.role}, word_lists(language)
    if exact := roles.intersection(EXACT_ROLES):
        return cast(Kind, exact.pop())
    if roles in ({"free"}, {"punctuation"}):
        return "form"
    if not (a.key.isascii() and b.key.isascii()) and without_marks(a.key) == without_marks(b.key):
        return "symbol"
    if "name" in roles:
        return "name"
    if lists and (
        not lists.bases(a.key).isdisjoint(lists.bases(b.key))
        or any(
            is_typo_of(x, y, language) and not is_name_like(y, language)
            for x, y in permutations([a.key, b.key])
        )
    ):
        return "form"
    return "replaced"


def _of_unpaired(
    a: WrittenText, rows: list[int], b: WrittenText, columns: list[int], place: float
) -> Iterator[_Found]:
    """Read the words that lie between the same two pairs. Those of the two texts replace each other."""
    left, right = _runs(a, rows), _runs(b, columns)
    for own, (text, other) in ((left, (b, right)), (right, (a, left))):
        # A content word may also stand in the place of an article, as in "option a" and "option b".
        heavy = sum(any(text.words[at].role == "content" for at in run) for run in other["content"])
        while len(own["content"]) < heavy and own["free"]:
            own["content"].append(own["free"].pop())
    for role in left.keys() | right.keys():
        for source, target in zip_longest(left[role], right[role], fillvalue=list[int]()):
            if role == "content":
                kind = "replaced" if source and target else "missing" if source else "added"
            else:
                kind = role if role in _MARKED else "form"
            yield _Found(source[0] if source else place, cast(Kind, kind), source, target)


def _runs(text: WrittenText, places: list[int]) -> defaultdict[str, list[list[int]]]:
    """Group neighbouring words by their role. Light words join the content words that follow them."""
    runs: defaultdict[str, list[list[int]]] = defaultdict(list)
    for _, group in groupby(enumerate(places), lambda item: item[1] - item[0]):
        roles: dict[int, str] = {at: text.words[at].role for _, at in group}
        if len(roles) == 1 and _is_doubled(text, *roles):
            runs["doubled"].append([*roles])
            continue
        roles |= {at: "content" for at, role in roles.items() if role == "function"}
        before = dict(zip(roles, accumulate(roles.values(), _last_heavy), strict=True))
        after = dict(zip(reversed(roles), accumulate(reversed(roles.values()), _last_heavy), strict=True))
        for at, role in roles.items():
            if after[at] == "content" and (role == "free" or before[at] == "content"):
                roles[at] = "content"
        for role, run in groupby(roles, roles.__getitem__):
            runs[role].append(list(run))
    return runs


def _last_heavy(before: str, role: str) -> str:
    return before if role in LIGHT_ROLES else role


def _is_doubled(text: WrittenText, at: int) -> bool:
    is_repeat = text.keys[max(at - 1, 0) : at + 2].count(text.keys[at]) > 1
    return is_repeat and text.words[at].role not in EXACT_ROLES and bool(word_lists(text.language))


def _listed(a: WrittenText, b: WrittenText, found: list[_Found]) -> list[Difference]:
    """Join the findings that belong together, and give them their words."""
    joined: list[_Found] = []
    for each in sorted(found, key=lambda each: (each.place, [*each.columns[:1]], each.kind)):
        if joined and _belong_together(a, b, last := joined[-1], each):
            kind = each.kind if last.kind == "form" else last.kind
            rows, columns = (_hull(*sides) for sides in zip(last[2:], each[2:], strict=True))
            joined[-1] = _Found(last.place, kind, rows, columns)
        else:
            joined.append(each)
    harmless = KINDS[KINDS.index("missing" if word_lists(a.language) else "form") :]
    return [
        Difference(
            kind, a.written(rows), b.written(columns), a.span(rows), b.span(columns), kind not in harmless
        )
        for _, kind, rows, columns in joined
    ]


def _hull(first: Sequence[int], second: Sequence[int]) -> Sequence[int]:
    ends = [*first[:1], *first[-1:], *second[:1], *second[-1:]]
    return range(min(ends), max(ends) + 1) if ends else ()


def _belong_together(a: WrittenText, b: WrittenText, first: _Found, second: _Found) -> bool:
    """Whether two findings are parts of one written word, or one run of numbers, names or symbols."""
    sides = [
        (text, one[-1], two[0])
        for text, one, two in ((a, first.rows, second.rows), (b, first.columns, second.columns))
        if one and two
    ]
    if not sides or any(not 0 <= start - end <= 1 for _, end, start in sides):
        return False
    if first.kind == second.kind and first.kind in _MARKED:
        return True
    is_one_word = any(text.words[end].span == text.words[start].span for text, end, start in sides)
    return is_one_word and (first.kind == second.kind or "form" in (first.kind, second.kind))
