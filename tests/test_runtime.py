"""Importing, compiling and interrupting, each in a real process."""

import os
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import wordmover as wm


def test_importing_loads_nothing_heavy():
    code = "import sys, wordmover; print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert "wordmover" in modules
    assert not {"numba", "numpy", "onnxruntime", "torch"} & set(modules)


def test_every_public_name_resolves():
    assert [getattr(wm, name).__name__ for name in wm.__all__] == wm.__all__


def test_a_change_to_a_step_reaches_a_cached_kernel(tmp_path):
    shutil.copytree(
        Path(wm.__file__).parent, tmp_path / "wordmover", ignore=shutil.ignore_patterns("__pycache__")
    )
    code = (
        "import numpy as np; from wordmover._transport.points import ground_cost;"
        "print(ground_cost(np.zeros((1, 1)), np.full((1, 1), 3.0), 'euclidean')[0, 0])"
    )

    def run():
        return float(subprocess.check_output([sys.executable, "-B", "-c", code], cwd=tmp_path))

    assert run() == 3
    callee = tmp_path / "wordmover/_transport/kernels/simd.py"
    callee.write_text(callee.read_text().replace('operator.sub, "fsub"', 'operator.sub, "fmul"'))
    assert run() == 0


def test_ctrl_c_stops_one_long_solve():
    code = """
import numpy as np, threading, time, wordmover as wm
from wordmover._transport import refine
wm.solve([1], [1], [[1]])
kernel = refine.solve_each
def watched(*arguments):
    print("started", flush=True)
    kernel(*arguments)
    print("gave up" if np.isnan(arguments[5][0]) else "finished", flush=True)
refine.solve_each = watched
x, y = np.random.default_rng(0).random((2, 4000, 2))
wm.move(wm.Piles(x), wm.Piles(y))
"""
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    restore = {"preexec_fn": lambda: signal.signal(signal.SIGINT, signal.default_int_handler)}
    with subprocess.Popen([sys.executable, "-c", code], **pipes, **restore) as process:
        assert process.stdout.readline() == "started\n"
        time.sleep(0.05)
        os.kill(process.pid, signal.SIGINT)
        output, errors = process.communicate()
    assert output == "gave up\n"
    assert errors.rstrip().endswith("KeyboardInterrupt")
