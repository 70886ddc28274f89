"""A small stored index, and the real command serving it."""

import re
import subprocess
import sys
from contextlib import contextmanager

import pytest

import wordmover as wm

MARKUP = "<img src=x onerror=window.ran=1>"
DOCUMENTS = {
    "vpn.md": "# Remote work\n\nAsk the help desk for a VPN token. It arrives within a day.",
    "printer.txt": "The printer on the second floor jams. 😀 Open the tray and remove the paper.",
    "leave.txt": f"Holidays are booked with your manager. {MARKUP}",
}


@pytest.fixture
def folder(tmp_path):
    """It holds `docs`, and the `index` that follows it."""
    (tmp_path / "docs").mkdir()
    for name, text in DOCUMENTS.items():
        (tmp_path / "docs" / name).write_text(text, encoding="utf-8")
    index = wm.Index.build([], wm.Mover(metric="relevance"), split=100, path=tmp_path / "index")
    index.sync(tmp_path / "docs")
    return tmp_path


@pytest.fixture
def serving(folder):
    """Runs `wordmover serve` on a free port, and gives the process and its address."""

    @contextmanager
    def start(*flags):
        command = [sys.executable, "-m", "wordmover", "serve", folder / "index", "--port", "0", *flags]
        with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
            try:
                line = process.stderr.readline()
                found = re.fullmatch(r"Serving \d+ texts at (http://127.0.0.1:\d+)/\n", line)
                assert found, line
                yield process, found[1]
            finally:
                process.kill()

    return start
