import pytest

from wordmover._index import intake, layout
from wordmover._index.storage import record_file
from wordmover._mover import encoding
from wordmover._search import near_words, task, vocabulary

TIERS = {"_COMMON_WORDS": 64, "_FULL_LISTS": 32, "_AT_ONCE": 6}  # most words are rare, and have no list


def patch(monkeypatch, module, settings):
    for name, value in settings.items():
        monkeypatch.setattr(module, name, value)


@pytest.fixture
def small_segments(monkeypatch):
    """A few hundred texts then behave as millions do."""
    patch(monkeypatch, encoding, {"_BATCH_CHARACTERS": 1500})
    patch(monkeypatch, intake, {"_ROWS_AT_ONCE": 50})
    patch(monkeypatch, record_file, {"_FULL_TEXTS": 70})
    patch(monkeypatch, layout, {"_FULL_ENTRIES": 500, "_SHARED_ENTRIES": 200})
    patch(monkeypatch, near_words, TIERS)


@pytest.fixture(params=["own words", "postings", "postings, rare words", "scan", "scan, rare words"])
def first_stage(request, monkeypatch):
    """Steers a small index to each way of bounding its bags."""
    if request.param != "own words":
        patch(monkeypatch, layout, {"_SHARED_ENTRIES": 1})
    if "rare" in request.param:
        patch(monkeypatch, vocabulary, {"_FINE_WORDS": 20})
        patch(monkeypatch, near_words, TIERS)
    if "scan" in request.param:
        patch(monkeypatch, task, {"_FEW_POSTINGS": -(10**9)})
    if "postings" in request.param:
        patch(monkeypatch, task, {"_FEW_POSTINGS": 10**9})
