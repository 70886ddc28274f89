"""How far the adapters are from gensim and pyemd: the figures of docs/migrating.md.

python benchmarks/agreement.py --data DIR

DIR/stsb/test.tsv is the STS Benchmark's test part: a header, then a score and two texts on each line.
"""

import argparse
import sys
from pathlib import Path

import numpy as np
import pyemd
import spacy
from gensim.models import KeyedVectors
from gensim.similarities import WmdSimilarity
from scipy.spatial.distance import cdist

from wordmover.integrations import gensim as our_gensim
from wordmover.integrations import pyemd as our_pyemd

CASES = 1000


def read_pairs(path: Path, nlp) -> list[list[list[str]]]:
    lines = path.read_text(encoding="utf-8").split("\n")[1 : CASES + 1]
    return [
        [[token.text for token in nlp.tokenizer(text)] for text in line.split("\t")[1:]] for line in lines
    ]


def keyed_vectors(nlp, pairs) -> KeyedVectors:
    words = sorted({word for a, b in pairs for word in a + b if nlp.vocab.has_vector(word)})
    keyed = KeyedVectors(nlp.vocab.vectors_length)
    keyed.add_vectors(words, np.array([nlp.vocab.get_vector(word) for word in words]))
    return keyed


def against_gensim(keyed: KeyedVectors, pairs):
    for norm in (True, False):
        yield (
            f"gensim wmdistance, norm={norm}",
            [our_gensim.wmdistance(keyed, a, b, norm) for a, b in pairs],
            [keyed.wmdistance(a, b, norm) for a, b in pairs],
        )
    corpus, queries = [a for a, _ in pairs], [b for _, b in pairs[::100]]
    ours, theirs = our_gensim.WmdSimilarity(corpus, keyed), WmdSimilarity(corpus, keyed)[queries]
    yield "gensim WmdSimilarity", ours[queries], theirs
    ours.num_best = 10
    yield "gensim WmdSimilarity, num_best=10", np.array(ours[queries])[..., 1], -np.sort(-theirs)[:, :10]


def metric_problems():
    """Euclidean costs among 2 to 50 points. Every other problem has unequal totals."""
    random = np.random.default_rng(0)
    for number in range(CASES):
        points = random.random((random.integers(2, 51), 3))
        a, b = random.dirichlet(np.ones(len(points)), 2)
        yield a, b * random.uniform(0.5, 2) if number % 2 else b, cdist(points, points)


def against_pyemd():
    problems = list(metric_problems())
    ours = [our_pyemd.emd(*problem) for problem in problems]
    for backend in ("pot", "cpp"):
        yield f"pyemd emd, backend={backend}", ours, [pyemd.emd(*p, backend=backend) for p in problems]
    random = np.random.default_rng(0)
    samples = [(random.normal(size=200), random.normal(0.5, 2, size=150)) for _ in range(CASES)]
    yield "pyemd emd_samples", *([module.emd_samples(*s) for s in samples] for module in (our_pyemd, pyemd))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--data", type=Path, required=True)
    nlp = spacy.load("en_core_web_lg", enable=[])
    pairs = read_pairs(parser.parse_args().data / "stsb/test.tsv", nlp)
    agreed = True
    for title, ours, theirs in [*against_gensim(keyed_vectors(nlp, pairs), pairs), *against_pyemd()]:
        gap = np.abs(np.subtract(ours, theirs)).max()
        print(f"{title:36} {np.size(ours):6,} values, largest difference {gap:.1e}")
        agreed &= gap <= (1e-4 if "cpp" in title else 1e-6)  # pyemd's C++ rounds to a millionth of each total
    sys.exit(not agreed)


if __name__ == "__main__":
    main()
