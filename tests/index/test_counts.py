"""An index that fitted itself, against a fresh build of its texts; and what a removal leaves behind."""

import numpy as np
import pytest
from oracles import make_texts, make_vectors

import wordmover as wm
from wordmover._index.index import pinned

VECTORS = make_vectors()
QUERIES = make_texts(VECTORS, 6, seed=99, longest=5)


class InContext:
    def encode_in_context(self, texts):
        rows = [np.array([VECTORS[word] for word in text]) for text in texts]
        return [each + 0.2 * each.mean(axis=0) for each in rows]


def fresh_build(index, mover):
    return wm.Index.build([record.text for record in index.get(index.ids)], mover, ids=index.ids)


def found_in(folder, secret):
    return [path.suffix for path in folder.rglob("*") if path.is_file() and secret in path.read_bytes()]


@pytest.mark.usefixtures("small_segments")
@pytest.mark.parametrize("options", [{}, {"weighting": "idf"}, {"contextual": True}])
def test_relevance_equals_a_fresh_build_after_every_write(tmp_path, options):
    model = InContext() if options.get("contextual") else VECTORS
    mover, random = wm.Mover(model, metric="relevance", **options), np.random.default_rng(0)
    index = wm.Index.build([], mover, path=tmp_path)
    assert index.search(QUERIES[0]) == []
    for step, count in enumerate([3, 120, 1, 0, 2]):
        index.add(make_texts(VECTORS, count, seed=step))
        index.remove(random.choice(index.ids, min(step, 2), replace=False))
        index.add(make_texts(VECTORS, 1, seed=50 + step), ids=index.ids[:1], replace=True)
        fresh = fresh_build(index, mover)
        expected = fresh.search_many(QUERIES)
        assert index.search_many(QUERIES) == expected
        assert wm.Index.open(tmp_path, model=model).search_many(QUERIES) == expected
    assert index.explain(QUERIES[0], expected[0][0]).distance == expected[0][0].distance
    assert (index.neighbors(2) != fresh.neighbors(2)).nnz == 0
    index.compact()
    assert index.search_many(QUERIES) == expected
    assert (index.neighbors(2) != fresh.neighbors(2)).nnz == 0


@pytest.mark.usefixtures("small_segments")
@pytest.mark.parametrize(
    "options",
    [
        {"weighting": "idf"},
        {"weighting": "matching", "metric": "overlap", "spelling": 0.3},
        {"contextual": True},
    ],
)
def test_idf_is_renewed_when_a_tenth_has_changed(options):
    mover = wm.Mover(InContext() if options.get("contextual") else VECTORS, **{"weighting": "idf"} | options)
    index = wm.Index.build([], mover)
    index.add(make_texts(VECTORS, 100))
    first = index.mover
    assert index.search_many(QUERIES) == fresh_build(index, mover).search_many(QUERIES)
    index.add(make_texts(VECTORS, 6, seed=1))
    assert index.search_many(QUERIES) == fresh_build(index, first).search_many(QUERIES)
    assert index.search_many(QUERIES) != fresh_build(index, mover).search_many(QUERIES)
    index.remove(range(5))
    assert index.search_many(QUERIES) == fresh_build(index, mover).search_many(QUERIES)


def test_renewing_weights_embeds_no_word_again():
    class Counting:
        asked = 0

        def encode(self, words):
            Counting.asked += len(words)
            return [VECTORS[word] for word in words]

    texts = make_texts(VECTORS, 20)
    index = wm.Index.build(texts, wm.Mover(Counting(), weighting="idf"))
    before = Counting.asked
    index.add(texts[:9])
    index.compact()
    assert Counting.asked == before > 0


@pytest.mark.parametrize("options", [{"metric": "relevance"}, {"weighting": "idf"}])
def test_a_mover_that_the_user_fitted_stays_as_it_is(options):
    mover = wm.Mover(VECTORS, **options).fit(make_texts(VECTORS, 30, seed=7))
    index = wm.Index.build([], mover)
    index.add(make_texts(VECTORS, 50))
    index.compact()
    assert index.search_many(QUERIES) == fresh_build(index, mover).search_many(QUERIES)


@pytest.mark.usefixtures("small_segments")
@pytest.mark.parametrize("how", ["remove", "replace"])
def test_a_removed_text_is_in_no_file(tmp_path, how):
    model = tmp_path / "vectors.txt"
    rows = (VECTORS | {"zebra": VECTORS["w7"] + 1}).items()
    model.write_text("".join(f"{word} {' '.join(map(str, row))}\n" for word, row in rows))
    texts = [" ".join(text) for text in make_texts(VECTORS, 150)]
    texts[80], mails = "w8 zebra w9", [f"n{number}@example.org" for number in range(150)]
    columns = {"mail": mails, "n": range(150), "only": [None] * 80 + [["pin 4711"]] + [None] * 69}
    folder = tmp_path / "index"
    index = wm.Index.build(texts, wm.Mover(model, metric="relevance"), columns=columns, path=folder)
    secrets = b"w8 zebra w9", b"n80@example.org", b"pin 4711"
    assert all(found_in(folder, secret) for secret in secrets)
    with pinned(index) as earlier:
        index.remove([80]) if how == "remove" else index.add(["w8"], ids=[80], replace=True)
        assert earlier.get([80])[0].text == texts[80]
    assert [found_in(folder, secret) for secret in secrets] == [[], [], []]
    for where, expected in [
        ({"mail": mails[79:82]}, {79, 81}),
        ({"n": {"$gt": 78, "$lt": 83}}, {79, 81, 82}),
    ]:
        queries = [texts[at] for at in range(79, 83)]
        assert {hit.id for hits in index.search_many(queries, None, where=where) for hit in hits} == expected
    assert [record.text for record in index.get([79, 81, 149])] == [texts[79], texts[81], texts[149]]
    before = index.search_many(QUERIES)
    index.add([])  # the job that held the old spellings has ended
    assert found_in(folder, b"zebra") == []
    index.compact()
    index.verify()
    assert (found_in(folder, b"zebra"), index.search_many(QUERIES)) == ([], before)
