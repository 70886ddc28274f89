"""The quality and the speed of differences, of safe de-duplication and of `diff`.

python benchmarks/differences.py --data DIR [--only merges alignment templates million diff importance]
"""

import difflib
import gzip
import json
import random
import re
import tracemalloc
import warnings
from collections import defaultdict
from functools import partial
from itertools import accumulate

from common import arguments, best_of, header, read_texts, row, timed
from sklearn.metrics import roc_auc_score

import wordmover as wm

DISTANCE = 0.05


def records(path):
    with gzip.open(path, "rt", encoding="utf-8") as file:
        return [json.loads(line) for line in file]


def merged(mover, pairs):
    """The percentage of pairs of which one text is dropped: with `ignore="all"`, and by default."""
    near = [
        pair for pair, d in zip(pairs, mover.paired(*zip(*pairs, strict=True)), strict=True) if d <= DISTANCE
    ]
    dropped = sum(len(wm.Index.build(pair, mover).duplicates(DISTANCE).duplicate_of) for pair in near)
    return 100 * len(near) / len(pairs), 100 * dropped / len(pairs)


def merges(data):
    mover = wm.Mover()
    with gzip.open(data / "paws-dev.tsv.gz", "rt", encoding="utf-8") as file:
        paws = [line.rstrip("\n").split("\t") for line in file][1:]
    header("Pairs that are merged, %", '`ignore="all"`', "The default")
    for name, label in (("different", "0"), ("paraphrases", "1")):
        row(f"PAWS dev, judged {name}", *merged(mover, [(a, b) for score, a, b in paws if score == label]))
    negations = [(each["a"], each["negated"]) for each in records(data / "negations.jsonl.gz")]
    row("Negations", *merged(mover, negations))
    row("Those that are not the same string", *merged(mover, [(a, b) for a, b in negations if a != b]))
    questions = read_texts(data, "banking77-train")
    edits = {
        "in capitals": str.upper,
        "without commas and stops": lambda text: re.sub(r"[,.!]+(?=\s|$)", "", text),
        "without articles": lambda text: re.sub(r"\b(?i:an?|the) ", "", text),
        "with the first word doubled": lambda text: f"{text.split()[0]} {text}",
    }
    for name, edit in edits.items():
        row(
            f"banking77 questions, and each {name}",
            *merged(mover, [(each, edit(each)) for each in questions[::10]]),
        )
    index = wm.Index.build(questions, mover)
    row(
        "Texts dropped from banking77",
        *(len(index.duplicates(DISTANCE, ignore=each).duplicate_of) for each in ("all", ())),
    )


def equal_words(a, b):
    """Each word's first use with its first in the other text, and so on."""
    places = defaultdict(list)
    for j, word in enumerate(b):
        places[word].append(j)
    return {(i, places[word].pop(0)) for i, word in enumerate(a) if places[word]}


def aligner(mover):
    def links(a, b):
        rows, columns = (
            {start: at for at, start in enumerate(accumulate((len(word) + 1 for word in words), initial=0))}
            for words in (a, b)
        )
        return {(rows[source[0]], columns[target[0]]) for source, target in mover.explain(a, b).alignment}

    return links


def alignment(data):
    methods = {"Equal words alone": equal_words, "The default": aligner(wm.Mover())}
    methods["`contextual=True`"] = aligner(wm.Mover(contextual=True))
    header("MTRef", "Precision", "Recall", "F1", "F1 on the dev pairs")
    for name, method in methods.items():
        figures = []
        for part in ("test", "dev"):
            pairs = records(data / f"alignments/mtref-{part}.jsonl.gz")
            links = [(method(each["a"], each["b"]), set(map(tuple, each["sure"]))) for each in pairs]
            right = 100 * sum(len(ours & sure) for ours, sure in links)
            found, wanted = (sum(len(each[side]) for each in links) for side in (0, 1))
            figures += right / found, right / wanted, 2 * right / (found + wanted)
        row(name, *figures[:3], figures[-1])


def deduplicated(texts):
    """The whole job, with its summary."""
    result = wm.deduplicate(texts, max_distance=DISTANCE)
    return result, result.summary()


def templates(data):
    template = (
        "Thank you for your order {}, which left our warehouse this morning and should reach your home "
        "address soon, so please keep the receipt until the parcel arrives and tell our staff about any "
        "damage within two weeks of the delivery."
    )
    texts = read_texts(data, "wikipedia/part-0")[:30_000]
    words = sorted({word for text in texts for word in re.findall(r"\b[a-z]{4,}\b", text)})
    header("Rows of one template", "1,000 rows, s", "10,000 rows, s", "Ratio")
    for name, slots in (("Another number in each", range(10_000, 20_000)), ("Another word in each", words)):
        rows = [template.format(slot) for slot in slots][:10_000]
        deduplicated(rows)  # so that the words are in the model's cache
        (few, _), (many, _) = best_of(3, partial(deduplicated, rows[::10]), partial(deduplicated, rows))
        row(name, few, many, many / few)


def sentences(data):
    return [text for part in range(4) for text in read_texts(data, f"wikipedia/part-{part}")]


def million(data):
    index = wm.Index.build(sentences(data))
    seconds, found = timed(index.duplicates, DISTANCE)
    header("A million sentences", "Dropped", "Seconds", "Near pairs", "Seconds for those")
    pair_seconds, pairs = timed(lambda: found.count)
    row("`duplicates(0.05)`", len(found.duplicate_of), seconds, pairs, pair_seconds)


def edited(parts):
    """Twenty edits: words added, sentences removed and sentences moved."""
    rng, parts = random.Random(0), list(parts)
    for _ in range(10):
        at = rng.randrange(len(parts))
        parts[at] = parts[at].replace(" ", " not ", 1)
    for _ in range(5):
        parts.pop(rng.randrange(len(parts)))
        parts.insert(rng.randrange(len(parts)), parts.pop(rng.randrange(len(parts))))
    return " ".join(parts)


def diff(data):
    mover, pool = wm.Mover(), read_texts(data, "wikipedia/part-0")
    totals = list(accumulate(len(text.split()) for text in pool))
    small, large = (pool[: sum(total <= words for total in totals)] for words in (100_000, 1_000_000))
    bare = [re.sub(r"[.!?…]", "", text) for text in small]
    cases = {
        "100,000 words, 20 edits": (" ".join(small), edited(small)),
        "1,000,000 words, 20 edits": (" ".join(large), edited(large)),
        "100,000 words with no sentence ends, 20 edits": (" ".join(bare), edited(bare)),
        "Two unrelated documents of 100,000 words": (" ".join(small), " ".join(pool[-len(small) :])),
    }
    header("`diff`", "Changes", "Seconds", "Peak of allocated memory, MB")
    for name, texts in cases.items():
        wm.diff(*texts, mover)  # so that the words are in the model's cache
        seconds, result = timed(wm.diff, *texts, wm.Mover())
        tracemalloc.start()
        wm.diff(*texts, mover)
        row(name, len(result.changes), seconds, tracemalloc.get_traced_memory()[1] / 1e6)
        tracemalloc.stop()


def importance(data):
    """Each revised sentence is a diff of its own, ranked by its gravest change."""
    mover, edits = wm.Mover(), records(data / "arxiv-edits.jsonl.gz")
    methods = {
        "`importance`": lambda a, b: max(
            (each.importance for each in wm.diff(a, b, mover).changes), default=0
        ),
        "The WRD distance alone": mover.distance,
        "`difflib`, by words": lambda a, b: (
            -difflib.SequenceMatcher(None, a.split(), b.split(), False).ratio()
        ),
        "`difflib`, by characters": lambda a, b: -difflib.SequenceMatcher(None, a, b, False).ratio(),
    }
    is_content = [each["label"] == "content" for each in edits]
    header("arXivEdits", "AUC")
    for name, method in methods.items():
        row(name, 100 * roc_auc_score(is_content, [method(each["old"], each["new"]) for each in edits]))


if __name__ == "__main__":
    warnings.simplefilter("ignore", wm.WordMoverWarning)
    parts = {part.__name__: part for part in (merges, alignment, templates, million, diff, importance)}
    options = arguments(__doc__, *parts)
    for name in options.only:
        parts[name](options.data)
