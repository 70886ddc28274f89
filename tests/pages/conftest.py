import pytest
from plans import explain, marked_up, sized, vectors, wordless  # noqa: F401


@pytest.fixture
def visit(browser, tmp_path, request):
    """Opens HTML from a file. The test fails if the page asks for anything else or logs an error."""
    tab, path, faults = browser.new_page(**getattr(request, "param", {})), tmp_path / "page.html", []
    tab.on("request", lambda request: request.url == path.as_uri() or faults.append(request.url))
    tab.on("pageerror", lambda error: faults.append(error))
    tab.on("console", lambda message: faults.append(message.text))

    def load(html):
        path.write_bytes(html.encode())
        tab.goto(path.as_uri())
        return tab

    yield load
    tab.close()
    assert faults == []
