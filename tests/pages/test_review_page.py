"""The review page, in a real browser."""

import numpy as np
import pandas as pd
import pytest
from helpers import PHONE, texts

import wordmover as wm
from wordmover._matching.ground_truth import read_pairs


@pytest.fixture(scope="module")
def tables():
    """Row a is sure, b is torn between two, c is far from all, and the last shares no word with any."""
    words = ["sony", "speaker", "sofa", "red", "blue", "hose", "garden", "reel", "zebra"]
    left = {
        "id": ["a", "b", "c", '=1+1,"é"'],
        "name": ["sony speaker", "sofa", "garden hose zebra red", "zebra"],
    }
    right = {"id": [1, 2, 3, 4], "name": ["sony speaker", "red sofa", "blue sofa", "hose reel"]}
    return (
        pd.DataFrame(left),
        pd.DataFrame(right),
        wm.Mover(dict(zip(words, np.eye(9), strict=True)), metric="overlap"),
    )


def review(tables, **options):
    return wm.join(*tables[:2], mover=tables[2], **options).to_html()


def marks(tab):
    return tab.locator(".wm-entry").evaluate_all("entries => entries.map(entry => entry.dataset.marked)")


def saved_marks(tab):
    with tab.expect_download() as download:
        tab.keyboard.press("s")
    return wm.TableFile(download.value.path(), format="csv")


@pytest.mark.parametrize("options", [{}, {"k": 5}, {"one_to_one": True}])
def test_a_review_has_one_entry_a_row_and_the_doubtful_ones_first(visit, tables, options):
    tab = visit(review(tables, max_distance=0.5, **options))
    assert texts(tab, ".wm-summary") == ["2 of 4 rows have a match within 0.5. 2 have none."]
    assert [texts(entry, ".wm-role") for entry in tab.locator(".wm-entry").all()] == [
        ["Left id b", "Match id 2", "Runner-up id 3"],
        ["Left id c", "No match; nearest id 2", "Runner-up id 4"],
        ["Left id a", "Match id 1"],
        ['Left id =1+1,"é"'],
    ]
    torn, far = (tab.locator(".wm-entry").nth(at) for at in (0, 1))
    assert texts(torn, ".wm-name") == ["distance 0.333", "distance 0.333 · gap 0.000"]
    assert texts(far, "mark") == ["garden", "hose", "zebra", "sofa"]
    assert texts(far, "td:nth-child(3)") == ["no match"] * 4
    assert sum(map(float, texts(far, "td:last-child"))) == pytest.approx(2 / 3, abs=1e-3)
    tab.get_by_label("Show").select_option("unmatched")
    assert texts(tab, ".wm-entry:visible > .wm-role:first-child") == ["Left id c", 'Left id =1+1,"é"']


def test_marks_from_the_keyboard_survive_a_reload_and_are_read_back(visit, tables):
    tab = visit(review(tables))
    for key in "rnryy":  # the third entry has no runner-up, and the fourth no candidate
        tab.keyboard.press(key)
    tab.reload()
    assert marks(tab) == ["runner-up", "wrong", "right", None]
    assert tab.get_by_role("status").text_content() == "3 of 4 marked."
    expected = {("c", 2): False, ("c", 4): True, ("b", 2): False, ("a", 1): True}
    assert read_pairs(saved_marks(tab), *tables[:2]) == expected
    assert wm.join(*tables[:2], mover=tables[2]).score(saved_marks(tab)).true_pairs == 2
    assert wm.learn(*tables[:2], saved_marks(tab), mover=tables[2]).model.columns_ == {"name": "name"}

    for key in ("k", "ArrowUp", "u", "k", "y"):
        tab.keyboard.press(key)
    assert read_pairs(saved_marks(tab), *tables[:2]) == {("c", 2): True, ("a", 1): True}
    assert marks(visit(review(tables, max_distance=0.1))).count("right") == 2
    assert marks(visit(review((tables[0][:3], *tables[1:])))) == [None] * 3


@pytest.mark.parametrize("visit", [PHONE | {"viewport": {"width": 320, "height": 600}}], indirect=True)
def test_a_review_with_a_matcher_keeps_markup_and_formulas_as_text(visit, tables):
    markup = '<img src=x onerror="window.ran=1">'
    left = pd.DataFrame(
        {"id": ['=1+1,"é"'], "name": ["sofa " * 15 + markup], markup: [markup], "private": ["secret"]}
    )
    right = tables[1].assign(**{markup: markup}, id=[markup + end for end in "abcd"])
    matcher = wm.Matcher(tables[2]).fit_join(left, right, [(left.id[0], right.id[1])])
    tab = visit(html := wm.join(left, right, matcher=matcher, min_probability=0).to_html())
    assert texts(tab, ".wm-text")[0] == left.name[0]
    assert "probability" in texts(tab, ".wm-entry")[0]
    assert "secret" not in html
    assert tab.evaluate("[window.ran, document.scripts.length, document.images.length]") == [None, 1, 0]
    assert tab.evaluate("document.documentElement.scrollWidth") <= 320
    tab.get_by_role("button", name="Right pair").tap()
    assert read_pairs(file := saved_marks(tab), left, right) == {(left.id[0], right.id[1]): True}
    assert file.path.read_text().splitlines()[1].startswith("\"'=1+1")


def test_a_review_of_five_thousand_rows_with_repeated_ids(visit, tables):
    left = pd.concat([tables[0][:2]] * 2500)
    tab = visit(wm.join(left, tables[1], mover=tables[2]).to_html())
    tab.locator(".wm-entry").last.focus()
    for key in "kyn":
        tab.keyboard.press(key)
    assert tab.get_by_role("status").text_content() == "2 of 5,000 marked."
    assert 0 < tab.locator(":focus").bounding_box()["y"] < tab.viewport_size["height"]
    assert "--id-column ''" in texts(tab, ".wm-summary")[0]
    assert [list(row.values()) for row in wm.read_table(saved_marks(tab).path, format="csv").to_pylist()] == [
        ["4996", "0", "1"],
        ["4998", "0", "0"],
    ]
