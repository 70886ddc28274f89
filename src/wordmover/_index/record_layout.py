"""Which files of records a write leaves, merges and makes."""

from collections.abc import Iterable
from itertools import chain
from typing import NamedTuple

from wordmover._index.storage.record_file import RecordFile, files_of
from wordmover._index.storage.stores import Store
from wordmover._support.arrays import Ints


class _Run(NamedTuple):
    """Consecutive files that will be merged into one."""

    files: list[RecordFile]
    fullness: float  # by their live texts


def arrange(store: Store, files: Iterable[RecordFile], removed: Ints) -> list[RecordFile]:
    """Store the files of the next state, without the removed texts.

    As with segments, a file joins the next while it is at most twice that one's size. So there are few files,
    and adds rewrite a text a logarithmic number of times.
    """
    runs: list[_Run] = []
    for file in files:
        run = _Run([file], file.fullness * (1 - len(file.among(removed)) / len(file.serials)))
        while runs and runs[-1].fullness <= min(2 * run.fullness, 1 - run.fullness):
            before = runs.pop()
            run = _Run(before.files + run.files, before.fullness + run.fullness)
        runs += [run] * (run.fullness > 0)
    arranged = []
    for run in runs:
        records = chain.from_iterable(file.records(removed) for file in run.files)
        new = files_of(records) if run.files[1:] else [run.files[0].without(removed)]
        arranged += [stored(store, file) for file in new]
    return arranged


def stored(store: Store, file: RecordFile) -> RecordFile:
    if file.entry:
        return file
    entry = store.keep(file.arrays, "records")
    return RecordFile(store.load(entry), entry)
