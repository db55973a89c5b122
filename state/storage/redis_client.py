"""Connects to Redis, directly or through Sentinel, in a way that outlasts a failover and a slow link."""

import os
import re
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any
from urllib.parse import urlencode

import redis
from redis import sentinel
from redis.backoff import NoBackoff
from redis.connection import parse_url
from redis.retry import Retry

from state.errors import TmrwError
from state.urls import Url

_PIECE_BYTES = 1 << 16
_DATABASE = r"(?:/(?P<database>\d*)/?)?"
_MALFORMED = (
    "that Redis URL is malformed: write it as redis://[:PASSWORD@]HOST:PORT/DB "
    "or redis+sentinel://[:PASSWORD@]HOST:PORT[,HOST:PORT]/SERVICE/DB"
)


@dataclass(frozen=True)
class Target:
    client: redis.Redis
    location: str  # With no secret in it.
    prefix: str


class _SendsInPieces:
    """Python's timeout covers a whole `sendall`. In pieces, it measures silence and not the size of a blob."""

    def send_packed_command(self, command: Iterable[bytes], check_health: bool = True) -> None:
        items = (memoryview(item) for item in command)
        pieces = (item[at : at + _PIECE_BYTES] for item in items for at in range(0, len(item), _PIECE_BYTES))
        super().send_packed_command(pieces, check_health)  # type: ignore[misc]


def connect(text: str) -> Target:
    """Nothing is sent until the first command."""
    try:
        url = Url.parse(text)
        options = dict(url.options)
        prefix = options.pop("prefix", "tmrw")
        client, location = (_through_sentinel if url.scheme.endswith("+sentinel") else _direct)(url, options)
        client.connection_pool.make_connection()  # Rejects unknown options without connecting.
    except ValueError, TypeError:
        raise TmrwError(_MALFORMED) from None
    return Target(client, location, prefix)


def _direct(url: Url, options: dict[str, str]) -> tuple[redis.Redis, str]:
    [(host, port)] = url.addresses(6379)
    kind = redis.SSLConnection if url.scheme == "rediss" else redis.Connection
    pool = redis.ConnectionPool(host=host, port=port, **_settings(url, options, _path(url, "")["database"], kind))
    return redis.Redis(connection_pool=pool), f"{url.scheme}://{f'[{host}]' if ':' in host else host}:{port}{url.path}"


def _through_sentinel(url: Url, options: dict[str, str]) -> tuple[redis.Redis, str]:
    path, is_secure = _path(url, "/(?P<service>[^/]+)"), url.scheme.startswith("rediss")
    login = {name: options.pop(f"sentinel_{name}", None) for name in ("username", "password")}
    kind = sentinel.SentinelManagedSSLConnection if is_secure else sentinel.SentinelManagedConnection
    settings = _settings(url, options, path["database"], kind)
    tls = {name: value for name, value in settings.items() if name.startswith("ssl_")}
    asking = {"socket_connect_timeout": 2, "socket_timeout": 2, "retry": Retry(NoBackoff(), 0), "ssl": is_secure}
    sentinels = sentinel.Sentinel(url.addresses(26379), sentinel_kwargs=asking | login | tls)
    pool = sentinel.SentinelConnectionPool(path["service"], sentinels, **settings)
    return redis.Redis(connection_pool=pool), f"{url.scheme}://{url.hosts}{url.path}"


def _path(url: Url, before_database: str) -> re.Match[str]:
    if match := re.fullmatch(before_database + _DATABASE, url.path):
        return match
    raise ValueError("the path is malformed")


def _settings(url: Url, options: dict[str, str], database: str | None, kind: type) -> dict[str, Any]:
    return {
        "connection_class": type(kind.__name__, (_SendsInPieces, kind), {}),
        "db": int(database or 0),
        "username": url.user or None,
        "password": url.password or os.environ.get("TMRW_REDIS_PASSWORD") or None,
        "socket_connect_timeout": 5,
        "socket_timeout": 30,
        # A connection to a demoted primary stays open. The retry makes a new one, which finds the new primary.
        "retry": Retry(NoBackoff(), 1, (redis.ConnectionError, redis.TimeoutError, redis.ReadOnlyError)),
        **parse_url(f"redis://?{urlencode(options)}"),
    }
