"""HTML is read as a browser shows it."""

import pytest
from written_files import blocks, passages

import wordmover as wm
from wordmover.tables import read_document

PAGE = """<!doctype html><title>Caf&eacute; rules</title><link rel=stylesheet href="secret.txt">
<style>p { color: red }</style><script>if (a < b) document.write("<p>written</p>")</script>
<h1>Opening <em>hours</em></h1><p>We open at n<b>in</b>e.<!-- a comment --><p>We close<br>at five.
<iframe src="secret.txt">no frames</iframe><template><p>unused</p></template>
<h2>Prices</h2><table><tr><td>Tea<td>3&nbsp;€</table>"""


@pytest.mark.parametrize(
    ("encoding", "declared"),
    [("utf-8", ""), ("utf-8-sig", ""), ("utf-16", ""), ("cp1252", "<meta charset=windows-1252>")],
)
def test_html_is_the_text_that_a_browser_shows(tmp_path, encoding, declared):
    (tmp_path / "secret.txt").write_text("hidden")
    (path := tmp_path / "page.HTML").write_text(declared + PAGE, encoding)
    assert passages(path, "heading") == [
        ("Opening hours", "Café rules Opening hours We open at nine. We close at five."),
        ("Prices", "Prices | Tea | 3 € |"),
    ]


def test_html_that_is_empty_or_deeply_nested_loses_nothing(tmp_path):
    (path := tmp_path / "page.html").write_text("<div>word " * 5000 + "</body></html>last")
    assert read_document(path).split() == ["word"] * 5000 + ["last"]
    path.write_text("")
    assert read_document(path) == ""


@pytest.mark.parametrize(
    ("markup", "text"),
    [
        ("Price <del>900</del><ins>950</ins>, <s>not</s> final", "Price 950, final"),
        ("10<sup>-6</sup> m<sup>2</sup> on the 1<sup>st</sup>", "10⁻⁶ m² on the 1st"),
        ("<table><tr><th>Repairs<td><td><p>Yes<tr><td><td></table>", "| Repairs | | Yes |"),
        ("<table><tr><td><img><td>It has shipped.</table>", "It has shipped."),
        ("<table><tr><td><del>9<td>Tea<td>3</table>", "| | Tea | 3 |"),
        ("<table><tr><td>Rent<td><p>One.<p>Two.</table>", "| Rent | One. Two. |"),
        ("<table><tr><td>Menu<td><h2>News</h2><p>Two.</table>", "Menu\n\nNews\n\nTwo."),
    ],
)
def test_html_keeps_what_its_layout_means(tmp_path, markup, text):
    (path := tmp_path / "page.html").write_text(markup)
    assert read_document(path) == text


@pytest.mark.parametrize(
    ("markup", "text"),
    [
        ('<span style="display:none">0005</span>5 euros<p hidden>Draft', "5 euros"),
        ("<style>.old {text-decoration: line-through}</style>Pay <b class=old>30</b> 60 days", "Pay 60 days"),
        ("Sales were $<ix:nonFraction>1,234</ix:nonFraction> million.", "Sales were $1,234 million."),
        ("<ruby>東<rt>とう</rt>京<rt>きょう</rt></ruby>に行く。", "東京に行く。"),
        ("<input type=checkbox checked>I agree <input value=900> <img alt=Signed>", "☒ I agree 900 Signed"),
        ("<select><option>Monthly<option selected>Yearly</select>", "Yearly"),
    ],
)
def test_only_what_is_shown_is_read(tmp_path, markup, text):
    (path := tmp_path / "page.html").write_text(f"<meta charset=utf-8>{markup}", "utf-8")
    assert read_document(path) == text


@pytest.mark.parametrize("declared", ["", "<meta charset=iso-8859-1>"])
def test_an_old_page_is_windows_1252(tmp_path, declared):
    text = "You can’t pay €20 at the café in Zürich."
    (path := tmp_path / "page.html").write_text(f"{declared}<p>{text}", "cp1252")
    assert read_document(path) == text


def test_a_stray_byte_is_named_and_spoils_nothing_else(tmp_path):
    (path := tmp_path / "page.html").write_bytes("<meta charset=utf-8>Café in Zürich".encode() + b" \xa9")
    with pytest.warns(wm.WordMoverWarning, match="bytes that are not"):
        assert read_document(path) == "Café in Zürich \ufffd"


def test_a_list_has_the_labels_that_a_browser_gives_it(tmp_path):
    markup = (
        "<ol start=4><li>Rent<ol type=a><li>Monthly<li>In euros</ol><li value=9>Pets</ol><ul><li>Cats</ul>"
    )
    (path := tmp_path / "page.html").write_text(markup)
    assert [each[1:] for each in blocks(path)] == [
        ("4.", "Rent"), ("a.", "Monthly"), ("b.", "In euros"), ("9.", "Pets"), ("•", "Cats"),
    ]  # fmt: skip


def test_a_links_target_is_compared_but_is_no_word(tmp_path):
    for name in ("bank", "thief"):
        (tmp_path / f"{name}.html").write_text(f'<p>Pay <a href="https://{name}.example/">here</a>.')
    (change,) = wm.diff(tmp_path / "bank.html", tmp_path / "thief.html").material
    assert [each[:3] for each in change.differences] == [
        ("link", "https://bank.example/", "https://thief.example/")
    ]
    assert read_document(tmp_path / "bank.html") == "Pay here."
