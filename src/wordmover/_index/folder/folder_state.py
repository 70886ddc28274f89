"""The folder that an index syncs with, and what it knows of each file there."""

from collections.abc import Collection
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from wordmover._documents.listing import matches
from wordmover._index.snapshot import Snapshot
from wordmover._index.storage.catalog import State
from wordmover._index.storage.json_file import json_in, keep_json

# Increase this when the way files are read or split changes. The next sync then reads them all again.
NEWEST_READERS = 2


class FileState(NamedTuple):
    """A file as it was last read. With no stamp, the next sync reads it again."""

    stamp: str = ""
    digest: str = ""  # of the text that the index has
    fault: str = ""  # why the file with this stamp could not be read


@dataclass
class FolderState:
    folder: str | None = None  # documents are named by their paths below it
    include: list[str] = field(default_factory=list)
    exclude: list[str] = field(default_factory=list)
    encoding: str = "utf-8"
    files: dict[str, FileState] = field(default_factory=dict)
    readers: int = NEWEST_READERS

    def wants(self, name: str) -> bool:
        return not matches(name, self.exclude) and (not self.include or matches(name, self.include))

    def forget(self, changed: Collection[str], left: Collection[str]) -> None:
        """Record that these documents were replaced or removed outside a sync.

        Those in `left` are still in the index, and are marked so that the next sync reads them again.
        """
        for name in self.files.keys() & changed:
            if name in left:
                self.files[name] = FileState()
            else:
                del self.files[name]


def folder_state_of(snapshot: Snapshot) -> FolderState:
    """Return a copy, which the caller may change."""
    if not (entry := snapshot.state.documents):
        return FolderState()
    fields = {"readers": 1} | json_in(snapshot.files[entry["name"]])  # format 3 has no such key
    fields["files"] = {name: FileState(*seen) for name, seen in fields["files"].items()}
    return FolderState(**fields)


def with_folder_state(snapshot: Snapshot, state: State, followed: FolderState) -> State:
    return replace(state, documents=keep_json(snapshot.store, vars(followed), "documents"))
