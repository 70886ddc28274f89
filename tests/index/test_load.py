"""Long jobs, many writers and forks: each reader keeps one state, and nobody waits for it."""

import multiprocessing
import os
import pickle
import shutil
import signal
import threading
import time
from concurrent.futures import Executor, Future, ProcessPoolExecutor

import filelock
import pytest
from helpers import STORED
from oracles import make_texts, make_vectors

import wordmover as wm
from wordmover._index import querying
from wordmover._index.index import pinned
from wordmover._index.storage import locks, stores
from wordmover._search.segment import View

pytestmark = [
    pytest.mark.usefixtures("small_segments"),
    pytest.mark.filterwarnings("ignore:.*multi-threaded.*fork:DeprecationWarning"),
]
VECTORS = make_vectors()
MOVER, TEXTS = wm.Mover(VECTORS, threads=1), make_texts(VECTORS, 200)
FORK = multiprocessing.get_context("fork")
WRITES = {
    "remove": lambda index, path: index.remove(index.ids[::3]),
    "remove all": lambda index, path: index.remove(index.ids),
    "replace": lambda index, path: index.add(TEXTS[::-1], ids=range(200), replace=True),
    "rebuild": lambda index, path: wm.Index.build(TEXTS[:9], wm.Mover(make_vectors(seed=1)), path=path),
}
JOBS = {
    "search_many": lambda index, executor: index.search_many(
        TEXTS[:20], where={"n": {"$gt": 9}}, executor=executor
    ),
    "duplicates": lambda index, executor: list(index.duplicates(0.1, executor=executor).pairs()),
    "neighbors": lambda index, executor: index.neighbors(2, executor=executor).toarray().tolist(),
}


def build(path):
    return wm.Index.build(TEXTS, MOVER, columns={"n": range(200)}, path=path)


def start(function):
    def with_deadline():
        signal.signal(signal.SIGALRM, signal.SIG_DFL)
        signal.alarm(300)
        function()

    (process := FORK.Process(target=with_deadline)).start()
    return process


def succeeds(*processes):
    for process in processes:
        process.join()
    return not any(process.exitcode for process in processes)


def data_files(path):
    return {
        file.name
        for file in path.iterdir()
        if file.suffix in (".records", ".segment", ".vocabulary", ".spellings")
    }


class Interrupting(Executor):
    """Has another process commit a write before the first task is sent."""

    def __init__(self, inner, write):
        self.inner, self.write = inner, write

    def submit(self, function, /, *arguments):
        if write := self.write:
            self.write = None
            assert succeeds(start(write))
        return self.inner.submit(function, *arguments)


@pytest.mark.parametrize("write", WRITES.values(), ids=WRITES)
@pytest.mark.parametrize("job", JOBS.values(), ids=JOBS)
def test_a_long_job_and_its_workers_keep_the_state_at_its_start(tmp_path, monkeypatch, job, write):
    monkeypatch.setattr(querying, "_QUERIES_AT_ONCE", 7)
    index = build(tmp_path)
    expected, before = job(index, None), index.get(index.ids)
    with ProcessPoolExecutor(1, FORK) as pool:
        assert job(index, Interrupting(pool, lambda: write(wm.Index.open(tmp_path), tmp_path))) == expected
        assert index.get(index.ids) != before
        index.add([])  # the forked worker is still alive, and must not keep the old files
        assert data_files(tmp_path) == set(index._reader.current().files)


def test_search_many_ends_though_every_task_meets_a_new_state(tmp_path, monkeypatch):
    class Removing(Executor):
        def submit(self, function, /, *arguments):
            writer.remove(writer.ids[:10])
            (future := Future()).set_result(function(*arguments))
            return future

    monkeypatch.setattr(querying, "_QUERIES_AT_ONCE", 4)
    index, writer = build(tmp_path), wm.Index.open(tmp_path)
    expected = index.search_many(TEXTS[:40])
    assert index.search_many(TEXTS[:40], executor=Removing()) == expected
    assert len(index) == 100


@pytest.mark.parametrize(
    ("home", "write"),
    [
        (home, write)
        for home in ("memory", "folder")
        for write in WRITES
        if (home, write) != ("memory", "rebuild")
    ],
)
def test_a_pinned_index_stays_at_one_state(tmp_path, home, write):
    def contents(index):
        return index.get(index.ids), index.info(), [job(index, None) for job in JOBS.values()]

    index = build(tmp_path if home == "folder" else None)
    expected = contents(index)
    with pinned(index) as fixed:
        WRITES[write](index, tmp_path)
        assert contents(fixed) == expected
        assert index.get(index.ids) != expected[0]
        for forbidden in (lambda: fixed.add(["w7"]), lambda: fixed.remove([1]), lambda: pickle.dumps(fixed)):
            with pytest.raises(TypeError, match=r"pinned|one state"):
                forbidden()


def test_an_upgrade_under_readers_of_format_1(tmp_path):
    shutil.copytree(STORED / "format-1", folder := tmp_path / "index")
    index, other = wm.Index.open(folder), wm.Index.open(folder)
    expected = index.search("cat sat")
    with pinned(index) as fixed, ProcessPoolExecutor(1, FORK) as pool:
        upgrading = Interrupting(pool, lambda: wm.Index.open(folder).remove(["007"]))
        assert other.search_many(["cat sat"], executor=upgrading) == [expected]
        assert [hit.id for hit in other.search("cat sat")] == [hit.id for hit in expected[1:]]
        assert fixed.search("cat sat") == expected


@pytest.mark.parametrize("write", ["replace", "rebuild"])
def test_nobody_waits_for_verify(tmp_path, monkeypatch, write):
    index, load, met = build(tmp_path), stores.FolderStore.load, []

    def write_and_search():
        other = wm.Index.open(tmp_path)
        WRITES[write](other, tmp_path)
        assert other.search(TEXTS[0], 1)[0].distance == 0

    def load_after_others(store, entry):
        if not met:
            met.append(entry)
            assert succeeds(start(write_and_search))
        return load(store, entry)

    index.search(TEXTS[0])
    monkeypatch.setattr(stores.FolderStore, "load", load_after_others)
    index.verify()
    assert met
    assert [record.text for record in index.get(index.ids)] != TEXTS


def test_a_search_of_an_unchanged_index_opens_no_database(tmp_path, monkeypatch):
    index = build(tmp_path)
    expected = index.search(TEXTS[0], where={"n": 5})
    monkeypatch.setattr("sqlite3.connect", lambda *_, **__: pytest.fail("It was opened."))
    assert index.search(TEXTS[0], where={"n": [5, -1]}) == expected


def test_a_writer_that_has_finished_cannot_jump_the_line(tmp_path):
    def is_someone_waiting():
        try:
            with filelock.FileLock(tmp_path / locks.QUEUE, timeout=0):
                return False
        except filelock.Timeout:
            return True

    def once_the_other_waits():
        go.set()
        while other.is_alive() and not is_someone_waiting():
            time.sleep(0.01)
        yield "w7"

    index, go = build(tmp_path), FORK.Event()
    other = start(lambda: go.wait() and index.add(["w8"]))
    assert index.add(once_the_other_waits()) + index.add(["w9"]) == [200, 202]
    assert succeeds(other)


def test_writers_in_a_loop_all_finish(tmp_path):
    index = build(tmp_path)

    def loop(first):
        for id in range(first, first + 25):
            index.add(["w7", "w8"], ids=[id, -id])
            index.remove([-id])

    assert succeeds(*(start(lambda first=first: loop(first)) for first in (200, 225, 250)))
    assert sorted(index.ids) == list(range(275))


def test_a_writer_waits_for_as_long_as_others_commit(tmp_path, monkeypatch):
    monkeypatch.setattr(locks, "_WRITER_WAIT", 0.01)
    commits = iter([1, 2, 2, 3, 3, 4, 4, 4])
    with filelock.FileLock(tmp_path / locks.QUEUE), pytest.raises(TimeoutError, match="Another program"):
        locks.writers_turn(tmp_path, commits.__next__).__enter__()
    assert not list(commits)


@pytest.mark.parametrize("stored", [False, True])
def test_forking_while_a_thread_fills_a_cache(tmp_path, monkeypatch, stored):
    index, entered, done = build(tmp_path if stored else None), threading.Event(), threading.Event()
    expected, compute, parent = index.search(TEXTS[0], where={"n": 1}), View.copies.func, os.getpid()

    def slowly(view):
        if os.getpid() == parent:
            entered.set()
            done.wait()
        return compute(view)

    def child():
        assert index.search(TEXTS[0], where={"n": [1, -1]}) == expected

    monkeypatch.setattr(View.copies, "func", slowly)
    (thread := threading.Thread(target=lambda: index.search(TEXTS[0], where={"n": 2}))).start()
    try:
        assert entered.wait(300)
        assert succeeds(start(child))
    finally:
        done.set()
        thread.join()


def test_a_child_can_write_to_its_copy_of_an_index_that_a_thread_was_writing():
    index, entered, done = build(None), threading.Event(), threading.Event()

    def slowly():
        entered.set()
        done.wait()
        yield "w7"

    def child():
        assert index.add(["w8"]) == [200]

    (thread := threading.Thread(target=index.add, args=[slowly()])).start()
    try:
        assert entered.wait(300)
        assert succeeds(start(child))
    finally:
        done.set()
        thread.join()
