"""How pages, plots and the terminal write names and numbers."""

import re
from collections import Counter
from collections.abc import Hashable, Iterable

SIDES = {"source": "first text", "target": "second text"}

# No font draws these, and neither UTF-8 nor SVG holds all of them.
_UNPRINTABLE = re.compile("[\x00-\x08\x0b\x0e-\x1f\x7f\ud800-\udfff\ufffe\uffff]")


def printable(text: str) -> str:
    return _UNPRINTABLE.sub("\ufffd", text)


def short(label: Hashable, length: int = 24) -> str:
    """A label on one line, cut to `length` characters."""
    text = printable(" ".join(str(label).split()))
    return text if len(text) <= length else text[: length - 1] + "…"


def numbered(names: Iterable[str]) -> list[str]:
    """Tell repeats apart: "the", "the (2)"."""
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
    """Why two texts with these numbers of usable words have no moves."""
    if source_count and target_count:
        return "Nothing moves: no word matches."
    if source_count or target_count:
        return f"Nothing moves: the {SIDES['target' if source_count else 'source']} has no usable word."
    return "Nothing moves: neither text has a usable word."


def listed(names: list[str], rest: int) -> str:
    return ", ".join(names) + (f" and {rest:,} more" if rest else "")


def in_quotes(words: str) -> str:
    return f"“{short(words, 80)}”"
