"""What differs between two texts, with the default model."""

import itertools
import pickle
import random

import pytest

import wordmover as wm
from wordmover._differences.sequences import anchors, increasing

MATERIAL = [
    ("She is allergic to penicillin", "She is not allergic to penicillin", "negation", None, "not"),
    ("It isn't safe", "It is safe", "negation", "isn't", "is"),
    ("I can’t pay", "I can pay", "negation", "can’t", "can"),
    ("a refundable ticket", "a non-refundable ticket", "negation", None, "non"),
    ("Members may enter", "Only members may enter", "negation", None, "Only"),
    ("tea with sugar", "tea without sugar", "negation", "with", "without"),
    ("Invoice 20240117 is due", "Invoice 20240118 is due", "number", "20240117", "20240118"),
    ("91.7 males", "91.4 males", "number", "91.7", "91.4"),
    ("wait seven days", "wait eight days", "number", "seven", "eight"),
    ("wait 7 days", "wait 7 weeks", "number", "days", "weeks"),
    ("take 5mg", "take 5 g", "number", "mg", "g"),
    ("pay $5", "pay €5", "number", "$", "€"),
    ("it is -5 outside", "it is 5 outside", "number", "-5", "5"),
    ("add 1/2 cup", "add 1-2 cup", "number", "1/2", "1-2"),
    ("a 5mW laser", "a 5 MW laser", "number", "mW", "MW"),
    ("up to 10 Mb/s", "up to 10 MB/s", "number", "Mb", "MB"),
    ("a shelf 6' long", 'a shelf 6" long', "number", "'", '"'),
    ("income was (1,200)", "income was 1,200", "symbol", "(", None),
    ("a balance of 500-", "a balance of 500", "symbol", "-", None),
    ("pay 6 * 3 euros", "pay 6 / 3 euros", "symbol", "*", "/"),
    ("John A. Smith", "John Smith", "name", "A", None),
    ("Flat A 12 High Street", "Flat 12 High Street", "name", "A", None),
    ("Store at \u201020 °C", "Store at 20 °C", "number", "\u201020", "20"),
    ("see clause 12(a) now", "see clause 12 now", "number", "a", None),
    ("take up to 4 tablets", "take 4 tablets", "number", "up to", None),
    ("deliver more than 500 units", "deliver 500 units", "number", "more than", None),
    ("MRI w/ contrast", "MRI w/o contrast", "negation", "w/", "w/o"),
    ("The customer was paid", "The customer paid", "replaced", "was", None),
    ("Acme was not acquired by Beta", "Acme has not acquired Beta", "replaced", "was", None),
    ("The tenant shall be paid", "The tenant shall pay", "replaced", "be", None),
    ("I should have received it", "I have received it", "replaced", "should", None),
    ("take it every other day", "take it every day", "replaced", "other", None),
    ("due in May", "due in June", "number", "May", "June"),
    ("Jon paid the fee", "John paid the fee", "name", "Jon", "John"),
    ("Alice paid the fee", "Bob paid the fee", "name", "Alice", "Bob"),
    ("Write to Smyth now", "Write to Smith now", "name", "Smyth", "Smith"),
    ("take vitamin A", "take vitamin", "name", "A", None),
    ("The service was 👍", "The service was 👎", "symbol", "👍", "👎"),
    ("Service was ★★★★★", "Service was ★☆☆☆☆", "symbol", "★★★★", "☆☆☆☆"),
    ("Tests: ✓", "Tests: ✗", "symbol", "✓", "✗"),
    ("it came today :)", "it came today :(", "symbol", ":)", ":("),
    ('a grade of "A"', 'a grade of "A–"', "symbol", None, "–"),
    ("if x < y then", "if x > y then", "symbol", "<", ">"),
    ("Tôi mua bò", "Tôi mua bơ", "symbol", "bò", "bơ"),
    ("Wir zahlen", "Wir zählen", "symbol", "zahlen", "zählen"),
    ("Pay 李鑫 today", "Pay 李淼 today", "symbol", "鑫", "淼"),
    ("On 5 May he paid the fee", "He paid the fee on 5 May", "order", "On 5 May", "on 5 May"),
    ("a halogen, such as bromine", "a halogen, such as chlorine", "replaced", "bromine", "chlorine"),
    ("you may leave", "you must leave", "replaced", "may", "must"),
    ("a payment to savings", "a payment from savings", "replaced", "to", "from"),
    ("an internal transfer", "an international transfer", "replaced", "internal", "international"),
    ("the employer signs", "the employee signs", "replaced", "employer", "employee"),
    ("an asocial man", "a social man", "replaced", "asocial", "social"),
    ("choose option a now", "choose option b now", "replaced", "a", "b"),
    ("he quickly ran home", "he ran home slowly", "replaced", "quickly", "slowly"),
]
HARMLESS = [
    ("My card was declined", "my card was DECLINED!"),
    ("My Card Was Declined", "my card was declined"),
    ("I lost a card", "I lost the the card"),
    ("I lost my card", "I lost my card card"),
    ("I don't know", "I do not know."),
    ("I can't pay", "I cannot pay"),
    ("the cards were declined", "the card is declined"),
    ("my pasword was stoeln", "my password was stolen"),
    ("top up by e-mail", "topup by email"),
    ("pay 1,000 in seven days", "pay 1000 in 7 days"),
    ("go to \"room 5\" or 'gate 7' (2019)", "go to room 5 or gate 7 2019"),
    ("a 30-\nday trial", "A 30-day trial"),
    ("Step 1- see equation (3.2) in June/July", "Step 1: see equation 3.2 in June, July"),
    ('a "Frame" TV, 55" wide', 'a Frame TV 55" wide'),
    ("the 49ers' coach", "the 49ers coach"),
    ("Why was my card declined", "Why my card was declined?"),
    ("Should should I pay", "Should I pay"),
    ("10 gb and 5 mg", "10 GB and 5 MG"),
    ("Get A New Card", "get new card"),
    ("the ﬁnal ＦＩＬＥ", "the final file"),
]


def material(explanation):
    return [each[:3] for each in explanation.differences if each.material]


@pytest.mark.parametrize(("a", "b", "kind", "source", "target"), MATERIAL)
def test_a_material_difference_has_its_kind_and_its_words(mover, a, b, kind, source, target):
    assert material(mover.explain(a, b)) == [(kind, source, target)]
    assert material(mover.explain(b, a)) == [(kind, target, source)]


@pytest.mark.parametrize(("a", "b"), HARMLESS)
def test_differences_of_form(mover, a, b):
    assert {each.kind for each in mover.explain(a, b).differences} == {"form"}


@pytest.mark.parametrize(
    ("a", "b", "expected"),
    [
        ("2 tablets every 8 hours", "8 tablets every 2 hours", [("number", "2", "8"), ("number", "8", "2")]),
        (
            "from cash to bonds",
            "from bonds to cash",
            [("order", "cash", "bonds"), ("order", "bonds", "cash")],
        ),
        ("not red but blue", "red but not blue", [("negation", "not", None), ("negation", None, "not")]),
        ("I owe you", "you owe me", [("replaced", "I", "me")]),
    ],
)
def test_words_that_change_places(mover, a, b, expected):
    assert material(mover.explain(a, b)) == expected


@pytest.mark.parametrize(
    "options",
    [{"metric": name} for name in ("wmd", "cover", "overlap", "relevance")]
    + [{"contextual": True}, {"order": 0.5}, {"spelling": 0.3}, {"stop_words": ["not", "and", "the"]}],
    ids=str,
)
def test_every_recipe_gives_the_same_differences(options):
    a, b = "She did not pay the bill and left the hotel.", "She did pay the invoice 👍."
    found = wm.Mover(**options).fit([a, b]).explain(a, b).differences
    assert [(each.kind, each.source, each.target) for each in found] == [
        ("negation", "not", None),
        ("replaced", "bill", "invoice"),
        ("symbol", None, "👍"),
        ("missing", "and left the hotel", None),
    ]


def test_without_word_lists_every_word_that_differs_is_material():
    words = ["ei", "ole", "vielä", "hän", "on", "sairas"]
    mover = wm.Mover({word: [1, at] for at, word in enumerate(words)}, language="fi")
    found = mover.explain("Hän ei ole vielä sairas.", "hän ole sairas").differences
    assert [(each.kind, each.material) for each in found] == [
        ("form", False),
        ("negation", True),
        ("missing", True),
        ("form", False),
    ]


def test_tokens_and_words_that_the_model_lacks():
    mover = wm.Mover({"dog": [1, 0], "runs": [0, 1]})
    explanation = mover.explain(["dog", "runs", "n't", ",", "zzz"], ["dog", "runs", ",", "yyy"])
    assert material(explanation) == [("negation", "n't", None), ("symbol", "zzz", "yyy")]
    assert explanation.alignment == [
        ((0, 3), (0, 3)),
        ((4, 8), (4, 8)),
        ((13, 14), (9, 10)),
    ]
    split = wm.Mover({"dog": [1, 0], "runs.": [0, 1]}, tokenizer=str.split)
    assert material(split.explain("dog not, runs.", "dog runs.")) == [("negation", "not,", None)]


def test_similar_words_are_aligned_wherever_they_stand(mover):
    a, b = "The doctor bought a sofa", "A couch was purchased by the physician"
    pairs = {
        (a[slice(*x)], b[slice(*y)]) for x, y in pickle.loads(pickle.dumps(mover.explain(a, b))).alignment
    }
    assert pairs >= {("doctor", "physician"), ("bought", "purchased"), ("sofa", "couch")}


@pytest.mark.filterwarnings("ignore::wordmover.WordMoverWarning")
def test_spans_are_one_to_one_and_every_change_is_reported(mover):
    rng = random.Random(0)
    words = "the a cat cats dog not isn't 5 six days Anna , . 👍 my can top-up to from ﬁle".split()  # noqa: SIM905
    for _ in range(300):
        a, b = (" ".join(rng.choices(words, k=rng.randrange(9))) for _ in "ab")
        explanation = mover.explain(a, b)
        for spans in zip(*explanation.alignment, strict=True):
            assert all(first[1] <= second[0] for first, second in itertools.pairwise(sorted(spans)))
        for each in explanation.differences:
            assert each.source == (each.source_span and a[slice(*each.source_span)])
            assert each.target == (each.target_span and b[slice(*each.target_span)])
            assert each.source or each.target
        kinds = {each.kind for each in explanation.differences}
        negations = [text.count("not") + text.count("n't") for text in (a, b)]
        assert negations[0] == negations[1] or "negation" in kinds
        assert a.count("👍") == b.count("👍") or "symbol" in kinds
        assert mover.explain(a, a).differences == []


def test_long_texts_are_aligned_between_their_edits(mover):
    rng = random.Random(0)
    words = rng.choices(
        ["rent", "is", "due", "the", "tenant", "pays", "flat", "each", "roof", "owner"], k=30_000
    )
    edited = [*words[:10], "never", *words[10:15_000], "chimney", *words[15_001:-10], "7", *words[-10:]]
    assert material(mover.explain(" ".join(words), " ".join(edited))) == [
        ("negation", None, "never"),
        ("replaced", words[15_000], "chimney"),
        ("number", None, "7"),
    ]


def test_chains_against_brute_force():
    rng = random.Random(0)
    for _ in range(200):
        pairs = list(enumerate(rng.sample(range(7), 7)))
        weights = [rng.randrange(1, 5) for _ in pairs]
        chains = (some for size in range(8) for some in itertools.combinations(pairs, size))
        best = max(
            sum(weights[i] for i, _ in some) for some in chains if [*some] == sorted(some, key=lambda p: p[1])
        )
        assert sum(weights[i] for i, _ in increasing(pairs, weights)) == best
        a, b = (rng.choices("abcd", k=rng.randrange(12)) for _ in "ab")
        found = anchors(a, b)
        assert all(a[i] == b[j] for i, j in found)
        assert all(i < k and j < m for (i, j), (k, m) in itertools.pairwise(found))
        assert bool(found) == bool({*a} & {*b})


def test_scores_have_each_rows_material_differences(mover):
    filler = "The committee met in the old hall and went through the accounts of the past year. " * 4
    references = ["The device is not waterproof", "Pay the bill", f"Sales rose by 5%. {filler}Anna resigned."]
    candidates = ["The device is waterproof", "pay a bill", f"{filler}Maria resigned. Sales rose by 6%."]
    scores = mover.score(candidates, ["snow"] * 3, references)
    assert [[each[:3] for each in row] for row in scores.differences] == [
        [("negation", "not", None)],
        [],
        [("name", "Anna", "Maria"), ("number", "5", "6")],
    ]
    assert [candidates[2][slice(*each.target_span)] for each in scores.differences[2]] == ["Maria", "6"]
