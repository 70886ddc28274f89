"""Preparing changes for display: ranking them by importance, and listing repeated ones once."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import groupby
from typing import get_args

from wordmover._diff.changes import Change, ChangeKind, Part
from wordmover._differences.kinds import Difference
from wordmover._support.wording import counted


def with_repeats(changes: Iterable[Change]) -> list[Change]:
    """Keep the first of each set of equal changes, with the others as its `repeats`."""
    alike: dict[Hashable, list[Change]] = defaultdict(list)
    for change in changes:
        alike[_identity(change)].append(change)
    return [
        replace(first, repeats=rest, importance=max(each.importance for each in (first, *rest)))
        if rest
        else first
        for first, *rest in alike.values()
    ]


def by_importance(changes: Iterable[Change]) -> list[Change]:
    return sorted(changes, key=lambda change: -change.importance)


def joined_runs(parts: Sequence[Part], old: str, new: str) -> Iterator[Part]:
    """Join the sentences of a paragraph or clause that were all added, all removed or all unchanged."""

    def key(part: Part) -> tuple[int, object]:
        change = part.change
        is_joinable = change is None or change.kind in ("added", "removed")
        return part.run, (change and change.kind) if is_joinable else id(part)

    for _, run in groupby(parts, key):
        first, *rest = run
        last = rest[-1] if rest else first
        old_span = first.old_span and last.old_span and (first.old_span[0], last.old_span[1])
        new_span = first.new_span and last.new_span and (first.new_span[0], last.new_span[1])
        change = first.change
        if change and rest:
            changes = (each.change for each in (first, *rest) if each.change)
            most_important = max(changes, key=lambda each: each.importance)
            change = replace(
                change,
                old=old[slice(*old_span)] if old_span else None,
                new=new[slice(*new_span)] if new_span else None,
                old_span=old_span,
                new_span=new_span,
                material=most_important.material,
                importance=most_important.importance,
            )
        yield first._replace(old_span=old_span, new_span=new_span, change=change)


def summary(entries: Sequence[Change], unread: Sequence[str]) -> str:
    caveat = " A part could not be read." if unread else ""
    if not entries:
        return f"Nothing that was read has changed.{caveat}" if unread else "Nothing has changed."
    counts = Counter(change.kind for change in entries)
    kinds = ", ".join(f"{counts[kind]:,} {kind}" for kind in get_args(ChangeKind) if counts[kind])
    material = sum(change.material for change in entries)
    verb = "is" if material == 1 else "are"
    return f"{counted(len(entries), 'change')} ({kinds}), of which {material:,} {verb} material.{caveat}"


def _identity(change: Change) -> Hashable:
    """Return a key that is equal for changes that count as repeats of each other."""
    if change.kind != "changed" or change.moved:
        return id(change)
    if change.note == "renumbered":
        return change.note
    shown = [each for each in change.differences if each.material] or change.differences
    # A material insertion or deletion is a repeat only if the whole sentence is the same too.
    if not change.material or all(each.source and each.target for each in shown):
        return change.material, frozenset(map(_replacement, shown))
    return change.old, change.new


def _replacement(difference: Difference) -> tuple[str, str, str]:
    """Return the kind, source and target, with the common ending of two links removed.

    Links that got the same new host then count as one replacement, whatever their paths.
    """
    source, target = (" ".join((side or "").split()) for side in (difference.source, difference.target))
    if difference.kind == "link":
        own, other = source.split("/"), target.split("/")
        while min(len(own), len(other)) > 1 and own[-1] == other[-1]:
            own.pop()
            other.pop()
        source, target = "/".join(own), "/".join(other)
    return difference.kind, source, target
