"""Word files give what Word shows."""

import zipfile

import docx
import pytest
from written_files import WORD, blocks, passages, rewritten, write_word

import wordmover as wm
from wordmover.tables import read_document

MATH = 'xmlns:m="http://schemas.openxmlformats.org/officeDocument/2006/math"'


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
        ('<w:r><w:sym w:font="Wingdings" w:char="F0FC"/></w:r>', "✓"),
        ("<m:oMath><m:f><m:num><m:t>1</m:t></m:num><m:den><m:t>3</m:t></m:den></m:f></m:oMath>", "1/3"),
        ("<m:oMath><m:t>2</m:t><m:d><m:e><m:t>3+4</m:t></m:e></m:d></m:oMath>", "2(3+4)"),
        ('<w:r><w:ffData><w:checkBox><w:default w:val="0"/><w:checked/></w:checkBox></w:ffData></w:r>', "☒"),
        ('<w:r><w:ffData><w:checkBox><w:default w:val="0"/></w:checkBox></w:ffData></w:r>', "☐"),
        (run("Dose 5 ") + run("m", '<w:rFonts w:ascii="Symbol"/>') + run("g"), "Dose 5 μg"),
        (run("10") + "<w:r><w:noBreakHyphen/></w:r>" + run("12"), "10-12"),
        (f"<w:r><w:ruby><w:rt>{run('とう')}</w:rt><w:rubyBase>{run('東')}</w:rubyBase></w:ruby></w:r>", "東"),
        (
            '<w:r><w:ffData><w:ddList><w:result w:val="1"/>'
            '<w:listEntry w:val="No"/><w:listEntry w:val="Yes"/>'
            "</w:ddList></w:ffData></w:r>",
            "Yes",
        ),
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


def test_text_in_an_unknown_element_is_read_or_named(tmp_path):
    document = docx.Document()
    document.add_paragraph("Rent is due.")
    document.element.body.insert(0, docx.oxml.parse_xml(f"<w:future {WORD}><w:t>Not so.</w:t></w:future>"))
    document.save(path := tmp_path / "a.docx")
    with pytest.warns(wm.WordMoverWarning, match=r"text \(5 letters\)"):
        assert read_document(path) == "Rent is due."


def test_a_style_may_strike_or_hide_text(tmp_path):
    document = docx.Document()
    document.styles.add_style("Old", docx.enum.style.WD_STYLE_TYPE.CHARACTER).font.strike = True
    document.styles.add_style("Aside", docx.enum.style.WD_STYLE_TYPE.PARAGRAPH).font.hidden = True
    paragraph = document.add_paragraph("Pay in ")
    paragraph.add_run("30", "Old")
    paragraph.add_run("60 days.")
    document.add_paragraph("We would take 90.", "Aside")
    document.save(path := tmp_path / "a.docx")
    assert read_document(path) == "Pay in 60 days."


def test_clauses_have_the_labels_that_word_gives_them(tmp_path):
    levels = [("decimal", "Article %1"), ("decimal", "%1.%2"), ("lowerLetter", "(%3)")]
    definition = "".join(
        f'<w:lvl w:ilvl="{at}"><w:start w:val="1"/><w:numFmt w:val="{style}"/>'
        f'<w:lvlText w:val="{text}"/></w:lvl>'
        for at, (style, text) in enumerate(levels)
    )
    numbering = (
        f'<w:numbering {WORD}><w:abstractNum w:abstractNumId="0">{definition}</w:abstractNum>'
        '<w:num w:numId="1"><w:abstractNumId w:val="0"/></w:num></w:numbering>'
    )
    document = docx.Document()
    for level in (0, 1, 2, 2, 1, 0):
        place = f'<w:numPr {WORD}><w:ilvl w:val="{level}"/><w:numId w:val="1"/></w:numPr>'
        document.add_paragraph("Rent is due.")._p.get_or_add_pPr().append(docx.oxml.parse_xml(place))
    document.save(path := tmp_path / "a.docx")
    rewritten(path, lambda name, data: numbering if name == "word/numbering.xml" else data)
    assert [label for _, label, _ in blocks(path)] == ["Article 1", "1.1", "(a)", "(b)", "1.2", "Article 2"]


def test_headers_and_footers_are_read_once(tmp_path):
    for state in ("DRAFT", "FINAL"):
        document = docx.Document()
        document.add_paragraph("Rent is due.")
        document.add_section()
        for section in document.sections:
            section.header.is_linked_to_previous = False
            section.header.paragraphs[0].text = f"{state} lease"
        document.sections[0].footer.paragraphs[0].text = "IBAN DE02 1203"
        document.save(tmp_path / f"{state}.docx")
    assert read_document(tmp_path / "DRAFT.docx") == "DRAFT lease\n\nRent is due.\n\nIBAN DE02 1203"
    (change,) = wm.diff(tmp_path / "DRAFT.docx", tmp_path / "FINAL.docx").material
    assert change.new == "FINAL lease"


def test_a_value_stays_in_its_row_beside_a_label_of_two_paragraphs(tmp_path):
    table = (document := docx.Document()).add_table(2, 2)
    for row, (label, value) in zip(table.rows, [("Rent", "900"), ("Parking", "50")], strict=True):
        row.cells[0].text, row.cells[1].text = label, value
        row.cells[0].add_paragraph("per month")
    document.save(path := tmp_path / "a.docx")
    assert read_document(path) == "| Rent per month | 900 |\n| Parking per month | 50 |"


def with_link(path, link, added=None, end_of_body=""):
    def change(name, data):
        if name == "word/_rels/document.xml.rels":
            return data.replace(b"</Relationships>", f"{link}</Relationships>".encode())
        return data.replace(b"<w:sectPr", f"{end_of_body}<w:sectPr".encode())

    return rewritten(write_word(path), change, added)


def test_an_embedded_page_is_read_and_a_dangling_link_does_no_harm(tmp_path):
    kinds = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"
    links = f'<Relationship Id="x" Type="{kinds}/aFChunk" Target="part.html"/>'
    links += f'<Relationship Id="y" Type="{kinds}/image" Target="NULL"/>'
    page = {"word/part.html": "<p>The price is 500 euros."}
    path = with_link(tmp_path / "a.docx", links, page, '<w:altChunk r:id="x"/>')
    assert read_document(path).endswith("Cats are allowed.\n\nThe price is 500 euros.")


def test_strict_open_xml(tmp_path):
    def strict(_, data):
        usual, own = b"http://schemas.openxmlformats.org/", b"http://purl.oclc.org/ooxml/"
        data = data.replace(usual + b"wordprocessingml/2006/main", own + b"wordprocessingml/main")
        return data.replace(
            usual + b"officeDocument/2006/relationships", own + b"officeDocument/relationships"
        )

    expected = read_document(write_word(tmp_path / "a.docx"))
    assert read_document(rewritten(write_word(tmp_path / "b.docx"), strict)) == expected
