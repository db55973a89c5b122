"""Live posts over a WebSocket: Bluesky's Jetstream, in both wire formats, and Mastodon's streaming API."""

import logging
import random
import time
from collections.abc import Iterator
from contextlib import suppress
from typing import Any
from urllib.parse import parse_qsl, urlencode, urlsplit

from websockets.exceptions import InvalidStatus, InvalidURI, WebSocketException
from websockets.sync.client import ClientConnection, connect
from websockets.typing import Subprotocol

from state.errors import TmrwError
from stream.formats.json_values import parse
from stream.formats.messages import read_messages
from stream.formats.networks import BLUESKY_POST
from stream.formats.options import ReadOptions
from stream.posts import MAX_RECORD_CHARACTERS, Batch
from stream.sources.base import OneWay, Positions, Prefetcher, Source
from stream.sources.jetstream import Cursor

log = logging.getLogger(__name__)

JETSTREAM = "wss://jetstream.us-east.bsky.network/xrpc/network.bsky.jetstream.subscribeEvents"
PING_SECONDS = 10.0  # A server that misses a ping by as much again is dropped.
SILENCE_SECONDS = 30.0  # So is a Jetstream that sends nothing for this long.
_GATHER_SECONDS = 0.1
_MAX_BACKOFF = 30.0
_ACCEPTED_SECONDS = 5.0
_FIRST_ATTEMPTS = 4
# After a good connection, how many refusals in a row end the job. A proxy may give a few during a deployment.
_MAX_REFUSALS = {401: 3, 403: 3, 400: 10, 404: 10, 410: 10}


class _ErrorFrame(Exception):
    """What a server said was wrong, after it had accepted the connection."""

    def __init__(self, cause: str, status: int) -> None:
        self.cause, self.status = cause, status


class WebSocketSource(Source):
    is_endless = True

    def __init__(self, url: str, options: ReadOptions) -> None:
        try:
            self._url = urlsplit(JETSTREAM if url == "jetstream" else url)
            # A password that holds / ? or # ends the host early, and would be shown as part of the address.
            if self._url.netloc.endswith(":") or (self._url.port and "@" in self._url.path + self._url.fragment):
                raise ValueError
        except ValueError:
            raise TmrwError(
                "that WebSocket URL is malformed: write it as wss://HOST/PATH, and escape any password"
            ) from None
        self._options, self._query = options, parse_qsl(self._url.query)
        self.name = f"{self._url.scheme}://{self._url.netloc.rpartition('@')[2]}{self._url.path}"
        self._is_v2 = self._url.path.endswith(".subscribeEvents")
        self._is_jetstream = self._is_v2 or self._url.path.endswith("/subscribe")
        self._one_way = OneWay()
        collections = "collections" if self._is_v2 else "wantedCollections"
        if self._is_jetstream and collections not in dict(self._query):
            self._query.append((collections, BLUESKY_POST))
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

    def _batches(self, saved: str | None) -> Iterator[Batch]:
        cursor = Cursor(self.name, int(saved or 0))
        failures, refusals, has_connected, has_worked, can_resume = 0, 0, False, False, True
        while True:
            try:
                with self._connect(cursor.at if can_resume else 0) as socket:
                    if not can_resume:
                        log.warning("%s no longer has the saved cursor: going on from now, with a gap", self.name)
                    cursor.resume()
                    has_connected, can_resume, opened = True, True, time.monotonic()
                    for frames in self._frames(socket):
                        batch, problem = self._read(frames, cursor)
                        if cursor.at != int(saved or 0):
                            batch.moves[self._key], saved = (saved, str(cursor.at)), str(cursor.at)
                        failures = 0 if batch.texts else failures
                        # Mastodon accepts the connection first, and only then refuses the stream.
                        if batch.records or (not problem and time.monotonic() > opened + _ACCEPTED_SECONDS):
                            has_worked, refusals = True, 0
                        yield batch
                        if problem:
                            raise problem
            except (OSError, WebSocketException, _ErrorFrame) as error:
                cause, status = _cause_of(error)
                # The saved cursor is kept until a connection without it works, since a 400 may have another cause.
                if status in (400, 410) and self._is_jetstream and cursor.at and can_resume:
                    can_resume = False
                    time.sleep(_GATHER_SECONDS)
                    continue
                is_refused = isinstance(error, InvalidURI) or status in _MAX_REFUSALS
                failures, refusals, can_resume = failures + 1, refusals + 1 if is_refused else 0, True
                is_hopeless = refusals >= _MAX_REFUSALS.get(status, 1)
                if (
                    is_hopeless
                    or (not has_worked and is_refused)
                    or (not has_connected and failures >= _FIRST_ATTEMPTS)
                ):
                    yield Batch(wants_save=True)  # Mastodon's posts cannot be read again.
                    raise TmrwError(
                        f"cannot connect to {self.name} ({cause}): check the address and any token"
                    ) from None
                delay = min(_MAX_BACKOFF, 0.25 * 2 ** min(failures, 8)) * random.uniform(0.5, 1)
                log.warning("lost %s (%s): trying again in %.1f s", self.name, cause, delay)
                time.sleep(delay)
                yield Batch()

    def _read(self, frames: list[str | bytes], cursor: Cursor) -> tuple[Batch, _ErrorFrame | None]:
        fresh, resent, problem = list[str | bytes](), list[str | bytes](), None
        for frame in frames:
            event = _event_in(frame)
            if event.get("error") and event.keys() <= {"$type", "error", "message", "status"}:
                problem = self._problem_in(event)
            elif not self._is_jetstream:
                fresh.append(frame)
            elif cursor.advance(event):
                (resent if cursor.is_resent(event) else fresh).append(frame)
        batch = read_messages(fresh, self._options)
        for frame in resent:
            batch.skips.append((len(batch.records), "resync"))
            batch.records.append(frame if isinstance(frame, str) else frame.decode())
        return batch, problem

    def _problem_in(self, event: dict[str, Any]) -> _ErrorFrame:
        cause = ": ".join(str(event[name]) for name in ("error", "message") if event.get(name))
        for secret in (self._url.password, *(value for name, value in self._query if "token" in name.lower())):
            cause = cause.replace(secret, "***") if secret else cause
        status = event.get("status")
        if not isinstance(status, int):
            # Jetstream's errors pass, unless they are about the cursor. Mastodon's refuse the stream.
            status = 400 if "Cursor" in str(event["error"]) or not self._is_jetstream else 0
        return _ErrorFrame(repr(cause[:200]), status)

    def _connect(self, cursor: int) -> ClientConnection:
        query = self._query
        if cursor:
            query = [*(pair for pair in query if pair[0] != "cursor"), ("cursor", str(cursor))]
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


def _event_in(frame: str | bytes) -> dict[str, Any]:
    with suppress(ValueError, RecursionError):
        if isinstance(event := parse(frame if isinstance(frame, str) else frame.decode()), dict):
            return event
    return {}


def _cause_of(error: Exception) -> tuple[str, int]:
    """In words that hold no secret, and as an HTTP status or 0."""
    if isinstance(error, _ErrorFrame):
        return error.cause, error.status
    if isinstance(error, InvalidStatus):
        return f"HTTP {error.response.status_code}", error.response.status_code
    return getattr(error, "strerror", None) or type(error).__name__, 0
