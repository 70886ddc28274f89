"""No command destroys what it reads, or shows private text to other users."""

import os
import stat
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import wordmover as wm
from wordmover._recipes import saved_recipe


def modes(folder):
    files = (path for path in Path(folder).rglob("*") if path.is_dir() or path.stat().st_size)
    return {stat.S_IMODE(path.stat().st_mode) for path in files}


@pytest.mark.parametrize(
    ("line", "victim"),
    [
        ("search corpus.csv dog MODEL --weighting w.csv -o w.csv", "w.csv"),
        ("duplicates lines.txt MODEL --max-distance 0 --stop-words s.txt --keep s.txt", "s.txt"),
        ("duplicates lines.txt --max-distance 0 --model v.txt --keep v.txt", "v.txt"),
        ("compare dog cat --model v.txt --html v.txt", "v.txt"),
        ("compare dog cat MODEL --tokenizer cut:split --html cut.py", "cut.py"),
        ("search docs dog MODEL --html docs/b.md", "docs/b.md"),
        ("search docs dog MODEL --html linked.md", "docs/b.md"),
        ("search ix dog --html ix/wordmover.sqlite", "ix/wordmover.sqlite"),
        ("compare dog cat MODEL --html ix/wordmover.sqlite", "ix/wordmover.sqlite"),
        ("search ix dog --html v.txt", "v.txt"),
        ("index build lines.txt ix MODEL", "ix/wordmover.sqlite"),
    ],
)
def test_an_output_never_replaces_an_input(run, model, line, victim):
    Path("docs").mkdir()
    files = {"w.csv": "word,weight\ndog,2\n", "s.txt": "the\n", "lines.txt": "dog\n", "docs/b.md": "the dog"}
    for name, text in (
        files | {"v.txt": model.read_text(), "cut.py": "def split(t): return t.split()"}
    ).items():
        Path(name).write_text(text)
    Path("linked.md").symlink_to("docs/b.md")
    run("index build corpus.csv ix --model v.txt")
    before = Path(victim).read_bytes()
    assert "Cannot write" in (error := run(line, status=1).err) or "--overwrite" in error
    assert Path(victim).read_bytes() == before


def test_standard_input_is_an_input_too(run, monkeypatch):
    with Path("corpus.csv").open() as stdin:
        monkeypatch.setattr(sys, "stdin", stdin)
        run("search - dog MODEL -o corpus.csv", status=1)


def test_the_library_writes_no_page_into_an_index(vectors):
    index = wm.Index.build(["dog"], wm.Mover(vectors), path="ix")
    for path in [Path("ix/wordmover.sqlite"), *Path("ix").glob("*.segment"), *Path("ix").glob("*/vectors")]:
        with pytest.raises(FileExistsError, match="part of the index"):
            index.explain("dog", 0).to_html(path)
    with pytest.raises(FileExistsError):
        wm.Index.build(["cat"], index.mover, path="ix", overwrite=False)


@pytest.mark.parametrize(("mode", "folder_mode"), [(0o600, 0o700), (0o640, 0o750)])
def test_new_files_are_as_private_as_the_catalog(vectors, mode, folder_mode):
    index = wm.Index.build(["dog runs"], wm.Mover(vectors), path="ix")
    for path in Path("ix").rglob("*"):
        path.chmod(folder_mode if path.is_dir() else mode)
    index.add(["cat naps", "rain"])
    index.remove([0, 1])
    index.save("copy")
    assert modes("ix") == modes("copy") == {mode, folder_mode}
    wm.Index.build(["snow"], wm.Mover(vectors), path="ix")
    assert modes("ix") == {mode, folder_mode}


def test_the_cache_is_private_holds_no_words_and_can_be_turned_off(monkeypatch):
    old = Path("cache/transformers/model.sqlite")
    old.parent.mkdir(0o700, parents=True)
    old.write_text("zanzibarish")
    monkeypatch.setenv("WORDMOVER_CACHE", "cache")
    distance = wm.Mover().distance("card 4111111111111111", "zanzibarish")
    assert modes("cache") == {0o700, 0o600}
    stored = b"".join(path.read_bytes() for path in Path("cache").rglob("*.sqlite"))
    assert b"zanzibarish" not in stored
    vectors = wm.Mover()._recipe.model.vectors(["card", "4111111111111111"])
    assert [vector.tobytes()[:16] in stored for vector in vectors] == [True, False]

    Path("home").mkdir()
    monkeypatch.setenv("WORDMOVER_CACHE", "off")
    monkeypatch.setenv("XDG_CACHE_HOME", str(Path("home").absolute()))
    before = set(Path().rglob("*"))
    assert wm.Mover().distance("card 4111111111111111", "zanzibarish") == distance
    assert set(Path().rglob("*")) == before


def test_an_altered_row_of_large_saved_vectors_is_found_when_it_is_used(vectors, monkeypatch):
    monkeypatch.setattr(saved_recipe, "_CHECKED_ON_OPEN", 0)
    wm.Index.build(["dog runs"], wm.Mover(vectors), path="ix")
    (path,) = Path("ix").glob("*/vectors")
    path.write_bytes(path.read_bytes().replace(vectors["cat"].tobytes(), vectors["dog"].tobytes()))
    index = wm.Index.open("ix")
    assert index.search("puppy")
    for use in (lambda: index.search("cat"), lambda: index.save("copy"), index.verify):
        with pytest.raises(wm.DamageError) as caught:
            use()
        assert caught.value.path == path.absolute()
    assert not wm.Index.exists("copy")


def test_only_cells_that_a_spreadsheet_would_run_get_an_apostrophe(run):
    inert = ["-", "@bob", "+44 20 7946 0000", "-5", "@bob thanks a lot"]
    formulas = ["=1+1", "@SUM(A1)", "-2+3+cmd|' /C calc'!A0", "+A1"]
    Path("in.csv").write_text(
        "text,note\n" + "".join(f"dog {at},{cell}\n" for at, cell in enumerate(inert + formulas))
    )
    line = "duplicates in.csv MODEL --max-distance 0 --keep out.csv"
    assert "before 4 cells" in run(line).err
    notes = [row.partition(",")[2] for row in Path("out.csv").read_text().splitlines()[1:]]
    assert notes == inert + [f"'{cell}" for cell in formulas]
    assert "apostrophe" not in run(f"{line} --no-escape").err
    assert Path("out.csv").read_text() == Path("in.csv").read_text()


def test_running_out_of_memory_names_the_size():
    program = """if True:
        import resource, numpy as np, wordmover as wm
        wm.move(wm.Piles([[0]]), wm.Piles([[1]]))
        used = int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize()
        resource.setrlimit(resource.RLIMIT_AS, (used + 300_000_000,) * 2)
        wm.emd(np.ones(12_000), np.ones(12_000), np.broadcast_to(1.0, (12_000, 12_000)))
    """
    if not os.path.exists("/proc/self/statm"):  # noqa: PTH110
        pytest.skip("It needs Linux")
    error = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True).stderr
    assert "MemoryError: A problem of 12,000 × 12,000 piles needs about 5.8 GB" in error


def test_a_text_past_the_limit_is_named(run, vectors):
    long = "dog " * 1_000_001
    Path("long.csv").write_text(f"id,text\na,cat\nb,{long}\n")
    assert "Id 'b': The text that begins 'dog dog" in run("search long.csv dog MODEL", status=1).err
    with pytest.raises(wm.LimitError, match=r"texts_b\[1\]"):
        wm.Mover(vectors).paired(["cat", "cat"], np.array(["cat", long], object))
