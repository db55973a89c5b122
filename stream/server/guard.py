"""Who may talk to a server, and who may change its model. It stands in front of every route, and times them all."""

import hmac
import ipaddress
import os
import time
from dataclasses import dataclass
from urllib.parse import urlsplit

from starlette.exceptions import HTTPException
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
_PROXY_HEADERS = {b"forwarded", b"x-forwarded-for", b"x-forwarded-host", b"x-real-ip", b"via"}
_CHALLENGE = {"WWW-Authenticate": "Bearer"}
_OTHER_ORIGIN = "requests from a page on another origin are refused"

Headers = dict[bytes, bytes]


def is_loopback(host: str) -> bool:
    try:
        return host.lower() == "localhost" or ipaddress.ip_address(host).is_loopback
    except ValueError:
        return False


@dataclass(frozen=True)
class Access:
    """The write token also lets its holder read."""

    token: str | None = None
    write_token: str | None = None
    listens_on_loopback: bool = False

    def refusal_to_read(self, path: str, headers: Headers) -> Response | None:
        if b"origin" in headers and headers[b"origin"].partition(b"://")[2] != headers.get(b"host"):
            return problem_response(_OTHER_ORIGIN, 403)
        if not self.token:
            # A page elsewhere could otherwise point its own name at this machine, and count as the same origin.
            return None if _names_loopback(headers) else problem_response("use localhost, or serve with --token", 403)
        is_open = path in _OPEN_PATHS or path.startswith("/static/")
        if is_open or _bears(headers, self.token) or _bears(headers, self.write_token):
            return None
        return problem_response("send the header Authorization: Bearer TOKEN", 401, _CHALLENGE)

    def check_writer(self, headers: Headers) -> None:
        if headers.get(b"sec-fetch-site", b"none") not in (b"none", b"same-origin"):
            raise HTTPException(403, _OTHER_ORIGIN)
        if self.write_token:
            if not _bears(headers, self.write_token):
                raise HTTPException(401, "making decisions needs this server's write token", _CHALLENGE)
        # A proxy on this machine connects over loopback too, but its clients may be anywhere.
        elif not (self.listens_on_loopback and _names_loopback(headers) and _PROXY_HEADERS.isdisjoint(headers)):
            raise HTTPException(403, "this server takes no decisions from other machines: serve with --write-token")


class Guard:
    """It leaves its `Access` in the scope, for the routes that write."""

    def __init__(self, app: ASGIApp, access: Access) -> None:
        self._app, self._access = app, access

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        started, status = time.perf_counter(), 500

        async def noting(message: Message) -> None:
            nonlocal status
            if message["type"] == "http.response.start":
                status, message["headers"] = message["status"], [*message["headers"], *_HEADERS]
            await send(message)

        scope["access"] = self._access
        try:
            refusal = self._access.refusal_to_read(scope["path"], dict(scope["headers"]))
            await (refusal or self._app)(scope, receive, noting)
        finally:
            route = getattr(scope.get("route"), "path_format", "other")
            metrics.REQUESTS.labels(route, status).inc()
            metrics.REQUEST_SECONDS.labels(route).observe(time.perf_counter() - started)


def _bears(headers: Headers, token: str | None) -> bool:
    scheme, _, given = headers.get(b"authorization", b"").partition(b" ")
    return scheme.lower() == b"bearer" and bool(token) and hmac.compare_digest(given, os.fsencode(token or ""))


def _names_loopback(headers: Headers) -> bool:
    host = headers.get(b"host", b"localhost").decode("latin-1")
    try:
        return host.startswith("127.0.0.1:") or is_loopback(urlsplit(f"//{host}").hostname or "")
    except ValueError:
        return False
