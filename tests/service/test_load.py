"""Costly requests, clients that leave, and connections that never ask for anything."""

import json
import socket
import threading
from contextlib import ExitStack, contextmanager

import httpx
import pytest
import uvicorn

import wordmover as wm
from wordmover._support.scheduler import halt_flag
from wordmover.service import _app, _connections


@pytest.fixture
def slow():
    """A tokeniser that works on a text with "slow" until the work is stopped."""

    def words(text):
        if "slow" in text:
            words.has_begun.set()
            while not halt_flag()[0]:
                words.has_stopped.wait(0.01)
            words.has_stopped.set()
        return ["a"]

    words.has_begun, words.has_stopped = threading.Event(), threading.Event()
    return words


@pytest.fixture
def port(slow, monkeypatch):
    monkeypatch.setattr(_app, "warm_up", lambda: None)
    app = _app.create_app(wm.Index.build(["a"], wm.Mover({"a": [1.0, 0.0]}, tokenizer=slow, threads=1)))
    server = uvicorn.Server(uvicorn.Config(app, http=_connections.LimitedConnection, log_level="error"))
    with socket.create_server(("127.0.0.1", 0)) as listener:
        thread = threading.Thread(target=server.run, args=([listener],))
        thread.start()
        yield listener.getsockname()[1]
        server.should_exit = True
        thread.join()


@contextmanager
def sent(port, data):
    with socket.create_connection(("127.0.0.1", port), timeout=30) as connection:
        connection.sendall(data)
        yield connection


def ordinary(port):
    return httpx.post(
        f"http://127.0.0.1:{port}/search", json={"query": "a"}, trust_env=False, timeout=30
    ).status_code


def is_closed(connection):
    try:
        return connection.recv(1) == b""
    except ConnectionResetError:
        return True


def test_a_costly_request_holds_up_no_ordinary_one_and_stops_with_its_client(port, slow):
    body = json.dumps({"query": "slow " * 200}).encode()
    head = (
        b"POST /search HTTP/1.1\r\nHost: localhost\r\n"
        b"Content-Type: application/json\r\nContent-Length: %d\r\n\r\n"
    )
    with sent(port, head % len(body) + body):
        assert slow.has_begun.wait(30)
        assert ordinary(port) == 200
        assert not slow.has_stopped.is_set()
    assert slow.has_stopped.wait(30)


@pytest.mark.parametrize("data", [b"", b"POST /search HTTP/1.1\r\nHo"])
def test_a_connection_without_a_request_is_closed(port, monkeypatch, data):
    monkeypatch.setattr(_connections, "HEADER_SECONDS", 0.1)
    with sent(port, data) as connection:
        assert is_closed(connection)


def test_idle_connections_make_room_for_a_new_one(port, monkeypatch):
    monkeypatch.setattr(_connections, "CONNECTIONS", 5)
    monkeypatch.setattr(_connections, "HEADER_SECONDS", 600)
    with ExitStack() as stack:
        idle = [stack.enter_context(sent(port, b"GET / HT")) for _ in range(20)]
        assert ordinary(port) == 200
        assert all(map(is_closed, idle[:15]))
