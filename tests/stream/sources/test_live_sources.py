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
from stream.formats.options import ReadOptions
from stream.sources import websocket
from tests.harness import BRISK, EXACT, bigrams_of, eventually, posts_in, stored_bigrams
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
