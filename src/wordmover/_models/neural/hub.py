"""Downloading a model from Hugging Face: its settings and one form of its weights, never code or pickles."""

import glob
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from wordmover._models.neural.cache import recall, remember
from wordmover._models.neural.weights import (
    SETTINGS,
    STATIC,
    check_listing,
    choose_entry,
    is_complete,
    is_static,
    kind_of,
    missing_parts,
    usual_patterns,
)
from wordmover._support.errors import require
from wordmover._support.progress import progress

DEFAULT = "Xenova/all-MiniLM-L6-v2"
MULTILINGUAL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
# The models that wordmover itself chooses are pinned, so that a new upload cannot change users' results.
_REVISIONS = {
    DEFAULT: "751bff37182d3f1213fa05d7196b954e230abad9",
    MULTILINGUAL: "e8f8c211226b894fcb81acc59f3b34ba3efd5f42",
}
_SETTINGS = [*SETTINGS, f"{STATIC}tokenizer.json"]
_TIMEOUT = 5  # seconds to wait for the hub's first answer
_LOG_IN = "log in with `hf auth login`, or set HF_TOKEN"


def hub_folder(name: str, choices: list[str]) -> Path:
    """Return the model's local folder, and download the model if necessary.

    Later calls make no request, and do not import Hugging Face's client, which is slow to load.
    """
    name = f"{name}@{_REVISIONS[name]}" if name in _REVISIONS else name
    key = ascii([name, choices, os.environ.get("HF_HOME"), os.environ.get("HF_HUB_CACHE")])
    if (known := recall("files", [key])) and is_complete(folder := Path(os.fsdecode(known[key])), choices):
        return folder
    try:
        folder = _downloaded(name, choices[:1]) or _download(name, choices)
    except OSError:
        # The preferred form of the weights cannot be downloaded, but another form may be on disk.
        if not (fallback := _downloaded(name, choices)):
            raise
        folder = fallback
    remember("files", {key: os.fsencode(folder)})
    return folder


def _downloaded(name: str, choices: list[str]) -> Path | None:
    with suppress(OSError):
        if is_complete(folder := _snapshot(name, _SETTINGS, offline=True), choices):
            return folder
    return None


def _download(name: str, choices: list[str]) -> Path:
    """Download a model. Its list of files is checked first, so an unusable one is refused early."""
    from huggingface_hub import model_info

    repository, _, revision = name.partition("@")
    with _explaining_errors(name):
        files = model_info(repository, revision=revision or None, timeout=_TIMEOUT).siblings or []
    listed = {file.rfilename for file in files}
    check_listing(name, listed.__contains__, choices)
    folder = _snapshot(name, _SETTINGS)
    entry = choose_entry(name, folder, choices, listed.__contains__)
    if kind_of(entry) != "onnx" and not is_static(folder, listed.__contains__):
        require("torch", "transformers", f"{repository}, which has no ONNX weights here,")
    pinned = f"{repository}@{folder.name}"
    _snapshot(pinned, usual_patterns(entry))
    if parts := [glob.escape(part) for part in missing_parts(folder, entry) if part in listed]:
        _snapshot(pinned, parts)
    return folder


def _snapshot(name: str, patterns: list[str], *, offline: bool = False) -> Path:
    from huggingface_hub import snapshot_download

    repository, _, revision = name.partition("@")
    with _explaining_errors(name), _showing_progress(repository):
        folder = snapshot_download(
            repository, revision=revision or None, allow_patterns=patterns, local_files_only=offline
        )
    return Path(folder).absolute()


@contextmanager
def _explaining_errors(name: str) -> Iterator[None]:
    """Turn the client's exceptions into messages that say what to do."""
    from huggingface_hub.errors import GatedRepoError

    repository = name.partition("@")[0]
    try:
        yield
    except GatedRepoError as error:
        raise PermissionError(
            f"{repository} is a gated model. Accept its terms on its page at Hugging Face, then {_LOG_IN}."
        ) from error
    except Exception as error:  # the client lets its HTTP library's errors through, and that library varies
        cause = f"{name} is no file or folder, and cannot be downloaded from Hugging Face"
        remedy = "Check the name and the connection"
        if repository == DEFAULT:
            cause = f"Cannot download the default model, {DEFAULT}, from Hugging Face"
            remedy = "It is needed once (90 MB): check the connection"
        if getattr(getattr(error, "response", None), "status_code", None) in (401, 403, 404):
            remedy = f"Check the name. If the model is private or your token has expired, {_LOG_IN}"
        raise OSError(
            f"{cause} ({type(error).__name__}). {remedy}. "
            "You can also give the path of a model or a vector file."
        ) from error


@contextmanager
def _showing_progress(repository: str) -> Iterator[None]:
    """Show Hugging Face's own progress bars on a terminal, and wordmover's progress elsewhere."""
    from huggingface_hub.utils.tqdm import (
        are_progress_bars_disabled,
        disable_progress_bars,
        enable_progress_bars,
    )

    has_bars = not are_progress_bars_disabled()
    if has_bars and sys.stderr and sys.stderr.isatty():
        yield
        return
    if has_bars:
        disable_progress_bars()
    try:
        with progress(f"Downloading {repository}, once"):
            yield
    finally:
        if has_bars:
            enable_progress_bars()
