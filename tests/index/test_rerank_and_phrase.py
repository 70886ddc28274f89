"""Reading the best hits again in context, and keeping only those with a phrase."""

import json
import pickle
import random
import shutil

import pytest
from helpers import STORED
from oracles import make_texts, make_vectors

import wordmover as wm
from wordmover._cli import main

TEXTS = [
    "The bank raised its interest rate again, and the rate may rise more.",
    "We sat on the bank of the river.",
    "Fishing from the shore is allowed along the stream.",
    "A loan from the bank costs more this year.",
    "The river flooded the meadow.",
    "Savings accounts now pay four percent.",
]
QUERY = "where to fish on a river bank"


@pytest.fixture(scope="module", params=["relevance", "wrd", "overlap"])
def index(request):
    return wm.Index.build(TEXTS, wm.Mover(metric=request.param), columns={"topic": [*"mnnmnm"]})


def test_the_new_distance_mixes_the_indexs_own_with_cover_in_context(index):
    in_context = wm.Mover(metric="cover", contextual=True)
    first = index.search(QUERY, 4)
    expected = sorted(
        (0.3 * hit.distance + 0.7 * in_context.distance(QUERY, hit.text), hit.id) for hit in first
    )
    hits = index.search(QUERY, 3, rerank=4)
    assert [hit.id for hit in hits] == [id for _, id in expected[:3]]
    assert [hit.distance for hit in hits] == pytest.approx(
        [distance for distance, _ in expected[:3]], abs=1e-5
    )
    assert [hit.similarity for hit in hits] == pytest.approx([1 - hit.distance for hit in hits])
    assert index.search_many(["a loan", QUERY], 3, rerank=4)[1] == hits
    assert index.search(QUERY, None, max_distance=hits[1].distance, rerank=4) == hits[:2]
    assert index.search(QUERY, 4, rerank=1)[:3] == hits


def test_the_explanation_adds_up_to_the_new_distance(index):
    for hit in pickle.loads(pickle.dumps(index.search(QUERY, rerank=20))):
        plan = index.explain(QUERY, hit)
        assert (plan.distance, plan.similarity) == pytest.approx((hit.distance, hit.similarity))
        assert sum(move.cost for move in plan.moves) + plan.surplus == pytest.approx(hit.distance)
        assert sum(word.mass for word in plan.source_words) == pytest.approx(1)
        if plan.metric != "overlap":
            assert sum(word.cost for word in plan.source_words) == pytest.approx(hit.distance)
        assert f"{hit.distance:.4f}" in plan.to_html()


def test_with_filters_and_one_per(index):
    assert {hit.id for hit in index.search(QUERY, rerank=20, where={"topic": "n"})} == {1, 2, 4}
    assert [hit.columns["topic"] for hit in index.search(QUERY, rerank=20, one_per="topic")] == ["n", "m"]


def test_the_best_part_of_a_long_text_is_read():
    filler = "The committee approved the annual budget without any debate. " * 150
    index = wm.Index.build([filler + TEXTS[1], TEXTS[3]], wm.Mover(metric="relevance"))
    hit = index.search("sitting by a river", rerank=2)[0]
    assert "**river**" in str(index.explain("sitting by a river", hit)._excerpt())
    assert hit.distance < 0.75


def test_an_index_of_the_release_and_the_command(tmp_path, capsys):
    folder = shutil.copytree(STORED / "format-3/folder", tmp_path / "index")
    assert (
        main(["search", str(folder), "restarting", "--rerank", "20", "--phrase", "the client", "--json"]) == 0
    )
    (hit,) = json.loads(capsys.readouterr().out)["hits"]
    assert (hit["id"], hit["distance"]) == (
        "vpn.md#2",
        wm.Index.open(folder).search("restarting", rerank=20)[0].distance,
    )


def test_bad_options_name_their_cause(index):
    with pytest.raises(wm.OptionError, match="only one vector for each word"):
        wm.search(["a"], "a", rerank=5, mover=wm.Mover({"a": [1, 0]}))
    with pytest.raises(wm.OptionError, match="in context already"):
        wm.Index.build(TEXTS, wm.Mover(contextual=True)).search(QUERY, rerank=5)
    for options in ({"rerank": 0}, {"rerank": True}, {"phrase": "?!"}, {"phrase": 7}):
        with pytest.raises(wm.OptionError, match=next(iter(options))):
            index.search(QUERY, **options)


@pytest.mark.parametrize(
    ("phrase", "text", "is_held"),
    [
        ("create_default_context", "Call ssl.create_default_context() first.", True),
        ("default_context", "Call ssl.create_default_context() first.", False),
        ("INTEREST rate", "The interest\nrate, again", True),
        ("rate interest", "The interest rate", False),
        ("rate", "The rates", False),
        ("strasse", "Die STRAẞE", True),
        ("file", "Open the ﬁle", True),
        ("café", "Un CAFE\u0301 noir", True),
        ("Привет", "привет, friend", True),
        ("北京", "Visit 在北京举行", True),
        ("C++", "Written in C", False),
        ("only here", "It is _only_ **here**", True),
        (["bank", "river"], "The river has a bank", True),
        (["bank", "loan"], "The river has a bank", False),
    ],
)
@pytest.mark.filterwarnings("ignore::wordmover.WordMoverWarning")
def test_what_holds_a_phrase(phrase, text, is_held):
    index = wm.Index.build([text, "Something else"], wm.Mover(metric="relevance"))
    assert [hit.id for hit in index.search("zebra", phrase=phrase)] == ([0] if is_held else [])


@pytest.mark.usefixtures("first_stage")
def test_a_phrase_is_applied_before_the_top_k(tmp_path):
    vectors = make_vectors(words=12)
    texts = [" ".join(words) for words in make_texts(list(vectors), 300)]
    index, rng = wm.Index.build(texts, wm.Mover(vectors), path=tmp_path / "index"), random.Random(0)
    index.remove(range(0, 300, 7))
    for query in texts[:15]:
        phrase = " ".join(rng.choices(list(vectors), k=2))
        expected = [hit for hit in index.search(query, 300) if f" {phrase} " in f" {hit.text} "]
        assert index.search(query, 3, phrase=phrase.upper()) == expected[:3]
