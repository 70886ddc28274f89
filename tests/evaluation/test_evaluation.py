from collections import Counter

import numpy as np
import pytest
from helpers import need
from scipy.stats import pearsonr, spearmanr

from wordmover import Mover, WordMoverWarning
from wordmover._evaluation.correlations import score_pairs
from wordmover._evaluation.knn import Cutoff, classify

RANDOM = np.random.default_rng(0)
VECTORS = {f"w{number}": RANDOM.standard_normal(7) for number in range(53)}
LABELS = RANDOM.integers(3, size=101).tolist()
TEXTS = [" ".join(f"w{n}" for n in RANDOM.integers(9 * label, 35 + 9 * label, size=11)) for label in LABELS]
LINE = {"a": [0.0], "b": [1.0], "c": [3.0], "d": [7.0], "e": [20.0]}


def similarities(fitted_on):
    """Each method's matrix over TEXTS, by other means."""
    need("sklearn")
    from sklearn.feature_extraction.text import TfidfVectorizer
    from sklearn.metrics.pairwise import cosine_similarity

    return {
        "WMD": 1 / (1 + Mover(VECTORS, metric="wmd").matrix(TEXTS)),
        "WRD": 1 - Mover(VECTORS).matrix(TEXTS),
        "pooled": cosine_similarity([sum(VECTORS[word] for word in text.split()) for text in TEXTS]),
        "TF-IDF": cosine_similarity(TfidfVectorizer(sublinear_tf=True).fit(fitted_on).transform(TEXTS)),
    }


def test_correlations_agree_with_scipy_and_scikit_learn():
    gold = [
        float(a == b) + number / 100
        for number, (a, b) in enumerate(zip(LABELS[:50], LABELS[50:100], strict=True))
    ]
    scores = score_pairs(Mover(VECTORS), TEXTS[:50], TEXTS[50:100], gold)
    for score, (method, matrix) in zip(scores[:4], similarities(TEXTS[:100]).items(), strict=True):
        values = matrix.diagonal(50)[:50]
        assert score == (
            method,
            pytest.approx(spearmanr(values, gold)[0]),
            pytest.approx(pearsonr(values, gold)[0]),
        )


@pytest.mark.parametrize("k", [1, 4, 100])
def test_accuracy_agrees_with_brute_force(k):
    result = classify(Mover(VECTORS), TEXTS[:60], LABELS[:60], TEXTS[60:], LABELS[60:], k=k)
    for method, matrix in similarities(TEXTS[:60]).items():
        nearest = [[n for n in np.argsort(-row, kind="stable")[:k] if row[n]] for row in matrix[60:, :60]]
        votes = [Counter(LABELS[n] for n in row).most_common(1)[0][0] for row in nearest]
        assert result.accuracy[method] == pytest.approx(np.mean(np.equal(votes, LABELS[60:])))


def test_tied_votes_go_to_the_nearest_and_cutoffs_count_only_near_neighbours():
    mover = Mover(LINE, metric="wmd", normalize=False)
    with pytest.warns(WordMoverWarning):
        result = classify(
            mover, ["d", "a"], ["far", "near"], ["b", "c", "e", ""], ["near", "far", "far", "far"], k=2
        )
    assert result.accuracy["WMD"] == 0.5
    assert result.cutoffs == [Cutoff(1, 0.25, 1), Cutoff(3, 0.5, 0.5), Cutoff(13, 0.75, 2 / 3)]


def test_idf_is_fitted_where_the_caller_has_not():
    mover, a, b = Mover(VECTORS, weighting="idf"), TEXTS[:9], TEXTS[9:18]
    assert score_pairs(mover, a, b, range(9)) == score_pairs(mover.fit(a + b), a, b, range(9))
    assert score_pairs(mover, a, b, range(9)) != score_pairs(mover.fit(a[:1]), a, b, range(9))


def test_each_text_is_embedded_in_context_once():
    seen = []

    class Counting:
        def encode_in_context(self, texts):
            seen.extend(texts)
            return [[VECTORS[word] for word in words] for words in texts]

    data = TEXTS[:20], LABELS[:20], TEXTS[20:30], LABELS[20:30]
    assert classify(Mover(Counting(), contextual=True), *data) == classify(Mover(VECTORS), *data)
    assert len(seen) == 30


def test_empty_texts_and_constant_similarities():
    with pytest.warns(WordMoverWarning):
        wmd, *_, tf_idf = score_pairs(Mover(VECTORS), ["w1", None], ["w2", "w3"], [1, 0])
    assert wmd.spearman == pytest.approx(1)
    assert np.isnan(tf_idf.spearman)


@pytest.mark.parametrize(
    ("gold", "cause"), [([1], "must match"), ([1, np.nan], "pair 2"), ([3, 3], "different")]
)
def test_unusable_scores_are_refused(gold, cause):
    with pytest.raises(ValueError, match=cause):
        score_pairs(Mover(VECTORS), TEXTS[:2], TEXTS[2:4], gold)


@pytest.mark.parametrize(("labels", "cause"), [([], "1 test texts and 0 labels"), (["0"], "No test label")])
def test_unusable_labels_are_refused(labels, cause):
    with pytest.raises(ValueError, match=cause):
        classify(Mover(VECTORS), ["w1"], [0], ["w2"], labels)
