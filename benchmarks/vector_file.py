"""Open a GoogleNews-sized word2vec file with wordmover and with gensim, each in a fresh process.

python benchmarks/vector_file.py [--words 3000000] [--text] [--scratch DIR]

The full size needs 7.5 GB of disk. Private memory leaves out mapped files; it is read on Linux only.
"""

import argparse
import os
import tempfile
import threading
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

import numpy as np

DIMENSIONS = 300


def word(number: int) -> str:
    return f"word_{number}"


def generate(path: Path, words: int, text: bool) -> None:
    random, numbers = np.random.default_rng(0), " ".join(["%.6f"] * DIMENSIONS)
    with path.open("wb") as file:
        file.write(f"{words} {DIMENSIONS}\n".encode())
        for start in range(0, words, 10_000):
            block = random.standard_normal((min(10_000, words - start), DIMENSIONS), np.float32)
            for number, row in enumerate(block, start):
                vector = (numbers % tuple(row.tolist())).encode() if text else row.tobytes()
                file.write(word(number).encode() + b" " + vector + b"\n")
        os.fsync(file.fileno())


def with_wordmover(path: Path, words: list[str]) -> np.ndarray:
    from wordmover._mover.mover import Mover, recipe_of

    return recipe_of(Mover(path)).model.vectors(words)


def with_gensim(path: Path, words: list[str]) -> np.ndarray:
    from gensim.models import KeyedVectors

    return KeyedVectors.load_word2vec_format(path, binary=path.suffix == ".bin")[words]


def private_megabytes() -> float:
    status = Path("/proc/self/status")
    return int(status.read_text().partition("RssAnon:")[2].split()[0]) / 1000 if status.exists() else np.nan


def measure(load, path: Path, words: list[str]) -> tuple[float, float, np.ndarray]:
    """Seconds, imports included; the peak of private memory; and the words' vectors."""
    samples, done = [private_megabytes()], threading.Event()

    def watch() -> None:
        while not done.wait(0.02):
            samples.append(private_megabytes())

    threading.Thread(target=watch, daemon=True).start()
    start = time.perf_counter()
    vectors = load(path, words)
    seconds = time.perf_counter() - start
    done.set()
    return seconds, max(*samples, private_megabytes()), vectors


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--words", type=int, default=3_000_000)
    parser.add_argument("--text", action="store_true", help="the text format, not the binary one")
    parser.add_argument("--scratch", help="where to write; the system's temporary folder by default")
    options = parser.parse_args()
    words = [word(number) for number in np.linspace(0, options.words - 1, 100, dtype=int)]
    runs = {
        "gensim, every start": with_gensim,
        "wordmover, first start": with_wordmover,
        "wordmover, later start": with_wordmover,
    }
    with tempfile.TemporaryDirectory(dir=options.scratch) as scratch:
        os.environ["WORDMOVER_CACHE"] = scratch
        path = Path(scratch) / ("vectors.txt" if options.text else "vectors.bin")
        generate(path, options.words, options.text)
        print(f"{options.words:,} × {DIMENSIONS}, {path.stat().st_size / 1e9:.2f} GB")
        answers = []
        for name, load in runs.items():
            with ProcessPoolExecutor(1, get_context("spawn")) as pool:
                seconds, megabytes, vectors = pool.submit(measure, load, path, words).result()
            print(f"{name:24}{seconds:8.2f} s{megabytes:8.0f} MB private", flush=True)
            answers.append(vectors)
            np.testing.assert_array_equal(vectors, answers[0])


if __name__ == "__main__":
    main()
