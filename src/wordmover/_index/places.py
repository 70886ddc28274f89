"""The location of a hit in its document."""

from wordmover._index.querying import Hit
from wordmover._tables.cells import cell_text


def place_in_document(hit: Hit) -> str:
    """Return a passage's headings and its page, or "" if it has neither."""
    if "document" not in hit.columns:
        return ""
    section = hit.columns.get("section") or hit.columns.get("heading")
    page = hit.columns.get("page")
    return " · ".join(filter(None, [cell_text(section), f"page {page}" if page else ""]))
