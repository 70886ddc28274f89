import json
import random
import re
import unicodedata
from itertools import pairwise

import numpy as np
import pytest
from helpers import STORED

import wordmover as wm
from wordmover._mover.mover import recipe_of
from wordmover._recipes import terms
from wordmover._text import lexicon

FORMAT_1 = STORED / "format-1"
WORDS = ["my", "order", "arrived", "late", "50", "-", "financial", "tea", "san marino", "ａｂｃ"]
VECTORS = dict(zip(WORDS, np.random.default_rng(0).normal(size=(len(WORDS), 8)), strict=True))
RECIPES = [{}, {"contextual": True}, {"metric": "overlap", "spelling": 0.3}]


@pytest.mark.parametrize("options", RECIPES, ids=str)
def test_signs_and_symbols_are_meaning(options):
    pairs = [
        ("The balance is -50 dollars", "The balance is 50 dollars"),
        ("It fell to (−3)", "It fell to (3)"),
        ("from -5 to 10", "from 5 to -10"),
        ("Owed: -$50", "Owed: $50"),
        ("Refund $5", "Refund 5%"),
        ("Refund €5", "Refund £5"),
        ("x < 5", "x > 5"),
        ("x<=5", "x<5"),
        ("a != b", "a == b"),
        ("> 5 years", "< 5 years"),
        ("5 + 3", "5 - 3"),
        ("take .5 mg", "take 5 mg"),
        ("1e-5", "1e+5"),
        ("turn 90°", "turn 90"),
        ("10²", "102"),
    ]
    assert (wm.Mover(**options).paired(*zip(*pairs, strict=True)) > 0.005).all()


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("COVID-19 in 2019-2020", "covid 19 in 2019 2020"),
        ("wait - no--5 – yes", "wait no 5 yes"),
        ("5€-10€ or 10%-20%", "5 € 10 € or 10 % 20 %"),
        ("C++ and C#", "c++ and c#"),
        ("> quoted\n>> twice\n=====\n<b>bold</b>", "quoted twice b bold b"),
        ("|> quoted\n>|> twice\n| > apart", "quoted twice apart"),
        ("−5 and –5", "-5 and -5"),
        ("Brand™ at 20℃", "brand at 20 ° c"),
    ],
)
def test_dashes_and_decoration_are_no_signs(text, words):
    assert wm.Mover().tokenize(text) == words.split()


def test_a_vocabulary_without_the_signed_number_gets_the_sign_apart():
    mover = wm.Mover(VECTORS)
    assert mover.tokenize("-50") == ["-", "50"]
    assert [word.text for word in mover.explain("tea $50", "tea").dropped] == ["$"]


@pytest.mark.parametrize("options", [*RECIPES, {"model": VECTORS}], ids=str)
def test_compatibility_forms_are_not_meaning(options):
    mover, text = wm.Mover(**options), "ﬁnancial ｔｅａ, ｍｙ 𝐨𝐫𝐝𝐞𝐫"
    explanation = mover.explain(text, "financial tea, my order")
    assert explanation.distance == mover.distance(["ﬁnancial"], ["financial"]) == 0
    written = [text[slice(*word.spans[0])] for word in explanation.source_words]
    assert written == ["ﬁnancial", "ｔｅａ", "ｍｙ", "𝐨𝐫𝐝𝐞𝐫"]
    assert wm.Mover(VECTORS).tokenize("ａｂｃ") == ["ａｂｃ"]  # the vocabulary has only this form


@pytest.mark.parametrize("options", [{}, {"spelling": 0.5}, {"model": VECTORS}], ids=str)
def test_spans_point_into_the_text_as_written(options):
    reader, chance = recipe_of(wm.Mover(**options)).lexicon, random.Random(0)
    pieces = [*"ab5 0-+.,$%<>=!\n'(/é日ｶﬁＡ²−👍", "e\u0301", "tea", "50", " > ", "C++", "\xad", "ﾞ", "℃"]
    for _ in range(1500):
        text = "".join(chance.choices(pieces, k=chance.randint(1, 14)))
        tokens = reader.read(text)[1]
        assert [token.word for token in tokens if not token.skipped] == reader.words(text)
        assert all(a.span[0] <= b.span[0] for a, b in pairwise(tokens))
        for word, (start, end), _ in tokens:
            letters = (
                set(filter(str.isalnum, unicodedata.normalize("NFKD", each).lower()))
                for each in (word, text[start:end])
            )
            assert 0 <= start < end <= len(text)
            assert next(letters) <= next(letters), text


def test_a_short_token_is_a_phrase():
    explanation = wm.Mover(VECTORS).explain(["san marino", "costa rica", "tea"], ["tea"])
    assert [word.text for word in explanation.source_words] == ["san marino", "tea"]
    assert [word.text for word in explanation.dropped] == ["costa rica"]
    assert wm.Mover().distance(["costa rica"], ["panama"]) < wm.Mover().distance(["costa rica"], ["tea"])
    with pytest.raises(TypeError, match=r"Mover\.score") as error:
        wm.Mover(VECTORS).paired(["tea", "tea"], [["my order arrived late"], ["my order arrived late"]])
    assert "paired" not in str(error.value)


@pytest.mark.parametrize("options", [*RECIPES, {"model": VECTORS}], ids=str)
def test_an_overlong_word_is_unknown(options):
    explanation = wm.Mover(**options).explain(f"my order {'é' * 200_000} arrived", "my order arrived")
    assert explanation.distance == 0
    assert [(len(word.text), word.reason) for word in explanation.dropped] == [
        (200_000, "unknown to the model")
    ]


def test_a_long_list_of_numbers_is_many_words():
    numbers = list(map(str, range(3000)))
    assert wm.Mover().tokenize(",".join(numbers)) == numbers
    assert wm.Mover().tokenize("1,000,000") == ["1,000,000"]


def test_the_memos_are_bounded_in_bytes(monkeypatch):
    monkeypatch.setattr(lexicon, "_MEMO_BYTES", 400_000)
    monkeypatch.setattr(terms, "_MEMO_BYTES", 400_000)
    mover = wm.Mover(VECTORS)
    for at in range(2000):
        mover.distance(f"tea my {'x' * 900}{at}", "tea")
    for memo in (recipe_of(mover).memo, recipe_of(mover).lexicon._chunks):
        assert 0 < sum(map(len, memo)) < 400_000


def test_duplicates_spare_texts_that_differ_in_unread_words():
    texts = ["my order arrived 👍", "my order arrived 👎", "My order arrived 👍!", "my order arrived", "tea"]
    texts += ["my order arrived late 👎", "my order arrived late zzz", "Tea."]
    found = wm.Index.build(texts, wm.Mover(VECTORS)).duplicates(0.4)
    assert found.groups == {0: [2], 4: [7]}
    assert found.keep == [0, 1, 3, 4, 5, 6]
    assert (found.count, found.spared) == (16, 14)


def test_a_stored_index_keeps_its_rules(tmp_path):
    old = wm.Index.open(FORMAT_1)
    old.save(tmp_path / "copy")
    for index in (old, wm.Index.open(tmp_path / "copy")):
        assert json.loads(json.dumps(index.info()))["word_rules"] == 1
        assert index.mover.tokenize("-50 < $5 ﬁn") == ["50", "5", "ﬁn"]
    assert wm.Index.build(["tea"], wm.Mover(VECTORS)).info()["word_rules"] == 4
    second = wm.Index.open(FORMAT_1.with_name("format-2") / "idf")
    assert (second.info()["word_rules"], second.mover.tokenize("&quot;cat -5")) == (2, ["quot", "cat", "-5"])


@pytest.mark.parametrize("spelling", [0, 0.3])
def test_the_short_way_for_a_plain_word_agrees_with_the_rules(monkeypatch, spelling):
    pieces, dice = (
        ["dog", "Dog", "US", "a", "7", "42", "x9", "amp", *'(".,;:!?)', " ", " ", ", "],
        random.Random(0),
    )
    texts = ["".join(dice.choices(pieces, k=dice.randint(1, 7))) for _ in range(3000)]

    def read():
        own = recipe_of(wm.Mover({"dog": [1.0], "US": [2.0], "7": [3.0]}, spelling=spelling)).lexicon
        found = [own.read(text)[1] for text in texts]
        assert list(map(own.words, texts)) == [
            [each.word for each in some if not each.skipped] for some in found
        ]
        return found

    short = read()
    monkeypatch.setattr(lexicon, "_ONE_WORD", re.compile("(?!)"))
    assert short == read()
