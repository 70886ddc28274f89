"""Compare and search texts word by word with exact optimal transport."""

from importlib import import_module as _import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from wordmover._explanation.changes import Change
    from wordmover._explanation.differences import Difference
    from wordmover._explanation.explanation import Explanation
    from wordmover._explanation.words import Dropped, Word
    from wordmover._index.duplicates import Duplicates
    from wordmover._index.index import Index
    from wordmover._index.matching import Match, match
    from wordmover._index.querying import Hit
    from wordmover._index.sparing import Spared
    from wordmover._index.storage.records import Record
    from wordmover._jobs.diff import Diff, diff
    from wordmover._mover.mover import Mover
    from wordmover._mover.scoring import Scores
    from wordmover._support.errors import DamageError, LimitError, OptionError, WordMoverWarning
    from wordmover._text.protocol import Encoder
    from wordmover._transport.plan import Move, Piles, Plan
    from wordmover._transport.points import move, wmd, wmd_bound, wrd, wrd_bound
    from wordmover._transport.problems import emd, emd_many, solve

__version__ = "0.1.0"
__all__ = [
    "Change", "DamageError", "Diff", "Difference", "Dropped", "Duplicates", "Encoder", "Explanation", "Hit",
    "Index", "LimitError", "Match", "Move", "Mover", "OptionError", "Piles", "Plan", "Record", "Scores",
    "Spared", "Word", "WordMoverWarning",
    "diff", "emd", "emd_many", "match", "move", "solve", "wmd", "wmd_bound", "wrd", "wrd_bound",
]  # fmt: skip

# Names load on first use, so that importing the package loads neither Numba nor a model runtime.
_HOMES = {
    "_explanation.changes": ["Change"],
    "_explanation.differences": ["Difference"],
    "_explanation.explanation": ["Explanation"],
    "_explanation.words": ["Dropped", "Word"],
    "_index.duplicates": ["Duplicates"],
    "_index.index": ["Index"],
    "_index.matching": ["Match", "match"],
    "_index.querying": ["Hit"],
    "_index.sparing": ["Spared"],
    "_index.storage.records": ["Record"],
    "_jobs.diff": ["Diff", "diff"],
    "_mover.mover": ["Mover"],
    "_mover.scoring": ["Scores"],
    "_support.errors": ["DamageError", "LimitError", "OptionError", "WordMoverWarning"],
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
