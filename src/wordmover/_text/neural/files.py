"""Finding a transformer's files, in a folder or on Hugging Face. Code and pickles are never fetched."""

import hashlib
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

from xxhash import xxh3_128

from wordmover._text.neural.cache import recall, remember

DEFAULT = "Xenova/all-MiniLM-L6-v2"
_DEFAULT_REVISION = "751bff37182d3f1213fa05d7196b954e230abad9"

_SETTINGS = ["config.json", "tokenizer.json"]
_SAFETENSORS = ["model*.safetensors", "model.safetensors.index.json"]
# In order of preference. A model.onnx at the top often ends in a task's head, so it comes last.
_ANY_WEIGHTS = [["onnx/model.onnx", "onnx/model.onnx_data"], _SAFETENSORS, ["model.onnx", "model.onnx_data"]]


class ModelFiles(NamedTuple):
    location: str  # a folder, or org/name@commit
    folder: Path
    weights: list[Path]

    def digest(self) -> str:
        """A hash of the files' contents."""
        paths = [self.folder / name for name in _SETTINGS] + self.weights
        stamp = ascii([(str(path), path.stat().st_size, path.stat().st_ctime_ns) for path in paths])
        if known := recall("files", [stamp]):
            return known[stamp].hex()
        total = xxh3_128()
        for path in paths:
            with path.open("rb") as file:
                total.update(hashlib.file_digest(file, xxh3_128).digest())
        remember("files", {stamp: total.digest()})
        return total.hexdigest()


def find_files(source: str | Path, *, onnx: bool) -> ModelFiles:
    """The model in a folder, or named org/name[@revision]. Without `onnx`, only safetensors will do."""
    choices = _ANY_WEIGHTS if onnx else [_SAFETENSORS]
    folder = source.absolute() if isinstance(source, Path) else _hub_folder(source, choices)
    if weights := _weights(folder, choices):
        location = str(folder) if isinstance(source, Path) else f"{source.partition('@')[0]}@{folder.name}"
        return ModelFiles(location, folder, weights)
    if onnx:
        raise ValueError(
            f"{source} is no model that can be run. A transformer needs config.json, tokenizer.json, and "
            "weights as ONNX or safetensors; pickled weights (pytorch_model.bin) are never loaded."
        )
    raise ValueError(
        f"layer and device need a model with safetensors weights, and {source} has none. "
        "The default model in that form is sentence-transformers/all-MiniLM-L6-v2."
    )


def _weights(folder: Path, choices: list[list[str]]) -> list[Path]:
    """The files of the first kind of weights that the folder has, if it has the rest of a model."""
    if all((folder / name).is_file() for name in _SETTINGS):
        for patterns in choices:
            if any(folder.glob(patterns[0])):
                return [path for pattern in patterns for path in sorted(folder.glob(pattern))]
    return []


def _hub_folder(name: str, choices: list[list[str]]) -> Path:
    """After the first time this makes no request, and does not import Hugging Face's slow client."""
    name = f"{DEFAULT}@{_DEFAULT_REVISION}" if name == DEFAULT else name
    key = ascii([name, choices, os.environ.get("HF_HOME"), os.environ.get("HF_HUB_CACHE")])
    if (known := recall("files", [key])) and _weights(folder := Path(os.fsdecode(known[key])), choices):
        return folder
    folder = _download(name, choices).absolute()
    remember("files", {key: os.fsencode(folder)})
    return folder


def _download(name: str, choices: list[list[str]]) -> Path:
    """Fetch only the first kind of weights that the model has. With no connection, take any that are here."""
    failure = None
    for patterns in choices:
        with suppress(OSError):
            if _weights(folder := _snapshot(name, patterns, offline=True), [patterns]):
                return folder
        try:
            if not failure and _weights(folder := _snapshot(name, patterns, offline=False), [patterns]):
                return folder
        except OSError as error:
            failure = error
    if failure:
        raise failure
    return folder


def _snapshot(name: str, patterns: list[str], *, offline: bool) -> Path:
    from huggingface_hub import snapshot_download

    repository, _, revision = name.partition("@")
    try:
        with _bars_only_on_a_terminal():
            folder = snapshot_download(
                repository,
                revision=revision or None,
                allow_patterns=_SETTINGS + patterns,
                local_files_only=offline,
            )
    except Exception as error:  # the client lets its HTTP library's errors through, and that library varies
        if repository == DEFAULT:
            cause = f"Cannot download the default model, {DEFAULT}, from Hugging Face"
            remedy = "It is needed once (90 MB): check the connection"
        else:
            cause = f"{name} is no file or folder, and cannot be downloaded from Hugging Face"
            remedy = "Check the name and the connection"
        raise OSError(
            f"{cause} ({type(error).__name__}). {remedy}, or give the path of a model or a vector file."
        ) from error
    return Path(folder)


@contextmanager
def _bars_only_on_a_terminal() -> Iterator[None]:
    from huggingface_hub.utils.tqdm import (
        are_progress_bars_disabled,
        disable_progress_bars,
        enable_progress_bars,
    )

    if (sys.stderr and sys.stderr.isatty()) or are_progress_bars_disabled():
        yield
        return
    disable_progress_bars()
    try:
        yield
    finally:
        enable_progress_bars()
