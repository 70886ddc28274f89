"""An index that follows a folder, with the default model."""

import json
import os
import shutil
from pathlib import Path

import pytest

import wordmover as wm
from wordmover._cli import main
from wordmover._index.folder import syncing
from wordmover._support import limits

FILES = {
    "README.md": "# Handbook\n\nThis is the office handbook. It has many parts.",
    "vpn.md": "# VPN\n\nAsk the help desk for a token.\n\n## Trouble\n\nRestart the client if it hangs.",
    "b/README.md": "The billing team sends each invoice on Monday.",
    "b/printer.txt": "The printer on the second floor jams often. Open the tray.",
}


def write(files, folder="c"):
    for name, text in files.items():
        (path := Path(folder, name)).parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(text.encode() if isinstance(text, str) else text)


def documents(index):
    found = {}
    for record in index.get(index.ids):
        found.setdefault(record.columns["document"], []).append(record.text)
    return {name: " ".join(" ".join(texts).split()) for name, texts in found.items()}


def actions(done):
    return done.added, done.changed, done.removed, list(done.skipped)


@pytest.fixture(scope="module")
def mover():
    return wm.Mover(metric="relevance")


@pytest.fixture
def index(tmp_path, monkeypatch, mover):
    monkeypatch.chdir(tmp_path)
    write(FILES)
    index = wm.Index.build([], mover, split=10, path="ix")
    assert actions(index.sync("c")) == (sorted(FILES), [], [], [])
    return index


def test_a_sync_gives_what_a_fresh_build_does(index, mover):
    write(
        {"vpn.md": "Tokens are gone.", "new/desk.txt": "Book a desk by the window.", "logo.png": b"\x89PNG"}
    )
    Path("c/b/printer.txt").unlink()
    before, expected = documents(index), (["new/desk.txt"], ["vpn.md"], ["b/printer.txt"], [])
    assert actions(index.sync(dry_run=True)) == expected
    assert documents(index) == before
    done = wm.Index.open("ix").sync()
    assert (actions(done), done.unchanged, done.ignored) == (expected, 2, ["logo.png"])
    Path("c/logo.png").unlink()
    fresh = wm.Index.from_table("c", mover, split=10)
    for query in ("printer invoice", "a token", "desk"):
        assert sorted(index.search(query, None)) == sorted(fresh.search(query, None))
    stored = b"".join(path.read_bytes() for path in Path("ix").iterdir())
    assert not any(gone in stored for gone in (b"help desk", b"second floor", b"printer.txt", b"Trouble"))


def test_unchanged_files_are_not_read_and_nothing_is_committed(index, monkeypatch):
    read, catalog = [], Path("ix/wordmover.sqlite").read_bytes()
    original = syncing.read_document
    monkeypatch.setattr(
        syncing, "read_document", lambda path, *rest: read.append(path) or original(path, *rest)
    )
    assert (index.sync().unchanged, read) == (4, [])
    assert Path("ix/wordmover.sqlite").read_bytes() == catalog
    Path("c/vpn.md").touch()
    assert (index.sync().unchanged, index.sync().unchanged, len(read)) == (4, 4, 1)


def test_an_edit_that_keeps_the_size_and_the_time_is_seen(index):
    status = (path := Path("c/b/README.md")).stat()
    path.write_text(FILES["b/README.md"].replace("Monday", "Friday"))
    os.utime(path, ns=(status.st_atime_ns, status.st_mtime_ns))
    assert index.sync().changed == ["b/README.md"]


def test_a_hit_has_its_document_its_offsets_and_its_heading(index):
    hit = index.search("restart the client", one_per="document")[0]
    assert (hit.id, hit.columns["document"], hit.columns["heading"]) == ("vpn.md#2", "vpn.md", "Trouble")
    assert FILES["vpn.md"][hit.columns["start"] : hit.columns["end"]] == hit.text


def test_patterns_are_remembered(index):
    assert index.sync(include="*.MD", exclude=["b/"]).removed == ["b/README.md", "b/printer.txt"]
    write({"a.txt": "A note.", "b/c.md": "A note.", "d/e.md": "A note."})
    assert wm.Index.open("ix").sync().added == ["d/e.md"]
    assert index.sync(include=["b/**/*.md", "a.txt", "vpn.md"], exclude=[]).added == [
        "a.txt",
        "b/README.md",
        "b/c.md",
    ]


def test_nothing_is_lost_to_a_missing_an_empty_or_a_wrong_folder(index):
    before = documents(index)
    write({"README.md": "Another project."}, "other")
    with pytest.raises(wm.OptionError, match=r"3 of the 4 documents.*force=True"):
        index.sync("other")
    with pytest.raises(ValueError, match="is an index"):
        index.sync("ix")
    Path("c").rename("moved")
    with pytest.raises(FileNotFoundError, match="no folder"):
        index.sync("c")
    Path("c").mkdir()
    with pytest.raises(wm.OptionError, match="4 of the 4"):
        index.sync("c")
    assert documents(index) == before
    assert index.sync("moved").unchanged == 4
    shutil.rmtree("moved")
    assert (index.sync(force=True).removed, len(index)) == (sorted(FILES), 0)


@pytest.mark.filterwarnings("ignore:Skipped")
def test_a_file_that_cannot_be_read_stops_no_other(index, monkeypatch):
    before = documents(index)
    monkeypatch.setattr(limits, "LINE_BYTES", 500)
    write({"vpn.md": b"caf\xe9", "README.md": "word " * 200, "bad.pdf": b"%PDF-1.4 cut", "new.txt": "Lunch."})
    Path("c/b/printer.txt").unlink()
    Path("c/b/printer.txt").symlink_to("unmounted")
    os.mkfifo("c/pipe")
    lost = ["README.md", "b/printer.txt", "vpn.md"]
    for added, removed in ((["new.txt"], lost), ([], [])):
        done = index.sync()
        assert actions(done) == (
            added,
            [],
            removed,
            ["README.md", "b/printer.txt", "bad.pdf", "pipe", "vpn.md"],
        )
        assert all(name in reason for name, reason in done.skipped.items())
    assert documents(index) == {"b/README.md": before["b/README.md"], "new.txt": "Lunch."}
    assert index.sync(encoding="cp1252").added == ["vpn.md"]
    Path("c/bad.pdf").unlink()
    assert index.sync().removed == []


@pytest.mark.filterwarnings("ignore:Skipped")
def test_a_folder_that_cannot_be_listed_keeps_its_documents(index, monkeypatch):
    def scandir(path, original=os.scandir):
        if Path(path).name == "b":
            raise PermissionError(13, "Permission denied")
        return original(path)

    monkeypatch.setattr(os, "scandir", scandir)  # root may list any folder
    assert actions(index.sync()) == ([], [], [], ["b/"])


def test_documents_are_added_replaced_and_removed_whole(index):
    index.add(["A note that is in no file."], ids=["note"])
    index.add(["Short."], ids=["vpn.md"], replace=True)
    index.remove(["README.md"])
    assert documents(index).keys() == {"note", "vpn.md", "b/README.md", "b/printer.txt"}
    assert documents(index)["vpn.md"] == "Short."
    assert actions(index.sync()) == (["README.md"], ["vpn.md"], [], [])


def test_a_folder_below_the_remembered_one_keeps_its_names(index):
    write({"b/README.md": "Invoices go out daily.", "vpn.md": "Changed."})
    Path("c/b/printer.txt").unlink()
    assert actions(index.sync("c/b")) == ([], ["b/README.md"], ["b/printer.txt"], [])
    assert documents(index)["README.md"].startswith("# Handbook")


def test_another_size_of_passages_cuts_every_document_again(index):
    assert index.sync(split=3).changed == sorted(FILES)
    assert max(len(record.text.split()) for record in index.get(index.ids)) == 3


def test_the_command_builds_adds_and_removes_by_the_folders_names(index, capsys):
    assert main(["index", "build", "c", "built", "--split", "10"]) == 0
    write({"b/README.md": "Invoices go out daily."})
    write({"one-file.md": "A line.\nAnother line.", "README.md": "Another project."}, "other")
    for line in ("add built c/b --replace", "add built other/one-file.md", "remove built vpn.md"):
        assert main(["index", *line.split()]) == 0
    assert main(["index", "add", "built", "other", "--replace"]) == 1
    assert "cannot replace it" in capsys.readouterr().err
    assert documents(wm.Index.open("built")) == {
        "README.md": " ".join(FILES["README.md"].split()),
        "b/README.md": "Invoices go out daily.",
        "b/printer.txt": FILES["b/printer.txt"],
        "one-file.md": "A line. Another line.",
    }
    assert actions(wm.Index.open("built").sync()) == (["vpn.md"], [], [], [])


def test_the_command_makes_a_missing_index_unless_it_fails_or_only_plans(index, capsys):
    assert main(["index", "sync", "c/ix", "missing"]) == 1
    assert main(["index", "sync", "c", "ix"]) == 1
    assert main(["index", "sync", "c/ix", "c", "--dry-run"]) == 0
    assert "added    b/printer.txt" in capsys.readouterr().out
    assert not Path("c/ix").exists()
    assert main(["index", "sync", "c/ix", "c"]) == main(["index", "compact", "c/ix"]) == 0
    capsys.readouterr()
    assert main(["index", "sync", "c/ix", "--json"]) == 0
    facts = json.loads(capsys.readouterr().out)
    assert (facts["unchanged"], facts["ignored"], facts["split"]) == (4, [], 100)
    assert facts["recipe"]["metric"] == "relevance"


def test_an_index_from_other_calls_adopts_the_documents_that_are_named_as_files(index, mover):
    other = wm.Index.build(
        ["Old.", "Gone.", "Mine.", "Old."], mover, ids=["vpn.md", "x.md", "mine", "README.md"]
    )
    assert actions(other.sync("c")) == (
        ["b/README.md", "b/printer.txt"],
        ["README.md", "vpn.md"],
        ["x.md"],
        [],
    )
    assert other.get(["vpn.md", "mine"]) == [("vpn.md", FILES["vpn.md"], {}), ("mine", "Mine.", {})]
    with pytest.raises(ValueError, match="integer ids"):
        wm.Index.build(["A text"], mover).sync("c")


@pytest.mark.parametrize(
    "pattern", ["c/[old] notes/", "./c/*/secret.md", "{folder}/c/[old] notes", "[old] notes"]
)
def test_a_pattern_may_be_a_path_as_a_shell_completes_it(index, pattern, monkeypatch):
    write({"[old] notes/secret.md": "A secret plan."})
    assert actions(index.sync(exclude=pattern.format(folder=Path.cwd()))) == ([], [], [], [])
    monkeypatch.chdir("c/b")
    assert actions(index.sync()) == ([], [], [], [])


def test_adding_the_folder_keeps_to_the_remembered_patterns(index):
    write({"drafts/plan.md": "A secret plan.", "new.md": "News."})
    index.sync(exclude="drafts")
    assert main(["index", "add", "ix", "c", "--replace"]) == 0
    assert documents(index).keys() == {*FILES, "new.md"}


@pytest.mark.filterwarnings("ignore:Skipped")
def test_a_document_from_elsewhere_is_not_overwritten_by_a_file_of_its_name(index):
    index.add(["Notes from outside."], ids=["notes.md"])
    write({"notes.md": "Other notes."})
    assert actions(index.sync()) == ([], [], [], ["notes.md"])
    Path("c/notes.md").unlink()
    assert actions(index.sync()) == ([], [], [], [])
    assert documents(index)["notes.md"] == "Notes from outside."


def test_a_path_as_a_pattern_leaves_the_same_name_elsewhere_alone(index):
    assert index.sync(exclude="c/README.md").removed == ["README.md"]
