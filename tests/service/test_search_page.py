"""The service's page, in a real browser."""

from contextlib import contextmanager

import pytest

import wordmover as wm

GUIDE = """# Kettle

The warranty lasts for
two years. Call `ssl.create_default_context` to register.

## Prices

| Model | Price |
|---|---|
| Steel | **40** euros |

## Cards

Tell us if a card was lost.
"""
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


@pytest.fixture
def guide(folder):
    (folder / "docs/guide.md").write_text(GUIDE)
    wm.Index.open(folder / "index").sync()


def settle(tab, query):
    """Search with Enter, and wait until that answer is in view."""
    tab.get_by_role("searchbox").fill(query)
    tab.evaluate("document.querySelector('.wm-status').textContent = ''")
    tab.keyboard.press("Enter")
    tab.locator(".wm-status:not(:empty)", has_not_text="Waiting").wait_for()
    return tab.get_by_role("status").text_content()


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

        settle(tab, "printer & papers")
        tab.keyboard.press("ArrowDown")
        tab.keyboard.press("Enter")
        tab.locator(".wm-word").first.wait_for()
        tab.keyboard.press("Tab")
        assert tab.locator(".wm-nearest").all_text_contents() == ["printer"]

        tab.keyboard.press("/")
        tab.keyboard.press("Control+a")
        settle(tab, "vpn")
        hit = first_hit(tab, "vpn.md Remote work")
        wm.Index.open(folder / "index").remove(["vpn.md"])
        hit.locator("summary").click()
        hit.get_by_text("no longer in the index").wait_for()

        tab.get_by_role("searchbox").fill("?!")
        tab.get_by_role("status").get_by_text("no word that can be searched for").wait_for()
        assert tab.locator("li").count() == 0


def test_on_a_phone_with_a_token_markup_stays_text(visit, folder):
    markup, index = "<img src=x onerror=window.ran=1>", wm.Index.open(folder / "index")
    index.add([f"Holidays for team {at}." for at in range(12)], ids=[f"{markup}{at}" for at in range(12)])
    with visit(f"/?q=holidays manager {markup}", "--token", "secret", **PHONE) as tab:
        for token, said in ("wrong", "That token is wrong."), ("secret", "There are more."):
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


@pytest.mark.usefixtures("guide")
def test_words_are_completed_and_passages_read_as_written(visit, folder):
    with visit("/") as tab:
        with tab.expect_request(
            lambda request: '"is_final":true' in (request.post_data or "")
        ):  # after a pause
            tab.keyboard.type("warra")
        assert settle(tab, "warra").startswith("Searched for “warranty”.")
        hit = first_hit(tab, "guide.md Kettle")
        assert "The warranty lasts for two years. Call ssl.create" in hit.inner_text()
        hit.get_by_role("button", name="Read on").click()
        hit.locator("td").first.wait_for()
        assert [each.strip() for each in hit.locator("td").all_inner_texts()] == [
            "Model",
            "Price",
            "Steel",
            "40 euros",
        ]
        assert not {"#", "|", "*"} & set(hit.inner_text())

        settle(tab, "my card was stolen")
        assert first_hit(tab, "Cards").locator("mark").all_text_contents() == ["Cards", "card", "lost"]
        assert settle(tab, '"create_default_context"') == "1 hit."
        assert first_hit(tab, "guide.md").locator("mark").count() > 0
        assert settle(tab, "qzxjkvw").startswith("Nothing matches")
        assert settle(tab, "dog " * 2600) == "This query is too long. Shorten it."
        for query in ("😀🦓", "如何重置密码"):
            assert "distance" not in settle(tab, query)

        settle(tab, "warranty")
        (folder / "docs/guide.md").write_text(f"# News\n\nWe have moved.\n\n{GUIDE}")
        wm.Index.open(folder / "index").sync()
        first_hit(tab, "guide.md").locator("summary").click()
        tab.get_by_text("This passage has changed").wait_for()


def test_back_the_arrow_and_a_service_that_hangs(visit):
    with visit("/") as tab:
        for query in ("printer", "vpn", "holidays"):
            tab.get_by_role("searchbox").fill("")
            tab.keyboard.type(query, delay=50)
            settle(tab, query)
        tab.go_back()
        first_hit(tab, "vpn.md")
        assert tab.get_by_role("searchbox").input_value() == "vpn"

        tab.get_by_role("searchbox").fill("paper tray")
        tab.keyboard.press("ArrowDown")
        first_hit(tab, "printer.txt").locator("summary:focus").wait_for()

        tab.clock.install()
        tab.route("**/page/hits", lambda route: None)
        with tab.expect_request("**/page/hits"):
            tab.get_by_role("searchbox").fill("manager")
        tab.clock.run_for(2000)
        assert tab.get_by_role("status").text_content() == "Waiting for the service…"
        assert tab.locator(".wm-hits").get_attribute("aria-busy") == "true"
        tab.clock.run_for(20_000)
        tab.get_by_text("does not answer").wait_for()
        assert tab.locator("li").count() == 0


def test_a_table_shows_its_columns_and_a_wrong_token_keeps_the_focus(visit, folder):
    wm.Index.build(["A red bicycle"], ids=[7], columns={"price": [120]}, path=folder / "index")
    with visit("/?q=bike", "--token", "secret") as tab:
        tab.get_by_label("Token").click()
        tab.keyboard.type("wrong\n")
        tab.get_by_text("That token is wrong.").wait_for()
        tab.keyboard.type("secret\n")
        assert first_hit(tab, "id 7").locator("dl").inner_text() == "price 120"
        assert tab.url.endswith("?q=bike")
