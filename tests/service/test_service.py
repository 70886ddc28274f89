"""The service's answers and its guards."""

import json
import shutil
import signal
import socket
import threading
from concurrent.futures import ThreadPoolExecutor
from datetime import date
from urllib.parse import urlsplit

import httpx
import pytest
from fastapi.testclient import TestClient

import wordmover as wm
from wordmover import service
from wordmover._cli import main
from wordmover.service import _app, _schema

TEXTS = ["A dog jumps a gate", "The puppy sleeps", "Shares fell sharply", "A dog jumps \ud800 a fence"]
JSON = {"Content-Type": "application/json"}


@pytest.fixture(scope="module", autouse=True)
def warm():
    """Once is enough for all the applications of this process."""
    wm.warm_up()
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(_app, "warm_up", lambda: None)
        yield


@pytest.fixture(scope="module")
def index():
    columns = {"kind": ["pet", "pet", "money", "pet"], "day": [date(2024, 1, day) for day in (1, 2, 3, 4)]}
    return wm.Index.build(TEXTS, wm.Mover(threads=2), ids=[2**60 + 1, 2, 3, 4], columns=columns)


def client_of(index, address="http://localhost", **options):
    return TestClient(service.create_app(index, **options), base_url=address)


@pytest.fixture(scope="module")
def client(index):
    with client_of(index) as client:
        yield client


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"k": 2},
        {"k": None, "max_distance": 0.5},
        {"where": {"kind": ["money"]}},
        {"where": ["day>=2024-01-02"]},
        {"one_per": "kind"},
        {"rerank": 3, "k": 2},
        {"phrase": "DOG jumps"},
    ],
)
def test_a_search_gives_the_library_s_hits(client, index, options):
    answer = client.post("/search", json={"query": "a puppy leaps", **options}).json()
    hits = index.search("a puppy leaps", **options)
    assert hits
    assert answer == {
        "hits": [
            each._asdict() | {"columns": each.columns | {"day": str(each.columns["day"])}} for each in hits
        ],
        "warnings": [],
    }


def test_hits_can_carry_their_passage_and_their_words(client, index):
    asked = {"query": "puppy leaps", "k": 1, "where": ["day=2024-01-01"], "passage": True, "explain": True}
    answer = client.post("/search", json=asked).json()
    (hit,) = answer["hits"]
    assert [(each["text"], each["matches"]) for each in hit["passage"]["matches"]] == [
        ("dog", "puppy"),
        ("jumps", "leaps"),
    ]
    assert hit["moves"] == index.explain("puppy leaps", hit["id"]).to_dict()["moves"]
    assert _schema.SearchAnswer.model_validate(answer).model_dump() == answer


def test_compare_says_what_differs(client, index):
    answer = client.post("/compare", json={"a": "Take 2 tablets", "b": "Take 8 tablets"}).json()
    assert answer["distance"] == index.mover.distance("Take 2 tablets", "Take 8 tablets")
    assert [each["kind"] for each in answer["differences"]] == ["number"]
    assert _schema.CompareAnswer.model_validate(answer).model_dump() == answer
    assert client.post("/compare", json={"a": "", "b": "dog"}).json()["distance"] is None


def test_the_schema_lists_the_routes_and_no_page_loads_scripts_for_it(client):
    assert list(client.get("/openapi.json").json()["paths"]) == ["/search", "/compare", "/health"]
    assert client.get("/docs").status_code == client.get("/redoc").status_code == 404
    assert client.get("/health").json() == {"status": "ok"}


def test_each_answer_has_only_its_own_warnings(client):
    queries = ["dog", "...", "cat", "!!"] * 25
    with ThreadPoolExecutor(8) as pool:
        answers = pool.map(lambda query: client.post("/search", json={"query": query}).json(), queries)
    for query, answer in zip(queries, answers, strict=True):
        assert [repr(query) in each for each in answer["warnings"]] == [True] * (not query.isalpha())


@pytest.mark.parametrize(
    ("body", "status", "said"),
    [
        ({}, 422, "query: Field required"),
        ({"query": "dog", "filter": {}}, 422, "filter: Extra inputs"),
        ({"query": "dog " * 2501}, 422, "at most 10000 characters"),
        ({"query": "dog", "k": 1001}, 422, "k: Input should be less than or equal to 1000"),
        ({"query": "dog", "k": True}, 422, "k: "),
        ({"query": "dog", "k": 101, "passage": True}, 422, "at most 100"),
        ({"query": "dog " * 2500, "k": 11, "explain": True}, 422, "at most 10"),
        ({"query": "dog", "rerank": 101}, 422, "rerank: "),
        ({"query": "dog", "rerank": 5, "k": 101}, 422, "with rerank"),
        ({"query": "dog", "phrase": "?"}, 422, "needs a word"),
        ({"query": "dog", "max_distance": float("nan")}, 422, "max_distance"),
        ({"query": "dog", "where": {"colour": 1}}, 422, "no column 'colour'"),
        ({"query": "dog", "where": {"kind": {"$like": 1}}}, 422, "unknown operator"),
        ({"query": "dog", "where": ["nonsense"]}, 422, "nonsense"),
        ({"query": "dog", "where": ["kind=pet"] * 101}, 422, "at most 100"),
        ({"query": "dog", "one_per": "colour"}, 422, "'colour'"),
        ({"query": "dog " * 250_000}, 413, "1,000,000 bytes"),
        ('{"query": ', 422, "not valid JSON"),
        ("[" * 100_000, 400, "parsing the body"),
    ],
    ids=lambda value: str(value)[:40],
)
def test_bad_requests_are_refused_with_the_cause(client, body, status, said):
    answer = client.post("/search", content=body if isinstance(body, str) else json.dumps(body), headers=JSON)
    assert (answer.status_code, said in answer.json()["detail"]) == (status, True), answer.text
    assert len(answer.text) < 400


def test_a_body_of_unstated_length_and_one_of_another_type_are_refused(client):
    assert client.post("/search", content=iter([b" " * 600_000] * 2), headers=JSON).status_code == 413
    assert client.post("/search", data={"query": "dog"}).status_code == 415


def test_too_many_hits_within_a_distance_are_refused_and_not_cut(client, monkeypatch):
    monkeypatch.setattr(_schema, "HITS", 3)
    answer = client.post("/search", json={"query": "dog", "k": None, "max_distance": 2})
    assert (answer.status_code, answer.json()["detail"][:22]) == (422, "There are over 3 hits.")


@pytest.mark.parametrize(
    ("host", "status"),
    [
        ("localhost:8000", 200),
        ("127.0.0.1", 200),
        ("[::1]:80", 200),
        ("[::1]", 200),
        ("docs.test", 200),
        ("other.test", 400),
        ("localhost.other.test", 400),
        ("", 400),
    ],
)
def test_other_host_names_are_refused(index, host, status):
    client, headers = client_of(index, hosts=["Docs.test"]), {"Host": host}
    assert client.get("/", headers=headers).status_code == status
    assert client.post("/search", json={"query": "dog"}, headers=headers).status_code == status


def test_any_other_address_needs_a_token(index, folder, capsys):
    assert main(["serve", str(folder / "index"), "--host", "0.0.0.0"]) == 1
    assert "Give a secret with --token." in capsys.readouterr().err
    elsewhere = client_of(index, "http://docs.test")  # as under the user's own server
    assert elsewhere.post("/search", json={"query": "dog"}, headers={"Host": "localhost"}).status_code == 403
    for options in {"token": ""}, {"hosts": "*"}, {"origins": ["*"]}:
        with pytest.raises(wm.OptionError, match="token="):
            service.create_app(index, **options)


@pytest.mark.parametrize(
    "route", ["/search", "/compare", "/page/hits", "/page/neighbour", "/page/explanation"]
)
def test_every_route_that_reads_texts_checks_the_token(index, route):
    client = client_of(index, "http://docs.test", token="secret", hosts="*")
    for header, status in ("", 401), ("Bearer wrong", 401), ("Basic secret", 401), ("bearer secret", 422):
        assert client.post(route, json={}, headers={"Authorization": header}).status_code == status
    assert client.get("/health").status_code == 200


def test_there_is_no_cors_unless_it_is_asked_for(client, index):
    def allowed(client, origin):
        headers = {"Origin": origin, "Access-Control-Request-Method": "POST"}
        answers = client.options("/search", headers=headers), client.post("/search", json={}, headers=headers)
        return [each.headers.get("access-control-allow-origin") for each in answers]

    assert allowed(client, "https://docs.test") == [None, None]
    asked = client_of(index, origins=["https://docs.test"])
    assert allowed(asked, "https://docs.test") == ["https://docs.test"] * 2
    assert allowed(asked, "https://other.test") == [None, None]


def test_requests_share_the_threads_and_a_full_queue_is_refused_at_once(monkeypatch):
    entered, release, workers = threading.Semaphore(0), threading.Event(), set()

    def words(text):
        if text == "slow":
            workers.add(threading.current_thread())
            entered.release()
            release.wait(60)
        return ["a"]

    index = wm.Index.build(["a"], wm.Mover({"a": [1.0, 0.0]}, tokenizer=words, threads=2))
    monkeypatch.setattr(_app, "OPEN_REQUESTS", 5)
    with client_of(index) as client, ThreadPoolExecutor(6) as pool:
        refused, answers = threading.Event(), []
        for _ in range(6):
            answers.append(pool.submit(client.post, "/search", json={"query": "slow"}))
            answers[-1].add_done_callback(lambda _: refused.set())
        assert all([entered.acquire(timeout=60), entered.acquire(timeout=60), refused.wait(60)])
        assert client.get("/health").status_code == 200
        release.set()
        assert sorted(each.result().status_code for each in answers) == [200] * 5 + [503]
        assert client.post("/search", json={"query": "a"}).status_code == 200
    assert len(workers) == 2


def test_a_failure_shows_no_path_and_is_logged(folder, caplog):
    client = client_of(wm.Index.open(folder / "index"))
    shutil.rmtree(folder / "index")
    for answer in client.get("/health"), client.post("/search", json={"query": "vpn"}):
        assert answer.status_code == 503
        assert "/" not in answer.text
    assert str(folder) in caplog.text


def test_the_command_sees_a_sync_and_finishes_its_requests_when_it_is_stopped(serving, folder):
    def files():
        return {path: path.read_bytes() for path in (folder / "index").iterdir() if path.is_file()}

    before = files()
    with serving() as (process, address):

        def best():
            answer = httpx.post(f"{address}/search", json={"query": "lunch menu"}, trust_env=False)
            return [hit["columns"]["document"] for hit in answer.json()["hits"][:1]]

        assert best() != ["canteen.txt"]
        assert files() == before
        (folder / "docs/canteen.txt").write_text("The lunch menu changes daily.")
        wm.Index.open(folder / "index").sync()
        assert best() == ["canteen.txt"]

        port, body = urlsplit(address).port, b'{"query": "lunch"}'
        with pytest.raises(OSError, match=f"Cannot listen on port {port}"):
            service.serve(wm.Index.open(folder / "index"), port=port)
        with socket.create_connection(("127.0.0.1", port)) as connection, connection.makefile("rb") as reply:
            connection.sendall(
                b"POST /search HTTP/1.1\r\nHost: localhost\r\nContent-Type: application/json\r\n"
                b"Expect: 100-continue\r\nContent-Length: %d\r\n\r\n" % len(body)
            )
            assert reply.readline().startswith(b"HTTP/1.1 100")  # the request is open
            process.send_signal(signal.SIGTERM)
            with pytest.raises(httpx.TransportError):  # noqa: PT012
                while True:
                    httpx.get(f"{address}/health", trust_env=False)
            connection.sendall(body)
            assert b"canteen.txt" in reply.read()
        assert process.communicate()[1] == ""
