"""One document, as pandoc and LibreOffice write it in each format, has the same words and the same blocks."""

import re
import shutil
import subprocess

import pytest
from helpers import need_that
from written_files import blocks

import wordmover as wm

for program in ("pandoc", "soffice"):
    need_that(shutil.which(program), program)

LEASE = """# Lease of a flat

This lease is made between Zoë Müller and the tenant. It runs from 2024 to 2025, and it renews by itself
unless one of the two parties ends it in writing at least three months before the last day of the
long-term period.

## Rent

The tenant shall not:

1. pay later than the third day of each month;
2. keep more than 5 µg of mercury in the flat; or
3. sublet any room.

## Prices

| Item | Monthly price |
|------|---------------|
| Flat | 900 euros     |
| Garage | 50 euros    |

Other costs are **not** included.

- Water is metered.
- Heating is shared.
"""
FORMATS = ["lease.html", "lease.docx", "office/lease.docx", "office/lease.pdf", "office/lease.html"]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("formats")
    (folder / "lease.md").write_text(LEASE, "utf-8")
    commands = [["pandoc", "lease.md", "-o", "lease.docx"]]
    commands.append(["pandoc", "lease.md", "--standalone", "--variable", "pagetitle= ", "-o", "lease.html"])
    office = ["soffice", f"-env:UserInstallation={(folder / 'profile').as_uri()}", "--headless"]
    for suffix in ("docx", "pdf", "html"):
        commands.append([*office, "--convert-to", suffix, "--outdir", "office", "lease.docx"])
    for command in commands:
        subprocess.run(command, cwd=folder, check=True, capture_output=True)
    return folder


def outline(path):
    return [(kind, re.findall(r"\w+", words)) for kind, _, words in blocks(path) if kind != "rule"]


@pytest.mark.parametrize("name", FORMATS)
def test_each_format_has_the_same_blocks(folder, name):
    assert outline(folder / name) == outline(folder / "lease.md")
    assert wm.diff(folder / "lease.md", folder / name).material == []


@pytest.mark.parametrize("name", ["lease.docx", "office/lease.docx", "office/lease.html"])
def test_pandoc_reads_the_same_words(folder, name):
    theirs = subprocess.run(
        ["pandoc", name, "-t", "plain"], cwd=folder, check=True, capture_output=True
    ).stdout
    assert re.findall(r"\w+", wm.tables.read_document(folder / name)) == re.findall(r"\w+", theirs.decode())
