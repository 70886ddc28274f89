"""The docs' examples run, and their links lead somewhere."""

import csv
import re
import shlex
import shutil
from pathlib import Path

import pytest
from helpers import need

from wordmover._cli import main

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


def examples(page):
    return re.findall(r"^```python\n(.*?)^```", page.read_text(), re.MULTILINE | re.DOTALL)


@pytest.mark.parametrize("page", list(filter(examples, PAGES)), ids=lambda page: page.name)
def test_examples_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    namespace = {"__name__": "__main__"}
    for code in examples(page):
        if "en_core_web_lg" in code:
            need("en_core_web_lg")
        exec(compile(code, page.name, "exec"), namespace)


def test_the_readme_prints_what_its_comments_say(capsys):
    (code,) = examples(ROOT / "README.md")
    exec(code, {})
    assert capsys.readouterr().out.splitlines() == re.findall(r"  # (.*)", code)


def test_the_commands_of_the_how_tos_do_their_jobs(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    for folder in ("docs", "examples"):
        shutil.copytree(ROOT / folder, folder)
    shown = {}
    for command in re.findall(r"^wordmover (.*)", (ROOT / "docs/how-to.md").read_text(), re.MULTILINE):
        words = shlex.split(command)
        assert main(words) == 0, command
        shown[words[1]] = capsys.readouterr().out.splitlines()
    assert "Our flight was delayed" in shown["sample.index"][1]
    assert re.search(r"(index|command|how-to|documents)\.md#", shown["docs.index"][1])
    assert column("routed.csv", "team") == ["cards", "login", "refunds"]
    assert column("joined.csv", "sku") == ["A2", "B7", "C3", ""]
    assert column("dropped.csv", "id") == ["10"]
    recall = list(map(float, column("scored.csv", "recall")))
    assert recall[0] > max(recall[1:])


def test_the_commands_that_learn_a_classifier_route_the_messages(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copytree(ROOT / "examples", "examples")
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
