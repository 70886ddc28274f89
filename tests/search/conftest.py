import pytest

from wordmover._index import writing
from wordmover._mover import encoding


@pytest.fixture
def small_segments(monkeypatch):
    """A few hundred texts then behave as millions do."""
    monkeypatch.setattr(encoding, "_BATCH_CHARACTERS", 1500)
    monkeypatch.setattr(writing, "_FULL_ENTRIES", 500)
    monkeypatch.setattr(writing, "_ROWS_A_TRANSACTION", 50)
