"""The review page, in a real browser."""

import numpy as np
import pandas as pd
import pytest
from helpers import PHONE, read_pairs, texts

import wordmover as wm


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
    assert texts(torn, ".wm-figures") == ["distance 0.333", "distance 0.333 · gap 0.000"]
    assert texts(far, "mark") == ["garden", "hose", "zebra", "sofa"]
    assert texts(far, "td:nth-child(3)") == ["no match"] * 4
    assert sum(map(float, texts(far, "td:last-child"))) == pytest.approx(2 / 3, abs=1e-3)
    tab.get_by_label("Show").select_option("unmatched")
    assert texts(tab, ".wm-entry:visible > .wm-role:first-child") == ["Left id c", 'Left id =1+1,"é"']


def press(tab, keys):
    for key in keys:
        tab.keyboard.press(key)


def test_marks_from_the_keyboard_survive_a_reload_and_are_read_back(visit, tables):
    tab = visit(review(tables))
    press(tab, "rnryn")  # the third entry has no runner-up, and the fourth no candidate
    tab.reload()
    assert marks(tab) == ["runner-up", "wrong", "right", "wrong"]
    assert tab.get_by_role("status").text_content() == "4 of 4 marked."
    expected = {("c", 2): False, ("c", 4): True, ("b", 2): False, ("a", 1): True}
    assert read_pairs(saved_marks(tab), *tables[:2]) == expected
    assert wm.join(*tables[:2], mover=tables[2]).score(saved_marks(tab)).true_pairs == 2
    assert wm.learn(*tables[:2], saved_marks(tab), mover=tables[2]).model.columns_ == {"name": "name"}


def test_undo_takes_back_the_last_action_and_keeps_an_earlier_label(visit, tables):
    tab = visit(review(tables))
    press(tab, "nyu")
    assert marks(tab) == ["wrong", None, None, None]
    tab = visit(review(tables))  # a second round
    assert tab.locator("[data-label='0']").count() == 1
    press(tab, "ky")
    assert marks(tab)[0] == "right"
    press(tab, "u")
    assert marks(tab)[0] == "wrong"
    tab.get_by_role("button", name="Clear marks").click()
    assert marks(tab) == [None] * 4
    press(tab, "u")
    assert marks(tab)[0] == "wrong"


def test_a_click_moves_on_as_a_key_does(visit, tables):
    tab = visit(review(tables))
    tab.get_by_label("Show").select_option("unmarked")
    tab.get_by_role("button", name="Right pair").first.click()
    press(tab, "n")
    assert marks(tab) == ["right", "wrong", None, None]


def test_a_key_never_marks_a_row_that_is_out_of_view(visit, tables):
    tab = visit(wm.join(pd.concat([tables[0][:1]] * 80), tables[1], mover=tables[2]).to_html())
    press(tab, "j" + "y" * 30)
    tab.reload()
    assert 0 < tab.locator("[aria-current]").bounding_box()["y"] < tab.viewport_size["height"]
    tab.locator(".wm-entry").nth(60).evaluate("each => each.scrollIntoView()")
    press(tab, "n")
    assert "wrong" not in marks(tab)
    press(tab, "n")
    assert marks(tab).index("wrong") in range(58, 63)


@pytest.mark.parametrize("has_ids", [True, False])
def test_marks_follow_their_pairs_when_a_row_is_added(visit, tables, has_ids):
    left, right, mover = tables
    longer = pd.concat([pd.DataFrame({"id": ["new"], "name": ["blue reel"]}), left], ignore_index=True)
    if not has_ids:
        left, longer, right = (each.drop(columns="id") for each in (left, longer, right))
    tab = visit(review((left, right, mover)))
    press(tab, "yn")
    first = saved_marks(tab)
    expected = {("c", 2): True, ("b", 2): False} if has_ids else {(3, 1): True, (2, 1): False}
    assert read_pairs(first, longer, right) == expected
    tab = visit(review((longer, right, mover)))
    assert read_pairs(saved_marks(tab), longer, right) == expected
    tab.evaluate("localStorage.clear()")  # as in another browser
    tab.reload()
    assert marks(tab) == [None] * 5
    tab.locator("[type=file]").set_input_files(first.path)
    tab.get_by_text("Loaded 2").wait_for()
    assert read_pairs(saved_marks(tab), longer, right) == expected


def test_other_tables_with_the_same_ids_and_names_share_no_marks(visit, tables):
    press(visit(review((tables[0].assign(price=1), *tables[1:]))), "yy")
    assert marks(visit(review((tables[0].assign(price=2), *tables[1:])))) == [None] * 4


def test_both_rows_show_their_other_columns_as_they_are_written(visit, tables, tmp_path):
    (tmp_path / "left.csv").write_text(f"name,price,notes\nsofa,10.00,{'long ' * 60}end")
    tab = visit(review((tmp_path / "left.csv", tables[1].assign(city=list("wxyz")), tables[2])))
    assert texts(tab, ".wm-role")[0] == "Left row 0"
    shown = tab.locator(".wm-entry").inner_text()
    assert all(cell in shown for cell in ("price 10.00", "city x", "city y"))
    assert "long end" not in shown
    tab.locator(".wm-long summary").click()
    assert "long end" in tab.locator(".wm-entry").inner_text()


def test_a_far_match_with_no_runner_up_is_doubtful(visit, tables):
    left = pd.DataFrame({"name": ["red sofa", "speaker zebra zebra garden"]})
    assert texts(visit(review((left, *tables[1:]))), ".wm-role")[0] == "Left row 1"


def test_the_marks_on_groups_teach_a_matcher(visit, tables):
    table = pd.DataFrame({"name": ["red sofa", "garden hose", "red sofa sofa", "blue sofa", "hose reel"]})
    tab = visit(wm.group(table, max_distance=0.3, mover=tables[2]).to_html())
    entries = tab.locator(".wm-entry").all()
    assert sorted(texts(entry, ".wm-role b")[1] for entry in entries) == [
        "Grouped with",
        *["Kept apart from"] * 2,
    ]
    for entry in entries:
        entry.get_by_role(
            "button", name="The same" if "Grouped" in entry.inner_text() else "Different"
        ).click()
    assert "Learned from 1 true pair" in str(wm.learn(table, pairs=saved_marks(tab), mover=tables[2]))
    assert wm.group(table, max_distance=0.3, mover=tables[2]).score(saved_marks(tab)).chosen.f1 == 1


@pytest.mark.parametrize("visit", [PHONE | {"viewport": {"width": 320, "height": 600}}], indirect=True)
def test_a_review_with_a_matcher_keeps_markup_and_formulas_as_text(visit, tables):
    markup = '<img src=x onerror="window.ran=1">'
    left = pd.DataFrame({"id": ['=1+1,"é"'], "name": ["sofa " * 15 + markup], markup: [markup]})
    right = tables[1].assign(**{markup: markup}, id=[markup + end for end in "abcd"])
    matcher = wm.Matcher(tables[2]).fit_join(left, right, [(left.id[0], right.id[1])])
    tab = visit(wm.join(left, right, matcher=matcher, min_probability=0).to_html())
    assert texts(tab, ".wm-text")[0] == left.name[0]
    assert "probability" in texts(tab, ".wm-entry")[0]
    assert tab.evaluate("[window.ran, document.scripts.length, document.images.length]") == [None, 1, 0]
    assert tab.evaluate("document.documentElement.scrollWidth") <= 320
    tab.get_by_role("button", name="Right pair").tap()
    assert read_pairs(file := saved_marks(tab), left, right) == {(left.id[0], right.id[1]): True}
    assert file.path.read_text().splitlines()[1].startswith("\"'=1+1")


def test_a_review_of_five_thousand_rows_with_repeated_ids(visit, tables):
    left = pd.concat([tables[0][:2]] * 2500)
    tab = visit(wm.join(left, tables[1], mover=tables[2]).to_html())
    tab.locator(".wm-entry").last.locator("summary, button").last.scroll_into_view_if_needed()
    tab.locator(".wm-entry").last.click()
    for key in "kyn":
        tab.keyboard.press(key)
    assert tab.get_by_role("status").text_content() == "2 of 5,000 marked."
    assert 0 < tab.locator(":focus").bounding_box()["y"] < tab.viewport_size["height"]
    rows = wm.read_table(saved_marks(tab).path, format="csv").to_pylist()
    assert [(row["left_id"], row["right_id"], row["label"]) for row in rows] == [
        ("4996", "1", "1"),
        ("4998", "1", "0"),
    ]
