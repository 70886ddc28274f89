"""Finding a model's files, in a folder or on Hugging Face, and their fingerprint."""

import hashlib
from pathlib import Path
from typing import NamedTuple

from xxhash import xxh3_128

from wordmover._models.neural.cache import recall, remember
from wordmover._models.neural.hub import hub_folder
from wordmover._models.neural.weights import (
    SETTINGS,
    WeightsKind,
    choose_entry,
    entries,
    kind_of,
    missing_parts,
    named_parts,
    usual_patterns,
)
from wordmover._models.stamps import stamp


class ModelFiles(NamedTuple):
    name: str
    source: str | Path  # org/name@commit, or the folder
    folder: Path
    entry: str  # the file that the weights are loaded from

    @property
    def kind(self) -> WeightsKind:
        return kind_of(self.entry)

    def digest(self, *, only_usual_names: bool = False) -> str:
        """Return a hash of the files' contents.

        `only_usual_names` leaves out weight files with unusual names, as some indexes of format 1 did.
        """
        paths = [self.folder / name for name in SETTINGS if (self.folder / name).exists()]
        paths += [
            path for pattern in usual_patterns(self.entry) for path in sorted(self.folder.glob(pattern))
        ]
        if not only_usual_names:
            parts = (self.folder / name for name in named_parts(self.folder, self.entry))
            paths += [path for path in parts if path not in paths]
        key = ascii([(str(path), stamp(path)) for path in paths])
        if known := recall("files", [key]):
            return known[key].hex()
        total = xxh3_128()
        for path in paths:
            with path.open("rb") as file:
                total.update(hashlib.file_digest(file, xxh3_128).digest())
        remember("files", {key: total.digest()})
        return total.hexdigest()


def find_files(source: str | Path, *, onnx: bool, prefer: WeightsKind | None = None) -> ModelFiles:
    """The model in a folder, or named org/name[@revision]. Without `onnx`, only safetensors will do."""
    choices = entries(onnx=onnx, prefer=prefer)
    folder = source.absolute() if isinstance(source, Path) else hub_folder(source, choices)
    entry = choose_entry(source, folder, choices)
    if missing := missing_parts(folder, entry):
        raise ValueError(f"The model {source} is incomplete: {entry} needs {missing[0]}, which is missing.")
    if isinstance(source, Path):
        return ModelFiles(folder.name, folder, folder, entry)
    name = source.partition("@")[0]
    return ModelFiles(name, f"{name}@{folder.name}", folder, entry)
