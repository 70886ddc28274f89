"""Matching the sentences of two versions of a document. docs/architecture.md has the method."""

from collections.abc import Iterator, Sequence

from wordmover._differences.revised_sentences import Group, RevisedSentences, Sentence
from wordmover._differences.sequences import Pair, anchors, equal_pairs, gaps, increasing
from wordmover._recipes.recipe import Recipe

_HEADING_WEIGHT = 1.5  # above a sentence's 1, so that when the two swap places, the sentence counts as moved


def pair_sentences(recipe: Recipe, old: Sequence[Sentence], new: Sequence[Sentence]) -> list[Group]:
    """Put every sentence into one group, in the order of the new document, with removed ones in place."""
    unchanged, moved = _equal_sentences(old, new)
    groups = [Group.of(*pair) for pair in unchanged + moved]
    open_gaps = list(gaps(unchanged, range(len(old)), range(len(new))))
    rows = {at for gap in open_gaps for at in gap[0]} - {row for row, _ in moved}
    columns = {at for gap in open_gaps for at in gap[1]} - {column for _, column in moved}
    # The text in a gap may be the same on both sides, and only split into sentences differently.
    for own, other in open_gaps:
        is_free = own and other and rows.issuperset(own) and columns.issuperset(other)
        if is_free and " ".join(old[at].text for at in own) == " ".join(new[at].text for at in other):
            groups.append(Group(own, other))
            rows.difference_update(own)
            columns.difference_update(other)
    if rows and columns:
        groups += RevisedSentences(recipe, old, new, open_gaps).pair(rows, columns)
    return list(_in_reading_order(sorted(groups, key=Group.starts), old, len(new)))


def _equal_sentences(old: Sequence[Sentence], new: Sequence[Sentence]) -> tuple[list[Pair], list[Pair]]:
    """Return the pairs of equal sentences that keep their order, and those that moved.

    Sentences under the same heading are paired first.
    """
    in_section = [[(each.section, each.text) for each in side] for side in (old, new)]
    texts = [[each.text for each in side] for side in (old, new)]
    unchanged = anchors(*in_section)
    open_gaps = list(gaps(unchanged, range(len(old)), range(len(new))))
    rows = [at for gap in open_gaps for at in gap[0]]
    columns = [at for gap in open_gaps for at in gap[1]]
    moved = equal_pairs(in_section[0], rows, in_section[1], columns)
    taken_rows = {row for row, _ in moved}
    taken_columns = {column for _, column in moved}
    for gap in open_gaps:
        own = [at for at in gap[0] if at not in taken_rows]
        other = [at for at in gap[1] if at not in taken_columns]
        for i, j in anchors([texts[0][at] for at in own], [texts[1][at] for at in other]):
            unchanged.append((own[i], other[j]))
            taken_rows.add(own[i])
            taken_columns.add(other[j])
    rows = [at for at in rows if at not in taken_rows]
    columns = [at for at in columns if at not in taken_columns]
    return sorted(unchanged), moved + equal_pairs(texts[0], rows, texts[1], columns)


def _in_reading_order(groups: list[Group], old: Sequence[Sentence], columns: int) -> Iterator[Group]:
    """Yield the groups in the new order, with moves marked and added and removed sentences inserted."""
    weights = [
        _HEADING_WEIGHT if old[group.old.start].kind == "heading" else len(group.old) for group in groups
    ]
    staying = set(increasing([group.starts() for group in groups], weights))
    kept = {at for group in groups for at in group.old}
    by_column = {group.new.start: group for group in groups}
    ends = [group for group in groups if group.starts() in staying]
    row = column = 0
    for end in [*ends, Group(range(len(old), len(old)), range(columns, columns))]:
        yield from (Group(range(at, at + 1), range(0)) for at in range(row, end.old.start) if at not in kept)
        while column < end.new.start:
            found = by_column.get(column)
            if found:
                yield found._replace(is_moved=True)
                column += len(found.new)
            else:
                yield Group(range(0), range(column, column + 1))
                column += 1
        if end.old:
            yield end
        row, column = end.old.stop, end.new.stop
