"""A folder with one saved mover or model: a JSON manifest and the files that it names. No pickles."""

import json
import os
import shutil
from collections.abc import Callable
from pathlib import Path
from typing import Any

from xxhash import xxh3_64_hexdigest

from wordmover._support.errors import damaged
from wordmover._support.files import STORED_FILE, is_scratch_for, replacing

FORMAT_VERSION = 1
_LOCK = "wordmover.lock"


def check_folder(path: str | os.PathLike[str], kind: str) -> Path:
    """Return the path of the JSON file, or raise if this kind of thing may not be saved in the folder."""
    folder = Path(path).expanduser()
    manifest = folder / f"wordmover-{kind}.json"
    if folder.exists():
        names = {each.name for each in folder.iterdir()} - {_LOCK} if folder.is_dir() else {""}
        if manifest.name not in names and not all(_is_ours(name, manifest) for name in names):
            raise FileExistsError(
                f"{folder} holds other files, and no saved {kind}. Choose a new or empty folder."
            )
    return manifest


def _is_ours(name: str, manifest: Path) -> bool:
    return STORED_FILE.fullmatch(name) is not None or is_scratch_for(name, manifest)


def save_folder(
    path: str | os.PathLike[str], kind: str, write: Callable[[Path, Path | None], dict[str, Any]]
) -> None:
    """Save into a folder that is new, empty or holds the same kind of thing, which is replaced in one step.

    `write` gets the folder and the existing manifest, if any, whose permissions the new files should copy.
    It returns the JSON to save.
    """
    import filelock

    manifest = check_folder(path, kind)
    folder = manifest.parent
    folder.mkdir(parents=True, exist_ok=True)
    with filelock.FileLock(folder / _LOCK):  # two concurrent saves would delete each other's files
        check_folder(path, kind)
        try:
            saved = json.loads(json.dumps(write(folder, manifest if manifest.exists() else None)))
            with replacing(manifest) as scratch:
                digest = xxh3_64_hexdigest(json.dumps(saved).encode())
                scratch.write_text(
                    json.dumps({"format_version": FORMAT_VERSION, "xxh3": digest, "saved": saved})
                )
        finally:
            # Delete the files that the manifest does not name: the old ones, or those of a failed save.
            named = manifest.read_text(errors="replace") if manifest.exists() else ""
            for each in folder.iterdir():
                if _is_ours(each.name, manifest) and each.name not in named:
                    if each.is_dir():
                        shutil.rmtree(each)
                    else:
                        each.unlink()


def load_folder(path: str | os.PathLike[str], kind: str) -> tuple[Path, dict[str, Any]]:
    """Return the folder, and the JSON that was saved in it."""
    manifest = Path(path).expanduser().resolve() / f"wordmover-{kind}.json"
    if not manifest.is_file():
        raise FileNotFoundError(f"There is no saved {kind} at {path}: {manifest.name} is missing.")
    try:
        whole = json.loads(manifest.read_bytes())
        is_newer = whole["format_version"] > FORMAT_VERSION
        is_intact = is_newer or whole["xxh3"] == xxh3_64_hexdigest(json.dumps(whole["saved"]).encode())
    except (ValueError, KeyError, TypeError):
        is_newer = is_intact = False
    if is_newer:
        raise ValueError(f"{path} was saved by a newer wordmover. Upgrade to load it.")
    if not is_intact:
        raise damaged(manifest, "it is altered")
    return manifest.parent, whole["saved"]
