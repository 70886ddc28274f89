"""The default model at some extremes: many duplicates, small adds, contextual search and a long query."""

import tempfile
from pathlib import Path

from common import alone, arguments, header, peak_megabytes, read_texts, row, timed, timed_each

import wordmover as wm


def duplicates(options, scratch):
    index = wm.Index.build(read_texts(options.data, "captions"), wm.Mover(threads=1))
    seconds, found = timed(index.duplicates, 0.05)
    header("155,070 captions", "Seconds", "Pairs")
    row("`duplicates(0.05)`", seconds, found.count)


def small_jobs(options, scratch):
    texts, others = (
        read_texts(options.data, "banking77-train"),
        read_texts(options.data, "banking77-test")[::15],
    )
    wm.Mover().paired(others, others)  # fills the cache of words
    stored = wm.Index.build(texts, wm.Mover(threads=1), path=scratch / "banking77")
    in_context = wm.Index.build(texts[::4], wm.Mover(contextual=True, threads=1))
    header("Job", "Milliseconds")
    for name, job in [
        ("Adding one text to a stored banking77", lambda text: stored.add([text])),
        ("A contextual search of 2,501 banking77 texts, the model included", in_context.search),
    ]:
        row(name, 1000 * timed_each(job, others)[0].mean())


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


if __name__ == "__main__":
    parts = {"memory": memory, "small-jobs": small_jobs, "duplicates": duplicates}
    options = arguments(__doc__, *parts)
    wm.warm_up()
    for part in options.only:
        with tempfile.TemporaryDirectory() as scratch:
            parts[part](options, Path(scratch))
