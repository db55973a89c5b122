"""Jetstream and Mastodon, played by a WebSocket server on loopback that drops and stalls."""

import json
import threading
import time
from contextlib import closing, contextmanager, suppress
from urllib.parse import parse_qs, urlsplit

import pytest
from websockets.exceptions import ConnectionClosed
from websockets.sync.server import serve

from state.errors import TmrwError
from stream.formats.messages import read_messages
from stream.formats.options import ReadOptions
from stream.sources import websocket
from tests.harness import BRISK, EXACT, bigrams_of, eventually, posts_in, stored_bigrams, tmrw
from tests.topics import records_of

V1, V2 = "/subscribe", "/xrpc/network.bsky.jetstream.subscribeEvents"
TEXTS = [f"post n{number}x" for number in range(1, 31)]


@contextmanager
def playing(handler, **options):
    def quietly(socket):
        with suppress(ConnectionClosed):
            handler(socket)

    with serve(quietly, "127.0.0.1", 0, **options) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"ws://127.0.0.1:{server.socket.getsockname()[1]}"


class Jetstream:
    """Replays from the cursor itself. The first connection drops after ten posts, and the second stalls."""

    def __init__(self, available=30, is_flaky=True):
        self.available, self.is_flaky, self.queries = available, is_flaky, []

    def __call__(self, socket):
        url = urlsplit(socket.request.path)
        self.queries.append(parse_qs(url.query))
        first = int(self.queries[-1].get("cursor", [1])[0])
        last = min(self.available, 10 * len(self.queries)) if self.is_flaky else self.available
        for number in range(first, last + 1):
            commit = {"operation": "create", "collection": "app.bsky.feed.post", "record": {"text": TEXTS[number - 1]}}
            v2 = {"$type": "message", "payload": {"seq": number, **commit}}
            socket.send(
                json.dumps(
                    v2 if url.path == V2 else {"did": "d", "time_us": number, "kind": "commit", "commit": commit}
                )
            )
        if len(self.queries) > 1 or not self.is_flaky:
            socket.recv()


def read(url, count):
    texts, deadline = [], time.monotonic() + 30
    with closing(websocket.WebSocketSource(url, ReadOptions())) as source:
        for batch in source.batches(threading.Event()):
            texts += batch.texts
            if len(texts) >= count or time.monotonic() > deadline:
                return texts


@pytest.mark.parametrize(("path", "filter_name"), [(V1, "wantedCollections"), (V2, "collections")])
def test_jetstream_resumes_after_a_drop_and_a_stall(monkeypatch, path, filter_name):
    monkeypatch.setattr(websocket, "SILENCE_SECONDS", 0.5)
    jetstream = Jetstream()
    with playing(jetstream, subprotocols=["xrpc.v1.json"] if path == V2 else None) as address:
        assert read(address + path, 30) == TEXTS
    assert [query.get("cursor") for query in jetstream.queries[:3]] == [None, ["10"], ["20"]]
    assert jetstream.queries[0][filter_name] == ["app.bsky.feed.post"]


def test_a_learner_keeps_its_cursor_over_a_restart(processes, tmp_path):
    jetstream = Jetstream(is_flaky=False)
    with playing(jetstream) as address:
        for jetstream.available in (12, 30):
            learner = processes.start("learn", address + V1, "--model", tmp_path / "model", *EXACT, *BRISK)
            eventually(lambda: posts_in(tmp_path / "model") >= jetstream.available)
            learner.terminate()
            assert learner.wait(10) == 0
    assert stored_bigrams(tmp_path / "model") == bigrams_of(TEXTS)


def test_mastodon_is_produced_to_kafka_without_showing_its_token(processes, topic):
    connections = []

    def mastodon(socket):
        connections.append(socket.request.path)
        status = json.dumps({"account": {}, "content": f"<p>toot {len(connections)}</p>"})
        for event, payload in (("delete", "1"), ("status.update", status), ("update", status)):
            socket.send(json.dumps({"stream": ["public"], "event": event, "payload": payload}))
        if len(connections) > 1:
            socket.recv()

    with playing(mastodon) as address:
        path = "/api/v1/streaming?stream=public&access_token=hunter2"
        producer = processes.start("produce", address + path, topic, "--partitions", 1, "--metrics-port", 0)
        eventually(lambda: len(connections) == 2 and len(records_of(topic)) == 2)
        producer.terminate()
        assert producer.wait(10) == 0 and "hunter2" not in producer.output() and connections == [path] * 2
    assert [json.loads(record.value)["text"] for record in records_of(topic)] == ["toot 1", "toot 2"]


def test_a_refused_token_ends_with_a_clear_line():
    refusing = playing(print, process_request=lambda socket, request: socket.respond(401, "no"))
    with refusing as address, pytest.raises(TmrwError, match=r"HTTP 401.*token"):
        read(f"{address}/api/v1/streaming?access_token=hunter2", 1)


def tid(seconds):
    number = int(seconds * 1e6) << 10
    return "".join("234567abcdefghijklmnopqrstuvwxyz"[number >> shift & 31] for shift in range(60, -1, -5))


def event(path, mark, text, **more):
    commit = {"operation": "create", "collection": "app.bsky.feed.post", "record": {"text": text}}
    v1 = {"did": "d", "time_us": mark, "kind": "commit", "commit": commit}
    return json.dumps(
        {"$type": "message", "payload": {"seq": mark, "did": "d", **commit, **more}} if path == V2 else v1
    )


@contextmanager
def scripted(*connections, path=V2):
    """Each connection gets its frames and is closed, but for the last. An HTTP status refuses it."""
    cursors = []

    def check(socket, request):
        cursors.append(parse_qs(urlsplit(request.path).query).get("cursor", [None])[0])
        socket.script = connections[min(len(cursors), len(connections)) - 1]
        return socket.respond(socket.script, "no") if isinstance(socket.script, int) else None

    def play(socket):
        for frame in socket.script:
            socket.send(frame)
        if socket.script is connections[-1]:
            socket.recv()

    with playing(play, process_request=check, subprotocols=["xrpc.v1.json"] if path == V2 else None) as address:
        yield address + path, cursors


@pytest.mark.parametrize(("path", "high", "low"), [(V2, 9000, 7), (V1, 1_800_000_000_000_000, 1_799_999_000_000_000)])
def test_a_jetstream_whose_sequence_goes_back_is_followed(path, high, low, caplog):
    first, rebuilt = [event(path, high, "a")], [event(path, low, "b"), event(path, low + 1, "c")]
    with scripted(first, rebuilt, [rebuilt[1], event(path, low + 2, "d")], path=path) as (url, cursors):
        assert read(url, 4) == ["a", "b", "c", "d"]
    assert cursors == [None, str(high), str(low + 1)] and "went back" in caplog.text


def test_a_resync_sends_no_old_post_as_new():
    now = time.time()

    def post(mark, text, created, committed):
        return event(V2, mark, text, rkey=tid(now - created), rev=tid(now - committed), time=now)

    frames = [
        post(1, "live", 61, 60),
        post(2, "last year's, with no word of the resync", 3e7, 60),
        json.dumps({"$type": "message", "payload": {"seq": 4, "did": "d", "sync": {"rev": tid(now - 60)}}}),
        post(5, "live", 61, 60),
        post(6, "new", 1, 0),
    ]
    with scripted(frames) as (url, _):
        assert read(url, 2) == ["live", "new"]
    archived = read_messages([*frames[:2], post(3, "a silent account's last", 3e7, 3e7)], ReadOptions())
    assert [round(now - moment) for moment in archived.times] == [0, 3e7, 3e7]


def test_a_cursor_is_given_up_only_if_that_helps():
    first, last = [event(V2, 5, "a")], [event(V2, 5, "a"), event(V2, 6, "b")]
    with scripted(first, 400, 400, last) as (url, cursors):
        assert read(url, 2) == ["a", "b"] and cursors == [None, "5", None, "5"]
    with scripted(first, 400, last[1:]) as (url, cursors):
        assert read(url, 2) == ["a", "b"] and cursors == [None, "5", None]


def test_a_passing_error_frame_is_told_and_outlasted(caplog):
    slow = json.dumps({"$type": "error", "error": "ConsumerTooSlow", "message": "read faster"})
    with scripted([event(V2, 1, "a"), slow], [event(V2, 2, "b")]) as (url, _):
        assert read(url, 2) == ["a", "b"] and "ConsumerTooSlow: read faster" in caplog.text


def test_a_refused_stream_ends_with_the_servers_own_words():
    refusal = json.dumps({"error": "Token hunter2 lacks the scope", "status": 401})
    refusing = scripted([refusal], path="/api/v1/streaming?access_token=hunter2")
    with refusing as (url, _), pytest.raises(TmrwError, match=r"Token \*\*\* lacks the scope"):
        read(url, 1)


def test_a_token_that_is_revoked_later_ends_the_learner_with_its_posts_saved(tmp_path):
    toot = json.dumps({"event": "update", "payload": json.dumps({"account": {}, "content": "<p>a toot</p>"})})
    with scripted([toot], 401, path="/api/v1/streaming?access_token=hunter2") as (url, _):
        learn = ("learn", url, "--model", tmp_path, "--commit-every", 999, "--metrics-port", 0, *EXACT)
        assert "HTTP 401" in tmrw(*learn, fails=True) and posts_in(tmp_path) == 1
