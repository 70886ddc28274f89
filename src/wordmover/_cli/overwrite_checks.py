"""Checking the names of a job's outputs before the work, and not after it."""

import json
import os
import sys
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from wordmover._support.files import CATALOG, refuse_part_of_index
from wordmover._support.source import STDIN
from wordmover._tables.folders import readable_files
from wordmover._tables.saving import output_format

Paths = Iterable[str | os.PathLike[str] | None]


def check_outputs(inputs: Paths, tables: Paths = (), others: Paths = ()) -> None:
    """Return if these tables and other files can be written, and would replace no input and not each other.

    An input may be a folder of texts, of shards, of a model or of an index. None stands for no file.

    Raises ValueError or OSError, with the name of the output.
    """
    inputs, tables, others = ([Path(path) for path in some if path] for some in (inputs, tables, others))
    if inputs.count(STDIN) > 1:
        raise ValueError("Only one of the files can be standard input.")
    taken: list[Path] = []
    for path in (*tables, *others):
        if path in tables:
            output_format(path)
        if path.is_dir():
            raise IsADirectoryError(f"Cannot write {path}: it is a folder.")
        refuse_part_of_index(path)
        if path.resolve() in taken or (path.exists() and any(_reads(each, path) for each in inputs)):
            raise ValueError(f"Cannot write {path}: this job already reads or writes it. Use another name.")
        if not path.parent.is_dir():
            raise FileNotFoundError(f"Cannot write {path}: the folder {path.parent} does not exist.")
        taken.append(path.resolve())


def _reads(source: Path, path: Path) -> bool:
    """Whether reading a source may read this file, which exists."""
    if source == STDIN:
        with suppress(OSError, ValueError):
            return os.path.samestat(os.fstat(sys.stdin.fileno()), path.stat())
        return False
    if not source.is_dir():
        return source.exists() and source.samefile(path)
    if (source / CATALOG).is_file():
        from wordmover._index.storage.catalog import read_catalog

        model = json.loads(read_catalog(source / CATALOG).mover)["model"]["location"]
        return bool(model) and _reads(Path(model), path)
    for manifest in filter(
        Path.is_file, (source / f"wordmover-{kind}.json" for kind in ("classifier", "matcher"))
    ):
        from wordmover._recipes.saved_folder import load_folder

        saved = load_folder(source, manifest.stem.removeprefix("wordmover-"))[1]
        is_own = path.samefile(manifest) or path.resolve() == (source / saved["arrays"]).resolve()
        return is_own or bool((model := saved["mover"]["model"]["location"]) and _reads(source / model, path))
    if any(source.glob("tokenizer*")):  # a model, of which any file may be read
        return source.resolve() in path.resolve().parents
    return any(map(path.samefile, readable_files(source)))
