"""The page of an explanation, in a real browser."""

import re
from dataclasses import replace

import numpy as np
import pytest
from helpers import PHONE, texts

import wordmover as wm
from wordmover._pages.explanation_page import PageSection, explanation_page

FIRST, SECOND = "The cat  sat,\r\n\ton the zzz mat & cat.", "Rug, kitten: rested!"


@pytest.fixture(scope="module")
def plan(explain):
    return explain(FIRST, SECOND, metric="wmd", stop_words=["the", "on"])


def notebook(*plans):
    return '<!DOCTYPE html><meta charset="utf-8">' + "".join(plan._repr_html_() for plan in plans)


def word(tab, text):
    return tab.locator(".wm-text").get_by_text(text, exact=True).first


def shade(element):
    """The opacity of its background."""
    color = element.evaluate("element => getComputedStyle(element).backgroundColor")
    return float(color.rstrip(")").split()[-1])


def test_texts_stand_as_written_and_are_shaded_by_cost(visit, plan):
    tab = visit(plan.to_html())
    assert texts(tab, ".wm-text") == [FIRST, SECOND]
    words = plan.source_words + plan.target_words  # "cat" is used twice, and is shaded for both uses
    highest, shades = (
        max(each.cost for each in words),
        {each.text: shade(word(tab, each.text)) for each in words},
    )
    expected = {each.text: each.cost / highest * max(shades.values()) for each in words}
    assert shades == pytest.approx(expected, abs=0.01)
    assert max(shades.values()) > 0.5
    word(tab, "cat").hover()
    assert f"costs {plan.source_words[0].cost:.4f}" in tab.get_by_role("status").text_content()


def test_pointing_rings_the_counterpart_and_tells_where_the_mass_went(visit, plan):
    tab = visit(plan.to_html())
    word(tab, "cat").hover()
    assert texts(tab, ".wm-nearest") == ["kitten"]
    assert tab.locator("tr.wm-chosen").count() == sum(move.source == "cat" for move in plan.moves)
    assert "sends 50.0% of the mass" in tab.get_by_role("status").text_content()

    tab.locator("tbody tr").first.hover()
    assert texts(tab, ".wm-partner") == ["kitten"]
    tab.locator("h1").hover()
    assert tab.locator(".wm-partner, .wm-nearest, .wm-chosen, svg path").count() == 0


def test_the_keyboard_does_the_same(visit, plan):
    tab = visit(plan.to_html())
    steps = [("Tab", "The"), ("ArrowRight", "cat"), ("Tab", "Rug"), ("Shift+Tab", "cat"), ("Enter", "kitten")]
    steps += [("ArrowLeft", "Rug"), ("ArrowLeft", "Rug"), ("End", "rested")]
    for key, reached in steps:
        tab.keyboard.press(key)
        assert texts(tab, ":focus") == [reached]
        assert reached in texts(tab, "span.wm-chosen")
    assert texts(tab, ".wm-nearest") == ["sat"]
    tab.keyboard.press("Escape")
    assert texts(tab, ".wm-nearest") == []


def test_dropped_words_are_marked_with_the_reason(visit, plan):
    tab = visit(plan.to_html())
    assert texts(tab, ".wm-dropped") == ["The", "on", "the", "zzz"]
    for dropped in plan.dropped:
        word(tab, dropped.text).hover()
        assert dropped.reason in tab.get_by_role("status").text_content()
        assert dropped.text in tab.locator(".wm-reason", has_text=dropped.reason).text_content()


def test_the_table_leads_with_heavy_moves_and_sums_to_the_distance(visit, sized):
    plan = sized(30)
    tab = visit(plan.to_html())
    masses = [float(mass.strip("<%")) for mass in texts(tab, "td:nth-child(5)")]
    assert len(masses) == len(plan.moves)
    assert masses[:19] == sorted(masses, reverse=True)[:19]
    assert tab.locator("tbody tr:visible").count() == 20
    assert sum(map(float, texts(tab, "td:nth-child(3)"))) == pytest.approx(plan.distance, abs=1e-3)


@pytest.mark.parametrize("in_notebook", [False, True])
def test_markup_stays_text(visit, marked_up, in_notebook):
    heading = "</title><script>window.ran=1</script>"
    tab = visit(
        notebook(marked_up)
        if in_notebook
        else explanation_page(
            [PageSection(heading, marked_up, (heading, heading), shown) for shown in (True, False)], heading
        )
    )
    for each in tab.locator(".wm-text span").all():
        each.hover()
    assert texts(tab, ".wm-text")[-2:] == [marked_up.source_text, marked_up.target_text]
    assert texts(tab, "h1, h2") == ([] if in_notebook else [heading] * 3)
    assert tab.evaluate("[window.ran, document.scripts.length, document.images.length]") == [None, 1, 0]


def test_the_page_follows_the_colour_scheme(visit, plan):
    tab = visit(plan.to_html())
    colors = []
    for scheme in ("light", "dark"):
        tab.emulate_media(color_scheme=scheme)
        colors.append(word(tab, "cat").evaluate("element => getComputedStyle(element).color"))
    assert colors == ["rgb(0, 0, 0)", "rgb(255, 255, 255)"]


def test_words_without_a_place_of_their_own_can_still_be_reached(visit, plan):
    cat, sat, mat = plan.source_words
    words = [cat, sat._replace(spans=((5, 12), (3, 3))), mat._replace(spans=())]
    tab = visit(replace(plan, source_words=words).to_html())
    assert texts(tab, ".wm-text") == [FIRST, SECOND]
    assert texts(tab, ".wm-unplaced .wm-word") == ["sat", "mat"]
    tab.locator(".wm-unplaced .wm-word").last.hover()
    assert "Rug" in texts(tab, ".wm-partner")


def test_a_text_without_words_is_said_to_have_none(visit, wordless):
    tab = visit(wordless.to_html())
    assert "the second text has no usable word" in tab.locator(".wm-hint").text_content()
    word(tab, "cat").hover()
    assert "no mass" in tab.get_by_role("status").text_content()


def test_identical_texts_have_no_shade(visit, explain):
    tab = visit(explain(["女孩", "头发"], ["女孩", "头发"]).to_html())
    assert [shade(each) for each in tab.locator(".wm-word").all()] == [0] * 4


def test_size_is_linear_in_the_texts(sized):
    assert len(sized(300).to_html()) < 3.1 * len(sized(100).to_html())


def test_a_saved_page_is_utf8_whatever_the_text_holds(plan, tmp_path):
    html = replace(plan, target_text=SECOND + " 猫\ud800\x00").to_html(tmp_path / "page.html")
    assert (tmp_path / "page.html").read_bytes().decode() == html
    assert "猫\ufffd\ufffd" in html


def test_each_line_has_its_own_direction(visit, explain):
    tab = visit(explain("مرحبا بالعالم\n3 cat sat mat the.", "cat").to_html())
    three, cat, the = (word(tab, text).bounding_box()["x"] for text in ("3", "cat", "the"))
    assert (
        three < cat < the < word(tab, "بالعالم").bounding_box()["x"] < word(tab, "مرحبا").bounding_box()["x"]
    )


def test_the_arrows_follow_the_direction_of_the_line(visit, explain):
    tab = visit(explain("مرحبا بالعالم\ncat sat mat", "cat").to_html())
    steps = [("Tab", "مرحبا"), ("ArrowLeft", "بالعالم"), ("ArrowLeft", "cat"), ("ArrowRight", "sat")]
    for key, reached in steps:
        tab.keyboard.press(key)
        assert texts(tab, ":focus") == [reached]


@pytest.mark.parametrize("visit", [{"viewport": {"width": 320, "height": 600}}], indirect=True)
def test_cells_show_whole_words_as_they_are_written(visit):
    words = ["ב-3,500", "internationalisation"]
    tab = visit(wm.Mover(dict(zip(words, np.eye(2), strict=True))).explain(words[:1], words[1:]).to_html())
    boxes = """(cell, places) => places.map((at) => {
        const range = new Range();
        range.setStart(cell.firstChild, at), range.setEnd(cell.firstChild, at + 1);
        return range.getBoundingClientRect().toJSON();
    })"""
    letter, digit = tab.locator("td").first.evaluate(boxes, [0, 2])
    first, last = tab.locator("td").nth(1).evaluate(boxes, [0, 19])
    assert (digit["x"] < letter["x"], first["y"]) == (True, last["y"])
    assert tab.evaluate("document.documentElement.scrollWidth") <= 320


def test_a_page_of_hits_has_whole_sentences_in_place_its_help_once_and_every_query(visit):
    filler = "Nothing of note stands in this rather long sentence of filling words. " * 5
    answer = f"How long does a refund take? {'It depends on many things, ' * 8}but mostly five days."
    index = wm.Index.build([f"{filler}{answer} {filler}", "A refund."], wm.Mover(metric="relevance"))
    tab = visit(wm.search(index, ["refund", "zebra"], max_distance=0.9).to_html())
    assert texts(tab, ".wm-in-passage") == [answer]
    assert f"… {answer} …" in texts(tab, ".wm-passage")
    assert texts(tab, "h2")[-1] == "Query 1: no hit"
    assert texts(tab, "p") == ["No text was found within a distance of 0.9 for “zebra”."]
    assert tab.locator('[tabindex="0"]').count() == 4
    assert tab.locator(".wm-help:visible, .wm-key:visible").count() == 2
    tab.emulate_media(media="print")
    assert tab.locator(".wm-help:visible, .wm-key:visible").count() == 0


@pytest.mark.parametrize("visit", [{"viewport": {"width": 1280, "height": 800}}], indirect=True)
@pytest.mark.parametrize("media", ["screen", "print"])
def test_nothing_covers_the_texts(visit, sized, media):
    tab = visit(explanation_page([PageSection(f"Hit {size}", sized(size)) for size in (250, 5, 150)], "Hits"))
    tab.emulate_media(media=media)
    if media == "print":
        tab.locator(".wm-word").first.focus()
    for top in (0, 500, 1500):
        tab.evaluate(f"scrollTo(0, {top})")
        for section in tab.locator(".wordmover").all():
            above, readout = (section.locator(name).bounding_box() for name in (".wm-texts", ".wm-readout"))
            assert readout["y"] >= above["y"] + above["height"] - 1


@pytest.mark.parametrize("visit", [PHONE], indirect=True)
def test_on_a_phone_a_choice_stays_and_the_costs_show(visit, sized):
    plan = sized(12)
    tab, first = visit(plan.to_html()), plan.source_words[0].text
    word(tab, first).tap()
    other = word(tab, plan.target_words[5].text).bounding_box()
    touch = tab.context.new_cdp_session(tab)
    for kind, lift in [
        ("touchStart", 0),
        *(("touchMove", 12 * step) for step in range(1, 9)),
        ("touchEnd", None),
    ]:
        points = [] if lift is None else [{"x": other["x"] + 3, "y": other["y"] + 3 - lift}]
        touch.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": points})
    tab.wait_for_function("() => scrollY > 0")
    assert texts(tab, "span.wm-chosen") == [first]

    row = tab.locator("tbody tr").nth(2)
    cost = row.locator("td").nth(2).bounding_box()
    assert texts(tab, "th")[2] == "Cost"
    assert cost["x"] + cost["width"] <= 375 >= tab.evaluate("document.documentElement.scrollWidth")
    row.tap()
    assert texts(tab, "tr.wm-chosen") == [row.text_content()]


def test_the_page_opens_with_what_matched_and_what_did_not(visit):
    axes = dict(zip(["cat", "sat", "mat", "dog"], np.eye(4), strict=True))
    mover = wm.Mover(axes | {"kitten": axes["cat"] + 0.1 * axes["sat"]}, metric="overlap")
    tab = visit(
        explanation_page(
            [PageSection("", mover.explain("cat sat mat mat", "kitten sat dog"), shows_passage=True)], "Pair"
        )
    )
    assert texts(tab, ".wordmover > :first-child") == [
        "2 of the 3 words in the first text have a match in the second text (“sat”, “cat” with “kitten”)."
    ]
    assert texts(tab, ".wm-unmatched") == ["Missing from the second text: mat"]
    assert texts(tab, "mark") == ["kitten", "sat"]
    word(tab, "mat").hover()
    assert "no match" in tab.get_by_role("status").text_content()


@pytest.mark.parametrize(
    ("a", "b", "said", "marked"),
    [
        (
            "cat sat 👍",
            "cat sat 👎",
            "Symbol: the first text has “👍” where the second text has “👎”.",
            ["👍", "👎"],
        ),
        ("cat sat mat", "mat sat cat", "Order: the first text has “cat” where", ["cat", "mat", "mat", "cat"]),
        ("cat sat", "cat never sat", "Negation: the second text has an extra “never”.", ["never"]),
    ],
)
def test_the_page_opens_with_what_differs_and_marks_it(visit, explain, a, b, said, marked):
    tab = visit(explain(a, b).to_html())
    assert texts(tab, ".wordmover > :first-child")[0].startswith("The texts differ in")
    assert texts(tab, ".wm-differences li")[0].startswith(said)
    assert texts(tab, ".wm-text .wm-material") == marked
    assert texts(tab, ".wm-text") == [a, b]


def test_pointing_agrees_with_the_list_of_differences(visit, mover):
    tab = visit(mover.explain("The plane is not late", "The flight is late because of fog").to_html())
    word(tab, "not").hover()
    assert texts(tab, ".wm-nearest, .wm-partner") == []
    said = re.sub("[\u2068\u2069]", "", tab.get_by_role("status").text_content())
    assert said.startswith("not, in the first text: the second text has nothing in its place.")
    word(tab, "plane").press("Enter")
    assert texts(tab, ":focus") == ["flight"]


@pytest.mark.parametrize("metric", ["overlap", "cover", "relevance"])
def test_words_without_a_match_have_rows_and_the_rows_sum_to_the_distance(visit, metric):
    axes = dict(zip(["sony", "speaker", "x1", "y2"], np.eye(4), strict=True))
    texts_ = "sony speaker x1", "sony y2 y2 speakers"
    plan = wm.Mover(axes | {"speakers": [0.1, 1, 0, 0]}, metric=metric).fit(texts_).explain(*texts_)
    tab = visit(plan.to_html())
    assert sum(map(float, texts(tab, "td:nth-child(3)"))) == pytest.approx(plan.distance, abs=1e-3)
    rows = list(zip(texts(tab, "td:nth-child(1)"), texts(tab, "td:nth-child(2)"), strict=True))
    assert ("x1", "no match") in rows
    assert (("no match", "y2") in rows) == (metric == "overlap")
    moving = plan.source_words + plan.target_words * (metric == "overlap")
    assert sum(each.cost for each in moving) == pytest.approx(plan.distance)


def test_a_word_that_both_texts_have_is_not_shaded(visit):
    plan = wm.Mover(contextual=True).explain("She paid the bill and left the hotel.", "She paid the bill.")
    assert [each.text for each in plan.source_words if not each.nearest] == ["and", "left", "hotel"]
    tab = visit(plan.to_html())
    assert texts(tab, ".wm-differences li") == ["Missing from the second text: “and left the hotel”."]
    assert shade(word(tab, "hotel")) > 0.5 > shade(tab.locator(".wm-word", has_text="bill").last) == 0


def test_explanations_in_a_notebook_keep_to_themselves(visit, plan):
    tab = visit(notebook(plan, plan, plan))
    second = tab.locator(".wordmover").nth(1)
    word(second, "cat").focus()
    tab.keyboard.press("ArrowRight")
    assert texts(tab, "span.wm-chosen") == ["sat"]
    assert texts(tab, ".wm-nearest") == texts(second, ".wm-nearest") != []
