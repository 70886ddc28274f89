"""The quality and the speed of `Classifier` and `Matcher`, each with its defaults.

python benchmarks/learning.py --data DIR [--only intents few contextual unlearned pairs join speed]
"""

import gzip
import json
import warnings
from functools import partial

import numpy as np
import pyarrow as pa
from common import arguments, best_of, header, one_thread, row, timed
from matching import labelled, read_table, trigram_rows
from scipy.optimize import linear_sum_assignment
from sklearn.metrics import f1_score

import wordmover as wm
from wordmover._learning.peers import best_threshold, tf_idf_svm

INTENTS = {
    "banking77": ("banking77-train", "banking77-test"),
    "CLINC150": ("clinc150/train", "clinc150/test"),
}
SAMPLES = 5  # of 100 and of 500 labelled pairs


def columns(data, name):
    return map(list, zip(*labelled(data, name), strict=True))


def calibration_error(confidences, are_right, bins=15):
    """The expected calibration error (Guo et al., 2017), in bins of equal width."""
    places = np.minimum(np.array(confidences) * bins, bins - 1).astype(int)
    return float(np.abs(np.bincount(places, np.array(confidences) - are_right)).sum() / len(places))


def classifiers(data, title, is_few, **options):
    """CLINC150's out-of-scope test questions serve for both sets, and its validation ones as examples."""
    header(title, "Accuracy", "TF-IDF, SVM", "Calibration error", "Out of scope, caught", "In scope, refused")
    strays, examples = (next(columns(data, f"clinc150/oos-{part}")) for part in ("test", "val"))
    for name, (train, test) in INTENTS.items():
        texts, labels = columns(data, f"ten-shot/{name.lower()}" if is_few else train)
        questions, truth = columns(data, test)
        peer = tf_idf_svm().fit(texts, labels).score(questions, truth)
        for given in ([], examples) if name == "CLINC150" and not options else ([],):
            classifier = wm.Classifier(wm.Mover(metric="overlap", **options))
            found = classifier.fit(texts, labels, out_of_scope=given).classify(questions)
            are_right = np.array([each.guess for each in found]) == truth
            refused = [
                np.mean([each.label is None for each in some])
                for some in (classifier.classify(strays), found)
            ]
            error = calibration_error([each.confidence for each in found], are_right)
            figures = are_right.mean(), peer, error, *refused
            title = f"{name}, and {len(given)} out of scope" if given else name
            row(title, *(f"{100 * each:.1f}" for each in figures))


def intents(data):
    classifiers(data, "All examples", False)


def few(data):
    classifiers(data, "Ten of each", True)


def contextual(data):
    classifiers(data, "Ten of each, contextual", True, contextual=True)


def unlearned(data):
    """Every fifth intent of banking77 is left out, so its questions are near the others but have no class."""
    (texts, labels), (questions, truth) = (
        map(np.array, columns(data, name)) for name in INTENTS["banking77"]
    )
    left_out = np.unique(labels)[::5]
    is_learned, is_stray = ~np.isin(labels, left_out), np.isin(truth, left_out)
    classifier = wm.Classifier().fit(texts[is_learned].tolist(), labels[is_learned])
    header("`min_confidence`", "Unlearned intents that get no label, %", "Learned ones that get none, %")
    for least in (0, 0.7, 0.9):
        found = classifier.classify(questions.tolist(), min_confidence=least)
        is_refused = np.array([each.label is None for each in found])
        row(str(least), 100 * is_refused[is_stray].mean(), 100 * is_refused[~is_stray].mean())


def labelled_pairs(data, name):
    with gzip.open(data / f"labelled-pairs/{name}.jsonl.gz", "rt", encoding="utf-8") as file:
        records = list(map(json.loads, file))
    return [np.array([each[part] for each in records]) for part in ("left", "right", "label")]


def pairs(data):
    header("F1 on the test pairs", "All labels", "500", "100", "Calibration error", "Distance of names")
    for name in ("abt-buy", "walmart-amazon", "dblp-acm"):
        train, (*test, truth) = (labelled_pairs(data, f"{name}-{part}") for part in ("train", "test"))
        probabilities = wm.Matcher().fit(*train).predict_proba(*test)[:, 1]
        figures = [f1_score(truth, probabilities >= 0.5)]
        for size in (500, 100):
            samples = (
                np.random.default_rng(seed).permutation(len(train[0]))[:size] for seed in range(SAMPLES)
            )
            matchers = (wm.Matcher().fit(*(part[sample] for part in train)) for sample in samples)
            figures.append(np.mean([f1_score(truth, each.predict(*test)) for each in matchers]))
        names = [[next(iter(each.values())) for each in side] for side in (*train[:2], *test)]
        mover = wm.Mover.for_matching().fit(set(names[0] + names[1]))
        threshold = best_threshold(-mover.paired(*names[:2]), train[2])
        unlearned = f1_score(truth, -mover.paired(*names[2:]) > threshold)
        row(
            name,
            *(f"{100 * each:.1f}" for each in (*figures, calibration_error(probabilities, truth), unlearned)),
        )


def join(data):
    """Abt's rows with even ids give the true pairs and the thresholds. Those with odd ids are scored."""
    abt, buy, mapping = (read_table(data, name) for name in ("Abt", "Buy", "abt_buy_perfectMapping"))
    whole, half = (join_scores(abt, some, mapping) for some in (buy, buy[::2]))
    header("Abt-Buy, F1", "Best match", "One to one", "Half of Buy: best match", "One to one")
    for name, scores in whole.items():
        row(name, *(f"{100 * each:.1f}" for each in scores + half[name]))


def join_scores(abt, buy, mapping):
    places = [{each["id"]: at for at, each in enumerate(side)} for side in (abt, buy)]
    truth = {(places[0][a], places[1][b]) for a, b in map(dict.values, mapping) if b in places[1]}
    is_known = [int(each["id"]) % 2 == 0 for each in abt]
    left, right = pa.Table.from_pylist(abt), pa.Table.from_pylist(buy)
    known = [(abt[a]["id"], buy[b]["id"]) for a, b in sorted(truth) if is_known[a]]

    def f1(found, on_known=False):
        own, wanted = (
            {(a, b) for a, b in some if is_known[a] == on_known and b is not None} for some in (found, truth)
        )
        return 2 * len(own & wanted) / (len(own) + len(wanted))

    def at_best_limit(matches_within):
        return f1(max(map(matches_within, np.arange(1, 21) / 20), key=lambda found: f1(found, on_known=True)))

    def ours(one_to_one, limit=None, **options):
        found = wm.join(left, right, max_distance=limit, one_to_one=one_to_one, **options)
        return [each[:2] for each in found.matches]

    def theirs(one_to_one, limit):
        pairs = (
            zip(*linear_sum_assignment(distances.clip(max=limit)), strict=True)
            if one_to_one
            else enumerate(distances.argmin(axis=1))
        )
        return [pair for pair in pairs if distances[pair] < limit]

    a, b = trigram_rows(*([each["name"] for each in side] for side in (abt, buy)))
    distances, scores = 1 - (a @ b.T).toarray(), {}
    few, matcher = (
        wm.Matcher().fit_join(left, right, some) for some in (known[:: len(known) // 50][:50], known)
    )
    for name, options in {
        "Matcher": {"matcher": matcher},
        "Matcher, min_probability=0": {"matcher": matcher, "min_probability": 0},
        "Matcher from 50 true pairs": {"matcher": few},
    }.items():
        scores[name] = [f1(ours(one_to_one, **options)) for one_to_one in (False, True)]
    for name, method in {"No matcher": ours, "trigram TF-IDF": theirs}.items():
        scores[name] = [at_best_limit(partial(method, one_to_one)) for one_to_one in (False, True)]
    return scores


def speed(data):
    """banking77 on one thread, with every word's vector in the cache."""
    (texts, labels), (questions, _) = (columns(data, name) for name in INTENTS["banking77"])
    mover, questions = wm.Mover(metric="overlap", threads=1), questions[::6]
    index = wm.Index.build(texts, mover)
    index.search_many(questions, 50)
    wm.Classifier(mover).fit(texts[::100], labels[::100])  # compiles
    one_thread()
    header("Job", "wordmover", "Compared with", "Its time", "Ratio")
    ours, classifier = timed(wm.Classifier(mover).fit, texts, labels)
    theirs = timed(tf_idf_svm().fit, texts, labels)[0]
    row("Learning, seconds", ours, "TF-IDF with a linear SVM", theirs, ours / theirs)
    for name, *sides in [
        ("A batch", lambda: classifier.classify(questions), lambda: index.search_many(questions, 50)),
        (
            "One at a time",
            lambda: [classifier.classify([each]) for each in questions],
            lambda: [index.search(each, 50) for each in questions],
        ),
    ]:
        ours, theirs = (1000 * seconds / len(questions) for seconds, _ in best_of(2, *sides))
        row(f"{name}, ms a text", ours, "A search for the 50 nearest", theirs, ours / theirs)


if __name__ == "__main__":
    parts = {part.__name__: part for part in (intents, few, contextual, unlearned, pairs, join, speed)}
    warnings.filterwarnings("ignore", "The labels contradict")  # the public sets have a few such rows
    options = arguments(__doc__, *parts)
    for name in options.only:
        parts[name](options.data)
