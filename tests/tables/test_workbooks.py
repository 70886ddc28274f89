"""Workbooks give the cells that their user sees."""

import re
import shutil
import subprocess
import zipfile

import openpyxl
import pytest
from helpers import need_that

import wordmover as wm


def save(path, rows, merged=(), formats=None):
    sheet = (book := openpyxl.Workbook()).active
    for row in rows:
        sheet.append(row)
    for cells in merged:
        sheet.merge_cells(cells)
    for cell, number_format in (formats or {}).items():
        sheet[cell].number_format = number_format
    book.save(path)
    return path


def test_a_code_keeps_the_zeros_that_its_format_shows(tmp_path):
    rows = [["name", "zip"], ["Birch Bakery", 2134], ["Acme", 60601]]
    path = save(tmp_path / "a.xlsx", rows, formats=dict.fromkeys(["B2", "B3"], "00000"))
    assert wm.read_table(path)["zip"].to_pylist() == ["02134", "60601"]


def test_cells_that_do_not_state_their_places_keep_their_zeros(tmp_path):
    path = save(tmp_path / "a.xlsx", [["name", "zip"], ["Birch Bakery", 2134]], formats={"B2": "00000"})
    with zipfile.ZipFile(path) as old, zipfile.ZipFile(tmp_path / "b.xlsx", "w") as new:
        for name in old.namelist():
            new.writestr(name, re.sub(rb'(<c|<row) r="\w+"', rb"\1", old.read(name)))
    assert wm.read_table(tmp_path / "b.xlsx").to_pylist() == [{"name": "Birch Bakery", "zip": "02134"}]


def test_a_header_of_two_rows(tmp_path):
    rows = [["name", "price", None], [None, "net", "gross"], ["hose", 10, 12]]
    path = save(tmp_path / "a.xlsx", rows, ["A1:A2", "B1:C1"])
    assert wm.read_table(path).to_pylist() == [{"name": "hose", "price net": 10, "price gross": 12}]


def test_errors_and_unsaved_formulas_are_not_lost(tmp_path):
    path = save(tmp_path / "a.xlsx", [["name", "total"], ["hose", "=2*3"], ["rake", "#N/A"]])
    with pytest.warns(wm.WordMoverWarning, match="1 formula with no saved value, such as in B2"):
        assert wm.read_table(path)["total"].to_pylist() == ["=2*3", "#N/A"]


def test_a_stray_cell_far_out_is_named(tmp_path):
    book = openpyxl.load_workbook(path := save(tmp_path / "a.xlsx", [["name"], ["hose"]]))
    book.active.cell(100_000, 200, " ")
    book.save(path)
    with pytest.raises(wm.LimitError, match="reaches to GR100000"):
        wm.read_table(path)


@pytest.mark.parametrize("suffix", ["xlsx", "xls", "ods"])
def test_a_cell_that_is_merged_downwards_holds_for_each_row(tmp_path, suffix):
    rows = [
        ["aisle", "name", "price"],
        ["garden", "hose", 10],
        [None, "rake", 7.5],
        ["kitchen", "kettle", 20],
    ]
    save(tmp_path / "a.xlsx", rows, ["A2:A3"])
    if suffix != "xlsx":
        need_that(shutil.which("soffice"), "LibreOffice")
        profile = f"-env:UserInstallation={(tmp_path / 'profile').as_uri()}"
        command = ["soffice", profile, "--headless", "--convert-to", suffix, "a.xlsx"]
        subprocess.run(command, cwd=tmp_path, check=True, capture_output=True)
    assert wm.read_table(tmp_path / f"a.{suffix}").to_pydict() == {
        "aisle": ["garden", "garden", "kitchen"],
        "name": ["hose", "rake", "kettle"],
        "price": [10, 7.5, 20],
    }
