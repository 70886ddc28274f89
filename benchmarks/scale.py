"""The default model beside the release: start-up, duplicates, small adds and contextual search."""

import compileall
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
from common import arguments, header, peak_megabytes, read_texts, row, timed, timed_each
from release import alone, both, check_hits, is_plain

import wordmover as wm

SAMPLE = Path(__file__).parents[1] / "examples/sample.txt"


def compare(label, ours, theirs):
    row(label, ours, theirs, theirs / ours)


def all_duplicates(data):
    building, index = timed(wm.Index.build, read_texts(data, "captions"), wm.Mover(threads=1))
    index.search("this loads the kernel", max_distance=0.05)
    seconds, found = timed(index.duplicates, 0.05)
    return building, seconds, list(found.pairs())


def duplicates(options, scratch):
    wm.Index.build(texts := read_texts(options.data, "captions"))  # so both find the words cached
    ours, theirs = both(options, all_duplicates, options.data)
    plain = [[(a, b, d) for a, b, d in side[2] if is_plain(texts[a], texts[b])] for side in (ours, theirs)]
    assert plain[0] == plain[1]
    header("155,070 captions, seconds", "wordmover", "The release", "Ratio")
    compare("Building, with the words cached", ours[0], theirs[0])
    compare(f"`duplicates(0.05)`, {len(ours[2]):,} pairs", ours[1], theirs[1])


def add_one_by_one(data, folder):
    index = wm.Index.build(read_texts(data, "banking77-train"), wm.Mover(threads=1), path=folder)
    seconds, _ = timed_each(lambda text: index.add([text]), read_texts(data, "banking77-test")[::15])
    return 1000 * seconds.mean()


def search_in_context(data):
    texts, queries = read_texts(data, "banking77-train")[::4], read_texts(data, "banking77-test")[::15]
    index = wm.Index.build(texts, wm.Mover(contextual=True, threads=1))
    seconds, hits = timed_each(index.search, queries)
    return 1000 * seconds.mean(), [[tuple(hit) for hit in found] for found in hits]


def small_jobs(options, scratch):
    header("Milliseconds", "wordmover", "The release", "Ratio")
    wm.Mover().paired(*[read_texts(options.data, "banking77-test")] * 2)  # so both find the words cached
    ours = alone(add_one_by_one, options.data, scratch / "today")
    theirs = alone(add_one_by_one, options.data, scratch / "release", release=options.release)
    compare("Adding one text to a stored banking77", ours, theirs)
    (ours, hits), (theirs, same) = both(options, search_in_context, options.data)
    check_hits(read_texts(options.data, "banking77-test")[15::15], hits, same)
    compare("A contextual search of 2,501 banking77 texts, the model included", ours, theirs)


def search_at_length(data, folder):
    words = " ".join(read_texts(data, "20news-test")[::50]).split()[:5000]
    seconds, _ = timed(wm.Index.open(folder, threads=1).search, " ".join(words))
    return seconds, peak_megabytes()


def memory(options, scratch):
    data = options.data
    mover = wm.Mover("en_core_web_lg", metric="wmd", stop_words="en")
    wm.Index.build(read_texts(data, "20news-train"), mover, path=scratch / "news")
    header("A 5,000-word query", "Seconds", "Peak of the whole process, MB")
    row("20news, `en_core_web_lg`", *alone(search_at_length, data, scratch / "news"))


def start_up(options, scratch):
    def seconds(release, *words, **variables):
        environment = os.environ | variables | ({"PYTHONPATH": str(options.release)} if release else {})
        return timed(
            subprocess.run, [sys.executable, *words], check=True, capture_output=True, env=environment
        )[0]

    compileall.compile_dir(Path(wm.__file__).parent, quiet=1)  # as an install does
    header("Seconds", "wordmover", "The release", "Ratio")
    command, query = ("-m", "wordmover"), "a puppy leaps over a fence"
    questions = options.data / "banking77-train.jsonl.gz"
    for label, words in [
        ("`import wordmover`", ("-c", "import wordmover")),
        ("`wordmover --help`", (*command, "--help")),
        ("A second `wordmover compare`", (*command, "compare", "Obama speaks", "The President greets")),
        ("A second `wordmover search` of 60 lines", (*command, "search", SAMPLE, query)),
        ("The same of banking77's 10,003", (*command, "search", questions, query)),
    ]:
        times = [[seconds(release, *words) for release in (False, True)] for _ in range(6)]
        compare(label, *np.median(times[1:], axis=0))
    for label, words in [
        ("The first `wordmover search` of 60 lines, with all compiling", (*command, "search", SAMPLE, query)),
        ("The first `Index.build` and search of banking77, likewise", ("-c", _BUILD, questions, query)),
    ]:
        compare(
            label,
            *(seconds(each, *words, NUMBA_CACHE_DIR=tempfile.mkdtemp(dir=scratch)) for each in (False, True)),
        )


_BUILD = """
import gzip, json, sys, wordmover
wordmover.Index.build([json.loads(line)["text"] for line in gzip.open(sys.argv[1])]).search(sys.argv[2])
"""

if __name__ == "__main__":
    parts = {"start-up": start_up, "memory": memory, "small-jobs": small_jobs, "duplicates": duplicates}
    options = arguments(__doc__, *parts, release=True)
    for part in options.only:
        with tempfile.TemporaryDirectory() as scratch:
            parts[part](options, Path(scratch))
