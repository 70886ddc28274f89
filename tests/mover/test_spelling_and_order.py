import pickle

import numpy as np
import pytest
from oracles import make_texts, make_vectors, pot_emd
from scipy.spatial.distance import cdist

import wordmover as wm

VECTORS = make_vectors()
WORDS = dict(
    zip(["card", "lost", "stolen", "rain", "sony", "port"], list(VECTORS.values())[10:], strict=False)
)


def ordered_distance(x, y, metric, order):
    p, q = (np.array([VECTORS[word] for word in text], float) for text in (x, y))
    a, b = (np.linalg.norm(side, axis=1) for side in (p, q))
    cost = cdist(p, q, "cosine") if metric == "wrd" else cdist(p / a[:, None], q / b[:, None])
    a, b = (a, b) if metric == "wrd" else (np.ones(len(x)), np.ones(len(y)))
    gaps = np.abs(np.subtract.outer(*((np.arange(len(text)) + 0.5) / len(text) for text in (x, y))))
    return pot_emd(a / a.sum(), b / b.sum(), cost + order * gaps)


@pytest.mark.parametrize("metric", ["wrd", "wmd"])
@pytest.mark.parametrize("order", [0.25, 3])
def test_order_agrees_with_pot_at_every_entry_point(metric, order):
    mover, texts = wm.Mover(VECTORS, metric=metric, order=order), make_texts(VECTORS, 24)
    expected = np.array([[ordered_distance(x, y, metric, order) for y in texts] for x in texts])
    matrix = mover.matrix(texts)
    assert matrix == pytest.approx(expected, abs=1e-9)
    assert (matrix >= wm.Mover(VECTORS, metric=metric).matrix(texts) - 1e-12).all()
    assert mover.paired(texts, texts[::-1]).tolist() == matrix[:, ::-1].diagonal().tolist()
    for at, text in enumerate(texts[1:], 1):
        explanation = mover.explain(texts[0], text)
        assert explanation.distance == mover.distance(text, texts[0]) == matrix[0, at]
        assert [word.text for word in explanation.target_words] == text
        assert sum(move.cost for move in explanation.moves) == pytest.approx(explanation.distance)


def test_order_tells_a_swap_from_a_copy_and_skips_dropped_words():
    mover = wm.Mover(order=0.5)
    assert wm.Mover().distance("checking to savings", "savings to checking") == 0
    assert mover.distance("checking to savings", "savings to checking") > 0.2
    assert mover.distance("Checking, to savings!", "checking to savings") == 0
    explanation = wm.Mover(WORDS, order=1).explain("card lost unknown card", "card lost card")
    assert explanation.distance == 0
    assert [word.spans for word in explanation.source_words] == [((0, 4),), ((5, 9),), ((18, 22),)]


@pytest.mark.parametrize("options", [{"model": WORDS}, {}, {"contextual": True}, {"metric": "overlap"}])
def test_codes_are_compared_by_spelling_alone(options):
    mover = wm.Mover(spelling=0.5, **options)
    assert mover.distance("SBV40S", "sb-v40s") == mover.distance(["SB-V40S"], ["SBV40S"]) == 0
    assert mover.distance("555-1234", "5551234") == mover.distance("1,000", "1000") == 0
    assert mover.distance("Sony SBV40S", "Sony SB-V40S") < mover.distance("Sony SBV40S", "Sony SBV41S")
    assert mover.distance("SBV40S", "SBV41S") == pytest.approx(
        wm.Mover(WORDS, spelling=1).distance("SBV40S", "SBV41S"), abs=1e-6
    )
    for a, b in [("3-5", "35"), ("-50", "50"), ("1.5", "15"), ("1001000", "1000100")]:
        assert mover.distance(a, b) > 0.005


def test_spelling_is_a_share_of_the_cosine():
    meaning, letters = (wm.Mover(WORDS, spelling=share).distance("lost", "stolen") for share in (0, 1))
    assert meaning == pytest.approx(cdist([WORDS["lost"]], [WORDS["stolen"]], "cosine")[0, 0])
    mixed = wm.Mover(WORDS, spelling=0.3).distance("lost", "stolen")
    assert mixed == pytest.approx(0.7 * meaning + 0.3 * letters, abs=1e-6)
    plain, spelled = (wm.Mover(WORDS, spelling=share).explain("card lost", "rain") for share in (0, 0.3))
    assert spelled.source.mass == pytest.approx(plain.source.mass)


def test_spelling_keeps_unknown_words_and_understands_typos():
    mover = wm.Mover(WORDS, spelling=0.3)
    explanation = mover.explain("zyxwvut 👍", "zyxwvit 👎")
    assert not explanation.dropped
    assert explanation.source_words[0].partner == "zyxwvit"
    assert mover.distance("zyxwvut", "Zyxwvut") == 0 < mover.distance("👍", "👎")
    assert mover.distance("stoeln", "stolen") < 0.2
    assert mover.distance("8-Port", "8port") == 0
    default = wm.Mover(spelling=0.3)
    assert default.distance("my pasword was stoeln", "my password was stolen") < 0.15
    assert default.distance("form", "from") > 0.3  # a common word is no typo


def test_a_word_has_the_same_vector_in_any_company():
    texts = ["card lost ab12", "zyxwvut", "rain stoeln 77", "sony"]
    together = wm.Mover(WORDS, spelling=0.4).matrix(texts)
    assert together.tolist() == [[wm.Mover(WORDS, spelling=0.4).distance(a, b) for b in texts] for a in texts]
    assert (
        pickle.loads(pickle.dumps(wm.Mover(WORDS, spelling=0.4))).matrix(texts).tolist() == together.tolist()
    )


@pytest.mark.parametrize(
    "options",
    [{"spelling": -0.1}, {"spelling": 2}, {"spelling": "x"}, {"spelling": np.nan}, {"order": -1},
     {"order": np.inf}, {"order": True}, {"order": 1, "metric": "overlap"}],
)  # fmt: skip
def test_bad_values_name_their_option(options):
    with pytest.raises(wm.OptionError) as error:
        wm.Mover(WORDS, **options)
    assert error.value.option == next(iter(options))
