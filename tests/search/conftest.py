import pytest

from wordmover._index import layout, writing
from wordmover._mover import encoding
from wordmover._search import near_words


@pytest.fixture
def small_segments(monkeypatch):
    """A few hundred texts then behave as millions do: most words are rare, and most of those have no list."""
    monkeypatch.setattr(encoding, "_BATCH_CHARACTERS", 1500)
    monkeypatch.setattr(writing, "_ROWS_A_TRANSACTION", 50)
    for name, value in {"_FULL_ENTRIES": 500, "_SHARED_ENTRIES": 200}.items():
        monkeypatch.setattr(layout, name, value)
    for name, value in {"_COMMON_WORDS": 64, "_FULL_LISTS": 32, "_AT_ONCE": 5}.items():
        monkeypatch.setattr(near_words, name, value)
