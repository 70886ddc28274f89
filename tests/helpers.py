"""What tests in several folders share."""

import importlib.util
import os
import shutil

import pytest


def need(name):
    """Skip unless this module or program is installed. With WORDMOVER_TEST_ALL set, fail instead."""
    if shutil.which(name) or importlib.util.find_spec(name):
        return
    if os.environ.get("WORDMOVER_TEST_ALL"):
        pytest.fail(f"{name} is not installed")
    pytest.skip(f"{name} is not installed", allow_module_level=True)
