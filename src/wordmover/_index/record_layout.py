"""Which record files a write keeps, merges and creates."""

from collections.abc import Iterable
from itertools import chain
from typing import NamedTuple

from wordmover._index.storage.record_file import RecordFile, files_of
from wordmover._index.storage.stores import Store
from wordmover._support.arrays import Ints


class _Run(NamedTuple):
    """Consecutive files that will be merged into one."""

    files: list[RecordFile]
    fullness: float  # as a share of a full file, counting only texts that are not removed


def arrange(store: Store, files: Iterable[RecordFile], removed: Ints) -> list[RecordFile]:
    """Store the files of the next state, without the removed texts.

    As with segments, a file is merged with the next while it is at most twice that one's size. This keeps
    the files few, and rewrites each text only a logarithmic number of times.
    """
    runs: list[_Run] = []
    for file in files:
        live_share = 1 - len(file.among(removed)) / len(file.serials)
        run = _Run([file], file.fullness * live_share)
        while runs and runs[-1].fullness <= min(2 * run.fullness, 1 - run.fullness):
            before = runs.pop()
            run = _Run(before.files + run.files, before.fullness + run.fullness)
        if run.fullness > 0:
            runs.append(run)
    arranged = []
    for run in runs:
        records = chain.from_iterable(file.records(removed) for file in run.files)
        new = files_of(records) if len(run.files) > 1 else [run.files[0].without(removed)]
        arranged += [stored(store, file) for file in new]
    return arranged


def stored(store: Store, file: RecordFile) -> RecordFile:
    if file.entry:
        return file
    entry = store.keep(file.arrays, "records")
    return RecordFile(store.load(entry), entry)
