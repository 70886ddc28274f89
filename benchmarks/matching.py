"""The quality of matching, spelling and word order.

python benchmarks/matching.py --data DIR [--only tables meaning typos order]
"""

import csv
import gzip
import re
from collections import defaultdict

import numpy as np
from common import arguments, header, labelled, row, with_typos
from scipy.optimize import linear_sum_assignment
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.metrics import roc_auc_score

import wordmover as wm


def trigram_rows(left, right, **options):
    vectorizer = TfidfVectorizer(
        analyzer="char_wb",
        ngram_range=(3, 3),
        preprocessor=lambda text: re.sub(r"[^\w\s]", "", text.lower()),
        **options,
    )
    rows = vectorizer.fit_transform(left + right)
    return rows[: len(left)], rows[len(left) :]


def trigram_choices(left, right, one_to_one=False):
    a, b = trigram_rows(left, right)
    cosines = (a @ b.T).toarray()
    return dict(
        zip(*linear_sum_assignment(-cosines), strict=True) if one_to_one else enumerate(cosines.argmax(1))
    )


def our_choices(left, right, mover=None, one_to_one=False):
    return {each.left: each.right for each in wm.match(left, right, mover, one_to_one=one_to_one)}


def percent_right(choices, truth):
    return 100 * float(np.mean([choices.get(at) in wanted for at, wanted in truth.items()]))


def read_table(data, name):
    with (data / f"matching/{name}.csv").open(encoding="latin-1", newline="") as file:
        return list(csv.DictReader(file))


def tables(data):
    header("Tables", "Left rows", "wordmover", "trigram TF-IDF")
    for names, fields in [
        (("Abt", "Buy", "abt_buy_perfectMapping"), [["name"]]),
        (("DBLP2", "ACM", "DBLP-ACM_perfectMapping"), [["title"], ["title", "authors", "venue", "year"]]),
    ]:
        left, right, pairs = (read_table(data, name) for name in names)
        places, truth = [{each["id"]: at for at, each in enumerate(side)} for side in (left, right)], {}
        for a, b in map(dict.values, pairs):
            truth.setdefault(places[0][a], set()).add(places[1][b])
        parts = {"all": truth}
        for parity, name in enumerate(("even ids", "odd ids") if names[0] == "Abt" else ()):
            parts[name] = {at: some for at, some in truth.items() if int(left[at]["id"]) % 2 == parity}
        for columns in fields:
            a, b = ([" ".join(each[name] for name in columns) for each in side] for side in (left, right))
            for one_to_one in (False, True):
                found = our_choices(a, b, None, one_to_one), trigram_choices(a, b, one_to_one)
                title = f"{names[0]}: {', '.join(columns)}" + ", one to one" * one_to_one
                for name, part in parts.items():
                    row(title, name, *(percent_right(each, part) for each in found))


def routing_task(data):
    """The test questions, the first 20 training examples of each intent, and which of those are right."""
    examples = defaultdict(list)
    for text, label in labelled(data, "banking77-train"):
        examples[label].append(text)
    few, test = (
        [(text, label) for label, some in examples.items() for text in some[:20]],
        labelled(data, "banking77-test"),
    )
    places = {label: {at for at, (_, own) in enumerate(few) if own == label} for label in examples}
    truth = {at: places[label] for at, (_, label) in enumerate(test)}
    return [text for text, _ in test], [text for text, _ in few], truth


def meaning(data):
    """The same recipe, where meaning counts for more than codes."""
    lines = [line.split("\t") for line in (data / "stsb/test.tsv").read_text("utf-8").split("\n")[1:] if line]
    seconds, alike = (
        list(dict.fromkeys(b for _, _, b in lines)),
        [each for each in lines if float(each[0]) >= 3.6],
    )
    captions = defaultdict(list)
    for text, image in labelled(data, "captions"):
        captions[image].append(text)
    images = list(captions.values())[-2000:]
    tasks = {
        "STS-B paraphrases": (
            [a for _, a, _ in alike],
            seconds,
            {at: {seconds.index(each[2])} for at, each in enumerate(alike)},
        ),
        "Two captions of an image": (
            [c[2] for c in images],
            [c[3] for c in images],
            {at: {at} for at in range(2000)},
        ),
        "banking77 questions": routing_task(data),
    }
    header("Texts", "wordmover", "trigram TF-IDF")
    for name, (left, right, truth) in tasks.items():
        row(name, *(percent_right(method(left, right), truth) for method in (our_choices, trigram_choices)))


def typos(data):
    questions, examples, truth = routing_task(data)
    both = questions, with_typos(questions)
    header("banking77 routing", "Clean", "Two typos")
    for options in ({}, {"spelling": 0.3}, {"spelling": 0.5}):
        for metric in ("wrd", "overlap"):
            mover = wm.Mover(metric=metric, **options)
            row(
                f"{metric} {options}",
                *(percent_right(our_choices(each, examples, mover), truth) for each in both),
            )
    row("trigram TF-IDF", *(percent_right(trigram_choices(each, examples), truth) for each in both))


def order(data):
    lines = gzip.decompress((data / "paws-dev.tsv.gz").read_bytes()).decode().split("\n")[1:]
    labels, a, b = zip(*(line.split("\t") for line in lines if line), strict=True)
    header("PAWS dev", "AUC")
    for options in (
        {},
        {"order": 0.25},
        {"order": 0.5},
        {"order": 1.0},
        {"contextual": True},
        {"contextual": True, "order": 0.5},
    ):
        row(str(options), 100 * float(roc_auc_score(np.float64(labels), -wm.Mover(**options).paired(a, b))))


if __name__ == "__main__":
    parts = {part.__name__: part for part in (tables, meaning, typos, order)}
    options = arguments(__doc__, *parts)
    for name in options.only:
        parts[name](options.data)
