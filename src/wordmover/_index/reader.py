"""Following a store from one committed state to the next."""

import json
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from typing import Any, NoReturn, TypeVar

from wordmover._index.snapshot import Snapshot
from wordmover._index.storage.catalog import Stale
from wordmover._index.storage.stores import FolderStore, Store
from wordmover._recipes.recipe import Recipe
from wordmover._recipes.saved_recipe import Overrides, needs_trial, restore
from wordmover._support.errors import damaged

Output = TypeVar("Output")


class Reader:
    """Gives the last committed state of a store, loading it again when it has changed.

    The given `recipe` is used while the index has this `identity`. If another index replaces it, that one's
    recipe is restored from the folder.
    """

    def __init__(
        self,
        store: Store,
        recipe: Recipe | None = None,
        identity: str = "",
        overrides: Overrides | None = None,
    ) -> None:
        self.store = store
        self._overrides = overrides or Overrides()
        self._recipes = {identity: recipe} if recipe else {}
        self._latest: tuple[object, Snapshot | None] = None, None  # the store's stamp, and its snapshot

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_latest": (None, None)}

    def current(self) -> Snapshot:
        return self.read(lambda snapshot: snapshot)

    def read(self, job: Callable[[Snapshot], Output]) -> Output:
        """Run a job on the last committed state.

        It is retried only if a concurrent commit removed files that it had yet to open.
        """
        while True:
            stamp = self.store.stamp()
            is_open = False
            try:
                snapshot = self._snapshot(stamp)
                is_open = True
                return job(snapshot)
            except Stale:
                if self.store.stamp() == stamp:
                    raise damaged(self.store.name, "it does not match the files beside it") from None
            except (FileNotFoundError, ValueError):
                if is_open or self.store.stamp() == stamp:
                    raise

    def read_long(self, job: Callable[[Snapshot], Output]) -> Output:
        """Run a job as `read` does, but keep writers from deleting the state's segments until it ends."""

        def held(snapshot: Snapshot) -> Output:
            with ExitStack() as stack:
                self._hold(snapshot, stack)
                return job(snapshot)

        return self.read(held)

    @contextmanager
    def pinned(self) -> Iterator["Reader"]:
        """Yield a reader that stays at the last committed state."""

        def pin(snapshot: Snapshot) -> tuple[Reader, ExitStack]:
            with ExitStack() as stack:
                self._hold(snapshot, stack)
                return _Pinned(snapshot), stack.pop_all()

        reader, stack = self.read(pin)
        with stack:
            yield reader

    @contextmanager
    def writing(self) -> Iterator[Snapshot]:
        """Take the write lock, and yield the state that the write starts from."""
        self.store.stamp()  # raises if the index is missing, before any lock file is created
        with self.store.writing():
            yield self.current()

    @property
    def cores(self) -> int:
        return (self._latest[1] or self.current()).recipe.cores

    def _hold(self, snapshot: Snapshot, stack: ExitStack) -> None:
        try:
            stack.enter_context(self.store.holding(snapshot.state))
        except FileNotFoundError:
            if self.store.read().state != snapshot.state:
                raise Stale from None
            raise

    def _snapshot(self, stamp: object) -> Snapshot:
        known, latest = self._latest
        if latest is None or known != stamp:
            latest = self._load(latest)
            self._latest = stamp, latest
        latest.check_files()
        return latest

    def _load(self, previous: Snapshot | None) -> Snapshot:
        store = self.store
        catalog = store.read()
        loaded = previous.files if previous else {}
        # Open the files first. Loading the model is slow, and a writer could delete them in the meantime.
        files = {each["name"]: loaded.get(each["name"]) or store.load(each) for each in catalog.state.files}
        if recipe := self._recipes.get(catalog.state.identity):
            return Snapshot(store, catalog, files, recipe, previous)
        assert isinstance(store, FolderStore)
        saved = json.loads(catalog.mover)
        snapshot = Snapshot(store, catalog, files, restore(saved, store.folder, self._overrides))
        if needs_trial(saved, snapshot.recipe) and not snapshot.recipe_reproduces_texts():
            raise ValueError(
                f"This model or tokenizer gives other vectors than those in {store.folder}. "
                "Pass the ones that the index was built with, or build it again."
            )
        self._recipes = {catalog.state.identity: snapshot.recipe}
        return snapshot


class _Pinned(Reader):
    def __init__(self, snapshot: Snapshot) -> None:
        super().__init__(snapshot.store)
        self._state = snapshot

    def __getstate__(self) -> NoReturn:
        raise TypeError(
            "A job's result holds one state of its index, so it cannot be pickled. Pickle its tables."
        )

    def read(self, job: Callable[[Snapshot], Output]) -> Output:
        self._state.check_files()
        return job(self._state)

    def _hold(self, snapshot: Snapshot, stack: ExitStack) -> None:
        """Do nothing, since the files were locked when the state was pinned."""

    def writing(self) -> NoReturn:
        raise TypeError("A pinned index cannot be changed.")
