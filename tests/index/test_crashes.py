"""Writers that die, run out of disk, or race with others: all real processes."""

import errno
import itertools
import multiprocessing
import os
import resource
import shutil
import signal
import sqlite3
import sys
import tempfile
import threading
import time
from functools import partial
from pathlib import Path

import pytest
from helpers import STORED
from oracles import make_texts, make_vectors

import wordmover as wm
from wordmover._index.storage import locks, stores

pytestmark = [
    pytest.mark.usefixtures("small_segments"),
    pytest.mark.filterwarnings("ignore:.*multi-threaded.*fork:DeprecationWarning"),
]
VECTORS = make_vectors()
MOVER, TEXTS = wm.Mover(VECTORS, threads=1), make_texts(VECTORS, 200)
WRITES = {
    "add": lambda folder: wm.Index.open(folder).add(TEXTS[80:], columns={"n": range(120)}),
    "replace": lambda folder: wm.Index.open(folder).add(TEXTS[80:], ids=range(30, 150), replace=True),
    "remove": lambda folder: wm.Index.open(folder).remove(range(5, 70)),
    "build": lambda folder: wm.Index.build(TEXTS[80:], MOVER, path=folder),
    "save": lambda folder: wm.Index.build(TEXTS[80:], MOVER).save(folder),
}


def contents(folder):
    index = wm.Index.open(folder)
    index.verify()
    query = "cat sat" if "legs" in index.info()["columns"] else TEXTS[0]
    return index.get(index.ids), index.search(query, None)


def start(function):
    process = multiprocessing.get_context("fork").Process(target=function)
    process.start()
    return process


def exit_code(function):
    process = start(function)
    process.join()
    return process.exitcode


@pytest.fixture
def folder(tmp_path):
    wm.Index.build(TEXTS[:80], MOVER, path=tmp_path / "index").search(TEXTS[0])
    return tmp_path / "index"


def check_every_failure(folder, write, fail):
    """Fail a write ever later, until it succeeds. Each must leave the old index or the new, and writable."""
    work = folder.with_name("work")
    old = contents(folder)
    write(shutil.copytree(folder, work))
    new, clean_files = contents(work), len(list(work.iterdir()))
    for attempt in itertools.count():
        shutil.rmtree(work)
        shutil.copytree(folder, work)
        if not exit_code(lambda attempt=attempt: fail(attempt, lambda: write(work))):
            break
        if (found := contents(work)) != new:
            assert found == old
            write(work)
            assert (contents(work), len(list(work.iterdir()))) == (new, clean_files)
    assert attempt > 3
    assert contents(work) == new


def die_at(step, run):
    steps = itertools.count()

    def watch(frame, event, function):
        lasting = event == "c_return" and function in (os.fsync, os.replace, os.unlink)
        if lasting and next(steps) == step:
            os.kill(os.getpid(), signal.SIGKILL)

    sys.setprofile(watch)
    run()


def limit_size(action, step, run):
    signal.signal(signal.SIGXFSZ, action)
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    resource.setrlimit(resource.RLIMIT_FSIZE, (step * 2500, step * 2500))
    try:
        run()
    except OSError:
        os._exit(1)
    except Exception:
        os._exit(0)  # passes for a success, which the check of the contents then refutes


@pytest.mark.parametrize("write", WRITES.values(), ids=WRITES)
def test_kill_at_each_step(folder, write):
    check_every_failure(folder, write, die_at)


@pytest.mark.parametrize("fail", ["kill", "full disk"])
def test_a_migration_that_stops_at_any_step(tmp_path, tune, fail):
    tune(shared_entries=1)
    old = shutil.copytree(STORED / "format-1", tmp_path / "index")
    failure = die_at if fail == "kill" else partial(limit_size, signal.SIG_IGN)
    check_every_failure(old, lambda folder: wm.Index.open(folder).add(["fish ran"], ids=["g"]), failure)


@pytest.mark.parametrize("write", WRITES.values(), ids=WRITES)
@pytest.mark.parametrize(
    "action", [signal.SIG_IGN, signal.SIG_DFL], ids=["full disk", "death within a write"]
)
def test_a_write_that_stops_at_any_size(folder, write, action):
    check_every_failure(folder, write, partial(limit_size, action))


@pytest.mark.parametrize("fail", [die_at, partial(limit_size, signal.SIG_IGN)], ids=["kill", "full disk"])
@pytest.mark.parametrize("job", ["sync", "compact"])
def test_a_sync_or_a_compaction_that_stops_at_any_step(tmp_path, job, fail):
    def write(numbers):
        for number in numbers:
            (documents / f"{number % 30}.txt").write_text(" ".join(TEXTS[number] + TEXTS[number + 1]))

    (documents := tmp_path / "documents").mkdir()
    write(range(20))
    index = wm.Index.build(
        [], wm.Mover(VECTORS, weighting="idf", threads=1), split=8, path=tmp_path / "index"
    )
    index.sync(documents)
    index.remove(["9.txt"])
    write(range(45, 55))
    (documents / "3.txt").unlink()
    check_every_failure(tmp_path / "index", lambda folder: getattr(wm.Index.open(folder), job)(), fail)


def test_readers_see_whole_states_while_two_writers_take_turns(folder):
    has_seen_an_add = multiprocessing.get_context("fork").Event()

    def churn():
        index = wm.Index.open(folder)
        for _ in range(15):
            added = index.add(TEXTS[100:])
            has_seen_an_add.wait(300)  # or the writers could finish while the reader compiles
            index.remove(added)

    reader, writers, sizes = wm.Index.open(folder), [start(churn), start(churn)], set()
    while any(writer.is_alive() for writer in writers):
        sizes |= {len(index.search(TEXTS[0], None)) for index in (reader, wm.Index.open(folder))}
        if sizes - {80}:
            has_seen_an_add.set()
    assert [writer.exitcode for writer in writers] == [0, 0]
    assert {80} != sizes <= {80, 180, 280}
    assert reader.ids == list(range(80))


@pytest.mark.parametrize("stored", [False, True])
def test_forking_while_another_thread_searches(folder, stored):
    index, done = wm.Index.open(folder) if stored else wm.Index.build(TEXTS, MOVER), threading.Event()
    expected = index.search(TEXTS[0])

    def keep_searching():
        while not done.is_set():
            index.search(TEXTS[1])

    def child():
        signal.alarm(60)
        assert index.search(TEXTS[0]) == expected

    (thread := threading.Thread(target=keep_searching)).start()
    try:
        assert not any(exit_code(child) for _ in range(25))
    finally:
        done.set()
        thread.join()


def test_a_stalled_writer_blocks_writers_and_no_reader(folder, tmp_path, monkeypatch):
    def stalling():
        yield from TEXTS
        (tmp_path / "stalled").touch()
        time.sleep(600)

    old, writer = contents(folder), start(lambda: wm.Index.open(folder).add(stalling()))
    try:
        while writer.is_alive() and not (tmp_path / "stalled").exists():
            time.sleep(0.01)
        monkeypatch.setattr(locks, "_WRITER_WAIT", 0.1)
        with pytest.raises(TimeoutError, match="Another program is writing"):
            wm.Index.open(folder).add(["w7"])
        assert contents(folder) == old
    finally:
        writer.kill()
        writer.join()
    assert wm.Index.open(folder).add(["w7"]) == [80]


def test_an_add_that_fills_the_disk_gives_the_space_back(folder, monkeypatch):
    def keep_until_full(store, arrays, kind):
        entry = keep(store, arrays, kind)
        if sum(path.stat().st_size for path in folder.iterdir()) > sum(before.values()) + 100_000:
            raise OSError(errno.ENOSPC, "No space left on device")
        return entry

    index, keep = wm.Index.open(folder), stores.FolderStore.keep
    before = {path: path.stat().st_size for path in folder.iterdir()}
    monkeypatch.setattr(stores.FolderStore, "keep", keep_until_full)
    with pytest.raises(OSError, match="No space") as caught:
        index.add(TEXTS * 20)
    assert {path: path.stat().st_size for path in folder.iterdir()} == before
    if (maps := Path("/proc/self/maps")).exists():  # a deleted file takes space for as long as it is mapped
        mapped = [line for line in maps.read_text().splitlines() if str(folder) in line]
        assert not [line for line in mapped if line.endswith("(deleted)")], caught
    assert index.add(["w7"]) == [80]


def check_without_write_access(folder, check):
    """Check a copy of an index, in a process that can only read it."""

    def child():
        if os.geteuid() == 0:
            os.setuid(65534)
        assert not os.access(copy, os.W_OK)
        check(copy)

    with tempfile.TemporaryDirectory() as parent:
        Path(parent).chmod(0o755)
        copy = shutil.copytree(folder, Path(parent) / "index")
        for path in (copy, *copy.rglob("*")):
            path.chmod(0o555)
        assert not exit_code(child)


def test_a_reader_without_write_access_after_a_killed_writer(folder):
    old, work = contents(folder), folder.with_name("work")
    WRITES["replace"](shutil.copytree(folder, work))
    new = contents(work)

    def check(copy):
        assert contents(copy) in (old, new)

    for step in itertools.count():
        shutil.rmtree(work)
        shutil.copytree(folder, work)
        if not exit_code(lambda step=step: die_at(step, lambda: WRITES["replace"](work))):
            break
        check_without_write_access(work, check)
    assert step > 3


def test_format_1_without_write_access_and_after_its_writer_was_killed(tmp_path):
    folder = shutil.copytree(STORED / "format-1", tmp_path / "index")
    expected = contents(folder)

    def opens(copy):
        assert contents(copy) == expected
        assert {hit.id for hit in wm.Index.open(copy).search("cat", where={"legs": {"$gt": 2}})} == {
            "007",
            "b",
        }

    def die_in_a_transaction():
        database = sqlite3.connect(folder / "wordmover.sqlite")
        database.execute("PRAGMA cache_size = 1")
        database.execute("UPDATE texts SET json = zeroblob(100000)")
        os.kill(os.getpid(), signal.SIGKILL)

    def says_what_to_do(copy):
        with pytest.raises(PermissionError, match=r"interrupted.*wordmover index verify"):
            wm.Index.open(copy)

    check_without_write_access(folder, opens)
    assert exit_code(die_in_a_transaction)
    check_without_write_access(folder, says_what_to_do)
    wm.Index.build(["w7"], MOVER, path=shutil.copytree(folder, tmp_path / "rebuilt")).verify()
    assert contents(folder) == expected
    check_without_write_access(folder, opens)
