import re
from pathlib import Path

import numpy as np
import pytest


@pytest.fixture(scope="session")
def texts():
    return (Path(__file__).parents[2] / "examples/sample.txt").read_text(encoding="utf-8").splitlines()


@pytest.fixture(scope="session")
def documents(texts):
    """Token lists, with their letter case and punctuation."""
    return [re.findall(r"\w+|\S", text) for text in texts]


@pytest.fixture(scope="session")
def vectors(documents):
    words = sorted({token for document in documents for token in document})
    return dict(zip(words, np.random.default_rng(0).normal(size=(len(words), 13)), strict=True))
