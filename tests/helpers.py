"""What tests in several folders share."""

import importlib.util
import os
from pathlib import Path

import pytest

STORED = Path(__file__).with_name("stored")  # what earlier releases wrote
PHONE = {"viewport": {"width": 375, "height": 667}, "has_touch": True, "is_mobile": True}


def need(name):
    """Skip unless this module is installed. A program of the same name on the PATH does not count."""
    need_that(importlib.util.find_spec(name), name)


def need_that(is_installed, name):
    """Skip for want of something. With WORDMOVER_TEST_ALL set, fail instead."""
    if is_installed:
        return
    if os.environ.get("WORDMOVER_TEST_ALL"):
        pytest.fail(f"{name} is not installed")
    pytest.skip(f"{name} is not installed", allow_module_level=True)


def texts(tab, selector):
    """The texts of a browser tab's elements."""
    return tab.locator(selector).all_text_contents()


def read_pairs(source, left, right):
    """What a table of pairs says, by the ids of the two tables."""
    from wordmover._matching.ground_truth import labelled_places
    from wordmover._tables.corpus import THING_NAMES, open_corpus

    own, other = (open_corpus(each, preferred=THING_NAMES) for each in (left, right))
    return {
        (own.ids[a], other.ids[b]): label for (a, b), label in labelled_places(source, own, other).items()
    }
