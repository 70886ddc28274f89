"""The word vectors of a spaCy model. Its pipeline is never built or run."""

import re
from collections.abc import Iterable
from importlib.metadata import entry_points
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from wordmover._models.static.memory import MemoryVectors
from wordmover._support.errors import require
from wordmover._support.progress import progress

_OFFICIAL_NAME = re.compile(r"[a-z]{2,3}_[a-z]+_[a-z]+_(sm|md|lg|trf)")


class SpacyVectors(MemoryVectors):
    def __init__(self, vocab: Any, name: str) -> None:
        self._strings, self._table = vocab.strings, vocab.vectors
        if self._table.mode == "floret":
            raise ValueError(
                f"The spaCy model {name} has floret vectors, which are not read. Give another model, such as "
                "a multilingual transformer or a fastText file."
            )
        if not self._table.key2row:
            raise ValueError(
                f"The spaCy model {name} has no table of word vectors. Use one like en_core_web_lg."
            )
        super().__init__(name)

    def __contains__(self, word: str) -> bool:
        return self._lookup(word) is not None

    def _keys(self) -> Iterable[Any]:
        return (self._strings[key] for key in self._table.key2row if key in self._strings)

    def _lookup(self, word: str) -> Any:
        row = self._table.key2row.get(self._strings[word.encode(errors="replace").decode()])
        return None if row is None else self._table.data[row]


def vectors_in_folder(folder: Path) -> Path | None:
    """The file of vectors in a saved pipeline, or in the package around one."""
    for pattern in ("vocab/vectors", f"{folder.name}-*/vocab/vectors"):
        for path in folder.glob(pattern):
            return path
    return None


def vectors_in_package(name: str) -> Path | None:
    """Find an installed model's file of vectors without importing it. None if `name` is not a model."""
    if "/" in name or not (_OFFICIAL_NAME.fullmatch(name) or entry_points(group="spacy_models", name=name)):
        return None
    spec = find_spec(name)
    if spec and spec.origin and (path := vectors_in_folder(Path(spec.origin).parent)):
        return path
    raise FileNotFoundError(f"The spaCy model {name} is not installed. Run: python -m spacy download {name}")


def convert_spacy(source: Path, folder: Path) -> None:
    name = source.parent.parent.name
    with progress(f"Converting {name}, once"):
        vocab = require("spacy.vocab", "spacy", "A spaCy model").Vocab()
        SpacyVectors(vocab.from_disk(source.parent, exclude=["lookups"]), name).export(folder)
