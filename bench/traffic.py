"""HTTP load for bench.mixed_load: steady small requests, a mix of others, and the largest that a server takes."""

import http.client
import json
import random
import string
import time
from collections.abc import Sequence
from itertools import count, cycle
from typing import NamedTuple

from stream.server.bodies import MAX_BODY_BYTES
from stream.server.normalizing import MAX_TEXTS

SMALL_PER_SECOND = 40
_KNOWN_WORD = "tomorrow"
_WORD_LETTERS = len(_KNOWN_WORD)
_LOOKUPS = ("/v1/words/tomorrow", "/v1/status", "/metrics", "/v1/words/lol?by=svd", "/healthz", "/v1/drift?word=love")


class Timing(NamedTuple):
    """Times are of `time.monotonic`, which all processes of one machine share."""

    due: float
    answered: float
    status: int  # 0 if the connection failed.


def small_requests(port: int, posts: Sequence[str], until: float) -> list[Timing]:
    """Each is timed from when it was due, so a stall counts against every request that it held up."""
    connection, started, timings = _connect(port), time.monotonic(), []
    for number, post in enumerate(cycle(posts)):
        due = started + number / SMALL_PER_SECOND
        if due > until:
            break
        timings.append(_ask(connection, due, "/v1/normalize", json.dumps({"text": post}).encode()))
    return timings


def other_requests(port: int, posts: Sequence[str], until: float) -> list[Timing]:
    """One a second: what the dashboard and Prometheus ask for, and batches with options of their own."""
    connection, chance, timings = _connect(port), random.Random(0), []
    for path in cycle((*_LOOKUPS, "/v1/normalize")):
        if time.monotonic() + 1 > until:
            break
        batch = {"texts": chance.choices(posts, k=200), "alternatives": 2, "protect": [_unknown_word(chance)]}
        body = json.dumps(batch).encode() if path == "/v1/normalize" else None
        timings.append(_ask(connection, time.monotonic() + 1, path, body))
    return timings


def largest_requests(port: int, every: float, until: float) -> list[Timing]:
    """As many texts and bytes as are allowed, with as many unseen words as a post can have and still be ranked."""
    chance, started, timings = random.Random(0), time.monotonic(), []
    words = (MAX_BODY_BYTES // MAX_TEXTS - len('"", ') - 1) // (_WORD_LETTERS + 1)
    for number in count():
        due = started + 20 + number * every
        if due > until:
            break
        texts = [
            " ".join(_unknown_word(chance) if at % 4 else _KNOWN_WORD for at in range(words)) for _ in range(MAX_TEXTS)
        ]
        body, connection = json.dumps({"texts": texts}).encode(), _connect(port)
        timings.append(_ask(connection, max(due, time.monotonic()), "/v1/normalize", body))
        connection.close()
    return timings


def _unknown_word(chance: random.Random) -> str:
    return "".join(chance.choices(string.ascii_lowercase, k=_WORD_LETTERS))


def _connect(port: int) -> http.client.HTTPConnection:
    return http.client.HTTPConnection("127.0.0.1", port, timeout=600)


def _ask(connection: http.client.HTTPConnection, due: float, path: str, body: bytes | None) -> Timing:
    time.sleep(max(0.0, due - time.monotonic()))
    try:
        connection.request("POST" if body else "GET", path, body)
        with connection.getresponse() as response:
            response.read()
            return Timing(due, time.monotonic(), response.status)
    except OSError, http.client.HTTPException:
        connection.close()
        return Timing(due, time.monotonic(), 0)
