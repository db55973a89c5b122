"""The routes of `tmrw serve`."""

from functools import lru_cache
from pathlib import Path

import msgspec
import numpy as np
from starlette.concurrency import run_in_threadpool
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request
from starlette.responses import FileResponse, Response
from starlette.routing import BaseRoute, Mount, Route
from starlette.staticfiles import StaticFiles

from normalizer import Normalizer, Result
from state import history
from state.snapshot import SIMILARITIES
from state.spaces.projection import project
from stream import metrics
from stream.follower import Follower
from stream.server import openapi
from stream.server.batching import Batcher
from stream.server.discoveries import Discoveries
from stream.server.guard import json_response
from stream.server.messages import (
    MAX_BODY_BYTES,
    Branch,
    Live,
    Neighbour,
    NormalizeRequest,
    Point,
    Results,
    Subtree,
    Traffic,
    Word,
)
from stream.server.trajectory import trajectory
from stream.status import status_of

DASHBOARD = Path(__file__).parent.parent / "dashboard"
_INLINE_BYTES = 4000  # A longer request goes to a thread, so that it holds up no other.
_MAP_WORDS = 24
_BRANCH_WORDS = 14
_decode_request = msgspec.json.Decoder(NormalizeRequest).decode


class Api:
    def __init__(self, follower: Follower, discoveries: Discoveries, is_synthetic: bool = False) -> None:
        self._follower, self._discoveries, self._is_synthetic = follower, discoveries, is_synthetic
        self._batcher = Batcher()
        self._epochs = lru_cache(1)(lambda version: history.epochs(follower.model))

    def routes(self) -> list[BaseRoute]:
        return [
            Route("/v1/normalize", self.normalize, methods=["POST"]),
            Route("/v1/words/{word:path}", self.word),
            Route("/v1/similarity", self.similarity),
            Route("/v1/analogy", self.analogy),
            Route("/v1/drift", self.drift),
            Route("/v1/map", self.map),
            Route("/v1/tree", self.tree),
            Route("/v1/status", self.status),
            Route("/readyz", self.ready),
            Route("/openapi.json", lambda request: json_response(openapi.schema())),
            Route("/", lambda request: FileResponse(DASHBOARD / "index.html")),
            Mount("/static", StaticFiles(directory=DASHBOARD)),
        ]

    async def normalize(self, request: Request) -> Response:
        body = await _body(request)
        try:
            asked = _decode_request(body)
        except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
            raise HTTPException(400, f'the body must be JSON like {{"text": "c u 2mrw"}}: {error}') from None
        if (asked.text is None) == (asked.texts is None):
            raise HTTPException(400, 'give either "text" or "texts"')
        normalizer = self._normalizer()

        def answer() -> list[Result]:
            texts = asked.texts if asked.texts is not None else [asked.text or ""]
            return normalizer.normalize_many(
                texts,
                threshold=asked.threshold,
                kinds=asked.kinds,
                alternatives=int(asked.alternatives),
                protect=asked.protect,
                pin=asked.pin,
            )

        if len(body) >= _INLINE_BYTES:
            results = await run_in_threadpool(answer)
        elif asked.text is not None and asked == NormalizeRequest(asked.text):
            results = [await self._batcher.normalize(normalizer, asked.text)]
        else:
            results = answer()
        metrics.NORMALIZED.inc(len(results))
        metrics.EDITS.inc(sum(len(result.edits) for result in results))
        return json_response(results[0] if asked.texts is None else Results(results, normalizer.version))

    def word(self, request: Request) -> Response:
        normalizer = self._normalizer()
        snapshot, word_id = normalizer.snapshot, _word_id(normalizer, request.path_params["word"])
        word = snapshot.counts.words[word_id]
        return json_response(
            Word(
                word=word,
                count=int(snapshot.counts.frequency[word_id]),
                cluster=snapshot.path(word_id),
                vector=snapshot.skipgram[word_id].astype(float).round(5).tolist(),
                neighbours=_neighbours(snapshot.similar(word, _similarity(request), _limit(request))),
                variants=normalizer.variants(word),
                variant_of=normalizer.standard_forms(word),
                model_version=normalizer.version,
            )
        )

    def similarity(self, request: Request) -> Response:
        normalizer = self._normalizer()
        a, b = _known_words(normalizer, request, "a", "b")
        return json_response(Neighbour(b, round(normalizer.snapshot.similarity(a, b, _similarity(request)), 4)))

    def analogy(self, request: Request) -> Response:
        normalizer = self._normalizer()
        a, b, c = _known_words(normalizer, request, "a", "b", "c")
        return json_response(_neighbours(normalizer.snapshot.analogy(a, b, c, _similarity(request), _limit(request))))

    def drift(self, request: Request) -> Response:
        normalizer = self._normalizer()
        (word,) = _known_words(normalizer, request, "word")
        return json_response(trajectory(word, self._epochs(normalizer.version)))

    def map(self, request: Request) -> Response:
        normalizer = self._normalizer()
        snapshot = normalizer.snapshot
        (centre,) = _known_words(normalizer, request, "word")
        words = [centre, *(word for word, _ in snapshot.similar(centre, limit=_MAP_WORDS))]
        points = project(snapshot.skipgram.unit(np.array([snapshot.id_of(word) for word in words])))
        return json_response([Point(word, x, y) for word, (x, y) in zip(words, points.round(3).tolist(), strict=True)])

    def tree(self, request: Request) -> Response:
        snapshot, path = self._normalizer().snapshot, request.query_params.get("path", "")

        def branch(prefix: str) -> Branch:
            ids = np.flatnonzero(
                np.array([full.startswith(prefix) for full in snapshot.clusters.paths])[snapshot.clusters.classes]
            )
            return Branch(prefix, len(ids), snapshot.counts.words[ids[:_BRANCH_WORDS]].tolist())

        if not (top := branch(path)).words:
            raise HTTPException(404, "no cluster's path begins so")
        return json_response(Subtree(top, [child for child in map(branch, (path + "0", path + "1")) if child.words]))

    async def status(self, request: Request) -> Response:
        follower = self._follower
        samples = next(iter(metrics.REQUEST_SECONDS.collect())).samples
        buckets = [
            (float(s.labels["le"]), int(s.value))
            for s in samples
            if s.labels["route"] == "/v1/normalize" and "le" in s.labels
        ]
        return json_response(
            Live(
                serving=follower.normalizer.version if follower.normalizer else None,
                problem=follower.problem,
                is_synthetic=self._is_synthetic,
                model=status_of(follower.manifest) if follower.manifest else None,
                traffic=Traffic(buckets[-1][1] if buckets else 0, buckets[:-1]),
                discoveries=self._discoveries.latest,
            )
        )

    async def ready(self, request: Request) -> Response:
        return json_response({"status": "ready", "model_version": self._normalizer().version})

    def _normalizer(self) -> Normalizer:
        if normalizer := self._follower.normalizer:
            return normalizer
        raise HTTPException(
            503, self._follower.problem or "no version of the model is loaded yet", {"Retry-After": "2"}
        )


async def _body(request: Request) -> bytes:
    too_large = HTTPException(413, f"the body may have {MAX_BODY_BYTES:,} bytes at most: send fewer texts")
    if int(request.headers.get("content-length", 0)) > MAX_BODY_BYTES:
        raise too_large
    body = bytearray()
    try:
        async for chunk in request.stream():
            body += chunk
            if len(body) > MAX_BODY_BYTES:
                raise too_large
    except ClientDisconnect:
        raise HTTPException(400, "the body was cut short") from None
    return bytes(body)


def _word_id(normalizer: Normalizer, word: str) -> int:
    word_id = normalizer.snapshot.find(word)
    if word_id is None:
        raise HTTPException(404, "the model has not seen that word often enough")
    return word_id


def _known_words(normalizer: Normalizer, request: Request, *names: str) -> list[str]:
    if not all(request.query_params.get(name) for name in names):
        raise HTTPException(400, f"give the query parameters {', '.join(names)}")
    return [normalizer.snapshot.counts.words[_word_id(normalizer, request.query_params[name])] for name in names]


def _neighbours(scored: list[tuple[str, float]]) -> list[Neighbour]:
    return [Neighbour(word, round(similarity, 4)) for word, similarity in scored]


def _similarity(request: Request) -> str:
    by = request.query_params.get("by", "skipgram")
    if by not in SIMILARITIES:
        raise HTTPException(400, f"by must be one of {', '.join(SIMILARITIES)}")
    return by


def _limit(request: Request) -> int:
    limit = request.query_params.get("limit", "10")
    if not (limit.isascii() and limit.isdigit() and len(limit) < 5 and 1 <= int(limit) <= openapi.MAX_NEIGHBOURS):
        raise HTTPException(400, f"limit must be 1 to {openapi.MAX_NEIGHBOURS}")
    return int(limit)
