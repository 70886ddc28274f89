"""The shared vocabulary, its lists of near words, and the searches that use them."""

import os
import subprocess
import sys

import numpy as np
import pytest
from oracles import brute_force, make_texts, make_vectors, ranking

import wordmover as wm
from wordmover._cli import main
from wordmover._index import segment_layout as layout
from wordmover._search import near_words, vocabulary
from wordmover._transport.kernels import simd

VECTORS = make_vectors(words=901, dimension=21)


def check_lists(shared):
    """No level is too high, and no word that a list leaves out is below its floor."""
    points = shared.arrays["vectors"].astype(float)
    points /= np.linalg.norm(points, axis=1, keepdims=True)
    starts, items, floors = shared.lists
    for word, (floor, rare_floor) in enumerate(floors):
        listed = items[starts[word] : starts[word + 1]]
        listed = listed[listed != 2**32 - 1]
        levels = np.where(np.arange(len(points)) < shared.common, floor, rare_floor)
        levels[listed % 2**24] = listed >> 24
        exact = 256 * (1 - points @ points[word])
        assert (levels <= exact + 1e-9).all()
        assert (np.minimum(exact, 255)[listed % 2**24] - (listed >> 24) < 5).all()
        assert (np.diff(listed.astype(np.int64)) > 0).all()
    assert floors.min() > 0


@pytest.mark.parametrize("hashed", [hash, len], ids=["distinct hashes", "equal hashes"])
def test_a_vocabulary_finds_its_own_words_and_no_others(hashed, monkeypatch):
    monkeypatch.setattr(vocabulary, "hash", hashed, raising=False)
    words = ["cat", "", "é", "😀", "act", "a\ud800", "cats", "a b"]
    number_of = vocabulary.Vocabulary({"spellings": vocabulary.spelled(words)}).number_of
    assert list(map(number_of, words)) == list(range(len(words)))
    assert set(map(number_of, ["tac", "a", "caté", "a long one"])) == {-1}


@pytest.mark.usefixtures("small_segments")
def test_one_vocabulary_grows_with_the_index(tmp_path):
    index, sizes, words = wm.Index.build([], wm.Mover(VECTORS), path=tmp_path), [], []
    for seed in range(5):
        index.add(make_texts(VECTORS, 150, seed))
        shared = wm.Index.open(tmp_path)._reader.current().shared
        assert shared.spellings()[: len(words)] == words
        words = shared.spellings()
        sizes.append(len(words))
        check_lists(shared)
        assert len(list(tmp_path.glob("*.vocabulary"))) == 1
    assert sizes == sorted(set(sizes))
    index.remove(index.ids)
    assert not list(tmp_path.glob("*.vocabulary"))


@pytest.mark.usefixtures("small_segments", "first_stage")
@pytest.mark.parametrize(
    "recipe", [{"metric": "wrd"}, {"metric": "wmd"}, {"metric": "wmd", "normalize": False}]
)
def test_every_job_after_adds_and_removes(recipe, tune):
    tune(long_cells=0, threaded_code_bytes=0)  # so a lone query is shared among the threads
    random, alive = np.random.default_rng(8), {}
    index = wm.Index.build([], wm.Mover(VECTORS, threads=3, **recipe))
    # Queries use words that no text does, and a word that the model lacks.
    queries = [*make_texts(VECTORS, 70, seed=9), ["w900", "w899", "w3", "unknown"], list(VECTORS)[100:200]]
    for step in range(3):
        texts = make_texts(dict(list(VECTORS.items())[:800]), [200, 7, 90][step], seed=step, longest=9)
        alive |= zip(index.add(texts, columns={"odd": np.arange(len(texts)) % 2}), texts, strict=True)
        index.remove(gone := random.choice(list(alive), 25, replace=False))
        alive = {id: text for id, text in alive.items() if id not in gone}
        odd = {record.id: record.text for record in index.get(index.ids) if record.columns["odd"]}
        for where, some in ((None, alive), ({"odd": 1}, odd)):
            expected = [
                brute_force(index.mover, query, list(some.values()), ids=list(some)) for query in queries
            ]
            assert list(map(ranking, index.search_many(queries, 4, where=where))) == [e[:4] for e in expected]
            for query, ranked in list(zip(queries, expected, strict=True))[-6:]:
                assert ranking(index.search(query, 4, where=where)) == ranked[:4]
                within = [pair for pair in ranked if pair[1] <= ranked[2][1]]
                assert ranking(index.search(query, None, max_distance=ranked[2][1], where=where)) == within
    ids, matrix = list(alive), index.mover.matrix(alive.values())
    for cutoff in np.quantile(matrix, [0.004, 0.02], method="lower"):
        pairs = [(ids[i], ids[j], matrix[i, j]) for i, j in np.argwhere(np.triu(matrix <= cutoff, 1))]
        assert list(index.duplicates(cutoff).pairs()) == pairs


@pytest.mark.usefixtures("first_stage")
def test_more_hits_than_one_kernel_call_holds():
    texts = [[f"w{a}", f"w{b}"] for a in range(6, 76) for b in range(76, 116)]
    index = wm.Index.build(texts, wm.Mover(VECTORS, threads=1))
    for query, hits in zip(texts[:32], index.search_many(texts[:32], None, max_distance=9), strict=True):
        assert ranking(hits) == brute_force(index.mover, query, texts)


def test_a_small_cutoff_reads_few_texts(tune):
    tune(shared_entries=1)
    texts = make_texts(VECTORS, 3000)
    index = wm.Index.build(texts, wm.Mover(VECTORS, weighting="idf"))
    query = max(texts[:20], key=len)
    assert index.pruning(query, None, max_distance=0.01)["nearest word"] > 2950


def test_a_filter_is_remembered_only_for_one_state():
    index = wm.Index.build(["w7", "w8"], wm.Mover(VECTORS), columns={"n": [1, 2]})
    assert [hit.id for hit in index.search("w7", where={"n": 1})] == [0]
    index.add(["w9"], columns={"n": [1]})
    index.remove([0])
    assert [hit.id for hit in index.search("w7", where={"n": 1})] == [2]


def test_one_search_of_a_file_makes_no_lists(tmp_path, monkeypatch, tune):
    made = []
    tune(shared_entries=1)
    monkeypatch.setattr(layout, "share", lambda *given, share=layout.share: made.append(1) or share(*given))
    (tmp_path / "vectors.txt").write_text("a 1 0\nb 0 1\n")
    (tmp_path / "texts.txt").write_text("a b\nb\n")
    files = [str(tmp_path / "texts.txt"), "--model", str(tmp_path / "vectors.txt")]
    assert (main(["search", *files, "a"]), made) == (0, [])
    assert (main(["duplicates", *files, "--max-distance", "0"]), made) == (0, [1])


@pytest.mark.parametrize("lanes", [16, 32])
def test_products_are_exact_at_either_width(lanes):
    """Processors with AVX-512 take 32 lanes at once. LLVM splits them on the others."""
    program = f"""
import numba, numpy as np
from wordmover._transport.kernels import simd
simd.WIDE = {lanes}
from wordmover._search.kernels.product import dots_of_eight
codes, out = np.zeros((9, 320), np.int16), np.empty(8, np.float32)
codes[:, :300] = np.random.default_rng(0).integers(-1800, 1800, (9, 300))
multiply = numba.njit(lambda codes, out: simd.store(out, 0, dots_of_eight(codes, codes[320:], 320, 300)))
multiply(codes.ravel(), out)
assert out.tolist() == np.float32(codes[1:].astype(int) @ codes[0]).tolist()
"""
    subprocess.run([sys.executable, "-c", program], check=True)


@pytest.mark.parametrize("metric", ["wmd", "wrd"])
def test_a_full_batch_finds_what_solving_every_pair_does(metric, tune):
    """It fills all 32 lanes of a scan, and its bags end within a tile."""
    tune(shared_entries=1)
    texts, mover = make_texts(VECTORS, 333 + 70), wm.Mover(VECTORS, metric=metric, threads=1)
    index, queries = wm.Index.build(texts[:333], mover), texts[333:]
    nearest = np.sort(mover.matrix(queries, texts[:333]))[:, :3].tolist()
    assert [[hit.distance for hit in hits] for hits in index.search_many(queries, 3)] == nearest


@pytest.mark.parametrize("dimension", [5, 32, 300])
def test_rough_lists_hold_for_codes_that_fill_their_sums(dimension, tune):
    """Equal coordinates give the largest products, and a word's product with itself the largest sums."""
    tune(shared_entries=1)
    random = np.random.default_rng(9)
    rows = random.choice([-1.0, 1.0], (40, dimension)) * (
        np.arange(dimension) < random.integers(1, 99, (40, 1))
    )
    rows[:8] = np.abs(rows[:8])
    vectors = {f"w{number}": row for number, row in enumerate([*rows, *-rows])}
    shared = wm.Index.build(zip(vectors), wm.Mover(vectors))._reader.current().shared
    points = shared.arrays["vectors"] * shared.arrays["scales"][:, None]
    starts, items, floors = near_words.lists_for(shared, shared.words, np.arange(80), 1, np.empty(0))
    for word, listed in enumerate(np.split(items, starts[1:-1])):
        listed, levels = listed[listed != 2**32 - 1], np.full(80, floors[word, 0])
        levels[listed % 2**24] = listed >> 24
        exact = 256 * (1 - points @ points[word])
        assert (levels <= exact + 1e-9).all()
        assert (exact - levels)[listed % 2**24].max() < 16


@pytest.mark.skipif(not simd.HAS_VNNI, reason="this processor takes one of the other paths in every test")
@pytest.mark.parametrize("features", ["+avx2,+fma", ""])
def test_rough_lists_hold_on_older_processors(features):
    test = f"{__file__}::{test_rough_lists_hold_for_codes_that_fill_their_sums.__name__}"
    older = {"NUMBA_CPU_NAME": "x86-64", "NUMBA_CPU_FEATURES": features}
    subprocess.run([sys.executable, "-m", "pytest", "-q", test], env=os.environ | older, check=True)


def test_hits_from_memory_are_copies_of_what_was_committed():
    index = wm.Index.build([["w7", "w8"]], wm.Mover(VECTORS), columns={"n": [1]})
    with pytest.raises(ValueError, match="repeated"):
        index.add([["w9"], *[["w6"]] * 30_000], ids=[*range(1, 30_001), 0])
    index.add([["w10"]], columns={"n": [[2]]})
    for _ in range(2):
        first, second = index.search(["w7", "w8"], 1) + index.search(["w10"], 1)
        assert (first.text, first.columns, second.text, second.columns) == (
            ["w7", "w8"],
            {"n": 1},
            ["w10"],
            {"n": [2]},
        )
        first.text.clear(), first.columns.clear(), second.columns["n"].clear()


@pytest.mark.usefixtures("small_segments")
def test_a_query_that_found_a_near_copy_in_one_segment_gets_its_lists_in_the_next(tune):
    """The first segment makes lists only for the queries that are still pending there."""
    tune(segment_entries=3000, near_copy=0.2, few_postings=0, postings_share=5)
    texts, random = make_texts(VECTORS, 700, longest=9), np.random.default_rng(2)
    queries = [[*text, random.choice(list(VECTORS))] for text in texts[:400:3]]
    better = [[*query, *query, "w7"] for query in queries]
    index = wm.Index.build(texts + better, wm.Mover(VECTORS, threads=1))
    nearest = index.mover.matrix(queries, texts + better).min(axis=1).tolist()
    assert [hits[0].distance for hits in index.search_many(queries, 1)] == nearest
