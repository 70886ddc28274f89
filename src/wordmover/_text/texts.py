"""What users may pass as a text, and as many texts."""

import math
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any

import numpy as np

from wordmover._support.errors import LimitError

Text = str | Iterable[str] | None  # as users give it
CleanText = str | list[str] | None  # None is a missing text


class ManyTextsError(TypeError):
    """A list of texts was given where one text was expected."""

    def __init__(self, problem: str, way_out: str = "") -> None:
        super().__init__(
            problem, way_out or "For many texts, use Mover.paired, Mover.matrix or Index.search_many."
        )

    def __str__(self) -> str:
        return " ".join(self.args)


class TextTooLong(LimitError):
    """A text exceeds a limit. A job that knows where the text came from adds that, through `naming`."""

    def __init__(self, text: CleanText, problem: str) -> None:
        self.text = text
        self.problem = problem
        opening = text[:40] if isinstance(text, str) else " ".join((text or [])[:40])[:40]
        super().__init__(f"The text that begins {opening!r} {problem}. Split it into passages.")

    def __reduce__(self) -> tuple[Any, ...]:
        return TextTooLong, (self.text, self.problem)


@contextmanager
def naming(places: Callable[[], Iterable[tuple[str, CleanText]]]) -> Iterator[None]:
    """Prefix a `TextTooLong` error with the text's location. `places` yields (location, text) pairs."""
    try:
        yield
    except TextTooLong as error:
        place = next((name for name, text in places() if text == error.text), None)
        raise LimitError(f"{place}: {error}") if place else error from None


def numbered(**sides: Iterable[CleanText]) -> Iterator[tuple[str, CleanText]]:
    return ((f"{name}[{at}]", text) for name, texts in sides.items() for at, text in enumerate(texts))


def as_text(text: Any) -> CleanText:
    if isinstance(text, str):
        return str(text)
    if type(text) is list or (isinstance(text, Iterable) and not isinstance(text, bytes | Mapping)):
        tokens = list(text)
        if set(map(type, tokens)) <= {str}:
            return tokens
        for token in tokens:
            if not isinstance(token, str):
                raise ManyTextsError(
                    f"A text is a str or a list of str tokens, but this one holds {token!r:.60}."
                )
        return list(map(str, tokens))
    if is_missing(text):
        return None
    raise TypeError(f"A text is a str or a list of str tokens, not {type(text).__name__}: {text!r:.60}")


def as_string(text: CleanText) -> str:
    """Tokens are joined by spaces, and a missing text is empty."""
    return text if isinstance(text, str) else " ".join(text or ())


def as_texts(texts: Iterable[Text], name: str = "texts") -> Iterator[CleanText]:
    return map(as_text, as_many(texts, name))


def as_many(values: Iterable[Any], name: str) -> Iterator[Any]:
    """Iterate over a collection, refusing what would yield letters, keys or column names instead."""
    if isinstance(values, str | bytes):
        raise TypeError(f"{name} must be a list, but it is one {type(values).__name__}. Put it in brackets.")
    if isinstance(values, Mapping) or hasattr(type(values), "columns") or not isinstance(values, Iterable):
        raise TypeError(f"{name} must be a list or one column, not a {type(values).__name__}.")
    return iter(values)


def is_missing(value: Any) -> bool:
    """Whether a value is None, NaN, or pandas' NA or NaT."""
    if isinstance(value, float | np.floating):
        return math.isnan(value)
    return value is None or type(value).__name__ in ("NAType", "NaTType")
