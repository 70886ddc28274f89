"""Comparing two versions of a document to find their changes."""

import math
import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import groupby, zip_longest
from typing import Any

from wordmover._diff import importance
from wordmover._diff.changes import Change, ChangeKind, Part
from wordmover._diff.moves import Move, find_moves
from wordmover._diff.numbering import Numbering, bare
from wordmover._diff.units import Version
from wordmover._differences.change_notes import in_phrases
from wordmover._differences.differences import differences
from wordmover._differences.embedding import read_texts
from wordmover._differences.kinds import HARMLESS, Difference, Kind
from wordmover._differences.revised_sentences import Group
from wordmover._differences.sentence_pairing import pair_sentences
from wordmover._differences.sequences import anchors, gaps
from wordmover._documents.labels import style_of
from wordmover._recipes.paired import paired
from wordmover._recipes.recipe import Recipe
from wordmover._text.tokens import Span

_MANY_DIFFERENCES = 6  # with more, a sentence is called rewritten
# Before a block's words, these marks make it a quotation, a heading or a comment.
_BLOCK_MARKERS = re.compile("[>#]")


class Comparison:
    def __init__(self, recipe: Recipe, old: Version, new: Version, ignore: frozenset[str]) -> None:
        self._recipe = recipe
        self._old = old
        self._new = new
        self._language = recipe.lexicon.language
        self._ignore = ignore | {"form"}
        self._groups = pair_sentences(recipe, old.sentences, new.sentences)
        self._moves = find_moves(old, new, self._groups)
        self._numberings = Numbering(old, self._language), Numbering(new, self._language)
        # Renumbering a clause breaks the references to it in unchanged text, so collect those labels.
        unchanged = (at for group in self._groups if self._has_same_words(group) for at in group.old)
        self._referred = self._numberings[0].referred_labels(unchanged)

    def parts(self) -> list[Part]:
        edited = [
            group for group in self._groups if group.old and group.new and not self._has_same_words(group)
        ]
        old_texts = [self._compared(group)[0][1] for group in edited]
        new_texts = [self._compared(group)[1][1] for group in edited]
        interleaved = (text for pair in zip(old_texts, new_texts, strict=True) for text in pair)
        readings = read_texts(self._recipe, interleaved)
        distances = paired(self._recipe, old_texts, new_texts)[0].tolist()
        edits = {
            group: (distance, differences(next(readings), next(readings)))
            for group, distance in zip(edited, distances, strict=True)
        }
        parts: list[Part] = []
        for run, groups in enumerate(self._runs()):
            if groups[0].old and groups[0].new:
                changes = [self._revision(group, *edits.get(group, (0.0, []))) for group in groups]
                groups, changes = self._moved_together(groups, changes)
            else:
                changes = list(self._one_sided(groups))
            for group, change in zip(groups, changes, strict=True):
                version, units = (self._new, group.new) if group.new else (self._old, group.old)
                parts.append(Part(*self._spans(group), change, version.block_of(units.start).kind, run))
        return parts

    def _runs(self) -> Iterator[list[Group]]:
        """Yield the groups that are shown together: a paragraph, a new section, or a moved stretch."""
        run: list[Group] = []
        for group in self._groups:
            if run and not self._continues(run, group):
                yield run
                run = []
            run.append(group)
        if run:
            yield run

    def _continues(self, run: list[Group], group: Group) -> bool:
        """Whether a group belongs to the run that comes before it."""
        first, last = run[0], run[-1]
        sides = [side for side in (0, 1) if group.side(side)]
        last_sides = [side for side in (0, 1) if last.side(side)]
        if sides != last_sides or self._moves.get(last) != self._moves.get(group):
            return False
        if any(last.side(side).stop != group.side(side).start for side in sides):
            return False
        latest_side = sides[-1]
        version = self._new if latest_side == 1 else self._old
        start = first.side(latest_side).start
        at = group.side(latest_side).start
        head = version.units[start].block
        block = version.units[at].block
        if block == head:
            return True
        if len(sides) == 2:
            is_sibling = version.block_of(at).parent == version.block_of(start).parent
            return group in self._moves and (is_sibling or head in version.document.ancestors(block))
        return head in version.document.ancestors(block)

    def _moved_together(
        self, groups: list[Group], changes: list[Change | None]
    ) -> tuple[list[Group], list[Change | None]]:
        """Merge neighbouring groups that moved without an edit into one change."""
        kept: list[tuple[Group, Change | None]] = []
        for only_moved, some in groupby(
            zip(groups, changes, strict=True), lambda each: each[1] and each[1].kind == "moved"
        ):
            pairs = list(some)
            first, change = pairs[0]
            if only_moved and change:
                last = pairs[-1][0]
                whole = Group(range(first.old.start, last.old.stop), range(first.new.start, last.new.stop))
                pairs = [(whole, self._placed(whole, change))]
            kept += pairs
        return [group for group, _ in kept], [change for _, change in kept]

    def _one_sided(self, groups: list[Group]) -> Iterator[Change | None]:
        """Yield a change for each group of a run that was added or removed."""
        kind: ChangeKind = "added" if groups[0].new else "removed"
        version, side = (self._new, 1) if kind == "added" else (self._old, 0)
        words = sum(len(version.sentences[at].text.split()) for group in groups for at in group.side(side))
        is_ignored = bool(self._ignore & ({"added"} if side else {"missing", "removed"}))
        for group in groups:
            is_material = not (is_ignored or version.units[group.side(side).start].is_markup)
            rank = importance.of_whole_sentences(words) if is_material else 0.0
            yield self._change(group, kind, math.inf, [], is_material, rank, "")

    def _revision(self, group: Group, distance: float, in_words: list[Difference]) -> Change | None:
        """Return the change of a group that both versions have, or None if it is unchanged."""
        move = self._moves.get(group)
        found, note = self._differences(group, in_words)
        if not (found or move):
            return None
        found = [each._replace(material=each.kind not in self._ignore) for each in found]
        material = [each for each in found if each.material]
        units = self._old.units[group.old.start], self._new.units[group.new.start]
        ignores_move = "moved" in self._ignore or all(each.is_markup for each in units)
        counted_move: Move | None = None if ignores_move else move
        longer = max((text for _, text in self._compared(group)), key=len)
        rank = importance.of_edit(material, distance, longer, self._language)
        rank += importance.of_move(counted_move)
        if len(group.old) != len(group.new) and in_words:
            note = "split" if len(group.new) > len(group.old) else "joined"
        old = self._old.document[slice(*self._old.span(group.old))]
        new = self._new.document[slice(*self._new.span(group.new))]
        phrases = in_phrases([each for each in found if each.kind not in HARMLESS], old, new)
        if len(phrases) > _MANY_DIFFERENCES:
            note = f"{note} and rewritten" if note in ("split", "joined") else "rewritten"
        if move and (not found or note == "renumbered"):  # a clause that moves takes a new number
            note = "whole section" if move == "section" else ""
            return self._change(group, "moved", distance, found, rank > 0, rank, note)
        return self._change(group, "changed", distance, found, rank > 0, rank, note)

    def _differences(self, group: Group, in_words: list[Difference]) -> tuple[list[Difference], str]:
        """Return a group's differences, with spans relative to its two texts, and the change's note."""
        old_span, new_span = self._old.span(group.old), self._new.span(group.new)
        old = self._old.document[slice(*old_span)]
        new = self._new.document[slice(*new_span)]
        (old_start, _), (new_start, _) = self._compared(group)
        found = [each._shifted(old_start - old_span[0], new_start - new_span[0]) for each in in_words]
        # Markup was blanked for the comparison, so the words are taken from the documents again.
        found = [
            each._replace(source=_cut(old, each.source_span), target=_cut(new, each.target_span))
            for each in found
        ]
        blocks = self._old.block_of(group.old.start), self._new.block_of(group.new.start)
        is_markup = self._old.units[group.old.start].is_markup and self._new.units[group.new.start].is_markup
        if is_markup:
            found = [each._replace(kind="form") for each in found]
        elif all(block.kind == "code" for block in blocks):  # in code, no difference is harmless
            found = [each._replace(kind="replaced") if each.kind in HARMLESS else each for each in found]
            if self._old.indentation(group.old.start) != self._new.indentation(group.new.start):
                indentation = Difference("symbol", old, new, (0, len(old)), (0, len(new)), True)
                return [*found, indentation], "indented"
        found += self._of_links(old_span, new_span)
        note = ""
        before = old[: old_start - old_span[0]].strip(), new[: new_start - new_span[0]].strip()
        if before[0] != before[1] and old.split() != new.split():
            kind, note = self._of_labels(group, before)
            spans = [(0, len(each)) if each else None for each in before]
            if kind != "form" or any(block.label for block in blocks) or not found:
                found.insert(
                    0, Difference(kind, before[0] or None, before[1] or None, spans[0], spans[1], True)
                )
        if not found and "".join(old.split()) != "".join(new.split()):  # only markup differs
            found.append(Difference("form", old, new, (0, len(old)), (0, len(new)), False))
        return found, note if len(found) == 1 else ""

    def _of_labels(self, group: Group, before: tuple[str, str]) -> tuple[Kind, str]:
        """Return the kind of difference between two blocks' leading labels and markup, and a note."""
        labels = self._old.label_of(group.old.start), self._new.label_of(group.new.start)
        are_headings = (
            self._old.block_of(group.old.start).kind == self._new.block_of(group.new.start).kind == "heading"
        )
        marks = [_BLOCK_MARKERS.findall(each.replace("#", "") if are_headings else each) for each in before]
        if marks[0] != marks[1]:
            return "symbol", ""
        if labels[0] == labels[1] or style_of(labels[0]) == style_of(labels[1]) == "•":
            return "form", ""
        in_sequence = all(
            numbering.is_in_sequence(label) for numbering, label in zip(self._numberings, labels, strict=True)
        )
        if not in_sequence:
            return "number", ""
        if bare(labels[0]) in self._referred and bare(labels[0]) != bare(labels[1]):
            return "number", "renumbered, but the text still refers to the old number"
        return "form", "renumbered"

    def _of_links(self, old_span: Span, new_span: Span) -> Iterator[Difference]:
        """Yield a difference for each link target that was changed, added or removed."""
        own, other = self._old.links_in(old_span), self._new.links_in(new_span)
        same = (
            anchors([each.target for each in own], [each.target for each in other]) if own and other else []
        )
        for rows, columns in gaps(same, range(len(own)), range(len(other))):
            for a, b in zip_longest(own[rows.start : rows.stop], other[columns.start : columns.stop]):
                found = Difference("link", a and a.target, b and b.target, a and a.span, b and b.span, True)
                yield found._shifted(-old_span[0], -new_span[0])

    def _has_same_words(self, group: Group) -> bool:
        if not (group.old and group.new):
            return False
        (_, own), (_, other) = self._compared(group)
        return own.split() == other.split()

    def _compared(self, group: Group) -> list[tuple[int, str]]:
        """Return where the compared words of each side begin, and those words.

        Labels are left out if both sides have one. A label on one side only may be an ordinary number,
        so it is compared with the words.
        """
        sides = (self._old, group.old), (self._new, group.new)
        has_label = [bool(version.label_of(units.start)) for version, units in sides]
        found = []
        for version, units in sides:
            first, last = version.units[units[0]], version.units[units[-1]]
            start = first.body[0] if has_label[0] == has_label[1] else first.span[0]
            found.append((start, version.compared((start, last.body[1]), version.block_of(units.start))))
        return found

    def _spans(self, group: Group) -> tuple[Span | None, Span | None]:
        old_span = self._old.span(group.old) if group.old else None
        new_span = self._new.span(group.new) if group.new else None
        return old_span, new_span

    def _change(
        self,
        group: Group,
        kind: ChangeKind,
        distance: float,
        found: list[Difference],
        material: bool,
        rank: float,
        note: str,
    ) -> Change:
        is_moved = group in self._moves
        unplaced = Change(kind, None, None, None, None, distance, found, is_moved, None, None)
        return self._placed(group, replace(unplaced, material=material, importance=rank, note=note))

    def _placed(self, group: Group, change: Change) -> Change:
        """Return the change with the group's texts, spans, lines, pages and sections filled in."""
        fields: dict[str, Any] = {}
        for name, version, units in (("old", self._old, group.old), ("new", self._new, group.new)):
            if units:
                start, end = version.span(units)
                fields |= {
                    name: version.document[start:end],
                    f"{name}_span": (start, end),
                    f"{name}_line": version.line_at(start),
                    f"{name}_page": version.document.page_at(start),
                    f"{name}_section": version.section_of(units.start),
                }
        return replace(change, **fields)


def _cut(text: str, span: Span | None) -> str | None:
    return text[slice(*span)] if span else None
