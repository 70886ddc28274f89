"""Running a job in a fresh process, on today's code or on an earlier release that is installed apart."""

import importlib
import multiprocessing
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
