"""HTML, PDF and Word files, written by other libraries than those that read them where there are any."""

import json
import zipfile

import docx
import pytest
from reportlab.pdfgen.canvas import Canvas

import wordmover as wm
from wordmover._cli import main
from wordmover._support import limits
from wordmover.tables import read_document

WORD = 'xmlns:w="http://schemas.openxmlformats.org/wordprocessingml/2006/main"'
PAGE = """<!doctype html><title>Caf&eacute; rules</title><link rel=stylesheet href="secret.txt">
<style>p { color: red }</style><script>if (a < b) document.write("<p>written</p>")</script>
<h1>Opening <em>hours</em></h1><p>We open at n<b>in</b>e.<!-- a comment --><p>We close<br>at five.
<iframe src="secret.txt">no frames</iframe><template><p>unused</p></template>
<h2>Prices</h2><table><tr><td>Tea<td>3&nbsp;€</table>"""


def write_pdf(path, pages, **options):
    canvas = Canvas(str(path), **options)
    for lines in pages:
        canvas.rect(10, 10, 50, 50)
        for number, line in enumerate(lines):
            canvas.drawString(72, 720 - 14 * number, line)
        canvas.showPage()
    canvas.save()
    return path


def write_word(path, clause="The tenant shall pay the rent."):
    document = docx.Document()
    document.add_heading("Lease", 0)
    document.add_heading("Rent", 1)
    document.add_paragraph(clause)
    document.add_table(1, 1).cell(0, 0).text = "Water is included."
    document.add_heading("Pets", 1)
    changes = (
        "<w:del {0}><w:r><w:delText>never </w:delText></w:r></w:del>",
        "<w:ins {0}><w:r><w:t>allowed.</w:t></w:r></w:ins>",
    )
    document.add_paragraph("Cats are ")._p.extend(docx.oxml.parse_xml(each.format(WORD)) for each in changes)
    document.save(path)
    return path


def passages(path, column):
    index = wm.Index.from_table(path, split=100)
    text, records = read_document(path), index.get(index.ids)
    assert all(text[each.columns["start"] : each.columns["end"]] == each.text for each in records)
    return [(each.columns[column], " ".join(each.text.split())) for each in records]


@pytest.mark.parametrize(
    ("encoding", "declared"),
    [("utf-8", ""), ("utf-8-sig", ""), ("utf-16", ""), ("cp1252", "<meta charset=windows-1252>")],
)
def test_html_is_the_text_that_a_browser_shows(tmp_path, encoding, declared):
    (tmp_path / "secret.txt").write_text("hidden")
    (path := tmp_path / "page.HTML").write_text(declared + PAGE, encoding)
    assert passages(path, "heading") == [
        ("Opening hours", "Café rules Opening hours We open at nine. We close at five."),
        ("Prices", "Prices Tea 3 €"),
    ]


def test_html_that_is_empty_or_deeply_nested_loses_nothing(tmp_path):
    (path := tmp_path / "page.html").write_text("<div>word " * 5000 + "</body></html>last")
    assert read_document(path).split() == ["word"] * 5000 + ["last"]
    path.write_text("")
    assert read_document(path) == ""


def test_a_pdfs_passages_have_their_pages(tmp_path):
    path = write_pdf(tmp_path / "a.pdf", [["The pump needs", "new oil."], [], ["Close the valve."]])
    assert passages(path, "page") == [(1, "The pump needs new oil."), (3, "Close the valve.")]


def test_word_has_its_headings_tables_and_tracked_changes(tmp_path):
    assert passages(write_word(tmp_path / "a.docx"), "heading") == [
        ("Rent", "Lease Rent The tenant shall pay the rent. Water is included."),
        ("Pets", "Pets Cats are allowed."),
    ]


def test_word_does_not_read_a_file_that_an_entity_names(tmp_path):
    (secret := tmp_path / "secret.txt").write_text("hidden")
    source, path = write_word(tmp_path / "plain.docx", "MARK"), tmp_path / "a.docx"
    with zipfile.ZipFile(source) as old, zipfile.ZipFile(path, "w") as new:
        for name in old.namelist():
            entity = f'<!DOCTYPE d [<!ENTITY x SYSTEM "{secret.as_uri()}">]><w:document'.encode()
            new.writestr(name, old.read(name).replace(b"<w:document", entity).replace(b"MARK", b"&x;"))
    assert "Cats" in read_document(path)
    assert "hidden" not in read_document(path)


def test_markdown_has_no_heading_in_code_or_front_matter(tmp_path):
    parts = (
        "---\n# draft\nby: me\n---",
        "Setup\n=====",
        "Run it.",
        "```\n# a comment\n```",
        "## Use ##",
        "Go.",
    )
    (tmp_path / "a.md").write_text("\n\n".join(parts))
    index = wm.Index.from_table(tmp_path, split=100)
    assert [each.columns["heading"] for each in index.get(index.ids)] == [None, "Setup", "Use"]


def test_files_that_cannot_be_read_say_why(tmp_path, monkeypatch):
    write_pdf(tmp_path / "locked.pdf", [["Text."]], encrypt="password")
    write_pdf(tmp_path / "scan.pdf", [[]])
    (tmp_path / "cut.pdf").write_bytes(b"%PDF-1.7\n1 0 obj")
    (tmp_path / "cut.docx").write_bytes(write_word(tmp_path / "good.docx").read_bytes()[:-500])
    with zipfile.ZipFile(tmp_path / "other.docx", "w") as archive:
        archive.writestr("a.txt", "text")
    with zipfile.ZipFile(tmp_path / "bomb.docx", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("word/document.xml", bytes(3_000_000))
    (tmp_path / "large.html").write_bytes(b" " * 3_000_000)
    monkeypatch.setattr(limits, "DOCUMENT_BYTES", 2_000_000)
    done = wm.Index.build([], split=100).sync(tmp_path)
    reasons = {"locked.pdf": "encrypted", "scan.pdf": "scan", "cut.pdf": "damaged", "cut.docx": "damaged"}
    reasons |= {"other.docx": "no Word file", "bomb.docx": "limit", "large.html": "limit"}
    assert (done.added, done.skipped.keys()) == (["good.docx"], reasons.keys())
    assert all(reasons[name] in reason.partition(name)[2] for name, reason in done.skipped.items())
    with pytest.warns(wm.WordMoverWarning, match="skipped 7 of its documents"):
        assert wm.read_table(tmp_path)["id"].to_pylist() == ["good.docx"]


def test_search_and_diff_read_them(tmp_path, capsys):
    write_pdf(tmp_path / "pump.pdf", [["Nothing here."], ["The pump needs new oil."]])
    old = write_word(tmp_path / "old.docx")
    new = write_word(tmp_path / "new.docx", "The tenant shall not pay the rent.")
    assert (
        main(["search", str(tmp_path), "oil for a pump", "--split", "50", "--where", "page>1", "--json"]) == 0
    )
    assert [hit["id"] for hit in json.loads(capsys.readouterr().out)["hits"]] == ["pump.pdf#2"]
    assert main(["diff", str(old), str(new), "--json"]) == 0
    (change,) = json.loads(capsys.readouterr().out)["changes"]
    assert [each["kind"] for each in change["differences"]] == ["negation"]
