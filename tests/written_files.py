"""Documents for the tests, written by other libraries than those that read them."""

import zipfile

import docx
from reportlab.pdfgen.canvas import Canvas

import wordmover as wm
from wordmover.tables import read_document

WORD = 'xmlns:w="http://schemas.openxmlformats.org/wordprocessingml/2006/main"'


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


def rewritten(path, change, added=None):
    """Pass each part of an archive through `change(name, data)`, and add further parts."""
    with zipfile.ZipFile(path) as archive:
        parts = {name: change(name, archive.read(name)) for name in archive.namelist()}
    with zipfile.ZipFile(path, "w") as archive:
        for name, data in (parts | (added or {})).items():
            archive.writestr(name, data)
    return path


def blocks(path):
    """The kind, the label and the words of each block."""
    document = read_document(path)
    return [(each.kind, each.label, document[slice(*each.body)]) for each in document.blocks]
