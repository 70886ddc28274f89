"""Groups in one table, beside SciPy's average linkage on the whole matrix."""

import json
import random
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pytest
from oracles import make_texts, make_vectors
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.spatial.distance import pdist, squareform

import wordmover as wm
from wordmover._cli import main
from wordmover._matching.grouping.linkage import NearPairs, average_linkage, cut
from wordmover._support import limits

CUSTOMERS = pd.DataFrame(
    {
        "customer_id": [11, 12, 13, 14, 15, 16],
        "name": ["Acme Tools Inc.", "Birch Bakery", "ACME TOOLS", None, "Birch Bakery Ltd", None],
        "phone": [None, "(312) 555-0199", "773 555 0100", None, "3125550199", None],
        "city": ["Chicago", "Chicago", "Chicago", None, "Evanston", None],
        "balance": [10.5, 3.25, 7.75, None, 3.5, None],
    }
)


def partition(labels):
    return pd.factorize(np.asarray(labels))[0].tolist()


@pytest.mark.parametrize("seed", range(30))
def test_the_linkage_is_scipys(seed):
    rng = np.random.default_rng(seed)
    points, weights, limit = rng.random((41, 2)), rng.integers(1, 4, 41), rng.uniform(0.05, 0.7)
    matrix = squareform(pdist(points))
    a, b = np.nonzero(np.triu(matrix <= limit, 1))
    merges = average_linkage(weights, NearPairs(a, b, matrix[a, b]), lambda a, b: matrix[a, b], limit)
    tree = linkage(points.repeat(weights, axis=0), "average")
    for threshold in (limit, limit / 2):
        assert partition(cut(41, merges, threshold).repeat(weights)) == partition(
            fcluster(tree, threshold, "distance")
        )


@pytest.mark.usefixtures("first_stage")
@pytest.mark.parametrize("metric", ["wrd", "overlap"])
def test_groups_are_exact_in_any_order_and_within_blocks(metric):
    vectors = make_vectors(words=40)
    texts = [" ".join(words) for words in make_texts(list(vectors), 120)]
    texts += texts[:15]
    mover = wm.Mover(vectors, metric=metric)
    matrix = mover.matrix(texts)
    limit = np.quantile(matrix, 0.1)
    table = pd.DataFrame({"text": texts, "shop": [at % 3 for at in range(len(texts))]})
    for block, apart in ((None, 0), ("shop", 1e6 * (table.shop.values[:, None] != table.shop.values))):
        expected = fcluster(linkage(squareform(matrix + apart, checks=False), "average"), limit, "distance")
        grouped = wm.group(table, max_distance=limit, block=block, mover=mover)
        assert grouped.groups == partition(expected)
        assert 1 < max(grouped.groups) < 110
        shuffled = wm.group(
            table.sample(frac=1, random_state=0), max_distance=limit, block=block, mover=mover
        )
        assert partition(shuffled.table.sort_index().group) == grouped.groups
        assert sorted(shuffled.representatives.text) == sorted(grouped.representatives.text)


@pytest.mark.parametrize("convert", [lambda frame: frame, pl.from_pandas], ids=["pandas", "polars"])
def test_every_row_stays_blank_ones_stay_alone_and_the_fullest_row_represents(convert):
    result = wm.group(table := convert(CUSTOMERS))
    assert result.columns == ["name", "phone", "city"]
    assert type(result.table) is type(table)
    assert list(result.table.columns) == [*CUSTOMERS.columns, "group", "group_size", "is_representative"]
    assert list(result.table["group"]) == [0, 1, 0, 2, 1, 3]
    assert list(result.table["group_size"]) == [2, 2, 2, 1, 2, 1]
    assert list(result.table["is_representative"])[::2][:2] == [False, True]
    assert len(result.representatives) == 4
    assert json.loads(json.dumps(result.to_dict(), allow_nan=False))["groups"] == 4


def test_an_index_an_empty_table_and_bad_options(mover):
    texts = ["The parcel was crushed", "Two kittens sleep", "the parcel was crushed!"]
    assert wm.group(wm.Index.build(texts, mover), max_distance=0.1).groups == [0, 1, 0]
    assert wm.group(CUSTOMERS[:0], "name").groups == []
    for options in ({"max_distance": -1}, {"mover": wm.Mover(metric="cover")}, {"block": "street"}):
        with pytest.raises(ValueError, match=r"max_distance|both directions|street"):
            wm.group(CUSTOMERS, **options)


def test_too_many_near_pairs_are_refused_but_equal_rows_count_once(monkeypatch):
    monkeypatch.setattr(limits, "GROUP_PAIRS", 1000)
    assert set(wm.group(["Thank you for your order"] * 5000).groups) == {0}
    with pytest.raises(wm.LimitError, match=r"within 0\.5.*max_distance.*block"):
        wm.group([f"Thank you for your order{'.' * number}" for number in range(100)])


@pytest.mark.parametrize(
    ("query", "same", "other"),
    [("(312) 555-0199", "3125550199", "(312) 555-0143"), ("SW1A 1AA", "SW1A1AA", "SW1A 2AB")],
)
def test_the_spacing_of_a_phone_number_or_a_postcode_does_not_count(query, same, other):
    assert wm.match([query], [other, same])[0][1:3] == (1, 0)
    left, right = (pd.DataFrame({"name": "Acme", "code": cells}) for cells in ([query], [other, same]))
    assert wm.join(left, right, ["name", "code"]).table.code_right[0] == same


def people(count):
    """Each person has two rows, one with a slip in the surname."""
    rng, rows = random.Random(0), []
    for person in range(count):
        given, surname = ("".join(rng.choices("aeioulmnrst", k=7)) for _ in "ab")
        rows += [(person, given, surname), (person, given, surname[:3] + surname[4:])]
    return pd.DataFrame(rows, columns=["entity", "given", "surname"])


def test_a_row_is_not_its_own_wrong_candidate():
    table = people(40).drop(columns="entity")
    pairs = [(row, row + 1) for row in range(0, 40, 2)]
    matcher = wm.Matcher().fit_join(table, table, pairs, ["given", "surname"])
    assert matcher.predict_proba(table, table)[:, 1].min() > 0.8
    assert wm.group(table, matcher=matcher).groups == [row // 2 for row in range(80)]


def test_the_command(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    people(30).to_csv("labelled.csv", index=False)
    people(30).drop(columns="entity").to_csv("people.csv", index=False)
    assert main(["group", "people.csv"]) == 0
    out, err = capsys.readouterr()
    assert (len(out.splitlines()), err.count("Within 0.")) == (61, 5)
    assert main(["group", "people.csv", "-o", "all.csv", "--keep", "one.csv", "--html", "page.html"]) == 0
    assert (len(pd.read_csv("all.csv")), list(pd.read_csv("one.csv").columns)) == (60, ["given", "surname"])
    assert main(["group", "people.csv", "--keep", "people.csv"]) == 1
    Path("pairs.csv").write_text("a,b\n" + "".join(f"{row},{row + 1}\n" for row in range(0, 60, 2)))
    for table, gold in (("labelled.csv", "entity"), ("people.csv", "pairs.csv")):
        capsys.readouterr()
        assert main(["group", table, "--gold", gold, "--json"]) == 0
        score = json.loads(capsys.readouterr().out)["gold"]
        assert (score["true_pairs"], score["wordmover"]["best"]["f1"]) == (30, 1)
    assert main(["learn", "people.csv", "pairs.csv", "-o", "matcher"]) == 0
    assert main(["group", "people.csv", "--matcher", "matcher", "--keep", "one.csv"]) == 0
    assert len(pd.read_csv("one.csv")) == 30


def test_later_reviews_win_and_are_read_as_they_were_written(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    Path("left.csv").write_text("id,name\né,red sofa\nü,garden hose\n", "cp1252")
    Path("right.csv").write_text("id,name\né,sofa\nü,hose\nñ,red kettle\n", "cp1252")
    Path("1.csv").write_text("left_id,right_id,label\né,é,1\nü,ü,0\n", "utf-8")
    Path("2.csv").write_text("left_id,right_id,label\nü,ü,1\n", "utf-8")
    assert main(["learn", "left.csv", "right.csv", "1.csv", "2.csv", "--encoding", "cp1252"]) == 0
    out, err = capsys.readouterr()
    assert "2 true pairs" in out
    assert "Left out" not in err
