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


def assert_gives_up(code):
    """Interrupt a program once it says that its kernel has started."""
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    restore = {"preexec_fn": lambda: signal.signal(signal.SIGINT, signal.default_int_handler)}
    with subprocess.Popen([sys.executable, "-c", code], **pipes, **restore) as process:
        assert process.stdout.readline() == "started\n"
        time.sleep(0.05)
        os.kill(process.pid, signal.SIGINT)
        output, errors = process.communicate()
    assert output == "gave up\n"
    assert errors.rstrip().endswith("KeyboardInterrupt")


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
x, y = np.random.default_rng(0).random((2, 4000))
wm.solve(np.ones(4000), np.ones(4000), np.abs(x[:, None] - y) ** 0.9)
"""
    assert_gives_up(code)


def test_ctrl_c_stops_a_problem_that_stores_no_matrix():
    code = """
import numpy as np, wordmover as wm
from wordmover._transport import multiscale
solve = multiscale._solve
def watched(*arguments):
    print("started", flush=True)
    try:
        return solve(*arguments)
    except ArithmeticError:
        print("gave up", flush=True)
multiscale._solve = watched
wm.move(*map(wm.Piles, np.random.default_rng(0).random((2, 100_000, 2))))
"""
    assert_gives_up(code)


def test_ctrl_c_stops_the_costs_of_two_long_texts():
    code = """
import numpy as np, wordmover as wm
from wordmover._transport import bags
words = [f"w{number}" for number in range(6000)]
mover = wm.Mover(dict(zip(words, np.random.default_rng(0).random((6000, 2000), np.float32))))
mover.distance("w1", "w2")
kernel = bags.measure_pairs
def watched(work, *arguments):
    work.cost[: 3000**2] = -1
    print("started", flush=True)
    kernel(work, *arguments)
    print("gave up" if work.cost[3000**2 - 1] == -1 else "finished", flush=True)
bags.measure_pairs = watched
mover.distance(words[:3000], words[3000:])
"""
    assert_gives_up(code)


def test_disabling_the_compiler_gets_a_clear_message():
    command = [sys.executable, "-c", "import wordmover; wordmover.emd([1], [1], [[0]])"]
    done = subprocess.run(
        command, env=os.environ | {"NUMBA_DISABLE_JIT": "1"}, capture_output=True, text=True
    )
    assert "ImportError: wordmover cannot run with NUMBA_DISABLE_JIT" in done.stderr
