"""Classifying moves. Every move is material, unless a whole section moves with its heading."""

from collections import defaultdict
from typing import Literal

from wordmover._diff.units import Version
from wordmover._differences.revised_sentences import Group

# "section": the text moved with its whole section.
# "order": it was reordered under the same heading or lead-in.
# "elsewhere": it moved to another heading or lead-in.
Move = Literal["section", "order", "elsewhere"]


def find_moves(old: Version, new: Version, groups: list[Group]) -> dict[Group, Move]:
    """Return the kind of move of each group that has one.

    A group has also moved if it stayed while the heading above it moved, or if it is nested differently.
    """
    paired = [group for group in groups if group.old and group.new]
    links = _BlockPairs(old, new, paired)
    moves: dict[Group, Move] = {}
    for group in paired:
        if group.is_moved:
            moves[group] = "order" if links.have_same_parent(group) else "elsewhere"
        elif not links.have_same_parent(group) and (
            links.has_moved_parent(group) or _changed_depth(old, new, group)
        ):
            moves[group] = "elsewhere"
    for heading, members in _whole_sections(old, new, paired):
        if moves.get(heading) == "order":
            moves |= {group: "section" for group in members if moves.get(group) == "order"}
    return moves


class _BlockPairs:
    """Which blocks of the two versions correspond."""

    def __init__(self, old: Version, new: Version, paired: list[Group]) -> None:
        self._old = old
        self._new = new
        self._pairs = {(-1, -1)}
        self._moved: tuple[set[int], set[int]] = set(), set()
        for group in paired:
            own = {old.units[at].block for at in group.old}
            other = {new.units[at].block for at in group.new}
            self._pairs.update((a, b) for a in own for b in other if len(own) * len(other) < 100)
            if group.is_moved and old.units[group.old.start].is_first:
                self._moved[0].update(own)
                self._moved[1].update(other)

    def have_same_parent(self, group: Group) -> bool:
        return self._parents(group) in self._pairs

    def has_moved_parent(self, group: Group) -> bool:
        own, other = self._parents(group)
        return own in self._moved[0] or other in self._moved[1]

    def _parents(self, group: Group) -> tuple[int, int]:
        return self._old.block_of(group.old.start).parent, self._new.block_of(group.new.start).parent


def _changed_depth(old: Version, new: Version, group: Group) -> bool:
    """Whether an item was indented or outdented, or a heading given another level."""
    own, other = old.block_of(group.old.start), new.block_of(group.new.start)
    is_nested = own.kind == other.kind and own.kind in ("item", "heading")
    return is_nested and own.depth != other.depth and old.units[group.old.start].is_first


def _whole_sections(old: Version, new: Version, paired: list[Group]) -> list[tuple[Group, list[Group]]]:
    """Return each moved heading that has the same groups under it in both versions, in the same order."""
    headings = [
        group for group in paired if group.is_moved and old.sentences[group.old.start].kind == "heading"
    ]
    members: list[dict[int, list[Group]]] = [defaultdict(list), defaultdict(list)]
    for side, version in enumerate((old, new)):
        wanted = {version.units[group.side(side).start].block for group in headings}
        if not wanted:
            continue
        for group in sorted(paired, key=lambda group: group.side(side).start):
            block = version.units[group.side(side).start].block
            for above in wanted.intersection([block, *version.document.ancestors(block)]):
                members[side][above].append(group)
    sections = []
    for heading in headings:
        own = members[0][old.units[heading.old.start].block]
        if len(own) > 1 and own == members[1][new.units[heading.new.start].block]:
            sections.append((heading, own))
    return sections
