"""Drops clients that stall. uvicorn limits only the wait between requests, not the time that one takes to arrive."""

import asyncio
from http import HTTPStatus

from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol

from stream.server.bodies import problem_response

STALL_SECONDS = 15.0
_MIN_BYTES_PER_SECOND = 1000  # Or a client could keep its connection for ever by sending a byte now and then.
_MAX_HEAD_BYTES = 1_000_000


class Connection(HttpToolsProtocol):
    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        super().connection_made(transport)
        self._head_bytes: int | None = None  # Of the request line and the headers, while they arrive.
        self._deadline = self.loop.time() + STALL_SECONDS
        self._timer = self.loop.call_later(STALL_SECONDS / 10, self._check)

    def connection_lost(self, exc: Exception | None) -> None:
        self._timer.cancel()
        super().connection_lost(exc)

    def on_message_begin(self) -> None:
        super().on_message_begin()
        self._head_bytes, self._deadline = 0, self.loop.time() + STALL_SECONDS

    def on_headers_complete(self) -> None:
        self._head_bytes = None
        super().on_headers_complete()

    def data_received(self, data: bytes | memoryview) -> None:
        self._deadline = min(self._deadline + len(data) / _MIN_BYTES_PER_SECOND, self.loop.time() + STALL_SECONDS)
        super().data_received(data)
        if self._head_bytes is not None:
            self._head_bytes += len(data)
            if self._head_bytes > _MAX_HEAD_BYTES:
                self._refuse(HTTPStatus.REQUEST_HEADER_FIELDS_TOO_LARGE, "the headers are too large")

    def _check(self) -> None:
        is_open = self.cycle is not None and not self.cycle.response_complete
        is_servers_turn = is_open and (self.flow.read_paused or not self.cycle.more_body)
        if is_servers_turn:
            self._deadline = self.loop.time() + STALL_SECONDS
        if self.loop.time() < self._deadline:
            self._timer = self.loop.call_later(STALL_SECONDS / 10, self._check)
        elif is_open or self._head_bytes is not None:
            self._refuse(HTTPStatus.REQUEST_TIMEOUT, "the request stalled before it was whole")
        else:
            self.transport.close()

    def _refuse(self, status: HTTPStatus, cause: str) -> None:
        if not self.transport.is_closing():
            response = problem_response(cause, status, {"connection": "close"})
            headers = b"".join(b"%b: %b\r\n" % header for header in response.raw_headers)
            self.transport.write(
                b"HTTP/1.1 %d %b\r\n%b\r\n%b" % (status, status.phrase.encode(), headers, bytes(response.body))
            )
            self.transport.close()
