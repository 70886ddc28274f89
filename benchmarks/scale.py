"""The default model on raw strings: start-up, building, latency, size and memory. Linux only.

Each job runs in a fresh process, so that its peak memory is its own.
"""

import multiprocessing
import os
import subprocess
import sys
import tempfile
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np
from common import arguments, header, peak_megabytes, read_texts, row, timed, timed_each

import wordmover as wm

SAMPLE = Path(__file__).parents[1] / "examples/sample.txt"


def alone(function, *arguments):
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(function, *arguments).result()


def spliced(captions, count, seed):
    """New texts: the first half of one caption's words, then the second half of another's."""
    random = np.random.default_rng(seed)
    for _ in range(count):
        x, y = (captions[at].split() for at in random.integers(len(captions), size=2))
        yield " ".join(x[: len(x) // 2] + y[len(y) // 2 :])


def build(data, count, folder):
    captions = read_texts(data, "captions")
    texts = captions if count == len(captions) else spliced(captions, count, 0)
    seconds, _ = timed(wm.Index.build, texts, wm.Mover(threads=1), path=folder)
    return seconds, peak_megabytes()


def query(data, folder):
    opening, index = timed(wm.Index.open, folder, threads=1)
    seconds, _ = timed_each(index.search, list(spliced(read_texts(data, "captions"), 501, 1)))
    by_text = ("starts", "words", "counts", "totals", "member_starts", "members")
    segments = index._reader.current().segments.values()
    size = sum(segment.arrays[name].nbytes for segment in segments for name in by_text) / len(index)
    return 1000 * opening, *np.percentile(1000 * seconds, [50, 99]), size, peak_megabytes()


def sizes(data, scratch):
    searching = ("Open, ms", "Median, ms", "99th, ms", "Bytes a text", "Search, MB")
    header("Texts", "Build, s", "Texts a second", "Build, MB", *searching)
    os.environ["WORDMOVER_CACHE"] = str(scratch / "cache")
    for label, count in [
        ("155,070, empty word cache", 155_070),
        ("155,070", 155_070),
        ("1,500,000", 1_500_000),
    ]:
        seconds, peak = alone(build, data, count, scratch / "index")
        row(label, seconds, count / seconds, peak, *alone(query, data, scratch / "index"))


def all_duplicates(data):
    index = wm.Index.build(read_texts(data, "captions"))
    seconds, found = timed(index.duplicates, 0.05)
    return seconds, found.count, len(found.duplicate_of), peak_megabytes()


def duplicates(data, scratch):
    header("`duplicates(0.05)`, two threads", "Seconds", "Pairs", "Texts dropped", "Peak, MB")
    row("155,070 captions", *alone(all_duplicates, data))


def contextual(data, scratch):
    from wordmover._mover.encoding import encode
    from wordmover._mover.mover import recipe_of
    from wordmover._transport.bags import measure
    from wordmover._transport.metrics import COSINE

    texts, queries = read_texts(data, "banking77-train"), read_texts(data, "banking77-test")[::30]
    mover = wm.Mover(contextual=True, threads=1)
    building, index = timed(wm.Index.build, texts, mover)
    ours, hits = timed_each(index.search, queries)
    (view,) = index._reader.current().views

    def brute_force(text):
        """Solve every pair with our solver, on the index's own vectors."""
        pairs = np.stack([np.zeros(len(view.copies), np.int64), np.arange(len(view.copies))], axis=1)
        distances = measure(encode(recipe_of(mover), [text]).bags, view.segment.bags, pairs, COSINE, 1)
        return np.sort(distances.repeat(view.copies))[:10].tolist()

    theirs, answers = timed_each(brute_force, queries)
    assert [[hit.distance for hit in found] for found in hits] == list(answers)
    header("Contextual", "Texts indexed a second", "Search, ms", "Brute force, ms", "Ratio")
    row(
        "banking77",
        len(texts) / building,
        1000 * ours.mean(),
        1000 * theirs.mean(),
        theirs.mean() / ours.mean(),
    )


def search_at_length(data, folder):
    words = " ".join(read_texts(data, "20news-test")[::50]).split()[:5000]
    seconds, _ = timed(wm.Index.open(folder, threads=1).search, " ".join(words))
    return seconds, peak_megabytes()


def memory(data, scratch):
    mover = wm.Mover("en_core_web_lg", metric="wmd", stop_words="en")
    wm.Index.build(read_texts(data, "20news-train"), mover, path=scratch / "news")
    header("A 5,000-word query", "Seconds", "Peak of the whole process, MB")
    row("20news, `en_core_web_lg`", *alone(search_at_length, data, scratch / "news"))


def start_up(data, scratch):
    def seconds(*words, **variables):
        command = [sys.executable, *words]
        return timed(subprocess.run, command, check=True, capture_output=True, env=os.environ | variables)[0]

    header("Command", "Seconds")
    search = ("-m", "wordmover", "search", SAMPLE, "a puppy leaps over a fence")
    for label, words in [
        ("`import wordmover`", ("-c", "import wordmover")),
        ("`wordmover --help`", ("-m", "wordmover", "--help")),
        (
            "A second `wordmover compare`",
            ("-m", "wordmover", "compare", "Obama speaks", "The President greets"),
        ),
        ("A second `wordmover search` of 60 lines", search),
    ]:
        row(label, float(np.median([seconds(*words) for _ in range(6)][1:])))
    row(
        "The first `wordmover search`, with all compiling",
        seconds(*search, NUMBA_CACHE_DIR=str(scratch / "numba")),
    )


if __name__ == "__main__":
    parts = {
        "start-up": start_up,
        "memory": memory,
        "contextual": contextual,
        "duplicates": duplicates,
        "sizes": sizes,
    }
    options = arguments(__doc__, *parts)
    for part in options.only:
        with tempfile.TemporaryDirectory() as scratch:
            parts[part](options.data, Path(scratch))
