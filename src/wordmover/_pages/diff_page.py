"""Two versions of a document side by side, as HTML."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import groupby
from typing import TYPE_CHECKING

from wordmover._differences import change_notes
from wordmover._pages.html_file import fragment, whole_page
from wordmover._pages.markup import difference_tags, escape, quoted, tagged
from wordmover._support.wording import counted, short
from wordmover._text.tokens import Span

if TYPE_CHECKING:
    from wordmover._diff.changes import Change, Part
    from wordmover._diff.diff import Diff

_CONTEXT = 1  # unchanged paragraphs that stay in view on either side of a change
_CONTROLS = """<div class="wm-steps">
<button type="button" data-step="-1">Previous (P)</button> \
<button type="button" data-step="1">Next (N)</button>
<label>Order <select autocomplete="off"><option value="document">as in the document</option>
<option value="importance">most important first</option></select></label>
<label><input type="checkbox" checked> Stop only at material changes</label>
<span role="status"></span></div>"""
_KEY = """<p class="wm-key">Key: \
<span class="wm-old"><u class="wm-differs wm-material">words that went</u></span>,
<span class="wm-new"><u class="wm-differs wm-material">words that came</u></span>,
<u class="wm-differs wm-form">only the form, or ignored</u>, <span class="wm-moved-text">moved</span>.
A bar marks a material change.</p>"""


def diff_page(diff: Diff, names: tuple[str, str]) -> str:
    return whole_page(f"Changes from {names[0]} to {names[1]}", _body(diff, names), "diff")


def diff_fragment(diff: Diff, names: tuple[str, str]) -> str:
    return fragment(_body(diff, names), "diff")


def _body(diff: Diff, names: tuple[str, str]) -> str:
    unread = "".join(f'<p class="wm-unread">{escape(sentence)}</p>' for sentence in diff.unread)
    key, controls = (_KEY, _CONTROLS) if diff.changes else ("", "")
    return (
        '<div class="wordmover wm-diff tex2jax_ignore mathjax_ignore">'
        f'<div class="wm-summary">{diff}</div>{unread}{key}<div class="wm-top">{controls}'
        f'<div class="wm-row wm-name">{_sides(escape(names[0]), escape(names[1]))}</div></div>'
        f'<div class="wm-rows">{"".join(_Rows(diff).all())}</div></div>'
    )


class _Rows:
    def __init__(self, diff: Diff) -> None:
        self._diff = diff
        self._entries = {
            (each.old_span, each.new_span): (rank, each) for rank, each in enumerate(diff._entries)
        }
        moved = (part.change for part in diff._shown_parts if part.change and part.change.moved)
        self._departures = sorted(moved, key=lambda change: change.old_span or (0, 0), reverse=True)

    def all(self) -> Iterator[str]:
        """Yield the rows, with long unchanged stretches folded."""
        for is_same, run in groupby(self._each(), lambda row: row[0]):
            rows = [html for _, html in run]
            folded = rows[_CONTEXT:-_CONTEXT]
            if is_same and len(folded) > 1:
                label = counted(len(folded), "unchanged part")
                rows[_CONTEXT:-_CONTEXT] = [f"<details><summary>{label}</summary>{''.join(folded)}</details>"]
            yield from rows

    def _each(self) -> Iterator[tuple[bool, str]]:
        """Yield each row, with whether it is unchanged. Moved text also gets a row at its old place."""
        header = ""  # the first row of the current table
        for part in self._diff._shown_parts:
            change = part.change
            if part.old_span and not (change and change.moved):
                yield from self._departures_before(part.old_span[0])
            if change:
                yield False, self._change(part, change, header)
            else:
                cells = _written(self._diff.old, part.old_span), _written(self._diff.new, part.new_span)
                yield True, f'<div class="wm-row wm-same wm-is-{part.block_kind}">{_sides(*cells)}</div>'
            if part.block_kind not in ("row", "rule"):
                header = ""
            elif (
                not header and part.new_span and any(map(str.isalnum, self._diff.new[slice(*part.new_span)]))
            ):
                header = self._diff.new[slice(*part.new_span)]
        yield from self._departures_before(len(self._diff.old))

    def _departures_before(self, offset: int) -> Iterator[tuple[bool, str]]:
        while self._departures and (self._departures[-1].old_span or (0, 0))[0] < offset:
            change = self._departures.pop()
            place = f"page {change.new_page:,}" if change.new_page else f"line {change.new_line:,}"
            if change.new_section and change.new_section != change.old_section:
                place = change.new_section
            target = escape(short(place, 80))
            text = f'<span class="wm-moved-text">{escape(short(change.old, 300))}</span>'
            button = (
                f'<button type="button" data-to="{_move_id(change)}">Moved to <bdi>{target}</bdi></button>'
            )
            opening = f'<div class="wm-row wm-departure" data-from="{_move_id(change)}" tabindex="-1">'
            yield False, f"{opening}{_sides(text, button)}</div>"

    def _change(self, part: Part, change: Change, header: str) -> str:
        # If one entry stands for the same change in several places, only the first place gets its rank and
        # its count.
        rank, entry = self._entries.get((change.old_span, change.new_span), (None, change))
        cells = [
            _indentation(document, span) + tagged(text or "", difference_tags(change.differences, side))
            for side, document, text, span in (
                ("source", self._diff.old, change.old, change.old_span),
                ("target", self._diff.new, change.new, change.new_span),
            )
        ]
        notes = "".join(
            f'<li class="wm-{"material" if is_material else "minor"}">{note}</li>'
            for note, is_material in change_notes.notes(entry, quoted)
        )
        data = " data-material" if change.material else ""
        if rank is not None:
            data += f' data-rank="{rank}"'
        back = ""
        if change.moved:
            data += f' data-move="{_move_id(change)}"'
            back = f' <button type="button" data-back="{_move_id(change)}">Show its old place</button>'
        columns = ""
        if header and part.block_kind == "row":
            columns = f'<div class="wm-name wm-header">{escape(header)}</div>'
        if notes:
            notes = f'<ul class="wm-notes">{notes}</ul>'
        return (
            f'<section class="wm-change wm-{change.kind}" tabindex="-1"{data}>'
            f'<div class="wm-name"><b>{escape(change_notes.title(entry))}</b> · '
            f"<bdi>{escape(change_notes.place(change))}</bdi>{back}</div>{columns}"
            f'<div class="wm-row wm-is-{part.block_kind}">{_sides(*cells)}</div>'
            f"{notes}</section>"
        )


def _move_id(change: Change) -> int:
    return (change.old_span or (0, 0))[0]


def _written(document: str, span: Span | None) -> str:
    return _indentation(document, span) + escape(document[slice(*span)]) if span else ""


def _indentation(document: str, span: Span | None) -> str:
    """Return the white space between a span and the start of its line, if nothing else stands there."""
    if not span:
        return ""
    before = document[max(span[0] - 40, 0) : span[0]].rpartition("\n")[2]
    return "" if before.strip() else before


def _sides(old: str, new: str) -> str:
    return f'<div class="wm-old">{old}</div><div class="wm-new">{new}</div>'
