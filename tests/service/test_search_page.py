"""The service's page, in a real browser."""

from contextlib import contextmanager

import pytest

import wordmover as wm

PHONE = {"viewport": {"width": 320, "height": 600}, "has_touch": True, "is_mobile": True}


@pytest.fixture
def visit(browser, serving):
    """The test fails if the page asks any other server for anything, or if its script fails."""

    @contextmanager
    def start(path, *flags, **device):
        with serving(*flags) as (_, address), browser.new_context(**device) as context:
            tab, faults = context.new_page(), []
            tab.on("request", lambda request: request.url.startswith(address) or faults.append(request.url))
            tab.on("pageerror", lambda error: faults.append(error))
            tab.goto(address + path)
            yield tab
            assert faults == []

    return start


def first_hit(tab, document):
    (hit := tab.locator(".wm-hits > li:first-child", has_text=document)).wait_for()
    return hit


def test_it_answers_as_one_types_and_works_from_the_keyboard(visit, folder):
    with visit("/") as tab:
        tab.keyboard.type("printer & papers")
        tab.wait_for_url("**/?q=printer+%26+papers")
        tab.reload()
        assert tab.get_by_role("searchbox").input_value() == "printer & papers"
        assert {"printer", "paper"} <= set(first_hit(tab, "printer.txt").locator("mark").all_text_contents())

        tab.keyboard.press("ArrowDown")
        tab.keyboard.press("Enter")
        tab.locator(".wm-word").first.wait_for()
        tab.keyboard.press("Tab")
        assert tab.locator(".wm-nearest").all_text_contents() == ["printer"]

        tab.keyboard.press("/")
        tab.keyboard.press("Control+a")
        tab.keyboard.insert_text("vpn")  # at once, or the hits for "vp" might still be in view
        hit = first_hit(tab, "vpn.md Remote work")
        wm.Index.open(folder / "index").remove(["vpn.md"])
        hit.locator("summary").click()
        hit.get_by_text("no longer in the index").wait_for()

        tab.get_by_role("searchbox").fill("?!")
        tab.get_by_role("status").get_by_text("no usable word").wait_for()
        assert tab.locator("li").count() == 0


def test_on_a_phone_with_a_token_markup_stays_text(visit, folder):
    markup, index = '<img src=x onerror="window.ran=1">', wm.Index.open(folder / "index")
    index.add([f"Holidays for team {at}." for at in range(12)], ids=[f"{markup}{at}" for at in range(12)])
    with visit(f"/?q=holidays manager {markup}", "--token", "secret", **PHONE) as tab:
        for token, said in ("wrong", "That token is wrong."), ("secret", "10 hits."):
            tab.get_by_label("Token").fill(token)
            tab.get_by_role("button", name="Use it").tap()
            tab.get_by_text(said).wait_for()
        assert markup in first_hit(tab, "leave.txt").text_content()
        tab.get_by_role("button", name="More hits").tap()
        tab.locator(".wm-hits > li").nth(12).wait_for()
        for at in (0, 1):
            (hit := tab.locator(".wm-hits > li").nth(at)).locator("summary").first.tap()
            assert markup in hit.locator(".wm-text").first.text_content()
        assert tab.evaluate("[window.ran, document.scripts.length, document.images.length]") == [None, 1, 0]
        assert tab.evaluate("document.documentElement.scrollWidth") <= 320
        assert "secret" not in tab.url
