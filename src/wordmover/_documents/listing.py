"""Listing a folder's files, and detecting whether a file has changed without reading it."""

import os
import stat
import time
from collections.abc import Callable, Iterable, Sequence
from fnmatch import fnmatchcase
from itertools import accumulate
from pathlib import Path

from xxhash import xxh3_128_hexdigest

from wordmover._documents.document import Document
from wordmover._support.files import CATALOG, access_of

_JUNCTION = 0xA0000003  # IO_REPARSE_TAG_MOUNT_POINT
_FINE_TICK, _COARSE_TICK = 0.02, 2.0  # the resolution of a file system's timestamps, in seconds


def visible_names(folder: Path, unreadable: Callable[[str, OSError], None] | None = None) -> list[str]:
    """Return the paths of the files below a folder, relative to it and sorted.

    Hidden files, Word's lock files and indexes are left out, and links to folders are not followed. A folder
    below it that cannot be listed is an error, or is passed to `unreadable`.
    """
    found = []
    waiting = [""]
    while waiting:
        above = waiting.pop()
        try:
            with os.scandir(folder / above) as listed:
                entries = [each for each in listed if not each.name.startswith((".", "~$"))]
        except OSError as error:
            if not (above and unreadable):
                raise
            unreadable(above, error)
            continue
        for entry in entries:
            if not entry.is_dir(follow_symlinks=False) or _is_junction(entry):
                found.append(above + entry.name)
            # Unlike os.path.isfile, Path.is_file may raise an error if access is denied.
            elif not os.path.isfile(Path(entry, CATALOG)):  # noqa: PTH113
                waiting.append(f"{above}{entry.name}/")
    return sorted(found)


def _is_junction(entry: os.DirEntry[str]) -> bool:
    """Whether it is a junction, a kind of link that Windows reports as a folder."""
    return os.name == "nt" and getattr(entry.stat(follow_symlinks=False), "st_reparse_tag", 0) == _JUNCTION


def leads_outside(path: Path, folder: Path) -> bool:
    """Whether it is a link to something that is not below the folder."""
    is_link = os.path.islink(path)  # noqa: PTH114
    return is_link and not Path(os.path.realpath(path)).is_relative_to(folder.resolve())


def access_below(folder: Path, paths: Iterable[Path]) -> int:
    """Return the combined `access_of` a folder, these files below it, and the folders in between."""
    involved = {folder}
    for path in paths:
        involved.add(path)
        involved.update(path.parents[: -len(folder.parts) or None])
    return access_of(involved)


def matches(name: str, patterns: Sequence[str]) -> bool:
    """Whether a pattern, such as "*.md" or "drafts/", matches a path, a folder above it, or a name in it.

    A pattern that begins with "/" matches only from the top folder.
    """
    if not patterns:
        return False
    parts = name.lower().split("/")
    paths = set(accumulate(parts, "{}/{}".format))
    anywhere = paths.union(parts)
    for pattern in map(str.lower, patterns):
        candidates = paths if pattern.startswith("/") else anywhere
        plain = pattern.removeprefix("./").strip("/")
        # `*` matches across folders here, so `**/` only needs the extra case of zero folders.
        forms = plain, plain.replace("**/", "")
        if any(form == each or fnmatchcase(each, form) for form in forms for each in candidates):
            return True
    return False


def names_file(name: str, patterns: Sequence[str]) -> bool:
    """Whether a pattern selects this file by its own name, as "*.log" does and "docs/*" does not."""
    endings = (pattern.rpartition("/")[2] for pattern in patterns)
    return matches(name.rpartition("/")[2], [each for each in endings if each.strip("*")])


def patterns_below(folder: Path, patterns: Sequence[str]) -> list[str]:
    """Return the patterns, plus a folder-relative form of each that is a path into the folder.

    Shell completion produces such paths. For the folder "docs", "docs/drafts" also gives "/drafts".
    """
    with_folders = (each for each in patterns if Path(each).parent.parts)
    paths = (Path(os.path.expanduser(each)).resolve() for each in with_folders)  # noqa: PTH111
    below = (f"/{path.relative_to(folder).as_posix()}" for path in paths if folder in path.parents)
    return list(dict.fromkeys([*filter(None, patterns), *below]))


def stamp_of(path: str | Path) -> str:
    """Return a value that every later change to the file alters. Take it before reading the file."""
    status = os.stat(path)  # noqa: PTH116
    if not stat.S_ISREG(status.st_mode):
        raise ValueError(f"{path} is not a regular file.")
    # A second change within one tick of the file system's clock would get the same times.
    tick = _FINE_TICK if status.st_ctime_ns % 10**9 else _COARSE_TICK
    if 0 <= (age := time.time() - max(status.st_ctime, status.st_mtime)) < tick:
        time.sleep(tick - age)
    return f"{status.st_size} {status.st_mtime_ns} {status.st_ctime_ns}"


def digest_of(text: str) -> str:
    """Return a hash of everything that determines a document's passages."""
    structure = (text.blocks, text.page_starts) if isinstance(text, Document) else ()
    return xxh3_128_hexdigest(f"{structure}{text}".encode(errors="replace"))
