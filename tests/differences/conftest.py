import pytest

import wordmover as wm


@pytest.fixture(scope="session")
def mover():
    return wm.Mover()
