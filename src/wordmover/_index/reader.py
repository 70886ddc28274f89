"""Following a store from one committed state to the next."""

import json
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any, TypeVar

from wordmover._index.snapshot import Snapshot, Stale
from wordmover._index.storage.catalog import damaged, new_name
from wordmover._index.storage.saved_recipe import Overrides, describe, needs_trial, restore
from wordmover._index.storage.stores import FolderStore, Store, drafting
from wordmover._mover.recipe import Recipe

Result = TypeVar("Result")


class Reader:
    """`recipe` belongs to the index of this `identity`. For any other, it is restored from the folder."""

    def __init__(
        self,
        store: Store,
        recipe: Recipe | None = None,
        identity: str = "",
        overrides: Overrides | None = None,
    ) -> None:
        self.store, self._overrides = store, overrides or Overrides()
        self._recipes = {identity: recipe} if recipe else {}
        self._latest: Snapshot | None = None

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_latest": None}

    def read(self, job: Callable[[Snapshot], Result]) -> Result:
        """Run a job on the current state, and again if a writer took away what it needed."""
        stamp = self._stamp()
        while True:
            try:
                return job(self._snapshot(stamp))
            except (Stale, FileNotFoundError, ValueError) as error:
                if stamp != (stamp := self._stamp()):
                    continue
                if isinstance(error, Stale):
                    raise damaged(self.store.name, "texts are missing from it") from None
                raise

    def current(self) -> Snapshot:
        return self.read(lambda snapshot: snapshot)

    @property
    def cores(self) -> int:
        return (self._latest or self.current()).recipe.cores

    def _stamp(self) -> str:
        if self._latest is None:
            with self.store.catalog() as catalog:
                self.store.check_version(catalog)
        return self.store.stamp()

    def _snapshot(self, stamp: str) -> Snapshot:
        latest = self._latest
        if latest is None or latest.stamp != stamp:
            self._latest = latest = self._load(stamp)
        latest.check_files()
        return latest

    def _load(self, stamp: str) -> Snapshot:
        with self.store.catalog() as catalog:
            self.store.check_version(catalog)
            if catalog.document("state") != stamp:
                raise Stale
            state = catalog.state()
            removed, recipe = catalog.removed(state), self._recipes.get(state.identity)
            saved = {} if recipe else json.loads(catalog.document("mover"))
        if recipe:
            return Snapshot(self.store, stamp, removed, recipe, self._latest)
        folder = Path(str(self.store.name)).parent
        snapshot = Snapshot(self.store, stamp, removed, restore(saved, folder, self._overrides))
        if needs_trial(saved, snapshot.recipe) and not snapshot.recipe_reproduces_texts():
            raise ValueError(
                f"This model or tokenizer gives other vectors than those in {folder}. "
                "Pass the ones that the index was built with, or build it again."
            )
        self._recipes = {state.identity: snapshot.recipe}
        return snapshot


def save_copy(snapshot: Snapshot, folder: Path) -> None:
    with drafting(folder) as draft:
        snapshot.store.copy_catalog(draft)
        segments = [draft.keep(segment.arrays, "segment") for segment in snapshot.segments.values()]
        vocabulary = draft.keep(snapshot.shared.arrays, "vocabulary") if snapshot.shared else None
        with draft.catalog(write=True) as catalog:
            if catalog.document("state") != snapshot.stamp:
                raise Stale
            catalog.discard_uncommitted(snapshot.state)
            catalog.commit(
                replace(snapshot.state, identity=new_name(), segments=segments, vocabulary=vocabulary)
            )
        record_recipe(draft, snapshot.recipe)


def record_recipe(draft: FolderStore, recipe: Recipe) -> None:
    description = describe(recipe, draft.folder)
    with draft.catalog(write=True) as catalog:
        catalog.put_document("mover", description)
