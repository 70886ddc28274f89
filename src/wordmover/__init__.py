"""Compare and search texts word by word with exact optimal transport."""

from importlib import import_module as _import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from wordmover._explanation.explanation import Explanation
    from wordmover._mover.mover import Mover
    from wordmover._search.index import Index
    from wordmover._search.results import Hit
    from wordmover._support.errors import WordMoverWarning
    from wordmover._text.protocol import Encoder
    from wordmover._transport.plan import Move, Piles, Plan
    from wordmover._transport.points import move, wmd, wmd_bound, wrd, wrd_bound
    from wordmover._transport.problems import emd, emd_many, solve

__version__ = "0.1.0"
__all__ = [
    "Encoder",
    "Explanation",
    "Hit",
    "Index",
    "Move",
    "Mover",
    "Piles",
    "Plan",
    "WordMoverWarning",
    "emd",
    "emd_many",
    "move",
    "solve",
    "wmd",
    "wmd_bound",
    "wrd",
    "wrd_bound",
]

# Names load on first use, so that importing the package loads neither Numba nor a model runtime.
_HOMES = {
    "_explanation.explanation": ["Explanation"],
    "_mover.mover": ["Mover"],
    "_search.index": ["Index"],
    "_search.results": ["Hit"],
    "_support.errors": ["WordMoverWarning"],
    "_text.protocol": ["Encoder"],
    "_transport.plan": ["Move", "Piles", "Plan"],
    "_transport.points": ["move", "wmd", "wmd_bound", "wrd", "wrd_bound"],
    "_transport.problems": ["emd", "emd_many", "solve"],
}

if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        for home, names in _HOMES.items():
            if name in names:
                globals()[name] = getattr(_import_module(f"wordmover.{home}"), name)
                return globals()[name]
        if name in ("integrations", "plots"):
            return _import_module(f"wordmover.{name}")
        raise AttributeError(f"module 'wordmover' has no attribute {name!r}")


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
