"""Duplicates and neighbours against the full matrix, here and on a cluster."""

import os
import signal
from concurrent.futures import Executor

import numpy as np
import pytest
from helpers import need
from oracles import make_texts, make_vectors

import wordmover as wm

pytestmark = pytest.mark.usefixtures("small_segments")
VECTORS = make_vectors()
TEXTS = make_texts(VECTORS, 401, longest=9)


@pytest.fixture(params=["wrd", "wmd"])
def index_and_matrix(request):
    index = wm.Index.build(TEXTS, wm.Mover(VECTORS, metric=request.param))
    index.remove(range(0, 401, 5))
    assert index.info()["segments"] > 2
    return index, index.mover.matrix([TEXTS[id] for id in index.ids])


@pytest.mark.parametrize("share", [0, 0.02, 0.2])
def test_duplicates(index_and_matrix, share):
    index, matrix = index_and_matrix
    ids, cutoff = index.ids, np.quantile(matrix, share, method="lower")
    found = index.duplicates(cutoff, ignore="all")
    pairs = [(ids[i], ids[j], matrix[i, j]) for i, j in np.argwhere(np.triu(matrix <= cutoff, 1))]
    assert (list(found.pairs()), found.count) == (pairs, len(pairs))
    kept, dropped = [], {}
    for i, row in enumerate(matrix):
        distance, nearest = min(((row[j], j) for j in kept), default=(np.inf, None))
        if distance <= cutoff:
            dropped[ids[i]] = (ids[nearest], distance)
        else:
            kept.append(i)
    assert (found.keep, found.duplicate_of) == ([ids[i] for i in kept], dropped)


def test_duplicates_do_not_chain():
    mover = wm.Mover({"a": [0], "b": [1], "c": [2]}, metric="wmd", normalize=False)
    found = wm.Index.build(["a", "b", "c"] + ["c"] * 5000, mover).duplicates(1, ignore="replaced")
    assert found.keep == [0, 2]
    assert found.count == 1 + 5001 + 5001 * 5000 // 2


@pytest.mark.parametrize("k", [1, 6, 1000])
def test_neighbors(index_and_matrix, k):
    index, matrix = index_and_matrix
    graph = index.neighbors(k)
    np.fill_diagonal(matrix, np.inf)
    nearest = np.argsort(matrix, kind="stable")[:, :-1][:, :k]
    np.testing.assert_array_equal(graph.indices.reshape(nearest.shape), nearest)
    np.testing.assert_array_equal(graph.data, np.take_along_axis(matrix, nearest, 1).ravel())


def test_unusable_texts_stand_alone():
    with pytest.warns(wm.WordMoverWarning):
        index = wm.Index.build(["", "w7", "", "w7"], wm.Mover(VECTORS))
    assert index.duplicates(np.inf).keep == [0, 1, 2]
    assert index.neighbors(3).indptr.tolist() == [0, 0, 1, 1, 2]


class Killing(Executor):
    """Kills a worker once the job is under way."""

    def __init__(self, client):
        self.client, self.inner, self.submitted, self.killed = client, client.get_executor(), 0, 0

    def submit(self, function, /, *arguments):
        future = self.inner.submit(function, *arguments)
        self.submitted += 1
        if self.submitted == 3:
            self.client.wait_for_workers(2)
            os.kill(min(self.client.run(os.getpid).values()), signal.SIGKILL)
            self.killed += 1
        return future


def test_a_dask_cluster_gives_the_same_results_and_survives_a_killed_worker(tmp_path):
    need("distributed")
    from distributed import Client, LocalCluster

    mover = wm.Mover(VECTORS, weighting="idf")
    local = wm.Index.build(TEXTS, mover)
    queries = make_texts(VECTORS, 50, seed=1)
    with (
        LocalCluster(n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None) as cluster,
        Client(cluster) as client,
    ):
        executor = client.get_executor()
        remote = wm.Index.build(TEXTS, mover, path=tmp_path / "index", executor=executor)
        assert remote.search_many(queries, executor=executor) == local.search_many(queries)
        assert local.search_many(queries, 3, executor=executor) == local.search_many(queries, 3)
        np.testing.assert_array_equal(local.mover.matrix(TEXTS, executor=executor), local.mover.matrix(TEXTS))
        killing = Killing(client)
        assert list(remote.duplicates(0.1, executor=killing).pairs()) == list(local.duplicates(0.1).pairs())
        assert killing.killed == 1
