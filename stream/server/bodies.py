"""Reading the bodies of requests and writing those of answers, in bounded memory."""

import asyncio
from collections.abc import Mapping

import msgspec
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response
from starlette.types import Receive, Scope, Send

MAX_BODY_BYTES = 8_000_000
MAX_ANSWER_BYTES = 64_000_000
SMALL_BYTES = 64_000  # A body of up to this size is decoded on the event loop, and is never turned away as too many.
_MAX_HELD_BYTES = 256_000_000


class Problem(msgspec.Struct):
    error: str


def json_response(content: object, status: int = 200, headers: Mapping[str, str] | None = None) -> Response:
    return Response(msgspec.json.encode(content), status, headers, "application/json")


def problem_response(cause: str, status: int, headers: Mapping[str, str] | None = None) -> Response:
    return json_response(Problem(cause), status, headers)


class Encoded(Response):
    """A large JSON answer. Its pieces are sent one by one, since joining them would hold up other requests."""

    def __init__(self, pieces: list[bytes]) -> None:
        self._pieces = pieces
        super().__init__(headers={"content-length": str(sum(map(len, pieces)))}, media_type="application/json")

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        await send({"type": "http.response.start", "status": 200, "headers": self.raw_headers})
        for piece in self._pieces:
            await send({"type": "http.response.body", "body": piece, "more_body": True})
            await asyncio.sleep(0)
        await send({"type": "http.response.body"})


class Allowance:
    """Counts the bytes that all requests in progress hold. Only the event loop uses it."""

    def __init__(self) -> None:
        self.held = 0

    def share(self) -> Share:
        return Share(self)


class Share:
    """The bytes that one request holds, until the block ends."""

    def __init__(self, allowance: Allowance) -> None:
        self._allowance, self._size = allowance, 0

    def __enter__(self) -> Share:
        return self

    def __exit__(self, *_: object) -> None:
        self._allowance.held -= self._size

    def add(self, size: int) -> None:
        self._size += size
        self._allowance.held += size

    async def read_body(self, request: Request) -> bytearray:
        _check_size(int(request.headers.get("content-length", 0)))
        body = bytearray()
        try:
            async for chunk in request.stream():
                body += chunk
                self.add(len(chunk))
                _check_size(len(body))
                if len(body) > SMALL_BYTES and self._allowance.held > _MAX_HELD_BYTES:
                    raise HTTPException(503, "too many large requests are in progress: try again", {"Retry-After": "2"})
        except ClientDisconnect:
            raise HTTPException(400, "the body was cut short") from None
        return body


def _check_size(size: int) -> None:
    if size > MAX_BODY_BYTES:
        raise HTTPException(413, f"the body may have {MAX_BODY_BYTES:,} bytes at most: send less at a time")
