"""The kinds of error and warning."""

import importlib
import sys
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from numbers import Integral
from typing import Any, NamedTuple

_gathered: ContextVar[list[str] | None] = ContextVar("gathered", default=None)


class WordMoverWarning(UserWarning):
    """Part of the input could not be used, and the result says so."""


class Setting(NamedTuple):
    """An option named in an error message, with or without a value. The command line shows it as a flag."""

    name: str
    value: str | bool | None = None

    def __str__(self) -> str:
        if self.name == "header":  # the jobs take this option through a TableFile
            return f"TableFile(path, header={self.value})"
        if self.value is None:
            return f"{self.name}="
        if isinstance(self.value, str):
            return f'{self.name}="{self.value}"'
        return f"{self.name}={self.value}"


class OptionError(ValueError):
    """An option has a value that cannot be used. `option` is its name, such as "metric"."""

    def __init__(self, option: str, *parts: str | Setting) -> None:
        self.option, self._parts = option, parts
        super().__init__(self._spelled(lambda *setting: str(Setting(*setting))))

    def __reduce__(self) -> tuple[Any, ...]:
        return OptionError, (self.option, *self._parts)

    def _spelled(self, spell: Callable[[str, Any], str]) -> str:
        """Return the message, with each option that it suggests written by `spell(name, value)`."""
        return "".join(part if isinstance(part, str) else spell(*part) for part in self._parts)


class LimitError(ValueError):
    """The input is past one of the stated limits. The message says what to do instead."""


class DamageError(ValueError):
    """A stored file is damaged. `path` is that file."""

    def __init__(self, message: str, path: object = None) -> None:
        super().__init__(message)
        self.path = path


def damaged(name: object, cause: object) -> DamageError:
    return DamageError(f"{name} is damaged: {cause}. Restore it from a copy, or build it again.", name)


def bad_option(name: str, rule: str, value: object) -> OptionError:
    return OptionError(name, f"{name} must be {rule}, not {value!r}.")


def positive_integer(name: str, value: Any) -> int:
    if isinstance(value, bool) or not isinstance(value, (int, Integral)) or int(value) < 1:
        raise bad_option(name, "a positive integer", value)
    return int(value)


@contextmanager
def gathered_warnings() -> Iterator[list[str]]:
    """Yield a list that collects this thread's warnings. `warnings.catch_warnings` affects all threads."""
    messages: list[str] = []
    token = _gathered.set(messages)
    try:
        yield messages
    finally:
        _gathered.reset(token)


def warn(message: str) -> None:
    """Warn at the line of the user's program that called into the package."""
    if (messages := _gathered.get()) is not None:
        messages.append(message)
        return
    level = 1
    frame = sys._getframe()
    while frame.f_back and frame.f_globals.get("__name__", "").startswith("wordmover."):
        level += 1
        frame = frame.f_back
    warnings.warn(message, WordMoverWarning, stacklevel=level)


def require(module: str, extra: str, purpose: str) -> Any:
    """Import an optional dependency, or say how to install it."""
    try:
        return importlib.import_module(module)
    except ModuleNotFoundError as error:
        raise ModuleNotFoundError(
            f'{purpose} needs {error.name}. In your clone of wordmover, run: pip install ".[{extra}]"',
            name=error.name,
        ) from None


def check_model(given: Any, kind: str) -> None:
    """Raise unless this is a fitted "classifier" or "matcher"."""
    if getattr(given, "_KIND", None) != kind:
        name = kind.capitalize()
        raise TypeError(
            f"{kind} must be a {name}, not {type(given).__name__}: "
            f"use {name}.load(path), or the .model of what `learn` returns."
        )
    given._check_fitted()
