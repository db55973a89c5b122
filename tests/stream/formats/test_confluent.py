import base64
import io
import json
import threading
from datetime import UTC, datetime
from http.server import BaseHTTPRequestHandler, HTTPServer

import fastavro
import pytest

from state.errors import TmrwError
from stream.formats import confluent, times
from stream.formats.messages import read_messages
from stream.formats.options import ReadOptions
from stream.kafka.connection import Cluster
from tests.harness import tmrw

USER = {"type": "record", "name": "User", "fields": [{"name": "id", "type": "long"}]}
POST = {
    "type": "record",
    "name": "Post",
    "fields": [
        {"name": "text", "type": ["null", "string"]},
        {"name": "created_at", "type": {"type": "long", "logicalType": "timestamp-millis"}},
        {"name": "user", "type": "User"},
    ],
}
ENTRIES = {
    "/schemas/ids/7": {"schema": json.dumps(POST), "references": [{"name": "User", "subject": "a/b", "version": 2}]},
    "/subjects/a%2Fb/versions/2": {"schema": json.dumps(USER)},
    "/schemas/ids/8": {"schema": 'syntax = "proto3";', "schemaType": "PROTOBUF"},
}
MOMENT = datetime(2019, 3, 5, 9, 15, tzinfo=UTC)


def framed(number, body):
    return b"\0" + number.to_bytes(4) + body


def avro(text):
    named, buffer = {}, io.BytesIO()
    fastavro.parse_schema(USER, named)
    record = {"text": text, "created_at": MOMENT, "user": {"id": 5}}
    fastavro.schemaless_writer(buffer, fastavro.parse_schema(POST, named), record)
    return framed(7, buffer.getvalue())


@pytest.fixture
def registry(monkeypatch):
    """A mock of the registry's REST API, which wants a password and fails its first request."""
    monkeypatch.setattr(confluent, "RETRY_SECONDS", (0,))

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            server.asked.append(self.path)
            status = 503 if len(server.asked) == 1 else 200 if self.path in ENTRIES else 404
            if self.headers["Authorization"] != "Basic " + base64.b64encode(b"key:se/cret").decode():
                status = 401
            self.send_response(status)
            self.end_headers()
            self.wfile.write(json.dumps(ENTRIES[self.path] if status == 200 else {"error_code": 40403}).encode())

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.asked, server.url = [], f"http://key:se%2Fcret@127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield server
        server.shutdown()


def test_json_needs_no_registry():
    batch = read_messages([framed(3, b'{"text": "hi"}'), b"plain", None, avro("lost")], ReadOptions())
    assert batch.texts == ["hi", "plain"] and batch.skipped() == {"null": 1, "undecodable": 1}


def test_avro_is_read_by_its_schema(registry):
    values = [
        avro("hi"),
        avro(None),
        avro("ho"),
        avro("cut")[:8],
        framed(8, b"\0\1"),
        framed(9, b"\1"),
        framed(9, b"\2"),
    ]
    batch = read_messages(values, ReadOptions(schema_registry=registry.url))
    assert batch.texts == ["hi", "ho"] and batch.skipped() == {"null": 1, "undecodable": 4}
    assert times.seconds(batch.times[0]) == MOMENT.timestamp() and batch.authors == ["5", "5"]
    assert len(registry.asked) == 1 + len(ENTRIES) + 1


def test_no_post_is_passed_over_for_want_of_a_registry(registry):
    with pytest.raises(TmrwError, match="give --schema-registry"):
        read_messages([avro("hi")] * 50, ReadOptions())
    for url, cause in ((registry.url.replace("se%2F", "wrong"), "HTTP 401"), ("key:secret@host", "write --schema")):
        with pytest.raises(TmrwError, match=cause) as error:
            read_messages([avro("hi")], ReadOptions(schema_registry=url))
        assert "cret" not in str(error.value)


def test_a_topic_of_avro(registry, topic, tmp_path):
    cluster = Cluster.parse(topic)
    cluster.create_topic(cluster.topic, 1)
    producer = cluster.producer()
    for text in ("thx", None, "ppl"):
        producer.send(cluster.topic, avro(text))
    producer.close()
    tmrw("normalize", topic, "--exit-at-end", "--schema-registry", registry.url, "--to", tmp_path / "out.jsonl")
    records = map(json.loads, (tmp_path / "out.jsonl").read_text().splitlines())
    assert [(record["user"]["id"], record.get("normalized")) for record in records] == [
        (5, "thanks"),
        (5, None),
        (5, "people"),
    ]
