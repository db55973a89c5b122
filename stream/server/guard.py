"""Who may talk to a server. It stands in front of every route, and times them all."""

import hmac
import ipaddress
import time
from urllib.parse import urlsplit

from starlette.responses import Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from stream import metrics
from stream.server.bodies import problem_response

_OPEN_PATHS = ("/", "/healthz", "/readyz")  # With /static/, they tell nothing of the model.
_HEADERS = [
    (b"x-content-type-options", b"nosniff"),
    (b"content-security-policy", b"default-src 'self'; frame-ancestors 'none'"),
    (b"cross-origin-resource-policy", b"same-origin"),
]


def is_loopback(host: str) -> bool:
    try:
        return host.lower() == "localhost" or ipaddress.ip_address(host).is_loopback
    except ValueError:
        return False


class Guard:
    def __init__(self, app: ASGIApp, token: str | None) -> None:
        self._app, self._expected = app, f"bearer {token}".encode() if token else None

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        started, status = time.perf_counter(), 500

        async def noting(message: Message) -> None:
            nonlocal status
            if message["type"] == "http.response.start":
                status, message["headers"] = message["status"], [*message["headers"], *_HEADERS]
            await send(message)

        try:
            await (self._refusal(scope) or self._app)(scope, receive, noting)
        finally:
            route = getattr(scope.get("route"), "path_format", "other")
            metrics.REQUESTS.labels(route, status).inc()
            metrics.REQUEST_SECONDS.labels(route).observe(time.perf_counter() - started)

    def _refusal(self, scope: Scope) -> Response | None:
        headers = dict(scope["headers"])
        host, origin = headers.get(b"host", b"localhost").decode("latin-1"), headers.get(b"origin")
        if origin is not None and origin.decode("latin-1").partition("://")[2] != host:
            return problem_response("requests from a page on another origin are refused", 403)
        if self._expected is None:
            # A page elsewhere could otherwise point its own name at this machine, and count as the same origin.
            return None if _names_loopback(host) else problem_response("use localhost, or serve with --token", 403)
        scheme, _, given = headers.get(b"authorization", b"").partition(b" ")
        is_open = scope["path"] in _OPEN_PATHS or scope["path"].startswith("/static/")
        if is_open or hmac.compare_digest(scheme.lower() + b" " + given, self._expected):
            return None
        return problem_response("send the header Authorization: Bearer TOKEN", 401, {"WWW-Authenticate": "Bearer"})


def _names_loopback(host: str) -> bool:
    try:
        return host.startswith("127.0.0.1:") or is_loopback(urlsplit(f"//{host}").hostname or "")
    except ValueError:
        return False
