"""Real Redis servers that trade places, and a link that is slow."""

import socket
import threading
import time
from contextlib import AbstractContextManager, ExitStack, suppress

import pytest
import redis

from deploy import servers
from state.errors import StoreUnavailable
from state.model import Model
from state.storage import redis as redis_store
from stream.learning import lifecycle
from tests.harness import Server, eventually


class Endpoint(AbstractContextManager):
    """A managed service's one address: new connections go to `port`, and old ones stay where they are."""

    def __init__(self, port, pause=0):
        self.port, self._pause, self._listener = port, pause, socket.create_server(("127.0.0.1", 0))
        self.url = f"redis://127.0.0.1:{self._listener.getsockname()[1]}"
        threading.Thread(target=self._accept, daemon=True).start()

    def _accept(self):
        with suppress(OSError):
            while True:
                near, far = self._listener.accept()[0], socket.create_connection(("127.0.0.1", self.port))
                for ends in ((near, far), (far, near)):
                    threading.Thread(target=self._pump, args=ends, daemon=True).start()

    def _pump(self, source, target):
        with suppress(OSError), source:
            while data := source.recv(1 << 16):
                target.sendall(data)
                time.sleep(self._pause)

    def __exit__(self, *_):
        self._listener.close()


@pytest.fixture
def pair(need, tmp_path_factory):
    """The ports of a primary and of its replica."""
    with ExitStack() as stack:
        both = [stack.enter_context(Server(servers.start_redis, tmp_path_factory.mktemp("redis"))) for _ in range(2)]
        options = ("--requirepass", "/hunter2", "--masterauth", "/hunter2", "--repl-diskless-sync-delay", "0")
        need(both[0].start, *options)
        both[1].start(*options, "--replicaof", "127.0.0.1", str(both[0].port))
        eventually(lambda: client(both[1].port).info()["master_link_status"] == "up")
        yield [server.port for server in both]


def client(port):
    return redis.Redis("127.0.0.1", port, password="/hunter2")


def count_one(model):
    with model.change() as change:
        blob = change.stage("rows", b"rows")

        def add(manifest):
            manifest.log.append(blob)

        return len(change.apply(add).log)


def test_writes_follow_an_address_to_the_new_primary(pair, monkeypatch):
    monkeypatch.setenv("TMRW_REDIS_PASSWORD", "/hunter2")
    with Endpoint(pair[0]) as endpoint:
        writer, updater, reader = (Model(endpoint.url) for _ in range(3))
        lifecycle.prepare(writer, from_scratch=True)
        assert updater.exists() and reader.exists()
        eventually(lambda: client(pair[1]).exists("tmrw:manifest"))
        client(pair[1]).replicaof("no", "one")
        client(pair[0]).replicaof("127.0.0.1", servers.free_port())  # Demoted, and cut off from the new primary.
        with pytest.raises(StoreUnavailable, match="read-only replica"):
            count_one(Model(endpoint.url))
        endpoint.port = pair[1]
        lifecycle.prepare(updater, from_scratch=True, clusters=7)
        assert count_one(writer) == 1 and writer.manifest().settings.clusters == 7
        assert reader.manifest().log == []
        monkeypatch.setattr(redis_store, "_RECONNECT_SECONDS", 0)
        assert len(reader.manifest().log) == 1


def test_sentinel_names_the_new_primary(pair, tmp_path):
    with Server(servers.start_sentinel, tmp_path) as sentinel:
        watch = (f"sentinel monitor words 127.0.0.1 {pair[0]} 1", "sentinel auth-pass words /hunter2")
        sentinel.start(*watch, "sentinel down-after-milliseconds words 500", "requirepass hunter3")
        hosts = f"127.0.0.1:{servers.free_port()},127.0.0.1:{sentinel.port}"
        url = f"redis+sentinel://:/hunter2@{hosts}/words/2?sentinel_password=hunter3"
        model = Model(url)
        lifecycle.prepare(model, from_scratch=True)
        assert count_one(model) == 1 and model.store.location == f"redis+sentinel://{hosts}/words/2"
        for wrong in (url.replace("words", "wrods"), url.replace("hunter3", "hunter4")):
            with pytest.raises(StoreUnavailable, match="names a primary") as error:
                Model(wrong).exists()
            assert "hunter" not in str(error.value)

        asked = redis.Redis("127.0.0.1", sentinel.port, password="hunter3")
        eventually(lambda: [r for r in asked.sentinel_slaves("words") if r["master-link-status"] == "ok"])
        client(pair[0]).shutdown()

        def is_written():
            with suppress(StoreUnavailable):
                return count_one(model)

        assert eventually(is_written) == 2


def test_a_slow_link_is_no_outage(redis_server, monkeypatch):
    monkeypatch.setattr(redis_store, "_STAGED_SECONDS", 2)
    blob = bytes(40_000_000)
    with Endpoint(redis_server.port, pause=0.002) as link:
        model = Model(f"{link.url}?socket_timeout=1")
        lifecycle.prepare(model, from_scratch=True)
        with model.change() as change:
            blobs = [change.stage("rows", blob)]
            for _ in range(5):
                time.sleep(0.5)
                blobs.append(change.stage("rows", b"rows"))
            change.apply(lambda manifest: manifest.log.extend(blobs))
    direct = redis.Redis("127.0.0.1", redis_server.port)
    assert direct.strlen(f"tmrw:blob:{blobs[0]}") == len(blob) and {direct.ttl(key) for key in direct.scan_iter()} == {
        -1
    }
