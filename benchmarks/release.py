"""Running a job in a fresh process, on today's code or on an earlier release that is installed apart."""

import importlib
import multiprocessing
import re
import sys
from concurrent.futures import ProcessPoolExecutor

import wordmover


def process(release=None):
    return ProcessPoolExecutor(1, multiprocessing.get_context("spawn"), _use, (release,))


def alone(function, *arguments, release=None):
    """A fresh process also makes the peak of its memory the job's own."""
    with process(release) as pool:
        return pool.submit(function, *arguments).result()


def both(options, function, *arguments):
    """The job's result on today's code, and then on the release."""
    return alone(function, *arguments), alone(function, *arguments, release=options.release)


def _use(release):
    if release:  # the package imports its modules lazily, so they all come from its new place
        sys.path.insert(0, str(release))
        assert importlib.reload(wordmover).__file__.startswith(str(release))


def is_plain(*texts):
    """Whether the release finds the same words in these texts. It dropped signs and symbols."""
    return not any(re.search(r"""[^ -~]|[$%<>=+^|~]|(?<!\w)[-.]\d""", text) for text in texts)


def check_hits(queries, ours, theirs):
    """Plain queries must have the same plain hits, to the last bit. A hit is its id, text and distance."""
    plain = [sides for query, *sides in zip(queries, ours, theirs, strict=False) if is_plain(query)]
    assert plain
    for sides in plain:
        hits = ([hit for hit in side if is_plain(hit[1])] for side in sides)
        assert all(a == b for a, b in zip(*hits, strict=False))
