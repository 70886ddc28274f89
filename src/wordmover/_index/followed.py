"""The folder that an index follows, and what it knows of each file there."""

from collections.abc import Collection
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from wordmover._index.snapshot import Snapshot
from wordmover._index.storage.catalog import State
from wordmover._index.storage.json_file import json_in, keep_json
from wordmover._io.listing import matches


class Seen(NamedTuple):
    """A file as it was last read. With no stamp, the next sync reads it again."""

    stamp: str = ""
    digest: str = ""  # of the text that the index has
    fault: str = ""  # why the file with this stamp could not be read


@dataclass
class Followed:
    folder: str | None = None  # documents are named by their paths below it
    include: list[str] = field(default_factory=list)
    exclude: list[str] = field(default_factory=list)
    encoding: str = "utf-8"
    files: dict[str, Seen] = field(default_factory=dict)

    def wants(self, name: str) -> bool:
        return not matches(name, self.exclude) and (not self.include or matches(name, self.include))

    def forget(self, changed: Collection[str], left: Collection[str]) -> None:
        """Note that these documents were changed by other means than a sync. Some may be `left`."""
        for name in self.files.keys() & changed:
            if name in left:
                self.files[name] = Seen()
            else:
                del self.files[name]


def followed_by(snapshot: Snapshot) -> Followed:
    """Return a copy, which the caller may change."""
    if not (entry := snapshot.state.documents):
        return Followed()
    fields = json_in(snapshot.files[entry["name"]])
    return Followed(**fields | {"files": {name: Seen(*seen) for name, seen in fields["files"].items()}})


def following(snapshot: Snapshot, state: State, followed: Followed) -> State:
    return replace(state, documents=keep_json(snapshot.store, vars(followed), "documents"))
