"""POST /v1/normalize, arranged so that no request holds up a smaller one.

A post or two is normalized on the event loop, since handing it to a thread would cost more than the work. Anything
longer goes to a thread. Requests longer than one slice share a second thread, where they take turns slice by slice.
"""

import asyncio
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import Annotated

import msgspec
from msgspec import Meta, Struct
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import Response

from normalizer import Result
from normalizer.preferences import Options
from normalizer.results import Kind
from stream import metrics
from stream.follower import Follower
from stream.posts import MAX_POST_CHARACTERS
from stream.server.batching import Batcher
from stream.server.bodies import MAX_ANSWER_BYTES, Encoded
from stream.server.routes import route
from stream.server.served import served

MAX_TEXTS = 10_000
MAX_LISTED_WORDS = 10_000
_MAX_RESULT_CHARACTERS = 10 * MAX_POST_CHARACTERS
_INLINE_CHARACTERS = 1000
_SHORT_CHARACTERS = 50_000  # A request up to this size never waits behind a long one.
_SLICE_CHARACTERS = 20_000
_ITEM_CHARACTERS = 20  # A text or a listed word costs about as much as this many characters more.
_LONG_AT_ONCE = 2  # Each holds its answer, and a version of the model, until it is done.

Text = Annotated[str, Meta(max_length=MAX_POST_CHARACTERS)]
Term = Annotated[str, Meta(max_length=200)]


class NormalizeRequest(Struct, forbid_unknown_fields=True):
    """Give `text` or `texts`."""

    text: Text | None = None
    texts: Annotated[list[Text], Meta(max_length=MAX_TEXTS)] | None = None
    threshold: Annotated[float, Meta(ge=0, le=1, description="The confidence that an edit needs.")] | None = None
    kinds: Annotated[list[Kind], Meta(max_length=100, description="The kinds of edit to make.")] | None = None
    alternatives: Annotated[
        float, Meta(ge=0, le=100, multiple_of=1, description="Other readings to list for each edit.")
    ] = 0
    protect: Annotated[list[Term], Meta(max_length=MAX_LISTED_WORDS, description="Words never changed.")] = []
    pin: Annotated[dict[Term, Term], Meta(max_length=MAX_LISTED_WORDS, description="Fixed replacements.")] = {}

    def options(self) -> Options:
        return Options(
            threshold=self.threshold,
            kinds=self.kinds,
            alternatives=int(self.alternatives),
            protect=self.protect,
            pin=self.pin,
        )

    def all_texts(self) -> list[str]:
        return [self.text or ""] if self.texts is None else self.texts

    def cost(self) -> int:
        """The work that it takes, in characters."""
        items = [*self.all_texts(), *self.protect, *self.pin]
        return _ITEM_CHARACTERS * len(items) + sum(map(len, items))


_ONE_OF_THEM = [{"required": [name], "properties": {name: {"not": {"type": "null"}}}} for name in ("text", "texts")]
Body = Annotated[NormalizeRequest, Meta(extra_json_schema={"oneOf": _ONE_OF_THEM})]


class Results(Struct):
    results: list[Result]
    model_version: int


class Normalizing:
    def __init__(self, follower: Follower) -> None:
        self._follower, self._batcher = follower, Batcher()
        # Each further thread would lengthen the event loop's every wait for the interpreter's lock.
        self._short_thread, self._long_thread = ThreadPoolExecutor(1), ThreadPoolExecutor(1)
        self._long_turns = asyncio.Semaphore(_LONG_AT_ONCE)

    @route("POST", "/v1/normalize", example={"text": "c u 2mrw"}, answer=Result | Results)
    async def normalize(self, body: Body, request: Request) -> Result | Results | Response:
        """Normalize a post or many"""
        if (body.text is None) == (body.texts is None):
            raise HTTPException(400, 'give either "text" or "texts"')
        if body.text is not None and len(body.text) <= _INLINE_CHARACTERS and body == NormalizeRequest(body.text):
            return _counted([await self._batcher.normalize(served(self._follower), body.text)])[0]
        cost = body.cost()
        if cost <= _INLINE_CHARACTERS:
            normalizer = served(self._follower)
            results = _counted(normalizer.normalize_many(body.all_texts(), **body.options()))
            return results[0] if body.texts is None else Results(results, normalizer.version)
        if cost <= _SHORT_CHARACTERS:
            return await self._in_slices(body, request, self._short_thread)
        async with self._long_turns:
            return await self._in_slices(body, request, self._long_thread)

    async def _in_slices(self, body: NormalizeRequest, request: Request, thread: ThreadPoolExecutor) -> Response:
        normalizer, loop = served(self._follower), asyncio.get_running_loop()
        pieces: list[bytes] = []
        size = 0
        slices = list(_slices(body.all_texts()))
        batches = normalizer.normalize_batches(slices, **body.options())
        for _ in slices:
            if pieces and await request.is_disconnected():
                raise HTTPException(400, "the client has gone")
            piece = await loop.run_in_executor(thread, _encode_next, batches)
            if piece is None or (size := size + len(piece)) > MAX_ANSWER_BYTES:
                raise HTTPException(
                    413,
                    f"an answer may have {MAX_ANSWER_BYTES:,} bytes, and {_MAX_RESULT_CHARACTERS:,} characters in a "
                    "text: send fewer texts, or shorter pins",
                )
            pieces += (b",", piece) if pieces else (piece,)
        if body.texts is None:
            return Encoded(pieces)
        before, after = msgspec.json.encode(Results([], normalizer.version)).split(b"[]")
        return Encoded([before + b"[", *pieces, b"]" + after])


def _slices(texts: list[str]) -> Iterator[list[str]]:
    start = size = 0
    for end, text in enumerate(texts, 1):
        size += len(text) + _ITEM_CHARACTERS
        if size >= _SLICE_CHARACTERS or end == len(texts):
            yield texts[start:end]
            start, size = end, 0


def _encode_next(batches: Iterator[list[Result]]) -> bytes | None:
    """The items of a JSON array, or None if a text has grown past the limit."""
    results = next(batches)
    if any(len(result.text) > _MAX_RESULT_CHARACTERS for result in results):
        return None
    return b",".join([msgspec.json.encode(result) for result in _counted(results)])


def _counted(results: list[Result]) -> list[Result]:
    metrics.NORMALIZED.inc(len(results))
    metrics.EDITS.inc(sum(len(result.edits) for result in results))
    return results
