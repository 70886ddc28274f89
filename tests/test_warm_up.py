"""Compiling ahead of time, and saying what a wait is for."""

import os
import re
import shutil
import subprocess
import sys
import threading
from pathlib import Path

import pytest

import wordmover as wm
from wordmover._support import progress

PACKAGE = Path(wm.__file__).parent
# Another user, who may read all and write nothing of ours.
STRANGER = "setpriv --reuid=65534 --regid=65534 --clear-groups --inh-caps=+dac_read_search "
STRANGER += "--ambient-caps=+dac_read_search"
JOBS = """
import numpy as np, wordmover as wm
from numba.core import event
from wordmover._support import jit

with event.install_recorder("numba:compile") as recorder:
    folders, warmed = wm.warm_up(), {name for name, cache in jit.CACHES.items() if cache.folder}
    random = np.random.default_rng(0)
    vectors = {f"w{at}": random.normal(size=24) for at in range(3000)}  # of another type and size
    texts = [" ".join(f"w{at}" for at in row) for row in random.integers(3000, size=(40, 6))]
    for options in [{"metric": name} for name in ("wmd", "cover", "relevance")] + [{"order": 0.2}]:
        index = wm.Index.build(texts, wm.Mover(vectors, **options))
        index.add(["w1 w2"]), index.search("w1"), index.neighbors(2), index.explain("w1 w3", 0).to_html()
    index.duplicates(0.5), wm.diff("w1 w2. w3.", "w2 w4. w3.", index.mover)
print(len(recorder.buffer), *folders)
print(*warmed)
"""


def test_what_was_compiled_serves_every_job_and_another_user_who_cannot_write(tmp_path):
    done = subprocess.run([sys.executable, "-m", "wordmover", "compile"], capture_output=True, text=True)
    (compiled,) = re.findall("The compiled code is in (.*)", done.stdout)
    shutil.copytree(PACKAGE, tmp_path / "wordmover", ignore=shutil.ignore_patterns("__pycache__"))
    cache = shutil.copytree(compiled, tmp_path / "cache/wordmover")
    is_root = os.geteuid() == 0
    if is_root and not shutil.which("setpriv"):
        pytest.skip("root can write everywhere, and setpriv is not installed")
    subprocess.check_call(["chmod", "-R", "a+rX,a-w", tmp_path])
    try:
        printed = subprocess.check_output(
            [*STRANGER.split() * is_root, sys.executable, "-c", JOBS],
            cwd=tmp_path,
            env={"NUMBA_CACHE_DIR": str(cache.parent), "HOME": str(tmp_path)},
            text=True,
        )
    finally:
        subprocess.check_call(["chmod", "-R", "u+w", tmp_path])
    summary, warmed = printed.splitlines()
    assert summary == f"0 {cache}"
    kernels = {
        ".".join([*path.relative_to(PACKAGE).with_suffix("").parts, name])
        for path in PACKAGE.rglob("*.py")
        for name in re.findall(r"^@kernel\ndef (\w+)", path.read_text(encoding="utf-8"), re.MULTILINE)
    }
    assert set(warmed.split()) == kernels


def test_a_long_wait_says_what_it_is_for_without_a_terminal(monkeypatch, capsys):
    monkeypatch.delenv("WORDMOVER_QUIET")
    monkeypatch.setattr(progress, "_FIRST_NOTICE", 0.01)
    said, say = threading.Event(), progress.say
    monkeypatch.setattr(progress, "say", lambda notice: (say(notice), said.set()))

    def texts():
        yield "a"
        assert said.wait(60)

    wm.Index.build(texts(), wm.Mover({"a": [1.0, 0.0]}))
    assert re.search("^wordmover: reading the texts[.]{3}$", capsys.readouterr().err, re.MULTILINE)
