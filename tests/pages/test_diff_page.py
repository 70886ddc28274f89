"""The page of a diff, in a real browser."""

import pytest
from helpers import PHONE, texts

import wordmover as wm

FILLER = "\n\n".join(f"Clause {number} stands." for number in range(60))


@pytest.fixture
def page_of(vectors):
    return lambda old, new, **options: wm.diff(old, new, wm.Mover(vectors)).to_html(**options)


def current(tab):
    (text,) = texts(tab, ".wm-current")
    assert 0 <= tab.locator(".wm-current").bounding_box()["y"] < tab.viewport_size["height"]
    return text


@pytest.mark.parametrize("visit", [{}, PHONE], indirect=True)
def test_a_diff_is_stepped_through_and_its_markup_stays_text(visit, page_of):
    old = f"The cat sat. {FILLER} The mat <b>stays</b>. {FILLER} A rug."
    new = f"The cat never sat. {FILLER} The Mat <b>stays</b>. {FILLER} A rug. <script>window.ran=1</script>"
    tab = visit(page_of(old, new.replace("The Mat", "THE mat"), names=("<i>a</i>", "b")))
    for key, reached in [("n", "never"), ("n", "<script>"), ("p", "never")]:
        tab.keyboard.press(key)
        assert reached in current(tab)
    tab.get_by_label("Stop only at material changes").uncheck()
    tab.get_by_role("button", name="Next").click()
    assert "in form only" in current(tab)
    assert tab.get_by_role("status").text_content() == "Change 2 of 3"
    tab.keyboard.press("Enter")  # the button keeps the focus
    assert "<script>" in current(tab)
    assert tab.evaluate("[window.ran, document.scripts.length, document.querySelector('i')]") == [
        None,
        1,
        None,
    ]
    assert tab.evaluate("document.documentElement.scrollWidth") <= tab.viewport_size["width"]


def test_next_goes_on_from_what_is_in_view(visit, page_of):
    old = "\n\n".join(f"Room {number} costs {number}0 euros." for number in range(100, 160))
    tab = visit(page_of(old, old.replace("0 euros", "5 euros")))
    tab.keyboard.press("n")
    tab.locator(".wm-change").nth(40).evaluate("each => each.scrollIntoView()")
    tab.keyboard.press("n")
    assert any(f"Room {number}" in current(tab) for number in (139, 140, 141))


def test_a_move_shows_at_both_ends(visit, page_of):
    old = f"# Covered\n\n- Fire\n- Flood\n\n{FILLER}\n\n# Not covered\n\n- War"
    tab = visit(page_of(old, old.replace("- Flood\n", "") + "\n- Flood"))
    assert "Flood" in texts(tab, ".wm-departure")[0]
    tab.get_by_role("button", name="Moved to Not covered").click()
    assert "from “Covered” to “Not covered”" in current(tab)
    tab.get_by_role("button", name="Show its old place").click()
    assert "Moved to Not covered" in current(tab)


def test_the_order_of_importance_and_printing(visit, page_of):
    old = f"We keep logs.\n\n{FILLER}\n\nYou may leave."
    tab = visit(page_of(old, old.replace("keep logs", "keep the logs").replace("may leave", "may not leave")))
    tab.get_by_label("Order").select_option("importance")
    assert ["may not" in each for each in texts(tab, ".wm-change")] == [True, False]
    tab.get_by_label("Order").select_option("document")
    assert ["may not" in each for each in texts(tab, ".wm-change")] == [False, True]
    tab.evaluate("window.dispatchEvent(new Event('beforeprint'))")
    assert tab.get_by_text("Clause 30 stands.").first.is_visible()


def test_lines_stay_as_they_were_written(visit, page_of):
    old = "Tenant: Ada\nשם השוכר: עדה\n\n- rent\n  - parking: $25"
    tab = visit(page_of(old, old.replace("25", "35")))
    assert tab.locator(".wm-change .wm-new").inner_text() == "  - parking: $35"
