"""How pages, plots and the terminal write names and numbers."""

import math
import re
from collections import Counter
from collections.abc import Hashable, Iterable

SIDES = {"source": "first text", "target": "second text"}

# No font draws these, and neither UTF-8 nor SVG holds all of them.
_UNPRINTABLE = re.compile("[\x00-\x08\x0b\x0e-\x1f\x7f\ud800-\udfff\ufffe\uffff]")
# Controls, line separators, marks that reorder the text around them, and halves of surrogate pairs.
_CONTROL = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


def printable(text: str) -> str:
    """Replace the characters that a page or a plot cannot hold."""
    return _UNPRINTABLE.sub("\ufffd", text)


def escape_controls(text: str) -> str:
    """Write control characters as escapes, so that a user's text cannot control a terminal or add lines."""
    return _CONTROL.sub(lambda found: ascii(found[0])[1:-1], text)


def in_percent(share: float) -> str:
    """Write a share as a percentage without the sign, for a table's cell."""
    return "–" if math.isnan(share) else f"{100 * share:.1f}"


def short(label: Hashable, length: int = 24) -> str:
    """A label on one line, cut to `length` characters."""
    text = printable(" ".join(str(label).split()))
    return text if len(text) <= length else text[: length - 1] + "…"


def numbered(names: Iterable[str]) -> list[str]:
    """Number repeated names, so that they can be told apart: "the", "the (2)"."""
    seen: Counter[str] = Counter()
    result = []
    for name in names:
        seen[name] += 1
        result.append(name if seen[name] == 1 else f"{name} ({seen[name]})")
    return result


def percent(share: float) -> str:
    return "<0.1%" if 0 < share < 0.001 else f"{share:.1%}"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def nothing_moves(source_count: int, target_count: int) -> str:
    """Return a sentence on why two texts, with these numbers of usable words, have no moves."""
    if source_count and target_count:
        return "Nothing moves: no word matches."
    if source_count or target_count:
        return f"Nothing moves: the {SIDES['target' if source_count else 'source']} has no usable word."
    return "Nothing moves: neither text has a usable word."


def listed(names: list[str], rest: int) -> str:
    return ", ".join(names) + (f" and {rest:,} more" if rest else "")


def in_quotes(words: str) -> str:
    return f"“{short(words, 80)}”"
