"""Making an index's documents equal those of a folder, in one commit."""

from collections import deque
from collections.abc import Iterator, Sequence
from concurrent.futures import Executor
from dataclasses import dataclass, field
from itertools import chain
from pathlib import Path
from typing import Any, NamedTuple

from wordmover._documents.formats import DOCUMENT_SUFFIXES, read_document
from wordmover._documents.listing import (
    access_below,
    digest_of,
    leads_outside,
    matches,
    names_file,
    patterns_below,
    stamp_of,
    visible_names,
)
from wordmover._index import writing
from wordmover._index.folder.folder_state import NEWEST_READERS, FileState, FolderState, folder_state_of
from wordmover._index.new_rows import NewRow
from wordmover._index.passages import document_names, passage_columns
from wordmover._index.snapshot import Snapshot
from wordmover._recipes.encoding import words_of
from wordmover._support.errors import OptionError, Setting, warn
from wordmover._support.files import CATALOG
from wordmover._support.forks import cached_property
from wordmover._support.results import Result, Summary, SummaryTable
from wordmover._support.source import check_encoding
from wordmover._tables.arrow import valid_text
from wordmover._tables.folders import is_document


@dataclass(repr=False)
class Sync(Result):
    """What `Index.sync` did, or would do. Documents are named by their paths in the folder.

    Attributes:
        added, changed, removed: Lists of documents.
        skipped: For each file that could not be read, the reason. If it has changed, it is also `removed`.
        ignored: The files of kinds that are not read, such as pictures.
        unchanged: How many documents stay as they are.
    """

    added: list[str] = field(default_factory=list)
    changed: list[str] = field(default_factory=list)
    removed: list[str] = field(default_factory=list)
    skipped: dict[str, str] = field(default_factory=dict)
    ignored: list[str] = field(default_factory=list)
    unchanged: int = 0

    def _json(self) -> dict[str, Any]:
        return dict(vars(self))

    def summary(self) -> Summary:
        """Return a summary with the counts, and a row for each document that did not stay as it was."""
        kinds = "added", "changed", "removed", "skipped"
        counts = ", ".join(f"{len(getattr(self, kind)):,} {kind}" for kind in kinds)
        rows = [[kind, name] for kind in kinds for name in getattr(self, kind)]
        return Summary(
            [SummaryTable(f"{counts}, {self.unchanged:,} unchanged", ["action", "document"], rows)]
        )


class SyncOptions(NamedTuple):
    """None leaves a setting as the index remembers it."""

    folder: Path | None
    include: Sequence[str] | None
    exclude: Sequence[str] | None
    encoding: str | None
    split: int | None
    force: bool


def sync(snapshot: Snapshot, options: SyncOptions, dry_run: bool, executor: Executor | None) -> Sync:
    """Sync the index with a folder. The caller must hold the write lock, unless it is a dry run."""
    plan = _SyncPlan(snapshot, options)
    rows = plan.rows()
    if dry_run:
        deque(rows, maxlen=0)  # reading the rows completes the report
    elif (first := next(rows, None)) or plan.report.removed or plan.followed != plan.before:
        new = writing.NewTexts(chain([first] if first else [], rows), split=options.split, may_replace=True)
        new = new._replace(
            executor=executor, followed=plan.followed, removing=plan.report.removed, access=plan.access
        )
        snapshot.store.commit(writing.write(snapshot, new).catalog)
    for reason in plan.report.skipped.values():
        warn(f"Skipped: {reason}")
    return plan.report


class _SyncPlan:
    """The constructor lists the folder. `rows` reads the files, and completes `report` and `followed`."""

    def __init__(self, snapshot: Snapshot, options: SyncOptions) -> None:
        if snapshot.state.id_type == "int":
            raise ValueError(
                "Documents are named by their paths, so they cannot join an index of integer ids."
            )
        self._snapshot = snapshot
        self._split = options.split or snapshot.state.split
        self.before = folder_state_of(snapshot)
        self.report = Sync()
        self._folder, self._prefix, self.followed = _resolve_options(self.before, options)
        files = self.followed.files
        if self.before.folder is None:  # on a first sync, the index may already hold the folder's files
            files |= {
                name: FileState() for name in self._documents if name.lower().endswith(DOCUMENT_SUFFIXES[1:])
            }
        if self._split != snapshot.state.split or self.before.readers != NEWEST_READERS:
            files |= dict.fromkeys(files, FileState())
        if self.followed.encoding != self.before.encoding:
            files |= {name: FileState(digest=seen.digest) for name, seen in files.items()}
        self._paths = self._list(options.force)
        own = [name for name in files if name.startswith(self._prefix)]
        unlisted = tuple(name for name in self.report.skipped if name.endswith("/"))
        gone = [name for name in own if name not in self._paths and not name.startswith(unlisted)]
        if gone:
            self.report.removed = [name for name in gone if name in self._documents]
            if not options.force:
                self._check_removals(sum(name in self._documents for name in own))
        for name in gone:
            del files[name]

    def rows(self) -> Iterator[NewRow]:
        for name, path in self._paths.items():
            if self.before.folder and name not in self.followed.files and name in self._documents:
                reason = "the index has a document of that name from elsewhere. Remove that, or rename this."
                self.report.skipped[name] = f"{path}: {reason}"
                continue
            before = self.followed.files.get(name, FileState())
            seen, text = self._read(name, path, before)
            self.followed.files[name] = seen
            if seen.fault:
                self.report.skipped[name] = seen.fault
                if not seen.digest and name in self._documents:
                    self.report.removed.append(name)
            elif seen.digest == before.digest:
                self.report.unchanged += 1
            else:
                is_known = before.digest or name in self._documents
                (self.report.changed if is_known else self.report.added).append(name)
                yield name, text if self._split else text.rstrip(), {}

    @property
    def access(self) -> int:
        """The permission bits that the documents allow. Only a new index uses them."""
        is_new = not self._snapshot.state.next_serial
        return access_below(self._folder, map(Path, self._paths.values()) if is_new else ())

    @cached_property
    def _documents(self) -> set[str]:
        return document_names(self._snapshot)

    def _list(self, force: bool) -> dict[str, str]:
        """Return the path of each document, by its name."""
        folder = self._folder
        followed = self.followed
        paths = {}
        if (folder / CATALOG).exists():
            raise ValueError(f"{folder} is an index. Give the folder of the documents.")
        if not folder.exists():
            if force:
                return {}
            raise FileNotFoundError(
                f"There is no folder {folder}, so nothing was changed. Only force removes its documents."
            )

        def note_unreadable(above: str, error: OSError) -> None:
            name = self._prefix + valid_text(above)
            if not matches(name, followed.exclude):
                self.report.skipped[name] = f"{folder / above} cannot be listed: {error.strerror}."

        for own in visible_names(folder, note_unreadable):
            name = self._prefix + valid_text(own)
            if followed.wants(name):
                if not (is_document(own) or names_file(own, followed.include)):
                    self.report.ignored.append(name)
                elif leads_outside(folder / own, Path(followed.folder or folder)):
                    self.report.skipped[name] = f"{folder / own} is a link to a place outside the folder."
                else:
                    paths[name] = f"{folder}/{own}"
        return paths

    def _check_removals(self, count: int) -> None:
        """Raise if the sync would remove all `count` documents, or half of them when the folder is new."""
        removed = len(self.report.removed)
        is_new = self.followed.folder != self.before.folder
        if removed and (removed == count or (is_new and 2 * removed >= count)):
            origin = f", which came from {self.before.folder}" if is_new and self.before.folder else ""
            loss = f"Syncing with {self._folder} would remove {removed:,} of the {count:,} documents{origin}."
            raise OptionError(
                "force", f"{loss} Nothing was changed. If that is meant, give ", Setting("force", True), "."
            )

    def _read(self, name: str, path: str, before: FileState) -> tuple[FileState, str]:
        """Return a file's new state, and its text if it had to be read.

        An empty digest means that the index should hold no passages of the file.
        """
        stamp = ""
        try:
            stamp = stamp_of(path)
            if stamp == before.stamp:
                return before, ""
            text = read_document(path, self.followed.encoding)
            if not (self._split or passage_columns(self._snapshot)):
                # This raises for a text that is too long, so the file is skipped and the sync goes on.
                words_of(self._snapshot.recipe, text)
        except ValueError as error:
            reason = str(error) if path in str(error) else f"{path}: {error}"
            if isinstance(error, OptionError):
                reason += " One encoding serves all the plain files, so name it only if they all have it."
            return FileState(stamp, self._digest_if_unchanged(name, stamp), reason), ""
        except (OSError, ImportError) as error:  # these may be temporary, so the next sync tries again
            reason = f"{path}: {error.strerror}." if isinstance(error, OSError) else str(error)
            is_out_of_reach = not stamp and not isinstance(error, FileNotFoundError)
            digest = before.digest if is_out_of_reach else self._digest_if_unchanged(name, stamp)
            return FileState("", digest, reason), ""
        return FileState(stamp, digest_of(text)), text

    def _digest_if_unchanged(self, name: str, stamp: str) -> str:
        """Return an unreadable file's old digest, or "" if it has changed, so that its passages are removed.

        The old passages may contain the very words that were deleted from the file.
        """
        known = self.before.files.get(name, FileState())
        return known.digest if stamp and stamp == known.stamp and not known.fault else ""


def _resolve_options(before: FolderState, options: SyncOptions) -> tuple[Path, str, FolderState]:
    """Return the folder to list, the prefix of its documents' names, and the settings to remember."""
    if (folder := options.folder or (Path(before.folder) if before.folder else None)) is None:
        raise OptionError("folder", "This index follows no folder yet, so give one.")
    if folder.is_file():
        raise NotADirectoryError(f"{folder} is a file. Sync its folder, or add it as a single document.")
    root = Path(before.folder) if before.folder and folder.is_relative_to(before.folder) else folder
    prefix = "" if root == folder else valid_text(f"{folder.relative_to(root).as_posix()}/")
    include, exclude = before.include, before.exclude
    if options.include is not None:
        include = patterns_below(root, _as_list(options.include))
    if options.exclude is not None:  # new exclusions add to the old ones, so excluded files stay out
        given = _as_list(options.exclude)
        kept = exclude if given and "" not in given else []
        exclude = list(dict.fromkeys([*kept, *patterns_below(root, given)]))
    encoding = options.encoding or before.encoding
    check_encoding(encoding)
    return folder, prefix, FolderState(str(root), include, exclude, encoding, dict(before.files))


def _as_list(patterns: Sequence[str]) -> list[str]:
    return [patterns] if isinstance(patterns, str) else list(patterns)
