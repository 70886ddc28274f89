"""Storing a JSON value in a file of its own, when it is too large to rewrite with every catalog."""

import json
from collections.abc import Mapping
from typing import Any

import numpy as np

from wordmover._index.storage.catalog import FileEntry
from wordmover._index.storage.stores import Store
from wordmover._support.arrays import Array


def keep_json(store: Store, value: Any, kind: str) -> FileEntry:
    return store.keep({"json": np.frombuffer(json.dumps(value).encode(), np.uint8)}, kind)


def json_in(arrays: Mapping[str, Array]) -> Any:
    return json.loads(arrays["json"].tobytes())
