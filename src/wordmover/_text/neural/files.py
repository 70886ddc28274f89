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

_SETTINGS = ["config.json", "tokenizer.json"]
_OPTIONAL = ["tokenizer_config.json", "sentence_bert_config.json"]
# In order of preference. A model.onnx at the top often ends in a task's head, so it comes last.
_WEIGHTS = [
    ["onnx/model.onnx", "onnx/model.onnx_data"],
    ["model*.safetensors*"],
    ["model.onnx", "model.onnx_data"],
]


class ModelFiles(NamedTuple):
    location: str  # a folder, or org/name@commit
    folder: Path
    weights: list[Path]

    @property
    def is_onnx(self) -> bool:
        return self.weights[0].suffix == ".onnx"

    def digest(self) -> str:
        """A hash of the files' contents."""
        paths = [self.folder / name for name in _SETTINGS] + self.weights
        stamp = ascii([(str(path), path.stat().st_size, path.stat().st_mtime_ns) for path in paths])
        if known := recall("files", [stamp]):
            return known[stamp].hex()
        total = xxh3_128()
        for path in paths:
            with path.open("rb") as file:
                total.update(hashlib.file_digest(file, xxh3_128).digest())  # type: ignore[arg-type]
        remember("files", {stamp: total.digest()})
        return total.hexdigest()


def in_folder(folder: Path, *, onnx: bool) -> ModelFiles:
    """The model in a folder. Without `onnx`, only safetensors weights will do."""
    for patterns in _choices(onnx):
        if weights := _weights(folder, patterns):
            return ModelFiles(str(folder.absolute()), folder.absolute(), weights)
    raise _incomplete(str(folder), onnx)


def on_hub(name: str, *, onnx: bool) -> ModelFiles:
    """The model org/name or org/name@revision. After the first time this makes no request, and no slow import."""
    repository, _, revision = name.partition("@")

    def found(folder: Path, weights: list[Path]) -> ModelFiles:
        return ModelFiles(f"{repository}@{folder.name}", folder, weights)

    keys = [f"{name} {patterns[0]} {onnx}" for patterns in _choices(onnx)]
    known = recall("files", keys)
    for key, patterns in zip(keys, _choices(onnx), strict=True):
        if key in known and (weights := _weights(folder := Path(os.fsdecode(known[key])), patterns)):
            return found(folder, weights)
    failure = None
    for key, patterns in zip(keys, _choices(onnx), strict=True):
        with suppress(OSError):
            folder = _snapshot(repository, revision, patterns, offline=True)
            if weights := _weights(folder, patterns):
                remember("files", {key: os.fsencode(folder)})
                return found(folder, weights)
        if failure:
            continue
        try:
            folder = _snapshot(repository, revision, patterns, offline=False)
        except OSError as error:
            failure = error
        else:
            if weights := _weights(folder, patterns):
                remember("files", {key: os.fsencode(folder)})
                return found(folder, weights)
    raise failure or _incomplete(name, onnx)


def _choices(onnx: bool) -> list[list[str]]:
    return _WEIGHTS if onnx else _WEIGHTS[1:2]


def _weights(folder: Path, patterns: list[str]) -> list[Path]:
    """The weight files that match, or none if the folder lacks any part of a model."""
    if not all((folder / name).is_file() for name in _SETTINGS):
        return []
    return [path for pattern in patterns for path in sorted(folder.glob(pattern)) if path.is_file()]


def _incomplete(name: str, onnx: bool) -> ValueError:
    if onnx:
        return ValueError(
            f"{name} is no transformer that wordmover can run: it needs config.json, tokenizer.json, and weights "
            "as ONNX or safetensors. Pickled weights (pytorch_model.bin) are never loaded."
        )
    return ValueError(
        f"layer and device need a model with tokenizer.json and safetensors weights, and {name} is not one. "
        "The default model in that form is sentence-transformers/all-MiniLM-L6-v2."
    )


def _snapshot(repository: str, revision: str, patterns: list[str], *, offline: bool) -> Path:
    from huggingface_hub import snapshot_download

    try:
        with _bars_only_on_a_terminal():
            folder = snapshot_download(
                repository,
                revision=revision or None,
                allow_patterns=_SETTINGS + _OPTIONAL + patterns,
                local_files_only=offline,
            )
    except Exception as error:  # the client lets its HTTP library's errors through, and that library varies
        raise OSError(
            f"There is no file or folder {repository}, and no such model could be downloaded from Hugging Face "
            f"({type(error).__name__}). Check the name and the connection, or give the path of a copy as the model."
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
