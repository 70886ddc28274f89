"""`help()` is enough to use the library."""

import doctest
import inspect
import pickle
import re
from operator import attrgetter
from pathlib import Path

import pytest

import wordmover as wm
from wordmover import plots, service
from wordmover.integrations import gensim, langchain, llama_index, pyemd, sklearn

MAIN_NAMES = """
    Classifier Index Index.from_table
    Index.search Index.sync Matcher Mover Mover.save Mover.score classify deduplicate
    diff emd join learn match move
    read_table score search solve write_table evaluate.classification evaluate.pairs evaluate.retrieval
"""
MODULES = [wm, wm.evaluate, wm.tables, plots, service, gensim, langchain, llama_index, pyemd, sklearn]
PUBLIC = [getattr(module, name) for module in MODULES for name in module.__all__]
METHODS = {
    member
    for owner in filter(inspect.isclass, PUBLIC)
    for name, member in inspect.getmembers(owner, inspect.isroutine)
    if not name.startswith("_") and inspect.isfunction(getattr(member, "__func__", member))
    if member.__module__.startswith("wordmover")
}


MANUAL = "".join(page.read_text() for page in (Path(__file__).parents[1] / "docs").glob("*.md"))


def test_every_public_name_has_a_docstring_and_is_in_the_manual():
    assert len(METHODS) > 30
    assert [each for each in (*PUBLIC, *METHODS) if not each.__doc__] == []
    names = {name for module in MODULES for name in module.__all__} | {each.__name__ for each in METHODS}
    names -= {"get_params", "set_params", "transform"}  # scikit-learn's conventions
    assert sorted(name for name in names if not re.search(rf"[`.]{name}\b|import .*{name}", MANUAL)) == []


@pytest.mark.parametrize("name", MAIN_NAMES.split())
def test_the_main_names_have_examples_that_run(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    known = {"wm": wm, "Path": Path}
    test = doctest.DocTestParser().get_doctest(attrgetter(name)(wm).__doc__, known, name, None, 0)
    failed, attempted = doctest.DocTestRunner().run(test)
    assert attempted
    assert not failed


def test_what_is_returned_has_an_exported_type():
    index = wm.Index.build(["a b unknown"], wm.Mover({"a": [1, 0], "b": [0, 1]}))
    explanation = index.explain("a", 0)
    returned = index.get([0])[0], index.duplicates(0), explanation.source_words[0], explanation.dropped[0]
    assert list(map(type, returned)) == [wm.Record, wm.Duplicates, wm.Word, wm.Dropped]


@pytest.mark.parametrize(
    ("option", "call"),
    [
        ("metric", lambda: wm.Mover({"a": [1]}, metric="other")),
        ("normalize", lambda: wm.Mover({"a": [1]}, normalize=False)),
        ("contextual", lambda: wm.Mover({"a": [1]}, contextual=True)),
        ("weighting", lambda: wm.Mover({"a": [1]}, weighting="idf").distance("a", "a")),
        ("threads", lambda: wm.emd_many([], threads=0)),
        ("k", lambda: wm.Index.build(["a"], wm.Mover({"a": [1]})).search("a", 0)),
        ("where", lambda: wm.Index.build(["a"], wm.Mover({"a": [1]})).search("a", where={"x": 1})),
    ],
)
def test_an_error_names_its_option_even_from_another_process(option, call):
    with pytest.raises(wm.OptionError) as caught:
        call()
    copy = pickle.loads(pickle.dumps(caught.value))
    assert (copy.option, str(copy)) == (option, str(caught.value))


def test_damage_and_limits_are_their_own_kinds_of_value_error(tmp_path):
    index = wm.Index.build(["a"], wm.Mover({"a": [1]}), path=tmp_path)
    with pytest.raises(wm.LimitError):
        index.search("a " * 1_000_001)
    (segment,) = tmp_path.glob("*.segment")
    segment.write_bytes(b"short")
    with pytest.raises(wm.DamageError) as caught:
        index.verify()
    assert caught.value.path == segment
    assert all(issubclass(kind, ValueError) for kind in (wm.DamageError, wm.LimitError, wm.OptionError))
