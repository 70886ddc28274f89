"""The docs' examples run, and their links lead somewhere."""

import csv
import re
import shlex
import shutil
import sys
from pathlib import Path

import pytest
from helpers import need

from wordmover._cli import main

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


@pytest.fixture(autouse=True)
def _in_a_clone(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copytree(ROOT / "examples", "examples")


def examples(page):
    return re.findall(r"^```python\n(.*?)^```", page.read_text(), re.MULTILINE | re.DOTALL)


@pytest.mark.parametrize("page", list(filter(examples, PAGES)), ids=lambda page: page.name)
def test_examples_run(page):
    namespace = {"__name__": "__main__"}
    for code in examples(page):
        if "en_core_web_lg" in code:
            need("en_core_web_lg")
        exec(compile(code, page.name, "exec"), namespace)


def test_the_readme_prints_what_its_comments_say(capsys):
    (code,) = examples(ROOT / "README.md")
    exec(code, {})
    assert capsys.readouterr().out.splitlines() == re.findall(r"  # (.*)", code)


def without_figures(text):
    """The words of some output. Its last digits may differ on another processor, and then so may its bars."""
    return re.sub(r"\d+\.\d+|■|\x1b\[[\d;]*m", "", text).split()


def test_the_commands_of_the_how_tos_print_what_it_shows(monkeypatch, capsys):
    monkeypatch.setenv("COLUMNS", "110")
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    page = (ROOT / "docs/how-to.md").read_text("utf-8")
    sessions = re.findall(r"^\$ wordmover (.*)\n((?:(?!\$ |```).*\n)*)", page, re.MULTILINE)
    assert len(sessions) > 10
    for command, shown in sessions:
        assert main(shlex.split(command)) == 0, command
        printed, expected = without_figures(capsys.readouterr().out), without_figures(shown)
        if expected[-1:] == ["…"]:
            expected.pop()
            printed = printed[: len(expected)]
        assert printed == expected or not shown, command
    assert column("dropped.csv", "id") == ["9", "10"]


def test_the_commands_that_learn_a_classifier_route_the_messages():
    for command in re.findall(r"^wordmover (.*examples/.*)", (ROOT / "docs/learning.md").read_text(), re.M):
        assert main(shlex.split(command)) == 0, command
    assert column("routed.csv", "prediction") == ["cards", "login", "refunds"]


def column(name, column):
    return [row[column] for row in csv.DictReader(Path(name).read_text().splitlines())]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_resolve(page):
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.exists()
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE)
            assert anchor in [
                re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings
            ]


def test_the_files_that_the_architecture_names_exist():
    named = set(re.findall(r"`([\w/]+\.py)`", (ROOT / "docs/architecture.md").read_text("utf-8")))
    paths = [path.as_posix() for folder in ("src", "tests") for path in (ROOT / folder).rglob("*.py")]
    assert len(named) > 40
    assert [name for name in named if not any(path.endswith(f"/{name}") for path in paths)] == []
