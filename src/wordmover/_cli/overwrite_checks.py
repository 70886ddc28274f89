"""Checking a job's output paths before it starts, so that no work is lost and no input is overwritten."""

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
    """Raise if an output cannot be written, or would overwrite an input or another output.

    The outputs are `tables`, whose suffixes must name a table format, and `others`. An input may also be a
    folder that holds texts, shards, a model or an index. Entries that are None are ignored.

    The error is a ValueError or an OSError, and names the output.
    """
    inputs, tables, others = ([Path(path) for path in paths if path] for paths in (inputs, tables, others))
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
    """Return whether reading the input `source` may read the existing file `path`."""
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
    for kind in ("classifier", "matcher"):
        manifest = source / f"wordmover-{kind}.json"
        if manifest.is_file():
            from wordmover._recipes.saved_folder import load_folder

            saved = load_folder(source, kind)[1]
            if path.samefile(manifest) or path.resolve() == (source / saved["arrays"]).resolve():
                return True
            model = saved["mover"]["model"]["location"]
            return bool(model) and _reads(source / model, path)
    if any(source.glob("tokenizer*")):  # a model's folder: loading it may read any file inside
        return source.resolve() in path.resolve().parents
    return any(map(path.samefile, readable_files(source)))
