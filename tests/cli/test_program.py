"""Errors, signals, pipes, progress and start-up."""

import os
import select
import signal
import subprocess
import sys
from pathlib import Path

import pytest

import wordmover as wm

PROGRAM = [sys.executable, "-m", "wordmover"]
posix = pytest.mark.skipif(os.name != "posix", reason="needs POSIX signals and terminals")


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("search missing.csv dog", "missing.csv: No such file"),
        ("search corpus.csv", "Give either a query"),
        ("search corpus.csv dog --text-column nope", "'id', 'text', 'topic', 'year'"),
        ("search corpus.csv dog --encoding klingon", "no encoding 'klingon'"),
        ("search corpus.csv dog --where topic", "NAME=VALUE"),
        ("search corpus.csv dog MODEL --max-distance -1", "not negative"),
        ("search corpus.csv dog MODEL --id-column topic", "dogs"),
        ("search corpus.csv dog -o corpus.csv", "already reads"),
        ("search corpus.csv dog -o hits.xlsx", "must end in .csv"),
        ("search corpus.csv dog -o nowhere/hits.csv", "does not exist"),
        ("search corpus.csv dog --scheduler somewhere", "need --queries"),
        ("search - --queries -", "Only one"),
        ("compare a b MODEL --no-normalize", "--no-normalize is for --metric wmd"),
        ("compare a b --weighting heavy", "auto, uniform, sif, idf, matching or a file"),
        ("compare a b --stop-words missing.txt", "missing.txt: No such file"),
        ("compare a b --tokenizer shlex", "module:function"),
        ("compare a b --tokenizer shlex:nope", "Cannot load --tokenizer"),
        ("compare caf\udcc3\udca9 b", "locale's encoding"),
        ("score corpus.csv", "--columns A B"),
        ("evaluate corpus.csv corpus.csv", "--label-column"),
        ("duplicates corpus.csv --keep clean.csv", "need --max-distance"),
        ("duplicates corpus.csv --max-distance 0 --keep clean.txt", "to hold 'id', 'text'"),
        ("matrix corpus.csv -o a.csv", ".npy"),
        ("index info nowhere", "nowhere"),
        ("index remove nowhere", "Name the ids"),
    ],
)
def test_an_error_is_one_line(run, line, message):
    result = run(line, status=1)
    assert (result.out, result.err.count("\n")) == ("", 1)
    assert result.err.startswith("error: ")
    assert message in result.err
    assert [path.name for path in Path().iterdir()] == ["corpus.csv"]


def test_a_usage_error_is_two_lines_and_escaped(run):
    first, second = run("compare a b", "\x1b[2J[red]", status=2).err.splitlines()
    assert "\x1b" not in first
    assert "[2J[red]" in first
    assert second == "Put a text of several words in quotes. See `wordmover compare --help`."


def test_version_and_help(run):
    assert run("--version").out == f"wordmover {wm.__version__}\n"
    assert "duplicates" in run("").out
    assert "verify" in run("index").out


def test_help_loads_nothing_heavy():
    result = subprocess.run(
        [sys.executable, "-X", "importtime", *PROGRAM[1:], "search", "--help"],
        capture_output=True,
        check=True,
    )
    loaded = {line.rpartition("|")[2].strip() for line in result.stderr.decode().splitlines()}
    assert "typer" in loaded
    assert not loaded & {"numpy", "numba", "onnxruntime", "pyarrow", "rich.console"}


def test_a_tokenizers_module_may_use_pandas_and_name_a_built_in_function(model):
    pytest.importorskip("pandas")
    Path("own.py").write_text("import pyarrow\npyarrow.table({'a': [1]}).to_pandas()\nsplit = str.split\n")
    line = [*PROGRAM, "search", "corpus.csv", "dog", "-k", "1", "--model", model, "--tokenizer", "own:split"]
    assert subprocess.check_output(line, text=True).startswith("rank\tid\t")


@posix
def test_a_closed_pipe_ends_quietly(model):
    Path("a.txt").write_text("dog runs\n" * 20_000)
    line = [*PROGRAM, "score", "a.txt", "a.txt", "--model", model]
    with subprocess.Popen(line, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        assert process.stdout.readline().startswith(b"text_a\t")
        process.stdout.close()
        assert process.stderr.read() == b""


@posix
def test_long_work_shows_a_bar_on_a_terminal_and_ctrl_c_ends_it_quietly(model):
    # Short naps: the thread that starts the bar may take the signal, which then wakes no sleeper.
    Path("slow.py").write_text("import time\ndef split(text):\n    [time.sleep(0.05) for _ in range(200)]\n")
    screen, terminal = os.openpty()
    line = [*PROGRAM, "score", "corpus.csv", "corpus.csv", "--model", model, "--tokenizer", "slow:split"]
    with subprocess.Popen(
        line,
        stdout=subprocess.PIPE,
        stderr=terminal,
        env=os.environ | {"TERM": "xterm"},
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),  # a background job ignores it
    ) as process:
        shown = b""
        while b"Comparing" not in shown and select.select([screen], [], [], 50)[0]:
            shown += os.read(screen, 4096)
        process.send_signal(signal.SIGINT)
        assert (process.stdout.read(), process.wait()) == (b"", 130)
    while select.select([screen], [], [], 0.1)[0]:
        shown += os.read(screen, 4096)
    os.close(screen)
    os.close(terminal)
    assert b"Comparing" in shown
    assert b"Traceback" not in shown
    assert shown.rfind(b"\x1b[?25h") > shown.rfind(b"\x1b[?25l")  # the cursor is back


def test_a_pipe_gets_every_move_of_emd(run, folder):
    for name, start in (("a.csv", 0), ("b.csv", 0.5)):
        (folder / name).write_text("x\n" + "".join(f"{start + at}\n" for at in range(100)))
    result = run("emd a.csv b.csv")
    assert [len(line.split("\t")) for line in result.out.splitlines()] == [5] * 101
    assert "0.5000" in result.err
