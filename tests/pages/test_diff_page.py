"""The page of a diff, in a real browser."""

import pytest
from helpers import PHONE, texts

import wordmover as wm


@pytest.mark.parametrize("visit", [{}, PHONE], indirect=True)
def test_a_diff_is_stepped_through_and_its_markup_stays_text(visit, vectors):
    filler = " ".join(f"Clause {number} stands." for number in range(60))
    old = f"The cat sat. {filler} The mat <b>stays</b>. {filler} A rug."
    new = f"The cat never sat. {filler} the mat <b>stays</b>! {filler} A rug. <script>window.ran=1</script>"
    tab = visit(wm.diff(old, new, wm.Mover(vectors)).to_html(names=("<i>a</i>", "b")))
    for key, reached in [("n", "never"), ("n", "<script>"), ("p", "never")]:
        tab.keyboard.press(key)
        assert reached in texts(tab, ":focus")[0]
        assert 0 <= tab.locator(":focus").bounding_box()["y"] < tab.viewport_size["height"]
    tab.get_by_label("Stop only at material changes").uncheck()
    tab.get_by_role("button", name="Next").click()
    assert "in form only" in texts(tab, ":focus")[0]
    assert tab.get_by_role("status").text_content() == "Change 2 of 3"
    assert tab.evaluate("[window.ran, document.scripts.length, document.querySelector('i')]") == [
        None,
        1,
        None,
    ]
    assert tab.evaluate("document.documentElement.scrollWidth") <= tab.viewport_size["width"]
