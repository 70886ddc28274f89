"""The title, location and notes of a diff's change, shared by the command and the HTML page."""

from collections.abc import Callable
from typing import TYPE_CHECKING

from wordmover._differences.kinds import KINDS, NAMED, Difference, Kind
from wordmover._support.wording import counted, short
from wordmover._text.tokens import Span

if TYPE_CHECKING:
    from wordmover._diff.changes import Change

_MOST_NOTES = 8
_LONGEST_SECTION = 100  # characters


def title(change: "Change") -> str:
    """Return a title such as "Changed, split" or "Changed in 13 places"."""
    if change.note == "renumbered":
        return f"Renumbered: {counted(1 + len(change.repeats), 'label')}"
    is_form = change.kind == "changed" and all(each.kind == "form" for each in change.differences)
    if not change.moved:
        words = change.kind.capitalize()
    elif change.kind == "changed" and not is_form:
        words = "Moved and changed"
    else:
        words = "Moved"
    if change.repeats:
        words += f" in {1 + len(change.repeats):,} places"
    if change.note:
        words += f", {change.note}"
    if is_form and not change.moved:
        words += ", in form only"
    return words


def place(change: "Change") -> str:
    """Return the change's section and its line or page, for both versions where they differ."""
    old, new = change.old_section or "", change.new_section or ""
    if change.moved and old != new:
        section = _move_between(old, new)
    else:
        section = _section(new if change.new is not None else old)
    pages = change.old_page, change.new_page
    if any(pages):
        unit, numbers = "page", pages
    else:
        unit, numbers = "line", (change.old_line, change.new_line)
    distinct = [f"{number:,}" for number in dict.fromkeys(numbers) if number]
    where = f"{unit} {' → '.join(distinct)}"
    return f"{section} · {where}" if section else where


def notes(change: "Change", quote: Callable[[str], str]) -> list[tuple[str, bool]]:
    """Return a line for each notable difference, the most serious first, and whether it is material."""
    if change.note == "renumbered":
        labels = [each.differences[0] for each in (change, *change.repeats)]
        shown = ", ".join(
            f"{quote(each.source or '')} → {quote(each.target or '')}" for each in labels[:_MOST_NOTES]
        )
        return [(shown + (", …" if labels[_MOST_NOTES:] else ""), False)]
    if change.note == "indented":
        return []
    found = [each for each in change.differences if each.kind != "form"] or change.differences
    found = in_phrases(found, change.old or "", change.new or "")
    if change.note.endswith("rewritten"):
        found = [each for each in found if each.kind in NAMED - {"order", "symbol"}]
    found = sorted(
        found,
        key=lambda each: (not each.material, each.kind in ("punctuation", "grammar"), each.kind not in NAMED),
    )
    lines = list(dict.fromkeys((each._briefly(quote), each.material) for each in found))
    if len(lines) > _MOST_NOTES:
        lines[_MOST_NOTES:] = [(f"and {len(lines) - _MOST_NOTES:,} more", False)]
    return lines


def in_phrases(differences: list[Difference], old: str, new: str) -> list[Difference]:
    """Merge adjacent missing words, and adjacent added ones, into phrases of their most serious kind."""
    phrases: list[Difference] = []
    missing: list[Difference] = []
    added: list[Difference] = []
    for each in differences:
        if (each.source and each.target) or each.kind == "link":
            phrases.append(each)
        elif each.source:
            missing.append(each)
        else:
            added.append(each)
    for kind, span, is_material in _runs(missing, old):
        phrases.append(Difference(kind, old[slice(*span)], None, span, None, is_material))
    for kind, span, is_material in _runs(added, new):
        phrases.append(Difference(kind, None, new[slice(*span)], None, span, is_material))
    return phrases


def _runs(differences: list[Difference], text: str) -> list[tuple[Kind, Span, bool]]:
    """Merge the differences that only white space separates, if both or neither are material."""
    runs: list[tuple[Kind, Span, bool]] = []
    placed = [
        (each.source_span or each.target_span or (0, 0), each.kind, each.material) for each in differences
    ]
    for (start, end), kind, is_material in sorted(placed):
        if runs and runs[-1][2] == is_material and not text[runs[-1][1][1] : start].strip():
            earlier_kind, earlier_span, _ = runs.pop()
            runs.append((min(earlier_kind, kind, key=KINDS.index), (earlier_span[0], end), is_material))
        else:
            runs.append((kind, (start, end), is_material))
    return runs


def _move_between(old: str, new: str) -> str:
    """Name two sections, without the outer headings that they share."""
    old_path, new_path = old.split(" > "), new.split(" > ")
    while old_path[1:] and new_path[1:] and old_path[0] == new_path[0]:
        del old_path[0], new_path[0]
    names = (_section(" > ".join(path)) for path in (old_path, new_path))
    origin, destination = (f"“{name}”" if name else "the top" for name in names)
    return f"from {origin} to {destination}"


def _section(name: str) -> str:
    """Shorten a long section name by dropping its outer headings, which say the least."""
    *outer, shown = [short(each, _LONGEST_SECTION) for each in name.split(" > ")]
    while outer and len(outer[-1]) + len(shown) <= _LONGEST_SECTION:
        shown = f"{outer.pop()} > {shown}"
    return f"… > {shown}" if outer else shown
