"""Movers and indexes give the same answers in other threads and processes, after use in this one."""

import multiprocessing
import pickle
import uuid
from concurrent.futures import ThreadPoolExecutor

import pytest

from wordmover import Index, Mover


@pytest.fixture(scope="module")
def indexes(vectors, texts, tmp_path_factory):
    found = []
    for mover in (Mover(threads=2), Mover(vectors, metric="wmd", weighting="idf", threads=2)):
        folder = tmp_path_factory.mktemp("index")
        found += [Index.build(texts, mover), Index.build(texts, mover, path=folder), Index.open(folder)]
    return found


def answers(index, queries):
    return (
        index.search_many(queries, 3),
        index.mover.matrix(queries).tolist(),
        index.neighbors(2).data.tolist(),
    )


def send_answers(indexes, queries, pipe):
    pipe.send([answers(index, queries) for index in indexes])


def test_pickles(indexes, texts):
    for index in indexes:
        expected = answers(index, texts[:9])
        assert answers(pickle.loads(pickle.dumps(index)), texts[:9]) == expected
        assert pickle.loads(pickle.dumps(index.mover)).matrix(texts[:9]).tolist() == expected[1]


def test_a_pickle_of_an_index_in_memory_is_a_copy(indexes, texts):
    twin = pickle.loads(pickle.dumps(indexes[0]))
    assert twin.add(["a new text"]) == [len(texts)]
    assert (len(twin), len(indexes[0])) == (len(texts) + 1, len(texts))


@pytest.mark.parametrize("method", sorted({"fork", "spawn"} & {*multiprocessing.get_all_start_methods()}))
def test_a_child_process(indexes, texts, method, monkeypatch, request):
    for index in indexes:  # start the thread pools and the model's runtime
        answers(index, [*texts, f"dog fox {uuid.uuid4().hex}"])
    # No cache has this word, so the child must run the model itself.
    queries = [*texts, f"dog fox {uuid.uuid4().hex}"]
    monkeypatch.syspath_prepend(request.config.rootpath)  # for a new interpreter to import this file
    context = multiprocessing.get_context(method)
    receiver, sender = context.Pipe(duplex=False)
    child = context.Process(target=send_answers, args=(indexes, queries, sender), daemon=True)
    child.start()
    sender.close()
    try:
        assert receiver.poll(180), "the child hangs"
        assert receiver.recv() == [answers(index, queries) for index in indexes]
        child.join(60)
        assert child.exitcode == 0
    finally:
        child.kill()


def test_many_threads(indexes, texts):
    batches = [[*texts[start : start + 5], f"dog fox {uuid.uuid4().hex}"] for start in range(8)]
    for index in indexes:
        with ThreadPoolExecutor(8) as pool:
            found = list(pool.map(answers, [index] * len(batches), batches))
        assert found == [answers(index, batch) for batch in batches]
