import pickle
import subprocess
import sys

import pytest
from helpers import need

from wordmover import Mover, WordMoverWarning

need("spacy")

import spacy  # noqa: E402

A, B = "A brown dog jumps over a wooden gate.", "A fox slips under the hedge at dusk."


@pytest.fixture
def nlp(vectors):
    pipeline = spacy.blank("en")
    for word in f"{A} {B}".replace(".", "").split():
        pipeline.vocab.set_vector(word, vectors[word].astype("float32"))
    return pipeline


@pytest.mark.parametrize(
    "config",
    [
        {},
        {"metric": "wmd", "stop_words": ["a"], "weighting": {"dog": 3.0}},
        {"metric": "overlap", "ceiling": 0.8},
        {"spelling": 0.3, "order": 0.5},
    ],
)
def test_docs_and_spans_use_the_pipelines_vectors(nlp, vectors, config):
    nlp.add_pipe("wordmover", config=config)
    a, b = nlp.pipe([A, B])
    mover = Mover(vectors, **config)
    for left, right in [(a, b), (a[1:4], b[:3]), (a, b[1:2]), (a[2:], b), (a, b[1]), (a, nlp.vocab["fox"])]:
        assert left.similarity(right) == pytest.approx(mover.similarity(left.text, right.text), abs=1e-6)
    assert a.similarity(a) == 1
    with pytest.warns(WordMoverWarning, match="no usable word"):
        assert a.similarity(nlp("")) == mover.to_similarity(float("inf"))


def test_a_pipeline_without_vectors_uses_the_default_model():
    nlp = spacy.blank("en")
    nlp.add_pipe("wordmover")
    assert nlp(A).similarity(nlp(B)) == Mover().similarity(A, B)


def test_contextual_sees_word_order(nlp):
    nlp.add_pipe("wordmover", config={"contextual": True})
    assert nlp("dog bites fox").similarity(nlp("fox bites dog")) < 0.999


def test_the_worked_example_with_real_vectors():
    need("en_core_web_lg")
    nlp = spacy.load("en_core_web_lg", enable=[])
    nlp.add_pipe("wordmover")
    similarity = nlp("obama speaks media illinois").similarity(nlp("president greets press chicago"))
    assert similarity == pytest.approx(1 - 0.442362, abs=1e-6)


def test_a_used_pipeline_and_its_docs_pickle(nlp):
    nlp.add_pipe("wordmover")
    expected = nlp(A).similarity(nlp(B))
    assert pickle.loads(pickle.dumps(nlp))(A).similarity(nlp(B)) == expected
    assert pickle.loads(pickle.dumps(nlp(A))).similarity(nlp(B)) == expected


def test_a_saved_pipeline_loads_by_entry_point_and_starts_lightly(nlp, tmp_path):
    nlp.add_pipe("wordmover", config={"metric": "wmd", "stop_words": "en"})
    nlp.to_disk(tmp_path)
    program = f"""
import sys, spacy
spacy.blank("en").add_pipe("wordmover")
nlp = spacy.load(sys.argv[1])
a, b = nlp({A!r}), nlp({B!r})
assert not {{"numba", "onnxruntime", "wordmover._mover"}} & set(sys.modules)
print(a.similarity(b))
"""
    output = subprocess.check_output([sys.executable, "-c", program, tmp_path], text=True)
    assert float(output) == nlp(A).similarity(nlp(B))


def test_a_misspelt_option_is_refused(nlp):
    with pytest.raises(ValueError, match="metrik"):
        nlp.add_pipe("wordmover", config={"metrik": "wmd"})
