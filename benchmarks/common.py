"""Data, vectors and timing, the same for us and for every peer."""

import argparse
import gc
import gzip
import json
import multiprocessing
import re
import time
from concurrent.futures import ProcessPoolExecutor
from functools import cache
from pathlib import Path

import numpy as np
from threadpoolctl import threadpool_limits


def arguments(description, *parts, work=False):
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--data", type=Path, required=True, help="the folder of public data sets")
    if work:
        parser.add_argument(
            "--work", type=Path, required=True, help="a folder for up to 4 GB of indexes and caches"
        )
    if parts:
        parser.add_argument("--only", nargs="+", choices=parts, default=parts)
    return parser.parse_args()


def one_thread():
    """Call it once the peers are imported, so that it reaches their BLAS and OpenMP."""
    threadpool_limits(1)


def read_texts(data, name):
    with gzip.open(data / f"{name}.jsonl.gz", "rt", encoding="utf-8") as file:
        return [json.loads(line)["text"] for line in file]


def labelled(data, name):
    with gzip.open(data / f"{name}.jsonl.gz", "rt", encoding="utf-8") as file:
        return [(each["text"], each["label"]) for each in map(json.loads, file)]


def with_typos(texts):
    """Swap two neighbouring letters in each of two words of four letters or more."""
    random, changed = np.random.default_rng(0), []
    for text in texts:
        letters, words = list(text), list(re.finditer(r"[A-Za-z]{4,}", text))
        for number in random.permutation(len(words))[:2]:
            at = random.integers(words[number].start(), words[number].end() - 1)
            letters[at], letters[at + 1] = letters[at + 1], letters[at]
        changed.append("".join(letters))
    return changed


@cache
def keyed_vectors():
    """en_core_web_lg's lower-case words."""
    import spacy
    from gensim.models import KeyedVectors

    vocabulary = spacy.load("en_core_web_lg").vocab
    rows = {vocabulary.strings[key]: row for key, row in vocabulary.vectors.key2row.items()}
    words = [
        word for word in rows if re.fullmatch("[a-z]+", word) and vocabulary.vectors.data[rows[word]].any()
    ]
    vectors = KeyedVectors(300)
    vectors.add_vectors(words, vocabulary.vectors.data[[rows[word] for word in words]])
    return vectors


@cache
def read_tokens(data, name):
    """Lower-cased words that have a vector, less stop words except on banking77; no empty texts."""
    from spacy.lang.en.stop_words import STOP_WORDS

    known = keyed_vectors().key_to_index.keys() - (set() if name.startswith("banking") else STOP_WORDS)
    texts = (
        [word for word in re.findall("[a-z]+", text.lower()) if word in known]
        for text in read_texts(data, name)
    )
    return [words for words in texts if words]


def corpus_and_queries(data, name, count):
    """Seeded, distinct queries whose bags are not in the corpus. Captions have no test part."""
    if name == "captions":
        corpus = list(read_tokens(data, name))
        random = np.random.default_rng(0)
        pool = [corpus.pop(at) for at in sorted(random.choice(len(corpus), 400, replace=False), reverse=True)]
    else:
        corpus, pool = read_tokens(data, f"{name}-train"), read_tokens(data, f"{name}-test")
    seen, queries = {tuple(sorted(words)) for words in corpus}, []
    for at in np.random.default_rng(1).permutation(len(pool)):
        if (bag := tuple(sorted(pool[at]))) not in seen:
            seen.add(bag)
            queries.append(pool[at])
    return corpus, queries[:count]


def settle():
    """Keep the garbage collector off the loaded data: a pass over it would hit one side by chance."""
    gc.collect()
    gc.freeze()


def alone(function, *arguments):
    """Call a function in a new process, which also makes the peak of its memory the job's own."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(function, *arguments).result()


def timed(function, *arguments, **options):
    start = time.perf_counter()
    result = function(*arguments, **options)
    return time.perf_counter() - start, result


def timed_each(function, items):
    """The seconds and the result for each item but the first, which warms up."""
    function(items[0])
    settle()
    seconds, results = zip(*(timed(function, item) for item in items[1:]), strict=True)
    return np.array(seconds), results


def timed_in_turns(items, *functions):
    """`timed_each` for several functions, in turns of a tenth of the items, to meet the same machine."""
    for function in functions:
        function(items[0])
    settle()
    runs, step = [[] for _ in functions], 1 + len(items) // 10
    for start in range(1, len(items), step):
        for function, run in zip(functions, runs, strict=True):
            run += [timed(function, item) for item in items[start : start + step]]
    return [(np.array([seconds for seconds, _ in run]), [result for _, result in run]) for run in runs]


def best_of(repeats, *functions):
    """Each function's least time and its result, taking turns so that all meet the same machine."""
    settle()
    rounds = [[timed(function) for function in functions] for _ in range(repeats)]
    return [min(runs, key=lambda run: run[0]) for runs in zip(*rounds, strict=True)]


def peak_megabytes():
    return int(re.search(r"VmHWM:\s+(\d+)", Path("/proc/self/status").read_text())[1]) / 1000


def row(*cells):
    """Print a row of a Markdown table, with three significant digits."""

    def shown(cell):
        if isinstance(cell, float):
            return f"{cell:,.0f}" if cell >= 99.95 else f"{cell:#.3g}"
        return f"{cell:,}" if isinstance(cell, int) else cell

    print("|", " | ".join(map(shown, cells)), "|", flush=True)


def header(*names):
    print()
    row(*names)
    row(*["---"] * len(names))
