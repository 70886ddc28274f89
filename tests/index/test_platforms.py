"""Disks and systems that allow less than a local Linux one."""

import errno
import os
import sqlite3
import stat
from pathlib import Path, PurePosixPath, PureWindowsPath
from urllib.parse import unquote, urlsplit

import pytest
from oracles import make_vectors

import wordmover as wm
from wordmover._index.storage import stores
from wordmover._index.storage.catalog import uri_of

MOVER = wm.Mover(make_vectors())


def fail(code):
    raise OSError(code, os.strerror(code))


@pytest.mark.parametrize("path", [r"\\server\share\my index\a", r"C:\é #1 100%\a", r"\\?\C:\long\a"])
def test_sqlite_gets_a_windows_path_as_it_is(tmp_path, monkeypatch, path):
    uri = uri_of(PureWindowsPath(path))
    assert (urlsplit(uri).netloc, unquote(urlsplit(uri).path)) == ("", path)
    monkeypatch.chdir(tmp_path)
    Path(path).touch()  # here it is a file's name, which SQLite must find
    sqlite3.connect(uri, uri=True).close()


def test_two_leading_slashes_name_no_authority(tmp_path):
    (tmp_path / "a").touch()
    path = PurePosixPath(f"/{tmp_path}/a")
    with pytest.raises(sqlite3.OperationalError, match="authority"):
        sqlite3.connect(f"file:{path}", uri=True)
    sqlite3.connect(uri_of(path), uri=True).close()


def test_a_disk_that_cannot_sync_a_folder(tmp_path, monkeypatch):
    code = errno.EINVAL
    monkeypatch.setattr(os, "fsync", lambda file: stat.S_ISDIR(os.fstat(file).st_mode) and fail(code))
    index = wm.Index.build(["w7"], MOVER, path=tmp_path / "a")
    index.add(["w8"])
    index.save(tmp_path / "b")
    assert wm.Index.open(tmp_path / "b").ids == [0, 1]
    code = errno.EIO
    with pytest.raises(OSError, match="Input/output"):
        index.add(["w9"])
    monkeypatch.setattr(os, "fsync", lambda file: fail(errno.EINVAL))
    with pytest.raises(OSError, match="Invalid argument"):
        index.add(["w9"])
    assert index.ids == [0, 1]


def test_a_commit_outwaits_a_reader_that_has_the_catalog_open(tmp_path, monkeypatch):
    """Windows refuses the rename meanwhile."""
    index, replace, refusals = wm.Index.build(["w7"], MOVER, path=tmp_path), Path.replace, [errno.EACCES] * 3
    monkeypatch.setattr(stores, "_RETRIES", 5)
    monkeypatch.setattr(Path, "replace", lambda *paths: fail(refusals.pop()) if refusals else replace(*paths))
    assert index.add(["w8"]) == [1]
    refusals += [errno.EACCES] * 9
    with pytest.raises(PermissionError):
        index.add(["w9"])
    assert index.ids == [0, 1]


def test_readers_need_no_locks(tmp_path, monkeypatch):
    index = wm.Index.build(["w7", "w7"], MOVER, path=tmp_path)
    monkeypatch.setattr("fcntl.flock", lambda *_: fail(errno.ENOLCK))
    assert index.duplicates(0).keep == [0]
