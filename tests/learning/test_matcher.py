import numpy as np
import pandas as pd
import polars as pl
import pytest
from helpers import read_pairs
from scipy.optimize import linear_sum_assignment
from scipy.special import logit
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.metrics import f1_score

import wordmover as wm
from wordmover._learning.matcher import features
from wordmover._learning.matcher import pair_model as trees
from wordmover._learning.peers import best_threshold


def pairs(shops, rows):
    """Each left row with its true partner, with its bundle, and with a stranger."""
    left, right = shops
    places = [place for at in rows for place in (at, 50 + at, (at + 7) % 50)]
    return left.iloc[np.repeat(rows, 3)], right.iloc[places], [1, 0, 0] * len(rows)


def test_it_learns_which_column_decides(shops):
    matcher = wm.Matcher().fit(*pairs(shops, range(30)))
    *sides, truth = pairs(shops, range(30, 50))
    assert matcher.columns_ == {"name": "title", "price": "price"}
    assert matcher.predict(*sides).tolist() == truth
    verdicts, probabilities = matcher.explain(*sides), matcher.predict_proba(*sides)
    assert [each.probability for each in verdicts] == probabilities[:, 1].tolist()
    assert probabilities.sum(axis=1) == pytest.approx(1)
    assert all(
        each.columns["price"] < 0 < true.columns["price"]
        for true, each in zip(verdicts[::3], verdicts[1::3], strict=True)
    )
    assert np.ptp([logit(each.probability) - sum(each.columns.values()) for each in verdicts]) < 1e-6


def test_the_saved_trees_give_scikit_learns_odds():
    from sklearn.ensemble import GradientBoostingClassifier
    from sklearn.linear_model import LogisticRegression

    rows = np.random.default_rng(0).normal(size=(400, 6)).round(1)
    seen, labels = rows[:200], 1 * (rows[:200, 0] * rows[:200, 1] > 0.2)
    scaled = (rows - seen.mean(axis=0)) / (seen.std(axis=0) + 0.1)
    linear = LogisticRegression().fit(scaled[:200], labels).decision_function(scaled)
    boosted = GradientBoostingClassifier(**trees._TREES, **trees._SAMPLING).fit(seen, labels)
    model = trees.PairModel.fit(seen, labels)
    assert model.base + model.shares(rows).sum(axis=1) == pytest.approx(
        (linear + boosted.decision_function(rows)) / 2
    )
    assert set(np.abs(model.shares(rows)).mean(axis=0).argsort()[-2:]) == {0, 1}


def test_amounts_are_read_as_people_write_them():
    written = [
        "$1,299.00",
        "1.299,00 €",
        "1299",
        "1,299",
        "USD 1299.0",
        "12,5",
        "0.125",
        "1,299,000",
        "-3",
        "1.299.000",
    ]
    assert list(map(features._amount, written)) == [1299] * 5 + [12.5, 0.125, 1_299_000, -3, 1_299_000]
    assert np.isnan(list(map(features._amount, ["", "KDL32", "3 for 5", "2024-03-05"]))).all()


def test_the_best_threshold_is_the_best():
    random = np.random.default_rng(0)
    labels = random.integers(2, size=60)
    merits = (labels + random.normal(size=60)).round(1)
    best = max(f1_score(labels, merits >= each) for each in merits)
    assert f1_score(labels, merits > best_threshold(merits, labels)) == best


def test_a_join_with_a_matcher_from_true_pairs_alone(shops, matcher):
    left, right = shops
    assert not wm.join(left, right).table.id_right.str.startswith("R").any()
    result = wm.join(left, right, matcher=matcher)
    table = result.table
    assert table.id_right.fillna("").tolist() == [f"R{at}" for at in range(50)] + [""] * 10
    assert table.probability[:50].tolist() == pytest.approx(
        matcher.predict_proba(left[:50], right[:50])[:, 1]
    )
    assert table.reason[0] == matcher.explain(left[:1], right[:1])[0]._brief()
    assert table.distance[0] == result.explain(0, 0).distance
    assert result.score([(f"L{at}", f"R{at}") for at in range(50)]).chosen.f1 == 1
    assert (
        wm.join(left, right, matcher=matcher, min_probability=0, k=3).table["rank"].tolist() == [1, 2, 3] * 60
    )
    assert not wm.join(left, right, matcher=matcher, max_distance=0).table.matched.any()


def test_true_pairs_alone_may_also_be_given_row_by_row(shops):
    left, right = shops
    matcher = wm.Matcher().fit(left[:30], right[:30], [True] * 30)
    assert matcher.predict(left[30:50], right[30:50]).all()
    assert not matcher.predict(left[30:49], right[31:50]).any()


@pytest.mark.parametrize("least", [0, 0.5])
def test_one_to_one_has_the_greatest_sum_of_probabilities(shops, matcher, least):
    left, right = shops[0].iloc[[0, 0, 1, 2, 2, 55]].assign(id=range(6)), shops[1].iloc[[0, 1, 2, 50, 52]]
    table = wm.join(left, right, matcher=matcher, one_to_one=True, min_probability=least).table
    every = wm.join(left, right, matcher=matcher, k=5, min_probability=0).table.dropna()
    gains = (
        (every.pivot(index="id", columns="id_right", values="probability") - least)
        .fillna(0)
        .clip(0)
        .to_numpy(float)
    )
    assert table.id_right.dropna().is_unique
    assert (table.probability.dropna() - least).sum() == pytest.approx(
        gains[linear_sum_assignment(-gains)].sum()
    )


def test_every_kind_of_table_and_a_loaded_matcher_give_the_same_answers(shops, matcher):
    left, right, _ = pairs(shops, range(40, 44))
    expected = matcher.predict_proba(left, right).tolist()
    matcher.save("saved")
    loaded = wm.Matcher.load("saved")
    left.to_csv("left.csv", index=False)
    reordered = left[["price", "name"]].astype({"price": float}).rename(columns=str.upper).assign(more="x")
    for other in (left, "left.csv", pl.from_pandas(left), left.to_dict("records"), reordered):
        assert loaded.predict_proba(other, right).tolist() == expected
    index = wm.Index.from_table(shops[1], wm.Mover.for_matching(), text="title")
    assert wm.join(shops[0], index, matcher=loaded).matches == wm.join(*shops, matcher=matcher).matches


def test_other_columns_than_those_learned_are_named(shops, matcher):
    left, right = shops
    with pytest.raises(ValueError, match="columns 'name', 'price', but the table lacks 'price'"):
        matcher.predict(left[["name"]], right[:60])
    with pytest.raises(ValueError, match="lacks 'price'"):
        wm.join(left, right.drop(columns="price"), matcher=matcher)
    with pytest.raises(wm.OptionError, match="share no column"):
        wm.Matcher().fit([{"a": "x", "b": "y"}] * 2, [{"c": "x", "d": "y"}] * 2, [1, 0])
    chosen = clone(wm.Matcher(compare={"name": "title"})).fit(*pairs(shops, range(9)))
    assert (
        chosen.predict_proba(left.name[:3], right.title[:3]).tolist()
        == chosen.predict_proba(left[:3], right[:3]).tolist()
    )


@pytest.mark.parametrize(
    ("labels", "message"),
    [
        ([0, 0], "None of the pairs"),
        ([1, None], "no label for 1 pair"),
        ([1, 2], "1 or 0, not '2'"),
        ([1], "2 and 1"),
    ],
)
def test_bad_labels_are_named(labels, message):
    with pytest.raises(ValueError, match=message):
        wm.Matcher().fit(["a lamp", "a camera"], ["lamp", "speaker"], labels)


def test_other_bad_input(shops, matcher):
    with pytest.raises(ValueError, match="no wrong pair"):
        wm.Matcher().fit(["a lamp"], ["lamp"], [1])
    with pytest.raises(ValueError, match="60 and 110 rows"):
        matcher.predict(*shops)
    with pytest.raises(NotFittedError):
        wm.join(*shops, matcher=wm.Matcher())
    with pytest.raises(wm.OptionError, match="needs matcher"):
        wm.join(*shops, min_probability=0.9)
    with pytest.raises(wm.OptionError, match="from 0 to 1"):
        wm.join(*shops, matcher=matcher, min_probability=90)
    with pytest.warns(wm.WordMoverWarning, match="contradict each other for 1 pair"):
        torn = wm.Matcher().fit(["lamp", "lamp"], ["a lamp", "a lamp"], [1, 0])
    assert torn.predict_proba(["lamp"], ["a lamp"])[0, 1] == pytest.approx(0.5, abs=0.2)
    empty = [{"name": None, "title": "", "price": np.nan}]
    assert matcher.predict_proba(empty, empty).tolist() == [[1, 0]]
    assert matcher.predict(shops[0][:0], shops[1][:0]).shape == (0,)


def test_learn_scores_only_what_it_held_out(shops):
    left, right, labels = pairs(shops, range(50))
    halves = left.add_prefix("left_"), right.add_prefix("right_")
    table = pd.concat([half.reset_index(drop=True) for half in halves], axis=1).assign(label=labels)
    scores = wm.learn(table).scores
    assert scores["Matcher"] > 0.95 > 0.8 > max(scores["distance alone"], scores["trigram TF-IDF"])
    assert wm.learn(table.assign(label=np.random.default_rng(0).permutation(labels))).scores["Matcher"] < 0.5
    assert wm.learn(table[:3]).scores == {}


@pytest.mark.parametrize(
    "saved",
    [
        "right_id,left_id,label\n2,1,1\n0,2,0\n",
        "a,b,correct\n1,2,yes\n2,0,no\n",
        "1,2,1\n2,0,0\n",
        ",a,b,label\n0,1,2,1\n1,2,0,0\n",
    ],
)
def test_labelled_pairs_are_read_whatever_the_order_and_the_names_of_their_columns(folder, saved):
    (folder / "pairs.csv").write_text(saved)
    table = pd.DataFrame({"name": [*"abc"], "title": [*"def"]})
    assert read_pairs("pairs.csv", table, table) == {(1, 2): True, (2, 0): False}


@pytest.mark.parametrize("read", [str, pd.read_csv])
def test_a_saved_row_number_is_not_learned_from(shops, read):
    for table, name in zip(shops, ("left.csv", "right.csv"), strict=True):
        table.reset_index().to_csv(name)
    matcher = wm.Matcher().fit_join(
        read("left.csv"), read("right.csv"), [(f"L{at}", f"R{at}") for at in range(9)]
    )
    assert matcher.columns_ == {"name": "title", "price": "price"}
