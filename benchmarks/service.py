"""`wordmover serve` on the loopback address: one client, 32 beside a steady writer, and one beside bad ones.

Linux only: python benchmarks/service.py --data DIR --work SCRATCH
"""

import http.client
import json
import multiprocessing
import re
import socket
import subprocess
import sys
import time
from collections import deque
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from functools import partial
from itertools import count
from pathlib import Path

import numpy as np
from common import arguments, header, read_texts, row, timed, timed_in_turns

import wordmover as wm

CLIENTS, REQUESTS, ROUNDS, QUERIES = 32, 20_000, 5, 500
UNRELATED = "Granite quarries lie beyond the northern glacier {}"  # never a hit, so the answers stay the same


def ask(connection, query):
    connection.request("POST", "/search", json.dumps({"query": query}), {"Content-Type": "application/json"})
    answer = connection.getresponse()
    body = json.loads(answer.read())
    assert answer.status == 200, body
    return [(hit["id"], hit["distance"]) for hit in body["hits"]]


def write(folder, stop, commits):
    index = wm.Index.open(folder, threads=1)
    for turn in count():
        if stop.wait(0.2):
            return
        index.add([UNRELATED.format(turn % 10)], ids=[100_000 + turn % 5], replace=True)
        commits.value += 1


def megabytes(process):
    """Private memory, since the mapped files come and go with the commits."""
    return int(re.search(r"RssAnon:\s+(\d+)", Path(f"/proc/{process.pid}/status").read_text())[1]) / 1000


def crowd(connect, queries, expected):
    def client(first):
        connection = connect()
        for at in range(first, REQUESTS // ROUNDS, CLIENTS):
            assert ask(connection, queries[at % QUERIES]) == expected[at % QUERIES]

    with ThreadPoolExecutor(CLIENTS) as pool:
        list(pool.map(client, range(CLIENTS)))


def misbehave(port, long_text, stop):
    """Four clients send the costliest requests, four leave at once, and 1,000 never finish a header."""
    costliest = [
        ("/search", {"query": long_text[:10_000], "k": 10, "explain": True, "passage": True, "rerank": 100}),
        ("/search", {"query": long_text[:1000], "k": 100, "explain": True, "passage": True, "rerank": 100}),
        ("/search", {"query": long_text[:10_000], "k": 1000}),
        ("/compare", {"a": long_text[:20_000], "b": long_text[-20_000:]}),
    ]

    def client(route, body, waits):
        while not stop.wait(0.05):
            with closing(http.client.HTTPConnection("127.0.0.1", port)) as connection:
                connection.request("POST", route, json.dumps(body), {"Content-Type": "application/json"})
                if waits:
                    answer = connection.getresponse()
                    assert (answer.status, len(answer.read()) > 0) == (200, True)

    def idler():
        held = deque(maxlen=1000)
        while not stop.wait(0.005):
            held.append(socket.create_connection(("127.0.0.1", port)))
            held[-1].sendall(b"POST /search HTTP/1.1\r\nHo")

    with ThreadPoolExecutor(9) as pool:
        tasks = [pool.submit(client, *each, waits) for each in costliest for waits in (True, False)]
        for task in [*tasks, pool.submit(idler)]:
            task.result()


def main(options):
    folder, queries = options.work / "served", read_texts(options.data, "banking77-test")[::6][:QUERIES]
    wm.Index.build(read_texts(options.data, "banking77-train"), path=folder)
    index = wm.Index.open(folder, threads=1)
    expected = [[(hit.id, hit.distance) for hit in hits] for hits in index.search_many(queries)]
    command = [sys.executable, "-m", "wordmover", "serve", folder, "--port", "0"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as server:
        try:
            port = next(found[1] for line in server.stderr if (found := re.search(r":(\d+)/$", line)))
            connect = partial(http.client.HTTPConnection, "127.0.0.1", int(port))
            sides = timed_in_turns(queries, partial(ask, connect()), index.search)
            served, direct = (1000 * np.median(seconds) for seconds, _ in sides)
            header("Median, ms", "The service", "The library", "Difference")
            row("One client", served, direct, served - direct)

            context = multiprocessing.get_context("spawn")
            stop, commits = context.Event(), context.Value("i")
            context.Process(target=write, args=(folder, stop, commits), daemon=True).start()
            header("Requests so far", "Commits so far", "Requests a second", "The server's memory, MB")
            for turn in range(1, ROUNDS + 1):
                seconds, _ = timed(crowd, connect, queries, expected)
                row(turn * REQUESTS // ROUNDS, commits.value, REQUESTS / ROUNDS / seconds, megabytes(server))
            stop.set()

            stop, long_text = context.Event(), " ".join(read_texts(options.data, "bbcsport")[:40])
            (others := context.Process(target=misbehave, args=(int(port), long_text, stop))).start()
            time.sleep(5)
            seconds = [timed(lambda query=query: ask(connect(), query))[0] for query in queries]
            stop.set()
            others.join()
            assert others.exitcode == 0
            header("An ordinary query, ms", "Median", "Slowest", "The server's memory, MB")
            row("Beside bad clients", 1000 * np.median(seconds), 1000 * max(seconds), megabytes(server))
        finally:
            server.terminate()


if __name__ == "__main__":
    main(arguments(__doc__, work=True))
