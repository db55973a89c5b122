"""What large, slow and stalled requests may cost the others. The server runs in this process, to be watched."""

import gc
import socket
import threading
import weakref
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from pkgutil import resolve_name

import msgspec
import pytest

from normalizer.engine import Engine
from stream.server import bodies, connections, listening
from tests.harness import eventually, made_up_posts

UPLOAD = b"POST /v1/normalize HTTP/1.1\r\nHost: localhost\r\nContent-Length: %d\r\n\r\n"


@pytest.fixture
def client(serve, monkeypatch):
    monkeypatch.setattr(listening, "UNREAD_SECONDS", 1)
    return serve()


def connect(client):
    return closing(socket.create_connection(("127.0.0.1", client.base_url.port), 60))


def test_a_long_request_is_answered_as_the_library_answers_it(client, follower):
    texts = [*made_up_posts(6000), "2mrw " * 20_000, ""]
    expected = msgspec.to_builtins(follower.normalizer.normalize_many(texts, pin={"soup": "broth"}))
    answer = client.post("/v1/normalize", json={"texts": texts, "pin": {"soup": "broth"}}).json()
    assert answer == {"results": expected, "model_version": follower.normalizer.version}
    assert client.post("/v1/normalize", json={"text": texts[-2]}).json() == expected[-2]


def test_other_requests_are_answered_while_long_ones_are_at_work(client, monkeypatch):
    normalize, at_work, may_finish, sizes = Engine.normalize, threading.Event(), threading.Event(), []

    def held(self, texts, preferences):
        if texts[0].startswith("long"):
            sizes.append(sum(map(len, texts)))
            at_work.set()
            assert may_finish.wait(60)
        return normalize(self, texts, preferences)

    monkeypatch.setattr(Engine, "normalize", held)
    with ThreadPoolExecutor(4) as pool:
        long = [pool.submit(client.post, "/v1/normalize", json={"texts": ["long " * 100] * 1000}) for _ in range(4)]
        assert at_work.wait(60)
        for body in ({"text": "qzxv"}, {"texts": ["qzxw"], "threshold": 0.9}, {"texts": ["qzxy"] * 1000}):
            assert client.post("/v1/normalize", json=body).status_code == 200
        assert {client.get(path).status_code for path in ("/healthz", "/v1/status", "/v1/words/soup")} == {200}
        assert len(sizes) == 1
        may_finish.set()
        assert [len(answer.result().json()["results"]) for answer in long] == [1000] * 4
    assert max(sizes) < 60_000


@pytest.mark.parametrize("slow_step", ["watching.judge_spellings", "rules.PhraseIndex"])
def test_no_slow_step_holds_a_lock_that_a_short_request_needs(client, monkeypatch, slow_step):
    client.post("/v1/decisions", json={"action": "watch", "word": "Ozempic"})
    name, at_work, may_finish = f"normalizer.decisions.{slow_step}", threading.Event(), threading.Event()
    step = resolve_name(name)

    def held(*given):
        if not at_work.is_set():
            at_work.set()
            assert may_finish.wait(60)
        return step(*given)

    monkeypatch.setattr(name, held)
    with ThreadPoolExecutor(1) as pool:
        long = pool.submit(client.post, "/v1/normalize", json={"text": "vqzx " * 20_000, "pin": {"soup": "broth"}})
        assert at_work.wait(60)
        try:
            short = client.post("/v1/normalize", json={"text": "qzxv ozempik", "pin": {"rice": "corn"}}, timeout=30)
        finally:
            may_finish.set()
        assert short.json()["text"] == "qzxv Ozempic" and long.result().status_code == 200


@pytest.mark.parametrize("texts", [["u " * 50_000] * 20, ["u " * 100] * 10_000], ids=["long texts", "many texts"])
def test_an_answer_that_pins_blow_up_is_refused(client, texts):
    answer = client.post("/v1/normalize", json={"texts": texts, "pin": {"u": "y" * 200}})
    assert answer.status_code == 413 and "shorter pins" in answer.json()["error"]


@pytest.mark.parametrize(
    ("sent", "answer"),
    [(b"", b""), (b"POST /v1/norm", b"408"), (UPLOAD % 100 + b'{"text', b"408"), (UPLOAD % 9_000_000 + b"{", b"413")],
    ids=["silent", "in the head", "in the body", "after a refusal"],
)
def test_a_stalled_client_is_dropped(client, monkeypatch, sent, answer):
    monkeypatch.setattr(connections, "STALL_SECONDS", 0.5)
    with connect(client) as connection:
        connection.sendall(sent)
        assert connection.makefile("rb").read()[9:12] == answer


@pytest.mark.parametrize("piece", [b"a", b"a" * 100_000], ids=["a trickle", "a flood"])
def test_headers_that_never_end_are_dropped(client, monkeypatch, piece):
    monkeypatch.setattr(connections, "STALL_SECONDS", 0.5)
    with connect(client) as connection, pytest.raises(ConnectionError):
        connection.sendall(b"GET / HTTP/1.1\r\nHost: localhost\r\nCookie: ")
        eventually(lambda: connection.sendall(piece))


def test_a_slow_answer_is_no_stall(client, monkeypatch):
    monkeypatch.setattr(connections, "STALL_SECONDS", 0.5)
    normalize = Engine.normalize
    monkeypatch.setattr(Engine, "normalize", lambda *given: threading.Event().wait(1) or normalize(*given))
    assert client.post("/v1/normalize", json={"text": "soup " * 1000}).status_code == 200


def test_unfinished_uploads_and_unread_answers_hold_bounded_memory(client, monkeypatch):
    def status_of_large():
        return client.post("/v1/normalize", json={"text": " " * 100_000}).status_code

    monkeypatch.setattr(bodies, "_MAX_HELD_BYTES", 150_000)
    with connect(client) as upload:
        upload.sendall(UPLOAD % 8_000_000 + b" " * 60_000)
        eventually(lambda: status_of_large() == 503)
        assert client.post("/v1/normalize", json={"text": "soup"}).status_code == 200
    eventually(lambda: status_of_large() == 200)

    monkeypatch.setattr(bodies, "_MAX_HELD_BYTES", 5_000_000)
    body = msgspec.json.encode({"texts": ["u " * 100] * 400, "pin": {"u": "y" * 200}})
    with connect(client) as deaf:
        deaf.sendall(UPLOAD % len(body) + body)
        eventually(lambda: status_of_large() == 503)
        eventually(lambda: status_of_large() == 200)


def test_no_request_keeps_an_old_version_alive(client, follower):
    with ExitStack() as stack:
        client.post("/v1/decisions", json={"action": "watch", "word": "Ozempic"})
        gc.collect()
        gc.disable()
        stack.callback(gc.enable)
        old = [weakref.ref(follower.normalizer), weakref.ref(follower.normalizer.snapshot)]
        for word in ("tomorrow", "qzxqzx"):
            for path in (
                "new",
                "review",
                "watched",
                "entry",
                "neighbours",
                "map",
                "drift",
                "tree",
                "similarity",
                "status",
                f"words/{word}",
            ):
                for by in ("ppmi", "lsa"):
                    answer = client.get(f"/v1/{path}", params={"word": word, "a": word, "b": word, "by": by})
                    assert answer.status_code in (200, 404)
        for text in ("qzxv", "qzxw " * 1000, "u " * 50_000):
            for pin in ({}, {"u": "y" * 200}):
                assert client.post("/v1/normalize", json={"text": text, "pin": pin}).status_code in (200, 413)
        follower.load_now()
        eventually(lambda: not any(reference() for reference in old), 10)
