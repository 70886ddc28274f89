"""HTML, PDF and Word files, written by other libraries than those that read them where there are any."""

import json
import zipfile

import docx
import pytest
from PIL import Image
from reportlab.lib.utils import ImageReader
from reportlab.pdfgen.canvas import Canvas

import wordmover as wm
from wordmover._cli import main
from wordmover._support import limits
from wordmover.tables import read_document

WORD = 'xmlns:w="http://schemas.openxmlformats.org/wordprocessingml/2006/main"'
MATH = 'xmlns:m="http://schemas.openxmlformats.org/officeDocument/2006/math"'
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
        ("<table><tr><td>Menu<td><p>One.<p>Two.</table>", "Menu\n\nOne.\n\nTwo."),
    ],
)
def test_html_keeps_what_its_layout_means(tmp_path, markup, text):
    (path := tmp_path / "page.html").write_text(markup)
    assert read_document(path) == text


def test_a_pdf_keeps_the_hyphens_that_belong_to_its_words(tmp_path):
    lines = [
        "Anne-",
        "Marie has a non-",
        "refundable COVID-",
        "19 ticket for main-",
        "tenance by e-",
        "mail.",
    ]
    path = write_pdf(tmp_path / "a.pdf", [lines, ["Send an e-mail."]])
    first, _ = read_document(path).split("\n\n")
    assert (
        " ".join(first.split())
        == "Anne-Marie has a non-refundable COVID-19 ticket for maintenance by e-mail."
    )


def test_a_pdf_joins_the_parts_of_a_word(tmp_path):
    path = write_pdf(
        tmp_path / "a.pdf", [["Mc-", "Donald is non-", "etheless out with us and with-", "out a car."]]
    )
    assert " ".join(read_document(path).split()) == "McDonald is nonetheless out with us and without a car."


def test_a_pdf_gives_its_filled_fields_and_names_its_scanned_pages(tmp_path):
    canvas = Canvas(str(path := tmp_path / "a.pdf"))
    canvas.drawString(50, 750, "Rent:")
    canvas.acroForm.textfield(name="rent", value="950 euros", x=150, y=740)
    canvas.showPage()
    canvas.drawImage(ImageReader(Image.new("RGB", (40, 10))), 50, 600)
    canvas.showPage()
    canvas.save()
    with pytest.warns(wm.WordMoverWarning, match="only pictures on 1 of its 2 pages, such as page 2"):
        assert read_document(path).split() == ["Rent:", "950", "euros"]


def test_a_pdfs_passages_have_their_pages(tmp_path):
    path = write_pdf(tmp_path / "a.pdf", [["The pump needs", "new oil."], [], ["Close the valve."]])
    assert passages(path, "page") == [(1, "The pump needs new oil."), (3, "Close the valve.")]


def test_word_has_its_headings_tables_and_tracked_changes(tmp_path):
    assert passages(write_word(tmp_path / "a.docx"), "heading") == [
        ("Rent", "Lease Rent The tenant shall pay the rent. Water is included."),
        ("Pets", "Pets Cats are allowed."),
    ]


def run(text, style=""):
    return f'<w:r><w:rPr>{style}</w:rPr><w:t xml:space="preserve">{text}</w:t></w:r>'


@pytest.mark.parametrize(
    ("inside", "text"),
    [
        (run("10") + run("6", '<w:vertAlign w:val="superscript"/>'), "10⁶"),
        (run("It is ") + run("not ", "<w:strike/>") + run("so", '<w:strike w:val="0"/>'), "It is so"),
        (run("Offer 100.") + run("Our floor is 60.", "<w:vanish/>"), "Offer 100."),
        ('<w:r><w:sym w:font="Symbol" w:char="F0B3"/><w:sym w:font="Symbol" w:char="F06D"/></w:r>', "≥μ"),
        ('<w:r><w:sym w:font="Wingdings" w:char="F0FC"/></w:r>', "\uf0fc"),
        ("<m:oMath><m:f><m:num><m:t>1</m:t></m:num><m:den><m:t>3</m:t></m:den></m:f></m:oMath>", "1/3"),
        ("<m:oMath><m:t>2</m:t><m:d><m:e><m:t>3+4</m:t></m:e></m:d></m:oMath>", "2(3+4)"),
        ('<w:r><w:checkBox><w:default w:val="0"/><w:checked/></w:checkBox></w:r>', "☒"),
        ('<w:r><w:checkBox><w:default w:val="0"/></w:checkBox></w:r>', "☐"),
        (
            f"{run('A ')}<w:r><w:txbxContent><w:p>{run('Box')}</w:p></w:txbxContent></w:r>{run('B')}",
            "A B\n\nBox",
        ),
    ],
)
def test_word_keeps_what_its_formatting_means(tmp_path, inside, text):
    document = docx.Document()
    document.element.body.insert(0, docx.oxml.parse_xml(f"<w:p {WORD} {MATH}>{inside}</w:p>"))
    document.save(path := tmp_path / "a.docx")
    assert read_document(path) == text


@pytest.mark.parametrize(
    "tables",
    [
        ([["Rent", "900"], ["Parking", "50"]], [["Rent", "50"], ["Parking", "900"]]),
        ([["Repairs", "Yes", ""]], [["Repairs", "", "Yes"]]),
    ],
)
def test_a_value_that_moves_to_another_cell_is_a_material_change(tmp_path, tables):
    for number, rows in enumerate(tables):
        table = (document := docx.Document()).add_table(len(rows), len(rows[0]))
        for row, texts in zip(table.rows, rows, strict=True):
            for cell, text in zip(row.cells, texts, strict=True):
                cell.text = text
        document.save(tmp_path / f"{number}.docx")
    assert wm.diff(tmp_path / "0.docx", tmp_path / "1.docx").material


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
        "## Use C# ##",
        "Go.",
    )
    (tmp_path / "a.md").write_text("\n\n".join(parts))
    index = wm.Index.from_table(tmp_path, split=100)
    assert [each.columns["heading"] for each in index.get(index.ids)] == [None, "Setup", "Use C#"]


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
