"""PDF files give their words as a reader sees them, and their blocks."""

import pytest
from PIL import Image
from reportlab.lib.styles import getSampleStyleSheet
from reportlab.lib.utils import ImageReader
from reportlab.pdfgen.canvas import Canvas
from reportlab.platypus import Paragraph, SimpleDocTemplate, Table
from written_files import blocks, passages, write_pdf

import wordmover as wm
from wordmover._cli import main
from wordmover.tables import read_document


def test_a_pdf_keeps_the_hyphens_that_belong_to_its_words(tmp_path):
    lines = [
        "Anne-",
        "Marie has a long-",
        "awaited COVID-",
        "19 ticket for main-",
        "tenance by e-",
        "mail.",
    ]
    path = write_pdf(tmp_path / "a.pdf", [lines, ["Send an e-mail."]])
    first, _ = read_document(path).split("\n\n")
    assert (
        " ".join(first.split()) == "Anne-Marie has a long-awaited COVID-19 ticket for maintenance by e-mail."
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
    with pytest.warns(wm.WordMoverWarning, match="page 2 could not be read"):
        assert read_document(path).split() == ["Rent:", "950", "euros"]


def test_a_pdfs_passages_have_their_pages(tmp_path):
    path = write_pdf(tmp_path / "a.pdf", [["The pump needs", "new oil."], [], ["Close the valve."]])
    assert passages(path, "page") == [(1, "The pump needs new oil."), (3, "Close the valve.")]


def drawn(path, draw, **options):
    canvas = Canvas(str(path), **options)
    draw(canvas)
    canvas.save()
    return path


def write_contract(path, width, height, font_size, header="Acme lease", fee=100):
    styles = getSampleStyleSheet()
    body = styles["BodyText"].clone("body", fontSize=font_size, leading=1.25 * font_size)
    story = []
    for number, topic in enumerate(["Rent", "Repairs", "Pets", "Notice", "Keys", "Noise"] * 2, 1):
        duty = f"The tenant shall not be late with the {topic.lower()} of part {number}, and pays {fee} euros"
        story += [
            Paragraph(f"{number}. {topic}", styles["Heading2"]),
            Paragraph(f"{duty} for each day after the landlord has written to them about it. " * 3, body),
            Paragraph(
                f"The landlord may inspect room {number} at any reasonable hour.", body, bulletText="(a)"
            ),
            Table([["Item", "Price"], [f"Lamp {number}", f"{number}0 euros"]]),
        ]

    def margins(canvas, _):
        canvas.drawString(72, height - 40, header)
        canvas.drawString(72, 30, f"Page {canvas.getPageNumber()}")

    SimpleDocTemplate(str(path), pagesize=(width, height)).build(story, margins, margins)
    return path


def test_headings_items_and_rows_are_found_and_the_margins_are_kept_once(tmp_path):
    found = blocks(write_contract(tmp_path / "a.pdf", 595, 842, 10))
    assert [each[:2] for each in found[:7]] == [
        ("margin", ""), ("heading", "1."), ("paragraph", ""), ("item", "(a)"), ("row", ""), ("row", ""),
        ("heading", "2."),
    ]  # fmt: skip
    assert found[5][2] == "| Lamp 1 | 10 euros |"
    assert [words for _, _, words in found].count("Acme lease") == 1


@pytest.mark.parametrize("layout", [(420, 595, 9), (842, 595, 11), (595, 500, 12)])
def test_another_layout_is_no_material_change(tmp_path, layout):
    old = write_contract(tmp_path / "old.pdf", 595, 842, 10)
    assert wm.diff(old, write_contract(tmp_path / "same.pdf", *layout)).material == []
    new = write_contract(tmp_path / "new.pdf", *layout, header="Birch lease", fee=200)
    assert sorted(each.differences[0][1:3] for each in wm.diff(old, new).material) == [
        ("100", "200"),
        ("Acme", "Birch"),
    ]


def test_a_total_at_the_foot_of_each_page_is_no_footer(tmp_path):
    def draw(canvas):
        for total in (900, 75, 1200, 900):
            canvas.drawString(72, 700, f"The goods for {total} euros were delivered.")
            canvas.drawString(72, 40, f"Total due: {total} euros")
            canvas.showPage()

    assert read_document(drawn(tmp_path / "a.pdf", draw)).count("Total due") == 4


def test_a_superscript_and_an_accent_over_its_letter(tmp_path):
    def draw(canvas):
        text = canvas.beginText(72, 700)
        text.textOut("The limit is 10")
        text.setFont("Helvetica", 7)
        text.setRise(5)
        text.textOut("6")
        text.setFont("Helvetica", 12)
        text.setRise(0)
        text.textOut(" cells.")
        canvas.drawText(text)
        # As pdfLaTeX does, this sets the accent, and steps back to put the letter under it.
        canvas.addLiteral(r"BT /F1 12 Tf 72 600 Td [(A caf)-111(\264)444(e opens.)] TJ ET")

    assert read_document(drawn(tmp_path / "a.pdf", draw)) == "The limit is 10⁶ cells.\n\nA café opens."


def test_a_rotated_page_keeps_its_line_ends(tmp_path):
    def draw(canvas):
        canvas.setPageRotation(90)
        canvas.rotate(90)
        canvas.drawString(72, -100, "The clerk writes")
        canvas.drawString(72, -114, "the minutes.")

    assert read_document(drawn(tmp_path / "a.pdf", draw)).split() == [
        "The",
        "clerk",
        "writes",
        "the",
        "minutes.",
    ]


@pytest.mark.parametrize(("checked", "box"), [(True, "☒"), (False, "☐")])
def test_a_form_keeps_its_top_line_and_its_check_box(tmp_path, checked, box):
    def draw(canvas):
        canvas.drawString(72, 825, "Pay within 30 days.")
        canvas.drawString(72, 700, "I agree.")
        canvas.acroForm.checkbox(name="agree", checked=checked, x=130, y=695)

    assert read_document(drawn(tmp_path / "a.pdf", draw)) == f"Pay within 30 days.\n\nI agree. {box}"


def test_a_scan_with_a_stamped_number_fails_the_check(tmp_path, capsys):
    def draw(canvas):
        canvas.drawString(72, 700, "The terms are on the next page.")
        canvas.showPage()
        canvas.drawImage(ImageReader(Image.new("L", (60, 80))), 0, 0, 595, 842)
        canvas.drawString(290, 30, "2")

    path = str(drawn(tmp_path / "a.pdf", draw))
    assert main(["diff", path, path, "--check"]) == 3
    out, err = capsys.readouterr()
    assert "A part could not be read" in out
    assert "page 2 could not be read" in err
