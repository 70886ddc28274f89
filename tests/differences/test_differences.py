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
    ("add 1/2 cup", "add 1-2 cup", "symbol", "/", "-"),
    ("a 5mW laser", "a 5 MW laser", "number", "mW", "MW"),
    ("up to 10 Mb/s", "up to 10 MB/s", "number", "Mb", "MB"),
    ("a shelf 6' long", 'a shelf 6" long', "symbol", "'", '"'),
    ("a balance of 500-", "a balance of 500", "punctuation", "-", None),
    ("pay 6 * 3 euros", "pay 6 / 3 euros", "symbol", "*", "/"),
    ("John A. Smith", "John Smith", "name", "A", None),
    ("Flat A 12 High Street", "Flat 12 High Street", "name", "A", None),
    ("Store at \u201020 °C", "Store at 20 °C", "number", "\u201020", "20"),
    ("see clause 12(a) now", "see clause 12(b) now", "replaced", "a", "b"),
    ("in 30 days", "in 30 business days", "added", None, "business"),
    ("our partners", "our third-party partners", "added", None, "third-party"),
    ("הדירה גדולה מאוד", "הדירה קטנה מאוד", "replaced", "גדולה", "קטנה"),
    ("a lien on it", "a line on it", "replaced", "lien", "line"),
    ("Refund approved?", "Refund approved", "punctuation", "?", None),
    ("I have a few", "I have few", "missing", "a", None),
    ("No, stop it", "No stop it", "punctuation", ",", None),
    ("call IT today", "call it today", "name", "IT", "it"),
    ("use grep -v here", "use grep -V here", "replaced", "v", "V"),
    ("see https://a.org/xY now", "see https://a.org/Xy now", "link", "https://a.org/xY", "https://a.org/Xy"),
    ("due 3 May 2024", "due May 4, 2024", "number", "3 May 2024", "May 4, 2024"),
    ("ask Mr Grey now", "ask Mr Gray now", "name", "Grey", "Gray"),
    ("take up to 4 tablets", "take 4 tablets", "missing", "up to", None),
    ("deliver more than 500 units", "deliver 500 units", "missing", "more than", None),
    ("MRI w/ contrast", "MRI w/o contrast", "negation", "w/", "w/o"),
    ("The customer was paid", "The customer paid", "missing", "was", None),
    ("She is paying", "She is paid", "replaced", "paying", "paid"),
    ("I should have received it", "I have received it", "missing", "should", None),
    ("take it every other day", "take it every day", "missing", "other", None),
    ("due in May", "due in June", "number", "May", "June"),
    ("Jon paid the fee", "John paid the fee", "name", "Jon", "John"),
    ("Alice paid the fee", "Bob paid the fee", "name", "Alice", "Bob"),
    ("Write to Smyth now", "Write to Smith now", "name", "Smyth", "Smith"),
    ("take vitamin A", "take vitamin", "name", "A", None),
    ("The service was 👍", "The service was 👎", "symbol", "👍", "👎"),
    ("Service was ★★★★★", "Service was ★☆☆☆☆", "symbol", "★★★★", "☆☆☆☆"),
    ("Tests: ✓", "Tests: ✗", "symbol", "✓", "✗"),
    ("it came today :)", "it came today :(", "symbol", ":)", ":("),
    ('a grade of "A"', 'a grade of "A–"', "punctuation", None, "–"),
    ("if x < y then", "if x > y then", "symbol", "<", ">"),
    ("Tôi mua bò", "Tôi mua bơ", "symbol", "bò", "bơ"),
    ("Wir zahlen", "Wir zählen", "symbol", "zahlen", "zählen"),
    ("Pay 李鑫 today", "Pay 李淼 today", "replaced", "鑫", "淼"),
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
REVERSED = {"missing": "added", "added": "missing"}
FORM = [
    ("My card was declined", "my card was DECLINED!"),
    ("My Card Was Declined", "my card was declined"),
    ("I lost my card", "I lost my card card"),
    ("I don't know", "I do not know."),
    ("I can't pay", "I cannot pay"),
    ("It's been paid", "It has been paid"),
    ("my pasword was stoeln", "my password was stolen"),
    ("top up by e-mail", "topup by email"),
    ("non exponential growth", "nonexponential growth"),
    ("the SB-V40S", "the SBV40S"),
    ("pay 1,000 in seven days", "pay 1000 in 7 days"),
    ("take 5mg", "Take 5 mg"),
    ("a 30-\nday trial", "A 30-day trial"),
    ("Should should I pay", "Should I pay"),
    ("How do I pay", "How do I pay?"),
    ("Get A New Card", "get a new card"),
    ("the ﬁnal ＦＩＬＥ", "the final file"),
    ("Effective 28 August", "Effective August 28"),
    ("on the 3rd of Sept. 2025", "on the 2025-09-03"),
    ("they anonymised the colour", "they anonymized the color"),
    ("her neighbour's car", "her neighbor's car"),
    ("a **very** 'odd' case", "a very “odd” case"),
    ("- one\n- two", "• one.\n• two."),
]
GRAMMAR = [
    ("I lost a card", "I lost the card"),
    ("Yes, pay it", "Yes pay it please"),
    ("add my card", "add card"),
]
# Each difference looks like one that a rule passes.
NOT_HARMLESS = [
    ("the cards were declined", "the card is declined"),
    ("income was (1,200)", "income was 1,200"),
    ("we will re-sign it", "we will resign it"),
    ("it is notable", "it is no table"),
    ("twenty four-foot pipes", "twenty-four foot pipes"),
    ("defects (except rust) and delay", "defects (except rust and delay)"),
    ("due 3/4/2025", "due 3 April 2025"),
    ("pass `the colour`", "pass `color`"),
    ("Ask for Grey's file", "Ask for Gray's file"),
    ("5 tonnes", "5 tons"),
    ("my wife", "your wife"),
    ("```\nif a:\n  b\n  c\n```", "```\nif a:\n  b\nc\n```"),
]


def material(explanation):
    return [each[:3] for each in explanation.differences if each.material]


@pytest.mark.filterwarnings("ignore::wordmover.WordMoverWarning")
@pytest.mark.parametrize(("a", "b", "kind", "source", "target"), MATERIAL)
def test_a_material_difference_has_its_kind_and_its_words(mover, a, b, kind, source, target):
    assert material(mover.explain(a, b)) == [(kind, source, target)]
    assert material(mover.explain(b, a)) == [(REVERSED.get(kind, kind), target, source)]


@pytest.mark.parametrize(("a", "b"), FORM + GRAMMAR)
def test_harmless_differences_are_listed_and_make_copies(mover, a, b):
    kinds = {each.kind for each in mover.explain(a, b).differences}
    assert kinds == {"form"} if (a, b) in FORM else kinds - {"form"} == {"grammar"}
    assert wm.deduplicate([a, b], max_distance=2, mover=mover).keep == [0]


@pytest.mark.parametrize(("a", "b"), NOT_HARMLESS)
def test_what_only_looks_harmless_is_material(mover, a, b):
    assert material(mover.explain(a, b))
    assert wm.deduplicate([a, b], max_distance=2, mover=mover).keep == [0, 1]


def test_a_moved_comma_is_listed(mover):
    found = mover.explain("cats, dogs and birds", "cats dogs, and birds").differences
    assert [each[:3] for each in found] == [("grammar", ",", None), ("grammar", None, ",")]


@pytest.mark.parametrize("length", [1, 3, 12, 80, 2000])
def test_any_one_edit_that_no_rule_names_is_material(mover, length):
    rng = random.Random(length)
    words = "tenant pays paid paying is was not will stop left rent rents to by of we her 5 6 Anna 👍".split()  # noqa: SIM905
    edits = [*words, *"* / ( ) [ + = < % $ # ; : - ~ | @ ^".split()]  # noqa: SIM905
    for _ in range(8 if length > 100 else 60):
        text = [*rng.choices([*words, "the", "a"], k=length - 1), "rent"]
        at, new = rng.randrange(length), rng.choice(edits)
        edited = list(text)
        edited[at : at + rng.randrange(2)] = rng.choice([[new], [new], []])
        # A rule does name an article that comes or goes, and a doubled word.
        plain = [
            [key for key, _ in itertools.groupby(w for w in t if w not in ("the", "a"))]
            for t in (text, edited)
        ]
        if plain[0] == plain[1] or not any(map(str.isalnum, edited)):
            continue
        a, b = " ".join(text), " ".join(edited)
        assert material(mover.explain(a, b)), (a, b)
        assert wm.deduplicate([a, b], max_distance=2, mover=mover).keep == [0, 1], (a, b)
        assert wm.diff(a, b, mover).material, (a, b)


@pytest.mark.filterwarnings("ignore::wordmover.WordMoverWarning")
def test_a_text_is_dropped_exactly_if_its_explanation_has_no_material_difference(mover):
    rng = random.Random(0)
    variants = [
        ["", "Please", "the", "A", "No,"],
        ["top-up", "topup", "top up", "Top Up", "top"],
        ["isn't", "is not", "is is not", "is"],
        ["5mg,", "5 mg", "5 Mg", "**five** mg"],
        ["on 3 May", "on May 3rd", "on May 4"],
        ["", ".", "!", "?"],
    ]
    outcomes = set()
    for _ in range(300):
        a = [rng.choice(each) for each in variants]
        b = [rng.choice([own, own, rng.choice(each)]) for own, each in zip(a, variants, strict=True)]
        texts = [" ".join(words[:-1]) + words[-1] for words in (a, b)]
        is_dropped = len(wm.deduplicate(texts, max_distance=2, mover=mover).keep) == 1
        assert is_dropped == (not material(mover.explain(*texts))), texts
        outcomes.add(is_dropped)
    assert outcomes == {True, False}


@pytest.mark.parametrize(
    ("a", "b", "expected"),
    [
        ("2 tablets every 8 hours", "8 tablets every 2 hours", [("number", "2", "8"), ("number", "8", "2")]),
        (
            "from cash to bonds",
            "from bonds to cash",
            [("order", "cash", "bonds"), ("order", "bonds", "cash")],
        ),
        ("from 2024 to 2025", "from 2025 to 2026", [("number", "2024", "2025"), ("number", "2025", "2026")]),
        ("not red but blue", "red but not blue", [("negation", "not", None), ("negation", None, "not")]),
        ("I owe you", "you owe me", [("replaced", "I", "you"), ("replaced", "you", "me")]),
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
    assert material(explanation) == [("negation", "n't", None), ("replaced", "zzz", "yyy")]
    assert explanation.alignment == [
        ((0, 3), (0, 3)),
        ((4, 8), (4, 8)),
        ((13, 14), (9, 10)),
    ]
    split = wm.Mover({"dog": [1, 0], "runs.": [0, 1]}, tokenizer=str.split)
    assert material(split.explain("dog (not runs.", "dog ( runs.")) == [("negation", "(not", "(")]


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
        [
            ("name", "Anna", "Maria"),
            ("order", "Sales rose by 5%.", "Sales rose by 6%."),
            ("number", "5", "6"),
        ],
    ]
    assert [candidates[2][slice(*each.target_span)] for each in scores.differences[2][::2]] == ["Maria", "6"]
