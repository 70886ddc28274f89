"""What other systems do, by their own docs, and a damaged cache of kernels."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

import wordmover as wm
from wordmover._support import files


def test_a_result_survives_an_output_that_another_program_holds(tmp_path, monkeypatch):
    def refuse(*_):
        raise PermissionError  # as Windows does while Excel has the file open

    (path := tmp_path / "out.csv").write_text("old")
    monkeypatch.setattr(Path, "replace", refuse)
    with pytest.raises(PermissionError, match="open in another program") as raised:
        wm.write_table([{"text": "new"}], path)
    (spare,) = set(tmp_path.iterdir()) - {path}
    assert (path.read_text(), spare.read_text().split(), spare.name in str(raised.value)) == (
        "old",
        ["text", "new"],
        True,
    )


def test_macos_is_asked_to_empty_the_drives_cache(tmp_path, monkeypatch):
    fcntl, calls = pytest.importorskip("fcntl"), []
    monkeypatch.setattr(sys, "platform", "darwin")
    monkeypatch.setattr(fcntl, "F_FULLFSYNC", 51, raising=False)
    monkeypatch.setattr(fcntl, "fcntl", lambda _, command: calls.append(command))
    files.sync(tmp_path)
    assert calls == [51]


@pytest.mark.parametrize("suffix", ["nbi", "nbc"])
def test_an_empty_file_in_the_cache_of_kernels_is_replaced(tmp_path, suffix):
    (tmp_path / "one.py").write_text(
        "from wordmover._support.jit import kernel\n\n@kernel\ndef one():\n    return 1\n\nprint(one())"
    )
    settings = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path)}
    for _ in range(2):
        assert subprocess.check_output([sys.executable, tmp_path / "one.py"], env=settings).strip() == b"1"
        (stored,) = tmp_path.rglob(f"*.{suffix}")
        assert stored.stat().st_size
        stored.write_bytes(b"")


@pytest.mark.skipif(not os.environ.get("WORDMOVER_TEST_ALL"), reason="set WORDMOVER_TEST_ALL")
@pytest.mark.parametrize(
    "platform", ["x86_64-apple-darwin", "aarch64-apple-darwin", "x86_64-pc-windows-msvc"]
)
def test_the_base_install_has_wheels(platform):
    command = [
        sys.executable,
        "-m",
        "uv",
        "pip",
        "compile",
        "--quiet",
        Path(__file__).parents[1] / "pyproject.toml",
    ]
    command += ["--python-platform", platform, "--python-version", "3.12", "--only-binary", ":all:"]
    command += ["--no-binary", "stop-words", "--no-binary", "breame"]  # these are plain Python
    assert b"onnxruntime==" in subprocess.check_output(
        command, env=os.environ | {"MACOSX_DEPLOYMENT_TARGET": "13.0"}
    )
