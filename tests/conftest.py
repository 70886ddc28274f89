import os
import shutil
from collections import defaultdict
from dataclasses import replace

import pytest
from helpers import need, need_that

import wordmover as wm
from wordmover._index import intake
from wordmover._index.storage import record_file
from wordmover._recipes import encoding
from wordmover._search import exhaustive, tuning
from wordmover._support import jit, scratch

jit.checks_types = True
# Otherwise the way that a test searches would depend on what is compiled already.
tuning.ACTIVE = replace(tuning.ACTIVE, exhaustive_cells=0)
os.environ["WORDMOVER_QUIET"] = "1"  # or what a test sees on standard error would depend on its speed
os.environ["POT_BACKEND_DISABLE_PYTORCH"] = "1"  # the oracle would load it into every worker

TIERS = {"common_words": 64, "full_lists": 32, "lists_per_pass": 6}  # most words are rare, and have no list


def pytest_collection_modifyitems(items):
    """Forking is slow once a worker holds models, so the files that fork go first. So do the longest."""
    first = ["test_crashes.py", "test_load.py", "test_packaging.py", "test_near_words.py"]
    items.sort(key=lambda item: first.index(item.path.name) if item.path.name in first else len(first))


@pytest.fixture
def tune(monkeypatch):
    """Changes the search's tuning for one test."""

    def change(**settings):
        monkeypatch.setattr(tuning, "ACTIVE", replace(tuning.ACTIVE, **settings))
        monkeypatch.setattr(scratch, "_idle", defaultdict(list))  # workspaces of the earlier sizes

    return change


@pytest.fixture
def small_segments(monkeypatch, tune):
    """A few hundred texts then behave as millions do."""
    monkeypatch.setattr(encoding, "_BATCH_CHARACTERS", 1500)
    monkeypatch.setattr(intake, "_ROWS_AT_ONCE", 50)
    monkeypatch.setattr(record_file, "_FULL_TEXTS", 70)
    tune(segment_entries=500, shared_entries=200, **TIERS)


@pytest.fixture(
    params=["every pair", "own words", "postings", "postings, rare words", "scan", "scan, rare words"]
)
def first_stage(request, tune, monkeypatch):
    """Steers a small index to each way of searching its bags."""
    if request.param == "every pair":
        monkeypatch.setattr(exhaustive, "is_compiled", lambda kernel: False)
        monkeypatch.setattr(exhaustive, "_cells_solved", 0)
        tune(exhaustive_cells=10**18)
    elif request.param == "own words":
        tune(shared_entries=10**9)
    else:
        tune(shared_entries=1, few_postings=-(10**9) if "scan" in request.param else 10**9)
    if "rare" in request.param:
        tune(fine_words=20, **TIERS)


@pytest.fixture(scope="session")
def mover():
    return wm.Mover()


@pytest.fixture(scope="module")
def browser():
    need("playwright")
    need_that(shutil.which("chromium"), "chromium")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        yield browser
        browser.close()
