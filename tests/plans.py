"""Plans of every size and shape, on seeded vectors, for the tests of pages and of plots."""

import numpy as np
import pytest

import wordmover as wm

CHINESE = ["女孩", "头发", "女子", "发型"]
MARKUP = [
    "<script>window.ran=1</script>",
    '"><img/src=x.png/onerror=window.ran=1>',
    "&amp;",
    "$x^$",
    r"$\no$",
]


@pytest.fixture(scope="session")
def vectors():
    random = np.random.default_rng(0)
    letters = list("abcdefghilmnoprstuw")
    made_up = ["".join(random.choice(letters, random.integers(5, 11))) for _ in range(600)]
    table = {
        word: random.normal(size=12) for word in [*made_up, *CHINESE, *MARKUP, "cat", "sat", "mat", "the"]
    }
    for word, like in [("kitten", "cat"), ("rested", "sat"), ("rug", "mat")]:
        table[word] = table[like] + 0.2 * random.normal(size=12)
    return table


@pytest.fixture(scope="session")
def explain(vectors):
    return lambda a, b, **options: wm.Mover(vectors, **options).explain(a, b)


@pytest.fixture(scope="session")
def sized(vectors, explain):
    """Explains two texts of so many distinct words."""
    words = list(vectors)
    return lambda size, **options: explain(
        " ".join(words[:size]), " ".join(words[300 : 300 + size]), **options
    )


@pytest.fixture(scope="session")
def marked_up(explain):
    return explain([*MARKUP[:2], MARKUP[3], "<b>unknown</b>"], [MARKUP[2], MARKUP[4]])


@pytest.fixture(scope="session")
def wordless(explain):
    with pytest.warns(wm.WordMoverWarning):
        return explain("cat sat", "zzz")
