"""Texts that are not English, or not plain."""

import random

import pytest
from helpers import need
from stop_words import LANGUAGE_MAPPING
from wordfreq import get_frequency_dict

import wordmover as wm
from wordmover._cli import main
from wordmover._text.languages import language_code, stop_words_of
from wordmover._text.sentences import sentence_runs
from wordmover._text.word_lists import word_lists


def prose(language, count=40):
    """Sentences whose words have their frequencies in the language."""
    words, weights = zip(*get_frequency_dict(language, "small").items(), strict=True)
    return [" ".join(random.Random(seed).choices(words, weights, k=10)) for seed in range(count)]


def knowing(*words, **options):
    return wm.Mover({word: [1, at] for at, word in enumerate(words)}, **options)


@pytest.mark.parametrize("language", ["de", "es", "fr", "ru", "zh"])
def test_a_job_in_another_language_stops_and_names_it(language):
    texts, mover = prose(language), wm.Mover()
    jobs = [wm.Index.build, mover.matrix, lambda texts: mover.paired(texts, texts), wm.Index.build([]).add]
    jobs += [lambda texts: wm.diff(" ".join(texts), ""), lambda texts: mover.distance(" ".join(texts), "x")]
    for job in jobs:
        with pytest.raises(wm.OptionError, match=f'language="{language}"'):
            job(texts)


def test_english_names_codes_and_mixed_texts_go_on(tmp_path, capsys):
    names = [
        f"{first} {link} {last}"
        for first in ("José", "Jürgen", "Zoë")
        for link in ("de la", "von der", "van den")
        for last in ("Cruz", "Müller")
    ]
    codes = [f"sku-{number} xq{number} blk" for number in range(200)]
    mover = knowing("the", weighting="sif")
    for texts in (names * 20, codes, prose("de") + prose("en", 6), prose("de", 5)):
        with pytest.warns(wm.WordMoverWarning):
            assert len(wm.Index.build(texts, mover)) == len(texts)
    (path := tmp_path / "de.txt").write_text("\n".join(prose("de")), "utf-8")
    assert main(["search", str(path), "Karte"]) == 1
    assert "--language de" in capsys.readouterr().err
    assert main(["search", str(path), "Karte", "--language", "en"]) == 0


def test_another_language_has_the_multilingual_model():
    need("torch")
    mover = wm.Mover(language="de")
    assert "multilingual" in mover.recipe["model"]
    index = wm.Index.build(["Meine Karte wurde gestohlen", "Ich habe mein Passwort verloren"], mover)
    assert index.search("Kennwort vergessen", 1)[0].id == 1


def test_a_stop_list_keeps_its_negations():
    mover = knowing("safe", "not", "isn't", stop_words="en")
    assert [mover.tokenize(text) for text in ("is safe", "is not safe", "isn't safe")] == [
        ["safe"],
        ["not", "safe"],
        ["isn't", "safe"],
    ]
    for language, word in [
        ("de", "nicht"),
        ("fr", "pas"),
        ("es", "no"),
        ("ru", "не"),
        ("no", "ikke"),
        ("tr", "değil"),
    ]:
        assert word not in stop_words_of(language)
    assert all(word_lists(language_code(code)).negations for code in LANGUAGE_MAPPING)


@pytest.mark.parametrize(
    ("mover", "text", "words"),
    [
        (knowing("su", stop_words="tr"), "İçin su", ["su"]),
        (knowing("ılık", "ilik", language="tr"), "ILIK İLİK", ["ılık", "ilik"]),
        (
            knowing("straße", "istanbul", "alice"),
            "STRASSE İstanbul \u2068Alice\u2069",
            ["straße", "istanbul", "alice"],
        ),
        (
            knowing("said", "no", "don't", "x"),
            "&gt; said &quot;no&#34;&nbsp;don&apos;t &x;",
            ["said", "no", "don't", "x"],
        ),
    ],
)
def test_words_are_found_however_they_are_cased_or_escaped(mover, text, words):
    assert mover.tokenize(text) == words


def test_an_entity_is_its_character_and_spans_point_into_the_text():
    a = "Smith &amp; Sons said &quot;caf&eacute;&quot;"
    for mover in (wm.Mover(), wm.Mover(contextual=True)):
        explanation = mover.explain(a, 'Smith & Sons said "café"')
        assert explanation.distance == 0
        assert a[slice(*explanation.source_words[-1].spans[0])] == "caf&eacute;"
        assert {each.kind for each in explanation.differences} == {"form"}


@pytest.mark.parametrize("end", "۔։።॥။｡？")
@pytest.mark.parametrize("space", ["", " "])
def test_passages_end_at_every_scripts_full_stop(end, space):
    text = f"aa bb cc{end}{space}dd ee ３．１４{end}"
    assert [text[slice(*span)] for span in sentence_runs(text, 5)] == [
        f"aa bb cc{end}",
        f"dd ee ３．１４{end}",
    ]


def test_an_opening_quote_is_no_part_of_a_word():
    assert wm.Mover().distance("he said 'open it'", "he said open it") == 0
