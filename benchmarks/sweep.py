"""The time of one query as the corpus grows from ten texts to a million, for each metric.

The part `sentences` draws docs/images/sweep.png. Every query's words are in the cache, and it has one thread.
"""

import os
import warnings
from functools import partial
from pathlib import Path

import numpy as np
from common import arguments, best_of, header, one_thread, row
from grouping import many_people
from matplotlib.figure import Figure
from wikipedia import queries, some_sentences

import wordmover as wm

SIZES = [10, 30, 100, 300, 1000, 2000, 5000, 10_000, 30_000, 100_000, 1_000_000]
RECORDS = [100, 300, 1000, 3000, 8000, 20_000, 50_000]
METRICS = ["wrd", "wmd", "overlap", "cover", "relevance"]
QUERIES = 50
ROUNDS = 5


def milliseconds(corpora, mover, asked, k):
    """The mean time of a query in each corpus. The indexes take turns, so that all meet the same machine."""

    def ask(index):
        return [index.search(text, k) for text in asked]

    searches = [partial(ask, wm.Index.build(texts, mover)) for texts in corpora]
    # The largest index could take minutes for as many rounds, and its long times are less noisy.
    best = best_of(ROUNDS, *searches[:-1]) + best_of(2, searches[-1])
    return [1000 * seconds / len(asked) for seconds, _ in best]


def worst_ratio(times):
    """The most that a smaller corpus takes, as a multiple of what a larger one takes."""
    return float(np.max(np.maximum.accumulate(times)[:-1] / times[1:]))


def sentences(options):
    texts, asked = some_sentences(options.data, SIZES[-1]), queries(options.data)[:QUERIES]
    header("Milliseconds", *SIZES, "Smaller over larger, at worst")
    curves = {}
    for metric in METRICS:
        mover = wm.Mover(metric=metric, threads=1)
        curves[metric] = milliseconds((texts[:size] for size in SIZES), mover, asked, 10)
        row(metric, *curves[metric], worst_ratio(curves[metric]))
    draw(curves).savefig(Path(__file__).parents[1] / "docs/images/sweep.png", dpi=130)


def records(options):
    """Each query is a record of the corpus with one letter less, and asks for its one match."""
    _, texts = many_people(options.data, RECORDS[-1])
    asked = [text[:3] + text[4:] for text in texts[:QUERIES]]
    mover = wm.Mover.for_matching(threads=1)
    times = milliseconds((texts[:size] for size in RECORDS), mover, asked, 1)
    header("Milliseconds", *RECORDS, "Smaller over larger, at worst")
    row("Matching", *times, worst_ratio(times))


def draw(curves):
    figure = Figure(figsize=(7, 4.2), layout="constrained")
    axes = figure.subplots()
    for (metric, times), marker in zip(curves.items(), "osD^v", strict=True):
        axes.plot(SIZES, times, marker=marker, markersize=4, label=metric)
    axes.set(xscale="log", yscale="log", xlabel="Sentences in the index", ylabel="Milliseconds")
    axes.xaxis.set_major_formatter("{x:,.0f}")
    axes.yaxis.set_major_formatter("{x:g}")
    axes.set_title("One exact top-10 search on one thread", loc="left")
    axes.spines[["top", "right"]].set_visible(False)
    axes.grid(alpha=0.3)
    axes.legend(frameon=False)
    return figure


if __name__ == "__main__":
    parts = {part.__name__: part for part in (sentences, records)}
    options = arguments(__doc__, *parts, work=True)
    os.environ["WORDMOVER_CACHE"] = str(options.work / "words")
    warnings.simplefilter("ignore", wm.WordMoverWarning)  # a few sentences are in other scripts
    one_thread()
    wm.warm_up()
    for part in options.only:
        parts[part](options)
