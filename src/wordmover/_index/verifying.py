"""Reading every file of a state afresh, to find damage."""

import json

from wordmover._index.snapshot import Snapshot
from wordmover._index.storage.catalog import Stale, verify_catalog
from wordmover._index.storage.format_1 import migrated_records
from wordmover._index.storage.stores import FolderStore
from wordmover._recipes.saved_recipe import check_model_files
from wordmover._support.errors import DamageError


def verify(snapshot: Snapshot) -> None:
    store = snapshot.store
    catalog = snapshot.catalog
    if not isinstance(store, FolderStore):
        return
    for entry in catalog.state.files:
        try:
            list(store.load(entry).values())  # each array is checked as it is read
        except FileNotFoundError:
            if entry in store.read().state.files:  # or else a writer has replaced it meanwhile
                raise
    verify_catalog(store.name)
    if catalog.version == 1:
        migrated_records(store.name, catalog)
    try:
        check_model_files(json.loads(catalog.mover), store.folder)
    except (DamageError, FileNotFoundError):
        if store.read().state.identity != catalog.state.identity:  # the index was replaced meanwhile
            raise Stale from None
        raise
