"""Compare and search texts word by word with exact optimal transport."""

from importlib import import_module as _import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from wordmover import evaluate as evaluate
    from wordmover import plots as plots
    from wordmover import service as service
    from wordmover import tables as tables
    from wordmover._evaluation.matching import JoinScore
    from wordmover._explanation.changes import Change
    from wordmover._explanation.differences import Difference
    from wordmover._explanation.explanation import Explanation
    from wordmover._explanation.figures import Figures
    from wordmover._explanation.nearness import Excerpt
    from wordmover._explanation.words import Dropped, Word
    from wordmover._index.duplicates import Duplicates
    from wordmover._index.index import Index
    from wordmover._index.matching import Match, match
    from wordmover._index.querying import Hit
    from wordmover._index.sparing import Spared
    from wordmover._index.storage.records import Record
    from wordmover._index.syncing import Sync
    from wordmover._io.reading import TableFile, read_table
    from wordmover._io.writing import write_table
    from wordmover._jobs.bands import Bands
    from wordmover._jobs.classify import Classified, classify
    from wordmover._jobs.deduplicate import Deduplication, deduplicate
    from wordmover._jobs.diff import Diff, diff
    from wordmover._jobs.gold import read_pairs
    from wordmover._jobs.join import Join, join
    from wordmover._jobs.learn import Learning, learn
    from wordmover._jobs.learning.classifier import Classifier, Prediction
    from wordmover._jobs.learning.matcher import Matcher, Verdict
    from wordmover._jobs.score import Scoring, score
    from wordmover._jobs.search import Results, search
    from wordmover._jobs.warm_up import warm_up
    from wordmover._mover.mover import Mover
    from wordmover._mover.scoring import Scores
    from wordmover._support.errors import DamageError, LimitError, OptionError, WordMoverWarning
    from wordmover._support.progress import show_progress
    from wordmover._text.protocol import Encoder
    from wordmover._transport.plan import Move, Piles, Plan
    from wordmover._transport.points import move, wmd, wmd_bound, wrd, wrd_bound
    from wordmover._transport.problems import emd, emd_many, solve

__version__ = "0.3.0"
__all__ = [
    "Bands", "Change", "Classified", "Classifier", "DamageError", "Deduplication", "Diff", "Difference",
    "Dropped", "Duplicates", "Encoder", "Excerpt", "Explanation", "Figures", "Hit", "Index", "Join",
    "JoinScore", "Learning", "LimitError", "Match", "Matcher", "Move", "Mover", "OptionError", "Piles",
    "Plan", "Prediction", "Record", "Results", "Scores", "Scoring", "Spared", "Sync", "TableFile",
    "Verdict", "Word", "WordMoverWarning", "classify", "deduplicate", "diff", "emd", "emd_many", "join",
    "learn", "match", "move", "read_pairs", "read_table", "score", "search", "show_progress", "solve",
    "warm_up", "wmd", "wmd_bound", "wrd", "wrd_bound", "write_table",
]  # fmt: skip

# Names load on first use, so that importing the package loads neither Numba nor a model runtime.
_HOMES = {
    "_evaluation.matching": ["JoinScore"],
    "_explanation.changes": ["Change"],
    "_explanation.differences": ["Difference"],
    "_explanation.explanation": ["Explanation"],
    "_explanation.figures": ["Figures"],
    "_explanation.nearness": ["Excerpt"],
    "_explanation.words": ["Dropped", "Word"],
    "_index.duplicates": ["Duplicates"],
    "_index.index": ["Index"],
    "_index.matching": ["Match", "match"],
    "_index.querying": ["Hit"],
    "_index.sparing": ["Spared"],
    "_index.storage.records": ["Record"],
    "_index.syncing": ["Sync"],
    "_io.reading": ["TableFile", "read_table"],
    "_io.writing": ["write_table"],
    "_jobs.bands": ["Bands"],
    "_jobs.classify": ["Classified", "classify"],
    "_jobs.deduplicate": ["Deduplication", "deduplicate"],
    "_jobs.diff": ["Diff", "diff"],
    "_jobs.gold": ["read_pairs"],
    "_jobs.join": ["Join", "join"],
    "_jobs.learn": ["Learning", "learn"],
    "_jobs.learning.classifier": ["Classifier", "Prediction"],
    "_jobs.learning.matcher": ["Matcher", "Verdict"],
    "_jobs.score": ["Scoring", "score"],
    "_jobs.search": ["Results", "search"],
    "_jobs.warm_up": ["warm_up"],
    "_mover.mover": ["Mover"],
    "_mover.scoring": ["Scores"],
    "_support.errors": ["DamageError", "LimitError", "OptionError", "WordMoverWarning"],
    "_support.progress": ["show_progress"],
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
        if name in ("evaluate", "integrations", "plots", "service", "tables"):
            return _import_module(f"wordmover.{name}")
        raise AttributeError(f"module 'wordmover' has no attribute {name!r}")


def __dir__() -> list[str]:
    return [*__all__, "__version__", "evaluate", "tables"]
