import unicodedata

import numpy as np
import pandas as pd
import pytest
from helpers import need

import wordmover as wm


def knowing(*words, **options):
    return wm.Mover(dict(zip(words, np.eye(len(words)), strict=True)), **options)


@pytest.mark.parametrize(
    ("text", "vocabulary", "words"),
    [
        ("w1, B2B; don't (e-mail).", ["w1", "B2B", "don't", "e-mail", "e"], ["w1", "B2B", "don't", "e-mail"]),
        ("“don’t”", ["don't"], ["don't"]),
        ("don't", ["don’t"], ["don’t"]),
        (unicodedata.normalize("NFD", "Café"), ["café"], ["café"]),
        ("café", [unicodedata.normalize("NFD", "café")], [unicodedata.normalize("NFD", "café")]),
        ("Obama nasa us US", ["obama", "NASA", "us", "US"], ["obama", "NASA", "us", "US"]),
        ("obama", ["Obama"], ["Obama"]),
        ("C, C++ and C#.", ["C", "C++", "C#"], ["C", "C++", "and", "C#"]),
        (
            "dog's well-known end.Next",
            ["dog", "well", "known", "end", "next"],
            ["dog", "well", "known", "end", "next"],
        ),
        ("3.14 1,000 🍕👍🏽 -- …", ["3"], ["3.14", "1,000", "🍕", "👍🏽"]),
        (["new york", "E-mail", "."], ["new york", "e-mail", "."], ["new york", "e-mail", "."]),
    ],
)
def test_words_are_found_as_the_model_spells_them(text, vocabulary, words):
    assert knowing(*vocabulary).tokenize(text) == words


def test_words_are_never_letters():
    assert knowing("cat", "act", "c", "a", "t").distance("cat", "act") == 1


def test_one_text_and_many_are_not_confused():
    mover = knowing("cat", "dog")
    for call in (lambda: mover.paired("cat", "dog"), lambda: mover.matrix("cat"), lambda: mover.fit("cat")):
        with pytest.raises(TypeError, match="one str"):
            call()
    for many in (["the cat and the dog", "a dog"], [["cat"], ["dog"]]):
        with pytest.raises(TypeError, match=r"Mover\.paired"):
            mover.distance(many, "dog")
    with pytest.raises(TypeError, match="DataFrame"):
        mover.matrix(pd.DataFrame({"cat": ["dog"]}))
    with pytest.raises(TypeError, match="bytes"):
        mover.distance(b"cat", "dog")
    with pytest.raises(ValueError, match="pair up"):
        mover.paired(["cat"], [])


def test_a_custom_tokenizer():
    mover = knowing("new york", "cat", tokenizer=lambda text: text.lower().split("|"))
    assert [word.spans for word in mover.explain("Cat|New York", "cat").source_words] == [
        ((0, 3),),
        ((4, 12),),
    ]
    with pytest.raises(TypeError, match="list of str"):
        knowing("cat", tokenizer=str.lower).distance("cat", "cat")


@pytest.mark.parametrize(
    ("language", "words"), [("zh", ["我", "喜欢", "北京", "的", "Python"]), ("ja", ["東京", "に", "行く"])]
)
def test_chinese_and_japanese(language, words):
    need("jieba")
    text = "".join(words) + "。"
    explanation = knowing(*words, language=language, weighting="sif").explain(text, words)
    assert [text[slice(*word.spans[0])] for word in explanation.source_words] == words
    assert explanation.cost == 0
    with pytest.warns(wm.WordMoverWarning, match="set language to zh or ja"):
        knowing(*words).distance(text, words)


def test_mostly_unknown_words_earn_a_warning():
    with pytest.warns(wm.WordMoverWarning, match="most words are unknown"):
        assert knowing("cat").distance("le cat dort", "cat") == 0


def test_the_default_model():
    mover = wm.Mover()
    assert "weighting='sif'" in repr(mover)
    assert mover.distance("read a file in C#", "read a file in C++") > 0.01
    assert mover.distance("Convert string to int.", "convert int to string") == 0
    assert mover.distance("a puppy leaps", "a dog jumps") < mover.distance("a puppy leaps", "a bank lends")
    assert [word.text for word in mover.explain("good pizza 🍕", "pasta").dropped] == ["🍕"]
    with pytest.warns(wm.WordMoverWarning, match="no usable word"):
        assert mover.distance("🍕", "🐍") == np.inf
    with pytest.warns(wm.WordMoverWarning, match="multilingual"):
        mover.distance("Привет, мир", "hello")
    with pytest.warns(wm.WordMoverWarning, match="only English"):
        wm.Mover("Xenova/all-MiniLM-L6-v2", language="de")


def test_contextual_vectors_see_order_and_ends():
    mover, start = wm.Mover(contextual=True), "the quick brown fox jumps over dogs " * 90
    a, b = ["convert string to int", start + "at dawn"], ["convert int to string", start + "in anger"]
    distances = mover.paired(a, b)
    assert (distances > 1e-4).all()
    assert distances.tolist() == [mover.distance(x, y) for x, y in zip(a, b, strict=True)]
    assert mover.paired(a, a).tolist() == [0, 0]
    assert mover.explain(a[0], b[0]).cost == distances[0]
