"""Compare and search texts word by word with exact optimal transport."""

from importlib import import_module as _import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from wordmover import evaluate as evaluate
    from wordmover import plots as plots
    from wordmover import service as service
    from wordmover import tables as tables
    from wordmover._diff.changes import Change
    from wordmover._diff.diff import Diff, diff
    from wordmover._differences.kinds import Difference
    from wordmover._duplicates.deduplicate import Deduplication, deduplicate
    from wordmover._duplicates.duplicate_rule import Spared
    from wordmover._duplicates.duplicates import Duplicates
    from wordmover._explanation.explanation import Explanation
    from wordmover._explanation.words import Dropped, Word
    from wordmover._index.folder.syncing import Sync
    from wordmover._index.index import Index
    from wordmover._index.querying import Hit
    from wordmover._index.storage.records import Record
    from wordmover._jobs.score import Scoring, score
    from wordmover._jobs.search import Results, search
    from wordmover._jobs.warm_up import warm_up
    from wordmover._learning.classifier.classifier import Classifier, Prediction
    from wordmover._learning.classifier.classify import Classified, classify
    from wordmover._learning.learn import Learning, learn
    from wordmover._learning.matcher.matcher import Matcher, Verdict
    from wordmover._matching.grouping.group import Grouping, group
    from wordmover._matching.join import Join, join
    from wordmover._matching.match import Match, match
    from wordmover._models.protocol import Encoder
    from wordmover._mover.mover import Mover
    from wordmover._mover.scoring import Scores
    from wordmover._support.errors import DamageError, LimitError, OptionError, WordMoverWarning
    from wordmover._support.progress import show_progress
    from wordmover._tables.opening import TableFile, read_table
    from wordmover._tables.saving import write_table
    from wordmover._transport.plan import Move, Piles, Plan
    from wordmover._transport.points import move, wmd, wmd_bound, wrd, wrd_bound
    from wordmover._transport.problems import emd, emd_many, solve

__version__ = "0.4.0"
__all__ = [
    "Change", "Classified", "Classifier", "DamageError", "Deduplication", "Diff", "Difference",
    "Dropped", "Duplicates", "Encoder", "Explanation", "Grouping", "Hit", "Index", "Join",
    "Learning", "LimitError", "Match", "Matcher", "Move", "Mover", "OptionError", "Piles",
    "Plan", "Prediction", "Record", "Results", "Scores", "Scoring", "Spared", "Sync", "TableFile",
    "Verdict", "Word", "WordMoverWarning", "classify", "deduplicate", "diff", "emd", "emd_many",
    "group", "join",
    "learn", "match", "move", "read_table", "score", "search", "show_progress", "solve",
    "warm_up", "wmd", "wmd_bound", "wrd", "wrd_bound", "write_table",
]  # fmt: skip

# The module that defines each public name. Names are imported on first use, so that importing the package
# loads neither Numba nor a model runtime.
_HOMES = {
    "_diff.changes": ["Change"],
    "_differences.kinds": ["Difference"],
    "_explanation.explanation": ["Explanation"],
    "_explanation.words": ["Dropped", "Word"],
    "_duplicates.duplicates": ["Duplicates"],
    "_index.index": ["Index"],
    "_matching.match": ["Match", "match"],
    "_index.querying": ["Hit"],
    "_duplicates.duplicate_rule": ["Spared"],
    "_index.storage.records": ["Record"],
    "_index.folder.syncing": ["Sync"],
    "_tables.opening": ["TableFile", "read_table"],
    "_tables.saving": ["write_table"],
    "_learning.classifier.classify": ["Classified", "classify"],
    "_duplicates.deduplicate": ["Deduplication", "deduplicate"],
    "_diff.diff": ["Diff", "diff"],
    "_matching.grouping.group": ["Grouping", "group"],
    "_matching.join": ["Join", "join"],
    "_learning.learn": ["Learning", "learn"],
    "_learning.classifier.classifier": ["Classifier", "Prediction"],
    "_learning.matcher.matcher": ["Matcher", "Verdict"],
    "_jobs.score": ["Scoring", "score"],
    "_jobs.search": ["Results", "search"],
    "_jobs.warm_up": ["warm_up"],
    "_mover.mover": ["Mover"],
    "_mover.scoring": ["Scores"],
    "_support.errors": ["DamageError", "LimitError", "OptionError", "WordMoverWarning"],
    "_support.progress": ["show_progress"],
    "_models.protocol": ["Encoder"],
    "_transport.plan": ["Move", "Piles", "Plan"],
    "_transport.points": ["move", "wmd", "wmd_bound", "wrd", "wrd_bound"],
    "_transport.problems": ["emd", "emd_many", "solve"],
}

if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        for module, names in _HOMES.items():
            if name in names:
                globals()[name] = getattr(_import_module(f"wordmover.{module}"), name)
                return globals()[name]
        if name in ("evaluate", "integrations", "plots", "service", "tables"):
            return _import_module(f"wordmover.{name}")
        raise AttributeError(f"module 'wordmover' has no attribute {name!r}")


def __dir__() -> list[str]:
    return [*__all__, "__version__", "evaluate", "tables"]
