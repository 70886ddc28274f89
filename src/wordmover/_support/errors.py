"""Warnings, and the error for a missing extra."""

import importlib
import sys
import warnings
from typing import Any


class WordMoverWarning(UserWarning):
    """Part of the input could not be used, and the result says so."""


def warn(message: str) -> None:
    """Warn at the line of the user's program that called into the package."""
    level, frame = 1, sys._getframe()
    while frame.f_back and frame.f_globals.get("__name__", "").startswith("wordmover."):
        level, frame = level + 1, frame.f_back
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
