"""A million real sentences with the default recipe, from raw strings. Linux only.

The parts share the indexes in --work, which the part `build` writes.
"""

import os
import shutil
from functools import partial

import numpy as np
from common import (
    alone,
    arguments,
    best_of,
    header,
    one_thread,
    peak_megabytes,
    read_texts,
    row,
    timed,
    timed_each,
)

import wordmover as wm

SHARDS = [f"wikipedia/part-{number}" for number in range(4)]
LONE_QUERIES = 201


def sentences(data):
    return [text for shard in SHARDS for text in read_texts(data, shard)]


def some_sentences(data, count):
    texts = sentences(data)
    return [texts[at] for at in np.random.default_rng(0).permutation(len(texts))[:count]]


def queries(data):
    """Seeded, so that the first few hundred are from all over the corpus."""
    texts = read_texts(data, "wikipedia-queries")
    return [texts[at] for at in np.random.default_rng(0).permutation(len(texts))]


def write(data, folder, cache, step=1, columns=False):
    os.environ["WORDMOVER_CACHE"] = str(cache)
    texts = sentences(data)[::step]
    cells = {"language": ["en"] * len(texts)} if columns else None
    seconds, _ = timed(wm.Index.build, texts, wm.Mover(threads=1), columns=cells, path=folder)
    return seconds, peak_megabytes(), sum(path.stat().st_size for path in folder.iterdir()) / 1e6


def build(options):
    shutil.rmtree(cache := options.work / "words", ignore_errors=True)
    header("Building", "Seconds", "Peak, MB", "Disk, MB")
    for name in ("Embedding every word", "With the words cached"):
        row(name, *alone(write, options.data, options.work / "million", cache))


def opened(folder, threads=1):
    """Read its files first, so that it is searched in memory, as the peers are."""
    for path in folder.iterdir():
        with path.open("rb") as file:
            while file.read(1 << 20):
                pass
    return wm.Index.open(folder, threads=threads)


def search_alone(data, folder):
    """Milliseconds for each lone query, and for one of a batch; and the memory."""
    wm.warm_up()
    index, texts = opened(folder), queries(data)
    seconds, _ = timed_each(index.search, texts[:LONE_QUERIES])
    batch, _ = timed(index.search_many, texts)
    return 1000 * seconds, 1000 * batch / len(texts), peak_megabytes()


def flat_by_numpy(vectors, asked, k=10, block=16_384):
    """The k greatest products of each query. After the first block, few products pass a query's k-th best."""
    best = np.full((len(asked), k), -np.inf, np.float32)
    for start in range(0, len(vectors), block):
        products = asked @ vectors[start : start + block].T
        for query in np.flatnonzero(products.max(axis=1) > best[:, 0]):
            better = products[query][products[query] > best[query, 0]]
            best[query] = np.sort(np.concatenate([best[query], better]))[-k:]
    return best


def flat_search():
    """Milliseconds for a lone query and for one of a batch, by faiss and by NumPy's matrix product.

    Either may be the faster, depending on the processor. The time does not depend on the vectors, so these
    are random, and no model's time is counted.
    """
    import faiss

    one_thread()
    random = np.random.default_rng(0)
    vectors, asked = (random.standard_normal((count, 384), np.float32) for count in (1_000_000, 1000))
    index = faiss.IndexFlatIP(384)
    index.add(vectors)
    methods = [lambda some: index.search(some, 10)[0][:, ::-1], partial(flat_by_numpy, vectors)]
    lone = [1000 * timed_each(method, asked[:51, None])[0].mean() for method in methods]
    batch, products = zip(*(timed(method, asked) for method in methods), strict=True)
    np.testing.assert_allclose(*products, rtol=1e-4)
    return lone, batch


def search(options):
    shutil.rmtree(cache := options.work / "query-cache", ignore_errors=True)
    os.environ["WORDMOVER_CACHE"] = str(cache)  # an empty one, so that the queries' new words are embedded
    alone(wm.warm_up)  # so that no compiling counts in the memory
    lone, batch, peak = alone(search_alone, options.data, options.work / "million")
    flat_lone, flat_batch = alone(flat_search)
    os.environ["WORDMOVER_CACHE"] = str(options.work / "words")
    header("Milliseconds a query", "wordmover", "Flat, by faiss", "Flat, by NumPy", "Ratio to the faster")
    row("One at a time", lone.mean(), *flat_lone, min(flat_lone) / lone.mean())
    row("`search_many` of 1,000", batch, *flat_batch, min(flat_batch) / batch)
    header("Median, ms", "99th percentile", "Peak, MB")
    row(*np.percentile(lone, [50, 99]), peak)


def search_and_duplicates(data, folder):
    index = opened(folder)
    seconds, _ = timed_each(index.search, queries(data)[:101])
    took, found = timed(index.duplicates, 0.05)
    return 1000 * seconds.mean(), took, found.count, peak_megabytes()


def growth(options):
    alone(write, options.data, options.work / "tenth", options.work / "words", 10, True)
    small, large = (
        alone(search_and_duplicates, options.data, options.work / name) for name in ("tenth", "million")
    )
    header("Sentences", "A query, ms", "`duplicates(0.05)`, s", "Pairs", "Peak, MB")
    row(100_000, *small)
    row(1_000_000, *large)
    row("Growth", large[0] / small[0], large[1] / small[1], "", "")


def threads(options):
    texts, indexes = queries(options.data), [opened(options.work / "million", n) for n in (1, 2)]
    header("Seconds", "One thread", "Two", "Ratio")
    for name, job in [
        ("100 queries, one at a time", lambda index: list(map(index.search, texts[:100]))),
        ("`search_many` of 256", lambda index: index.search_many(texts[:256])),
    ]:
        (one, hits), (two, same) = best_of(2, *(partial(job, index) for index in indexes))
        assert hits == same
        row(name, one, two, one / two)


def filters(options):
    alone(write, options.data, options.work / "columns", options.work / "words", 1, True)
    index, texts = opened(options.work / "columns"), queries(options.data)[:100]
    index.search(texts[0])
    first, _ = timed(index.search, texts[0], where={"language": "en"})
    (plain, hits), (filtered, same) = best_of(
        2,
        *(
            lambda where=where: [index.search(text, where=where) for text in texts]
            for where in (None, {"language": "en"})
        ),
    )
    assert hits == same
    header("Milliseconds a query", "No filter", "One that matches everything", "Ratio", "Its first use")
    row("Wikipedia", 10 * plain, 10 * filtered, filtered / plain, 1000 * first)


def cluster(options):
    from distributed import Client, LocalCluster

    index, texts = opened(options.work / "million"), queries(options.data)
    workers = LocalCluster(n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None)
    with workers, Client(workers) as client:
        executor = client.get_executor(pure=False)
        index.search_many(texts[:512], 1, max_distance=0.1, executor=executor)  # the workers start up
        index.search_many(texts[:8])
        (one, hits), (two, same) = best_of(
            1, *(partial(index.search_many, texts, executor=e) for e in (None, executor))
        )
    assert hits == same
    header("Seconds", "One process, one thread", "Dask, two workers", "Ratio")
    row("`search_many` of 1,000", one, two, one / two)


if __name__ == "__main__":
    parts = {part.__name__: part for part in (build, search, growth, threads, filters, cluster)}
    options = arguments(__doc__, *parts, work=True)
    os.environ["WORDMOVER_CACHE"] = str(options.work / "words")
    for part in options.only:
        parts[part](options)
