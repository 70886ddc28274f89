"""The kinds of difference, ranked by seriousness and shared by every job. docs/guide.md defines them."""

from collections.abc import Callable, Iterable
from typing import Any, Literal, NamedTuple, get_args

from wordmover._support.errors import bad_option
from wordmover._support.results import as_json
from wordmover._support.wording import in_quotes
from wordmover._text.tokens import Span

Kind = Literal[
    "negation", "number", "name", "symbol", "link", "order", "replaced", "missing", "added", "punctuation",
    "grammar", "form",
]  # fmt: skip
KINDS: tuple[Kind, ...] = get_args(Kind)  # the most serious first
HARMLESS = frozenset({"grammar", "form"})  # only a rule in `harmless.py` gives a difference one of these
# These kinds are more specific than a change of wording, so a short report lists only them.
NAMED = frozenset({"negation", "number", "name", "symbol", "link", "order"})


class Difference(NamedTuple):
    """One thing that differs between two texts.

    Attributes:
        kind: "negation", "number", "name", "symbol", "link", "order", "replaced", "missing", "added",
            "punctuation", "grammar" or "form".
        source, target: The words of each text as they are written, or None where a text has none.
        source_span, target_span: Their `(start, end)` in each text, or None.
        material: Whether it may change the meaning. Every kind but "grammar" and "form" may.
    """

    kind: Kind
    source: str | None
    target: str | None
    source_span: Span | None
    target_span: Span | None
    material: bool

    def to_dict(self) -> dict[str, Any]:
        """Return the difference, ready for JSON."""
        return dict(as_json(self._asdict()))

    def __str__(self) -> str:
        return self._briefly(in_quotes)

    def _briefly(self, quote: Callable[[str], str]) -> str:
        """Describe it as a change from the source to the target, as in: number: “5” → “7”."""
        if self.source and self._is_move:
            return f"order: {quote(self.source)} moved"
        if self.source and self.target:
            return f"{self.kind}: {quote(self.source)} → {quote(self.target)}"
        words = quote(self.source or self.target or "")
        if self.kind in ("missing", "added"):
            return f"{self.kind}: {words}"
        return f"{self.kind}: {words} {'missing' if self.source else 'added'}"

    def _shifted(self, source_offset: int, target_offset: int) -> "Difference":
        """Return a copy with its spans shifted by these offsets, to point into the enclosing texts."""
        source, target = self.source_span, self.target_span
        return self._replace(
            source_span=source and (source[0] + source_offset, source[1] + source_offset),
            target_span=target and (target[0] + target_offset, target[1] + target_offset),
        )

    @property
    def _is_move(self) -> bool:
        """Whether it is a change of order whose source and target are the same words."""
        source, target = ((words or "").casefold().split() for words in (self.source, self.target))
        return self.kind == "order" and source == target


def ignored_kinds(ignore: str | Iterable[str], *, also: tuple[str, ...] = ()) -> frozenset[str]:
    """Validate the option `ignore`, and return its kinds. `also` lists further kinds that a job accepts."""
    names = [ignore] if isinstance(ignore, str) or not isinstance(ignore, Iterable) else list(ignore)
    known = (*KINDS, *also)
    for name in names:
        if name != "all" and name not in known:
            raise bad_option("ignore", f'"all", or any of {", ".join(known)}', name)
    return frozenset(known if "all" in names else names)
