import numpy as np
import pytest
import wordfreq

from wordmover import Mover, OptionError, WordMoverWarning
from wordmover._text.languages import word_frequency


class Shapes:
    """A model with no vocabulary, which notes the words that it is asked for."""

    def __init__(self):
        self.asked = []

    def encode(self, words):
        self.asked += words
        return np.array([[len(word), 1] for word in words])


@pytest.mark.parametrize(
    ("language", "listed", "word"),
    [
        ("cs", "cs", "se"),
        ("cz", "cs", "se"),
        ("no", "nb", "ikke"),
        ("nb_NO", "nb", "ikke"),
        ("hr", "sh", "nije"),
        ("sr-Cyrl", "sh", "није"),
        ("bs", "sh", "nije"),
        ("tl", "fil", "ang"),
        ("iw", "he", "של"),
        ("deu", "de", "und"),
        ("German", "de", "und"),
    ],
)
def test_sif_and_the_converter_take_the_usual_codes(language, listed, word, caplog):
    model = Shapes()
    mover = Mover(model, language=language, weighting="sif", converter=True)
    assert model.asked == wordfreq.top_n_list(listed, 20_000)
    frequency = wordfreq.word_frequency(word, listed)
    assert frequency > 1e-3
    assert mover._recipe.weights([word])[0] == pytest.approx(1e-3 / (1e-3 + frequency))
    assert not caplog.records  # wordfreq logs when it takes the nearest language


@pytest.mark.parametrize("language", ["th", "sw", "af", "xx", "klingon", "", "e n"])
@pytest.mark.parametrize("options", [{"converter": True}, {"weighting": "sif"}])
def test_no_option_falls_back_to_another_language(language, options):
    with pytest.raises(OptionError, match=f"no word frequencies for the language '{language}'.* hr, "):
        Mover(Shapes(), language=language, **options)


def test_a_vocabulary_needs_no_frequencies_for_the_converter():
    mover = Mover({"paka": [1, 0], "mbwa": [0, 1]}, language="sw", converter=True)
    assert mover.distance("paka", "mbwa") == pytest.approx(2)


@pytest.mark.parametrize(
    ("language", "word"), [("cs", "nebo"), ("cz", "nebo"), ("no", "og"), ("pt-BR", "também"), ("deu", "und")]
)
def test_stop_lists_take_the_usual_codes(language, word):
    assert Mover(Shapes(), stop_words=language).distance(f"{word} x1", "x1") == 0


def test_a_language_with_no_stop_list_is_refused():
    with pytest.raises(OptionError, match=r"no stop list for 'hr'.* cs, "):
        Mover(Shapes(), stop_words="hr")


def test_a_language_that_cannot_be_split_asks_for_a_tokenizer():
    with pytest.warns(WordMoverWarning, match="Thai .* give a tokenizer"):
        Mover(Shapes(), language="th")
    assert Mover(Shapes(), language="tha", tokenizer=str.split).recipe["language"] == "th"


def test_the_short_way_to_an_english_frequency_gives_wordfreq_s_bits():
    words = [*wordfreq.top_n_list("en", 400_000)[::37], "The", "NASA", "qqqqzz"]
    assert [word_frequency(word, "en") for word in words] == [wordfreq.word_frequency(w, "en") for w in words]
