"""What holds for files of every format."""

import json
import zipfile

import pytest
from written_files import write_pdf, write_word

import wordmover as wm
from wordmover._cli import main
from wordmover._support import limits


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
    with pytest.warns(wm.WordMoverWarning, match="Skipped"):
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


def test_a_suffix_of_digits_is_no_suffix_and_include_brings_in_any_text_file(tmp_path):
    for name in ("Apache-2.0", "LGPL-2.1", "notes.log"):
        (tmp_path / name).write_text("Permission is granted.")
    assert wm.Index.build([], split=50).sync(tmp_path).added == ["Apache-2.0", "LGPL-2.1"]
    assert wm.Index.build([], split=50).sync(tmp_path, include="*.log").added == ["notes.log"]
