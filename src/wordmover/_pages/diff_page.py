"""Two versions of a document side by side, as HTML."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import TYPE_CHECKING

from wordmover._pages.html_file import fragment, whole_page
from wordmover._pages.markup import difference_tags, escape, quoted, tagged
from wordmover._support.wording import counted

if TYPE_CHECKING:
    from wordmover._diff.changes import Change, Unchanged

_CONTEXT = 1  # unchanged sentences that stay in view on either side of a change
_CONTROLS = """<div class="wm-steps">
<button type="button" data-step="-1">Previous</button> <button type="button" data-step="1">Next</button>
<label><input type="checkbox" checked> Stop only at material changes</label>
<span role="status">The keys N and P step too.</span></div>"""


def diff_page(
    old: str, new: str, parts: Sequence[Change | Unchanged], names: tuple[str, str], caption: str
) -> str:
    return whole_page(
        f"Changes from {names[0]} to {names[1]}", _body(old, new, parts, names, caption), "diff"
    )


def diff_fragment(
    old: str, new: str, parts: Sequence[Change | Unchanged], names: tuple[str, str], caption: str
) -> str:
    return fragment(_body(old, new, parts, names, caption), "diff")


def _body(
    old: str, new: str, parts: Sequence[Change | Unchanged], names: tuple[str, str], caption: str
) -> str:
    changes = [each for each in parts if not isinstance(each, tuple)]
    return (
        '<div class="wordmover wm-diff tex2jax_ignore mathjax_ignore">'
        f'<div class="wm-summary">{caption}</div><div class="wm-top">{_CONTROLS * bool(changes)}'
        f'<div class="wm-row wm-name">{_sides(*map(escape, names))}</div></div>'
        f"{''.join(_rows(old, new, parts))}</div>"
    )


def _rows(old: str, new: str, parts: Sequence[Change | Unchanged]) -> Iterator[str]:
    for _, run in groupby(parts, type):
        same = []
        for each in run:
            if isinstance(each, tuple):
                cells = escape(old[slice(*each.old_span)]), escape(new[slice(*each.new_span)])
                same.append(f'<div class="wm-row wm-same">{_sides(*cells)}</div>')
            else:
                yield _change(each)
        if len(folded := same[_CONTEXT:-_CONTEXT]) > 1:
            label = counted(len(folded), "unchanged sentence")
            same[_CONTEXT:-_CONTEXT] = [f"<details><summary>{label}</summary>{''.join(folded)}</details>"]
        yield from same


def _change(change: Change) -> str:
    lines = " → ".join(f"{line:,}" for line in (change.old_line, change.new_line) if line)
    kind = "moved and changed" if change.moved and change.differences else change.kind
    cells = (
        tagged(text or "", difference_tags(change.differences, side))
        for side, text in (("source", change.old), ("target", change.new))
    )
    notes = "".join(
        f'<li class="wm-{"material" if each.material else "minor"}">{each._briefly(quoted)}</li>'
        for each in change.differences
        if each.kind != "form"
    )
    notes = f'<ul class="wm-notes">{notes}</ul>' if notes else ""
    only_form = ", in form only" * bool(change.differences and not change.material)
    return (
        f'<section class="wm-change wm-{change.kind}" tabindex="-1"{" data-material" * change.material}>'
        f'<div class="wm-name"><b>{kind.capitalize()}{only_form}</b> · line {lines}</div>'
        f'<div class="wm-row">{_sides(*cells)}</div>{notes}</section>'
    )


def _sides(old: str, new: str) -> str:
    return f'<div class="wm-old" dir="auto">{old}</div><div class="wm-new" dir="auto">{new}</div>'
