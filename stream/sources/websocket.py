"""Live posts over a WebSocket: Bluesky's Jetstream, in both wire formats, and Mastodon's streaming API."""

import logging
import random
import time
from collections.abc import Iterator
from contextlib import suppress
from urllib.parse import parse_qsl, urlencode, urlsplit

from websockets.exceptions import InvalidStatus, InvalidURI, WebSocketException
from websockets.sync.client import ClientConnection, connect
from websockets.typing import Subprotocol

from state.errors import TmrwError
from stream.formats import json_posts
from stream.formats.messages import read_messages
from stream.formats.options import ReadOptions
from stream.posts import MAX_RECORD_CHARACTERS, Batch
from stream.sources.base import OneWay, Positions, Prefetcher, Source

log = logging.getLogger(__name__)

JETSTREAM = "wss://jetstream.us-east.bsky.network/xrpc/network.bsky.jetstream.subscribeEvents"
PING_SECONDS = 10.0  # A server that misses a ping by as much again is dropped.
SILENCE_SECONDS = 30.0  # So is a Jetstream that sends nothing for this long.
_GATHER_SECONDS = 0.1
_MAX_BACKOFF = 30.0
_FIRST_ATTEMPTS = 4


class WebSocketSource(Source):
    is_endless = True

    def __init__(self, url: str, options: ReadOptions) -> None:
        try:
            self._url = urlsplit(JETSTREAM if url == "jetstream" else url)
        except ValueError:
            raise TmrwError("that WebSocket URL is malformed: write it as wss://HOST/PATH") from None
        self._options, self._query = options, parse_qsl(self._url.query)
        self.name = f"{self._url.scheme}://{self._url.netloc.rpartition('@')[2]}{self._url.path}"
        self._is_v2 = self._url.path.endswith(".subscribeEvents")
        self._is_jetstream = self._is_v2 or self._url.path.endswith("/subscribe")
        self._one_way = OneWay()
        collections = "collections" if self._is_v2 else "wantedCollections"
        if self._is_jetstream and collections not in dict(self._query):
            self._query.append((collections, json_posts.BLUESKY_POST))
        self._key = f"cursor:{self.name}"
        self._prefetcher: Prefetcher | None = None

    def seek(self, positions: Positions) -> None:
        self._one_way.seek(positions)
        if self._is_jetstream or not self._prefetcher:
            self.close()
            self._prefetcher = Prefetcher(lambda: self._batches(positions.get(self._key)), depth=600)

    def read(self) -> Batch | None:
        assert self._prefetcher
        return self._one_way.mark(self._prefetcher.get())

    def close(self) -> None:
        if self._prefetcher:
            self._prefetcher.stopped.set()

    def _batches(self, cursor: str | None) -> Iterator[Batch]:
        failures, has_connected = 0, False
        while True:
            try:
                with self._connect(cursor) as socket:
                    has_connected, seen_until = True, int(cursor or 0)
                    for frames in self._frames(socket):
                        # A server replays from the cursor itself, or from a little before it.
                        marked = [(frame, _cursor_of(frame) if self._is_jetstream else None) for frame in frames]
                        fresh = [(frame, mark) for frame, mark in marked if mark is None or mark > seen_until]
                        batch = read_messages([frame for frame, _ in fresh], self._options)
                        latest = max((mark or 0 for _, mark in fresh), default=0)
                        if latest > int(cursor or 0):
                            batch.moves[self._key], cursor = (cursor, str(latest)), str(latest)
                        failures = 0 if batch.texts else failures
                        yield batch
            except (OSError, WebSocketException) as error:
                status = error.response.status_code if isinstance(error, InvalidStatus) else 0
                cause = f"HTTP {status}" if status else getattr(error, "strerror", None) or type(error).__name__
                if status in (400, 410) and cursor and int(cursor):
                    log.warning("%s no longer has the saved cursor: going on from now, with a gap", self.name)
                    yield Batch(moves={self._key: (cursor, "0")})
                    cursor = "0"
                    continue
                failures += 1
                is_refused = isinstance(error, InvalidURI) or status in (400, 401, 403, 404)
                if not has_connected and (is_refused or failures >= _FIRST_ATTEMPTS):
                    raise TmrwError(
                        f"cannot connect to {self.name} ({cause}): check the address and any token"
                    ) from None
                delay = min(_MAX_BACKOFF, 0.25 * 2 ** min(failures, 8)) * random.uniform(0.5, 1)
                log.warning("lost %s (%s): trying again in %.1f s", self.name, cause, delay)
                time.sleep(delay)
                yield Batch()

    def _connect(self, cursor: str | None) -> ClientConnection:
        query = self._query
        if cursor and int(cursor):
            query = [*(pair for pair in query if pair[0] != "cursor"), ("cursor", cursor)]
        return connect(
            self._url._replace(query=urlencode(query)).geturl(),
            subprotocols=[Subprotocol("xrpc.v1.json")] if self._is_v2 else None,
            max_size=MAX_RECORD_CHARACTERS,
            ping_interval=PING_SECONDS,
            ping_timeout=PING_SECONDS,
            close_timeout=1,
        )

    def _frames(self, socket: ClientConnection) -> Iterator[list[str | bytes]]:
        heard = time.monotonic()
        while not self._is_jetstream or time.monotonic() < heard + SILENCE_SECONDS:
            frames, deadline = [], time.monotonic() + _GATHER_SECONDS
            try:
                while (left := deadline - time.monotonic()) > 0:
                    frames.append(socket.recv(left))
            except TimeoutError:
                pass
            except WebSocketException:
                yield frames
                raise
            yield frames
            heard = time.monotonic() if frames else heard
        raise TimeoutError


def _cursor_of(frame: str | bytes) -> int | None:
    with suppress(ValueError, RecursionError, LookupError, TypeError, OverflowError):
        event = json_posts.parse(frame if isinstance(frame, str) else frame.decode())
        return int(event["time_us"] if "time_us" in event else event["payload"]["seq"])
    return None
