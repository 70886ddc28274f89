"""The figures of docs/quality.md, which also says how to lay out the data.

python benchmarks/quality.py --data DIR [TASK ...]
"""

import argparse
import gzip
import json
from collections import defaultdict
from itertools import product
from pathlib import Path

import numpy as np
from scipy.stats import pearsonr

from wordmover import Mover
from wordmover._evaluation.correlations import score_pairs
from wordmover._evaluation.knn import classify

DEFAULT_IN_PYTORCH = "sentence-transformers/all-MiniLM-L6-v2"
SPACY = "en_core_web_lg"
MULTILINGUAL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
GREETINGS = [
    "Hello there, I hope you are having a good day. I have been with you for years, so please help. {} "
    "Thanks a lot in advance, kind regards.",
    "Hi there, I hope you are having a good day. I have a quick question and would be glad of help. {} "
    "Thanks in advance!",
    "Good morning to all of you, and sorry to bother you with this, but I wanted to ask about something. {} "
    "Best wishes, Sam",
]
PLAIN_WMD = {"model": SPACY, "metric": "wmd", "stop_words": "en"}
ENGLISH_RECIPES = [
    {},
    {"contextual": True},
    {"model": SPACY},
    {"model": SPACY, "weighting": "sif"},
    {"model": SPACY, "weighting": "sif", "converter": True},
]


def read_labelled(path: Path) -> list[tuple[str, str]]:
    with gzip.open(path, "rt", encoding="utf-8") as file:
        return [(record["text"], record["label"]) for record in map(json.loads, file)]


def show(title: str, recipe: dict, figures: dict[str, float]) -> None:
    print(
        title,
        recipe,
        *(f"{method} {100 * value:.1f}" for method, value in figures.items()),
        sep="  ",
        flush=True,
    )


def correlate(path: Path, recipe: dict, threads: int | None) -> None:
    _header, *lines = path.read_text(encoding="utf-8").removesuffix("\n").split("\n")
    gold, a, b = zip(*(line.split("\t") for line in lines), strict=True)
    scores = score_pairs(Mover(**recipe, threads=threads), a, b, map(float, gold))
    show(f"{path.stem}, Spearman", recipe, {score.method: score.spearman for score in scores})


def nearest_five(mover: Mover, train: list, test: list):
    return classify(mover, *zip(*train, strict=True), *zip(*test, strict=True), k=5)


def stsb(options: argparse.Namespace) -> None:
    for recipe in ENGLISH_RECIPES:
        correlate(options.data / "stsb/test.tsv", recipe, options.threads)


def multilingual(options: argparse.Namespace) -> None:
    for language in ("de", "zh"):
        for contextual in (False, True):
            recipe = {"model": MULTILINGUAL, "language": language, "contextual": contextual}
            correlate(options.data / f"stsb/test-{language}.tsv", recipe, options.threads)


def banking77(options: argparse.Namespace) -> None:
    train, test = (read_labelled(options.data / f"banking77-{part}.jsonl.gz") for part in ("train", "test"))
    for recipe in ENGLISH_RECIPES[:2]:
        result = nearest_five(Mover(**recipe, threads=options.threads), train, test)
        show("banking77, accuracy", recipe, result.accuracy)
        for cutoff in result.cutoffs:
            print(
                f"  within {cutoff.max_distance}: {cutoff.coverage:.1%} answered, {cutoff.accuracy:.1%} right"
            )


def routing(options: argparse.Namespace) -> None:
    """The nearest of the first 20 examples for each intent, with and without a greeting and a sign-off."""
    train, test = (read_labelled(options.data / f"banking77-{part}.jsonl.gz") for part in ("train", "test"))
    examples = defaultdict(list)
    for text, label in train:
        examples[label].append((text, label))
    few, mover = [each for some in examples.values() for each in some[:20]], Mover(threads=options.threads)
    for form in ["{}", *GREETINGS]:
        asked = [(form.format(text), label) for text, label in test]
        result = classify(mover, *zip(*few, strict=True), *zip(*asked, strict=True), k=1)
        show(f"banking77 routing, {form[:10]!r}", {}, result.accuracy)


def wmt17(options: argparse.Namespace) -> None:
    """Pearson's correlation with people's scores, beside BERTScore on the last layer of the same model."""
    import bert_score

    lines = gzip.decompress((options.data / "wmt17-de-en.tsv.gz").read_bytes()).decode().splitlines()[1:]
    gold, references, candidates = map(list, zip(*(line.split("\t") for line in lines), strict=True))
    figures = {}
    for contextual, metric in product((False, True), ("wrd", "overlap")):
        scores = Mover(metric=metric, contextual=contextual, threads=options.threads).score(
            candidates, references
        )
        figures[metric + " in context" * contextual] = scores.similarity
    for idf in (False, True):
        f1 = bert_score.score(candidates, references, model_type=DEFAULT_IN_PYTORCH, num_layers=6, idf=idf)[2]
        figures["bert-score" + " with IDF" * idf] = f1.numpy()
    show(
        "wmt17 de-en, Pearson",
        {},
        {name: pearsonr(each, np.float64(gold))[0] for name, each in figures.items()},
    )


def bbcsport(options: argparse.Namespace) -> None:
    """Five random splits of 517 and 220 articles."""
    articles = read_labelled(options.data / "bbcsport.jsonl.gz")
    mover, splits = Mover(**PLAIN_WMD, threads=options.threads), []
    for seed in range(5):
        shuffled = [articles[number] for number in np.random.default_rng(seed).permutation(len(articles))]
        splits.append(nearest_five(mover, shuffled[:517], shuffled[517:]).accuracy)
    errors = {method: [1 - split[method] for split in splits] for method in splits[0]}
    show("bbcsport, error", PLAIN_WMD, {method: np.mean(some) for method, some in errors.items()})
    show("  standard deviation", {}, {method: np.std(some, ddof=1) for method, some in errors.items()})


def newsgroups(options: argparse.Namespace) -> None:
    train, test = (read_labelled(options.data / f"20news-{part}.jsonl.gz") for part in ("train", "test"))
    test = [test[number] for number in np.random.default_rng(0).permutation(len(test))[: options.posts]]
    accuracy = nearest_five(Mover(**PLAIN_WMD, threads=options.threads), train, test).accuracy
    show(f"20news, error on {len(test)} posts", PLAIN_WMD, {method: 1 - a for method, a in accuracy.items()})


def main() -> None:
    tasks = {task.__name__: task for task in (stsb, multilingual, banking77, routing, wmt17, bbcsport)} | {
        "20news": newsgroups
    }
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tasks", nargs="*", help=f"any of {', '.join(tasks)}; all by default")
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--posts", type=int, help="test on a seeded sample of this many newsgroup posts")
    parser.add_argument("--threads", type=int)
    options = parser.parse_args()
    if unknown := set(options.tasks) - set(tasks):
        parser.error(f"there is no task {unknown.pop()}")
    for name in options.tasks or tasks:
        tasks[name](options)


if __name__ == "__main__":
    main()
