"""The tutorial's examples run with the default model, and print and draw what the tutorial shows."""

import re
import runpy
import sys
from pathlib import Path

import pytest
from helpers import need

ROOT = Path(__file__).parents[2]
TUTORIAL = (ROOT / "docs/tutorial.md").read_text(encoding="utf-8")


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    need("matplotlib")
    need("pandas")
    from matplotlib import pyplot

    def run_example(name):
        monkeypatch.setattr(sys, "argv", [name, str(tmp_path / "new")])
        variables = runpy.run_path(str(ROOT / "examples" / f"{name}.py"), run_name="__main__")
        [section] = [part for part in TUTORIAL.split("\n## ") if f"[`{name}.py`]" in part]
        assert {path.name for path in tmp_path.glob("new/*.png")} == set(
            re.findall(r"images/(.+)\)", section)
        )
        printed = capsys.readouterr().out
        assert [
            block for block in re.findall(r"```text\n(.*?)```", section, re.S) if block not in printed
        ] == []
        return variables

    pyplot.switch_backend("agg")
    yield run_example
    pyplot.close("all")


def test_five_piles(run):
    assert run("five_piles")["plan"].cost == pytest.approx(219.1608375)


def test_hundred_piles(run):
    need("ot")
    import ot

    plan = run("hundred_piles")["plan"]
    cost = ot.dist(plan.source.points, plan.target.points, "euclidean")
    assert plan.cost == pytest.approx(ot.emd2(plan.source.mass, plan.target.mass, cost))


def test_colours(run):
    variables = run("colours")
    means = (variables[name].mean(axis=(0, 1)) for name in ("recoloured", "palette"))
    assert next(means) == pytest.approx(next(means))


def test_word_map(run):
    from matplotlib import pyplot

    run("word_map")
    assert "50.0% goes elsewhere" in pyplot.gcf().axes[0].texts[-1].get_text()


def test_flow_tables(run, tmp_path):
    plan = run("flow_tables")["plan"]
    assert (tmp_path / "new/explanation.html").read_text(encoding="utf-8") == plan.to_html()


def test_pruning(run):
    variables = run("pruning")
    counts = variables["counts"]
    assert list(counts) == re.findall(
        r"^\| ([a-z ]+) \|", TUTORIAL.split("| Stage |")[1].split("\n\n")[0], re.M
    )
    assert sum(counts.values()) == len(variables["texts"])
    assert variables["k"] <= counts["solved"] < len(variables["texts"]) / 4
