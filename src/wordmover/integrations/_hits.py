"""A hit's metadata in the form that retrieval frameworks pass on."""

from typing import Any

from wordmover._index.querying import Hit
from wordmover._tables.cells import to_json
from wordmover._tables.column_names import fresh_names


def metadata_of(hit: Hit, **ours: Any) -> dict[str, Any]:
    """The hit's columns as JSON, plus our fields. A field gets a suffix (`id_2`) if its name is taken."""
    columns: dict[str, Any] = to_json(hit.columns)
    return columns | dict(zip(fresh_names(list(ours), list(columns)), ours.values(), strict=True))
