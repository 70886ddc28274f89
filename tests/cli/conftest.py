"""A small vector file, an oracle for it, and the command run in this process."""

import json
import sys
from typing import NamedTuple

import numpy as np
import ot
import pytest

from wordmover._cli import main

WORDS = ["the", "dog", "puppy", "cat", "kitten", "runs", "sprints", "sleeps", "naps", "rain", "falls", "snow"]
ALIKE = {"puppy": "dog", "kitten": "cat", "sprints": "runs", "naps": "sleeps", "snow": "rain"}
CORPUS = """\
id,text,topic,year
007,the dog runs,dogs,2020
008,puppy sprints,dogs,2021
009,the cat sleeps,cats,2020
010,kitten naps,cats,2021
011,rain falls,weather,2020
012,runs the dog,dogs,2022
"""


class Result(NamedTuple):
    status: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out, parse_constant=lambda name: pytest.fail(f"{name} is not JSON"))

    @property
    def rows(self):
        header, *rows = (line.split("\t") for line in self.out.splitlines())
        return [dict(zip(header, row, strict=True)) for row in rows]


@pytest.fixture(scope="session")
def vectors():
    rng = np.random.default_rng(0)
    table = {word: rng.normal(size=8) for word in WORDS}
    table |= {word: table[other] + 0.2 * table[word] for word, other in ALIKE.items()}
    return {word: np.round(64 * vector) / 64 for word, vector in table.items()}  # exact in float32


@pytest.fixture(scope="session")
def oracle(vectors):
    def distance(a, b, metric="wrd", normalize=True, weights=None):
        sides = []
        for text in (a, b):
            points = np.array([vectors[word] for word in text.split()])
            norms = np.linalg.norm(points, axis=1)
            mass = np.array([(weights or {}).get(word, 1.0) for word in text.split()])
            mass = mass * norms if metric == "wrd" else mass
            sides.append((mass / mass.sum(), points / norms[:, None] if normalize else points))
        (mass_a, x), (mass_b, y) = sides
        cost = np.linalg.norm(x[:, None] - y, axis=2)
        return pytest.approx(ot.emd2(mass_a, mass_b, cost**2 / 2 if metric == "wrd" else cost), abs=1e-6)

    return distance


@pytest.fixture(scope="session")
def model(tmp_path_factory, vectors):
    path = tmp_path_factory.mktemp("model") / "toy.vec"
    path.write_text("".join(f"{word} {' '.join(map(str, vector))}\n" for word, vector in vectors.items()))
    return path


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch, model):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))
    (tmp_path / "corpus.csv").write_text(CORPUS)
    return tmp_path


@pytest.fixture
def run(capsys, monkeypatch, model):
    """Run a command line. MODEL in it stands for --model and the small vector file."""

    def call(line, *arguments, status=0, terminal=False):
        words = [
            each for word in line.split() for each in (["--model", str(model)] if word == "MODEL" else [word])
        ]
        with monkeypatch.context() as patch:
            patch.setenv("COLUMNS", "80")
            patch.setenv("TERM", "dumb")
            patch.setattr(sys.stdout, "isatty", lambda: terminal)
            result = Result(main([*words, *arguments]), *capsys.readouterr())
        assert result.status == status, result.err
        return result

    return call
