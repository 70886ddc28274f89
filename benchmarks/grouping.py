"""Groups in one table, beside trigram TF-IDF and Splink; near copies of articles; and topics.

python benchmarks/grouping.py --data DIR [--only quality learned scale articles topics]
"""

import logging
import random
import warnings
from functools import partial
from itertools import combinations

import minilm
import numpy as np
import pandas as pd
from common import alone, arguments, header, labelled, one_thread, peak_megabytes, read_texts, row, timed
from sklearn.cluster import KMeans, SpectralClustering
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.metrics import adjusted_rand_score, pair_confusion_matrix
from sparse_dot_topn import sp_matmul_topn

import wordmover as wm
from wordmover._support.arrays import components

# The columns that Splink compares as names, as free text and as codes; and the rules for its candidates.
SPLINK = {
    "sites": (
        [],
        ["name", "address"],
        ["zip", "phone"],
        ["phone", "substr(name, 1, 8)", "substr(address, 1, 6)"],
    ),
    "companies": ([], ["name"], [], ["substr(name, 1, 3)"]),
    "febrl3": (
        ["given_name", "surname"],
        ["address_1", "address_2", "suburb"],
        ["street_number", "postcode", "date_of_birth", "soc_sec_id"],
        ["soc_sec_id", "date_of_birth", "surname", "given_name", "postcode"],
    ),
}


def read_entities(data, name):
    return pd.read_csv(data / f"entities/{name}.csv.gz", dtype=str)


def mostly_alone(table):
    """Keep one row of most entities, so that nine rows of ten have no duplicate."""
    firsts, kept = table.drop_duplicates("entity"), []
    for _, rows in table.sample(frac=1, random_state=0).groupby("entity", sort=False):
        if len(rows) > 1 and sum(map(len, kept)) < (len(firsts) - len(kept)) / 9:
            kept.append(rows)
    whole = pd.concat(kept)
    return pd.concat([whole, firsts[~firsts.entity.isin(whole.entity)]], ignore_index=True)


def f1(truth, groups):
    (_, wrong), (missed, right) = pair_confusion_matrix(truth, groups)
    return float(200 * right / (2 * right + wrong + missed))


def by_splink(table, name):
    """Its best F1, unsupervised, with comparisons that were written for this table."""
    import splink.comparison_library as compare
    from splink import DuckDBAPI, Linker, SettingsCreator, block_on

    names, texts, codes, rules = SPLINK[name]
    clean = table.drop(columns="entity").apply(
        lambda cells: cells.str.lower().str.replace(r"\W+", " ", regex=True)
    )
    clean = clean.apply(lambda cells: cells.str.strip()).assign(unique_id=range(len(table)))
    comparisons = [compare.NameComparison(each) for each in names]
    comparisons += [compare.JaroWinklerAtThresholds(each, [0.95, 0.9, 0.8, 0.7]) for each in texts]
    comparisons += [compare.DamerauLevenshteinAtThresholds(each, [1]) for each in codes]
    blocks = [block_on(rule) for rule in rules]
    settings = SettingsCreator("dedupe_only", comparisons, blocks, probability_two_random_records_match=0.001)
    linker = Linker(DuckDBAPI().register(clean), settings, log_level=logging.ERROR)
    linker.training.estimate_u_using_random_sampling(max_pairs=1e7, seed=0)
    for block in blocks[:3] if len(comparisons) > 1 else ():  # one column leaves nothing to train on
        linker.training.estimate_parameters_using_expectation_maximisation(block)
    pairs = linker.inference.predict().as_pandas_dataframe()
    links = [pairs[pairs.match_weight >= least] for least in range(-20, 41)]
    return max(
        f1(table.entity, components(len(table), each[["unique_id_l", "unique_id_r"]].values.tolist()))
        for each in links
    )


def quality(data):
    header(
        "Pairwise F1",
        "Rows",
        "At 0.5",
        "At best",
        "That threshold",
        "Trigram TF-IDF at best",
        "Splink at best",
    )
    for name in SPLINK:
        whole = read_entities(data, name)
        for title, table in [(name, whole), (f"{name}, nine of ten alone", mostly_alone(whole))]:
            if title != "companies, nine of ten alone":  # it has too few entities
                score = wm.group(table, list(table.columns[1:])).score("entity")
                ours, trigrams = (each["best"] for each in score.methods.values())
                figures = 100 * score.chosen.f1, 100 * ours["f1"], ours["max_distance"], 100 * trigrams["f1"]
                row(title, len(table), *figures, by_splink(table, name))


def learned(data):
    """The matcher learns from 100 entities, and is judged on the others."""
    header("Pairwise F1", "A matcher at 0.5", "At best", "No matcher at 0.5", "At best")
    for name in SPLINK:
        table = read_entities(data, name)
        entities = table.entity.drop_duplicates().sample(frac=1, random_state=0)
        is_taught = table.entity.isin(entities[: min(100, len(entities) // 2)])
        taught, rest = table[is_taught].reset_index(drop=True), table[~is_taught].reset_index(drop=True)
        pairs = [
            pair for rows in taught.groupby("entity").indices.values() for pair in combinations(rows[:20], 2)
        ]
        pairs += [(rows[0], row) for rows in taught.groupby("entity").indices.values() for row in rows[20:]]
        columns = list(table.columns[1:])
        matcher = wm.learn(taught, pairs=pairs, text=columns).model
        scores = [wm.group(rest, columns, matcher=each).score("entity") for each in (matcher, None)]
        row(
            name,
            *(100 * x for each in scores for x in (each.chosen.f1, each.methods["wordmover"]["best"]["f1"])),
        )


def many_people(data, count):
    """Records drawn from FEBRL's columns. Two rows in five are an earlier row with two typos."""
    columns = [cells.dropna().tolist() for _, cells in read_entities(data, "febrl3").items()][1:]
    rng, rows = random.Random(0), []
    while len(rows) < count:
        if rows and rng.random() < 0.4:
            entity, *cells = rng.choice(rows)
            for at in rng.sample(range(len(cells)), 2):
                cut = rng.randrange(len(cells[at]) + 1)
                cells[at] = cells[at][:cut] + cells[at][cut + 1 :]
        else:
            entity, cells = len(rows), [*map(rng.choice, columns[:-1]), str(rng.randrange(10**6, 10**7))]
        rows.append([entity, *cells])
    return [each[0] for each in rows], [" ".join(each[1:]) for each in rows]


def by_trigrams(texts):
    """The usual quick recipe: each row's 50 nearest with a cosine of 0.5, and connected components."""
    vectors = TfidfVectorizer(analyzer="char_wb", ngram_range=(3, 3), dtype=np.float32).fit_transform(texts)
    near = sp_matmul_topn(vectors, vectors.T, 50, 0.5, n_threads=1).tocoo()
    return components(len(texts), list(zip(near.row, near.col, strict=True)))


def by_wordmover(texts, **options):
    try:
        return wm.group(texts, mover=wm.Mover.for_matching(threads=1), **options).groups
    except wm.LimitError:
        return None


def run(method, texts):
    one_thread()
    return *timed(method, texts), peak_megabytes()


def scale(data):
    truth, texts = many_people(data, 50_000)
    header("One core", "Seconds", "Peak memory, MB", "Pairwise F1")
    for name, method in [
        ("wordmover", by_wordmover),
        ("again", by_wordmover),
        ("trigram TF-IDF", by_trigrams),
    ]:
        seconds, groups, memory = alone(run, method, texts)
        row(f"50,000 records: {name}", seconds, memory, f1(truth, groups))
    cases = {
        "10,000 distinct records": (by_wordmover, texts[:10_000]),
        "10,000 equal ones": (by_wordmover, texts[:1] * 10_000),
        "50,000 records within 0.95": (partial(by_wordmover, max_distance=0.95), texts),
    }
    for name, case in cases.items():
        seconds, groups, memory = alone(run, *case)
        row(name, seconds, memory, "refused" if groups is None else "")


def articles(data):
    """Each of 200 articles gets a copy that has lost a fifth of its sentences and gained a new one."""
    texts, rng = list(dict.fromkeys(read_texts(data, "bbcsport"))), random.Random(0)
    copies = []
    for text in texts[:200]:
        kept = [each for each in text.split(". ") if rng.random() > 0.2]
        copies.append(". ".join([*kept, rng.choice(texts).split(". ")[0]]))
    header("Near copies of articles", "Copies beside their original, %", "Groups", "Seconds")
    for limit in (0.2, 0.3, 0.4, 0.5):
        seconds, found = timed(lambda limit=limit: wm.group(texts + copies, max_distance=limit).groups)
        row(
            f"Within {limit}",
            float(100 * np.mean(np.equal(found[:200], found[len(texts) :]))),
            max(found) + 1,
            seconds,
        )


def topics(data):
    header(
        "Adjusted Rand index", "Spectral, on contextual WRD", "The same without context", "MiniLM and k-means"
    )
    encoder = minilm.MiniLM(minilm.download())
    for name in ("banking77-test", "clinc150/test"):
        texts, labels = zip(*(each for each in labelled(data, name) if each[1] != "oos"), strict=True)
        count, found = len(set(labels)), []
        for mover in (wm.Mover(contextual=True), wm.Mover()):
            graph = wm.Index.build(texts, mover).neighbors(8)
            graph.data[:] = 1
            found.append(
                SpectralClustering(count, affinity="precomputed", assign_labels="cluster_qr").fit_predict(
                    graph + graph.T
                )
            )
        found.append(KMeans(count, n_init=10, random_state=0).fit_predict(encoder.encode(list(texts))))
        row(name, *(100 * adjusted_rand_score(labels, each) for each in found))


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    parts = {part.__name__: part for part in (quality, learned, scale, articles, topics)}
    options = arguments(__doc__, *parts)
    for name in options.only:
        parts[name](options.data)
