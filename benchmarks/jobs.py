"""Whole jobs in new processes, beside the peers. Every side has one core, except in `threads`. Linux only.

python benchmarks/jobs.py --data DIR --work SCRATCH [--only ratios whole threads starting]
"""

import compileall
import csv
import json
import os
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

import job_methods
import minilm
import numpy as np
from common import alone, arguments, header, labelled, read_texts, row, timed, with_typos
from wikipedia import SHARDS, some_sentences

import wordmover as wm

ROOT = Path(__file__).parents[1]
SAMPLE = ROOT / "examples/sample.txt"
CORES = sorted(os.sched_getaffinity(0))
THREAD_VARIABLES = ("OMP_NUM_THREADS", "RAYON_NUM_THREADS")
ROUNDS = 3


def table(options):
    """The folder of a model2vec table, which is distilled on first use."""
    if not (folder := options.work / "table").exists():
        minilm.distil(minilm.MiniLM(minilm.download()), folder)
    return str(folder)


def shuffled(items):
    return [items[at] for at in np.random.default_rng(0).permutation(len(items))]


def build_ours(texts, model):
    return timed(wm.Index.build, texts, wm.Mover(model))[0]


def build_bm25s(texts):
    import bm25s

    def build():
        bm25s.BM25().index(bm25s.tokenize(texts, show_progress=False), show_progress=False)

    return timed(build)[0]


def match_ours(left, right, **options):
    return timed(wm.match, left, right, wm.Mover.for_matching(), **options)[0]


def least(*jobs):
    """Each job's least time in a new process. They take turns, so that all meet the same machine."""
    return np.min([[alone(job) for job in jobs] for _ in range(ROUNDS)], axis=0).tolist()


def ratios(options):
    texts, captions = (
        some_sentences(options.data, 100_000),
        shuffled(read_texts(options.data, "captions")[:20_000]),
    )
    alone(wm.warm_up)
    alone(build_ours, texts, None)  # fills the cache of words
    builds = [partial(build_ours, texts, model) for model in (None, table(options))]
    peer, *ours = least(partial(build_bm25s, texts), *builds)
    header("Indexing 100,000 sentences, s", "wordmover", "bm25s", "Times its time")
    for name, seconds in zip(("The default model, words cached", "A model2vec table"), ours, strict=True):
        row(name, seconds, peer, seconds / peer)
    header("Matching 10,000 rows, s", "One to one", "Plain", "Times its time")
    for name, strays, limit in [
        ("Every row has a near copy", 0, None),
        ("Half have, with `max_distance=0.2`", 5000, 0.2),
        ("99% have, with no `max_distance`", 100, None),
    ]:
        left, right = with_typos(captions[strays : strays + 10_000]), captions[:10_000]
        plain = partial(match_ours, left, right, max_distance=limit)
        one_to_one, plain = least(partial(plain, one_to_one=True), plain)
        row(name, one_to_one, plain, one_to_one / plain)


def tasks(data):
    """For each job: its title, its corpus and queries as (text, label), and what to say of its answers."""
    sentences, captions = labelled(data, SHARDS[0])[:10_500], shuffled(labelled(data, "captions")[:20_000])
    held_out, articles = sentences[::21], [each for at, each in enumerate(sentences) if at % 21]
    clean = [text for text, _ in captions[:5000]]
    train, test = labelled(data, "banking77-train"), labelled(data, "banking77-test")

    def percent(marks):
        return f"{100 * np.mean(list(marks)):.1f}"

    def on_topic(answers):
        return percent(
            articles[at][1] == own for (_, own), hits in zip(held_out, answers, strict=True) for at in hits
        )

    def matched(answers):
        return percent(at is not None and clean[at] == text for text, at in zip(clean, answers, strict=True))

    def classified(answers):
        return percent(label == own for (_, own), label in zip(test, answers, strict=True))

    return {
        "search": ("Index and search", articles, held_out, on_topic),
        "deduplicate": ("De-duplicate", captions, [], lambda kept: len(captions) - kept),
        "match": ("Match", captions[:5000], [(text, "") for text in with_typos(clean)], matched),
        "classify": ("Classify", train, test, classified),
    }


def run(*words, **variables):
    """The seconds that a new Python process takes."""
    command, environment = [sys.executable, *map(str, words)], os.environ | variables
    seconds, done = timed(subprocess.run, command, capture_output=True, text=True, env=environment)
    assert not done.returncode, done.stderr
    return seconds


def write_inputs(folder, corpus, queries):
    for name, rows in (("corpus", corpus), ("queries", queries)):
        with Path(folder, f"{name}.csv").open("w", encoding="utf-8", newline="") as file:
            csv.writer(file).writerows([("text", "label"), *rows])


def whole(options):
    methods = {
        "wordmover, empty caches": ["WordMover"],
        "Full caches": ["WordMover"],
        "With the table": ["WordMover", table(options)],
        "bm25s": ["Bm25s"],
        "SemHash": ["SemHash", table(options)],
        "Trigram TF-IDF": ["Trigrams"],
        "MiniLM + faiss": ["Sentences", minilm.download()],
    }
    wm.Mover()  # downloads the model, which is not timed
    header("Seconds", *methods)
    results = {}
    for job, (title, corpus, queries, judge) in tasks(options.data).items():
        with tempfile.TemporaryDirectory(dir=options.work) as folder:
            write_inputs(folder, corpus, queries)
            caches, cells = {"WORDMOVER_CACHE": f"{folder}/words", "NUMBA_CACHE_DIR": f"{folder}/code"}, []
            for method, *model in methods.values():
                if hasattr(job_methods.METHODS[method], job):
                    seconds = run(job_methods.__file__, job, method, folder, *model, **caches)
                    cells.append((seconds, judge(json.loads(Path(folder, "answers.json").read_text()))))
                else:
                    cells.append(("", ""))
        times, results[title] = zip(*cells, strict=True)
        assert results[title][0] == results[title][1]
        row(title, *times)
    header("Result", "wordmover", *list(methods)[2:])
    for title, cells in results.items():
        row(title, *cells[1:])


def threads(options):
    """The jobs of `whole` on one core and on two. Their kernels are compiled."""
    alone(wm.warm_up)
    header("Seconds", "New words, one core", "Two", "Cached words, one core", "Two")
    for job, (title, corpus, queries, _) in tasks(options.data).items():
        new, cached = [], []
        for cores in (1, 2):
            os.sched_setaffinity(0, CORES[-cores:])
            with tempfile.TemporaryDirectory(dir=options.work) as folder:
                write_inputs(folder, corpus, queries)
                settings = {name: str(cores) for name in THREAD_VARIABLES}
                settings["WORDMOVER_CACHE"] = f"{folder}/words"
                once = partial(run, job_methods.__file__, job, "WordMover", folder, **settings)
                new.append(once())
                cached.append(min(once() for _ in range(ROUNDS)))
        row(title, *new, *cached)
    os.sched_setaffinity(0, CORES[-1:])


def starting(options):
    command, query = ("-m", "wordmover"), "a puppy leaps over a fence"
    questions, index = options.data / "banking77-train.jsonl.gz", options.work / "banking77"
    run(*command, "index", "build", questions, index, "--overwrite")
    header("Starting", "Seconds")
    for title, words in [
        ("`import wordmover`", ("-c", "import wordmover")),
        ("`wordmover --help`", (*command, "--help")),
        ("A second `wordmover compare`", (*command, "compare", "Obama speaks", "The President greets")),
        ("A second `wordmover search` of a file of 60 lines", (*command, "search", SAMPLE, query)),
        ("The same of a file of 10,003", (*command, "search", questions, query)),
        ("The same of their stored index", (*command, "search", index, query)),
    ]:
        row(title, np.median([run(*words) for _ in range(6)][1:]))
    example = (ROOT / "README.md").read_text().split("```python")[1].split("```")[0]
    for title, words in [
        ("The README's example, with nothing compiled", ("-c", example)),
        ("The first search of that file, likewise", (*command, "search", questions, query)),
        ("The first search of that index, likewise", (*command, "search", index, query)),
        ("`wordmover compile`", (*command, "compile")),
    ]:
        with tempfile.TemporaryDirectory(dir=options.work) as empty:
            row(title, run(*words, NUMBA_CACHE_DIR=empty))


if __name__ == "__main__":
    parts = {part.__name__: part for part in (ratios, whole, threads, starting)}
    options = arguments(__doc__, *parts, work=True)
    options.work.mkdir(parents=True, exist_ok=True)
    os.sched_setaffinity(0, CORES[-1:])
    os.environ |= dict.fromkeys(THREAD_VARIABLES, "1") | {"WORDMOVER_QUIET": "1"}
    # Every side starts from byte code, as after a usual install.
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    compileall.compile_dir(Path(wm.__file__).parent, quiet=1)
    run("-c", "import bm25s, faiss, pandas, semhash, sklearn.feature_extraction.text, sklearn.svm, wordfreq")
    for name in options.only:
        parts[name](options)
