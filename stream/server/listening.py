"""Runs a set of routes on a port. Every long-running command serves /metrics and /healthz this way."""

import errno
import socket
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager

import uvicorn
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest
from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Mount

from state.errors import TmrwError
from stream.server.connections import Connection
from stream.server.guard import Access, Guard, is_loopback
from stream.server.routes import Route, for_starlette, refusal, route, routes_of

Health = Callable[[], str | None]  # What is wrong, if anything.

UNREAD_SECONDS = 60


def bind(host: str, port: int | None, usual_port: int, token: str | None) -> socket.socket:
    """With no `port` given, the usual one, or any that is free."""
    if not token and not is_loopback(host):
        raise TmrwError(f"{host} is open to other machines, so it needs a secret: set TMRW_TOKEN or --token")
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        return socket.create_server((host, usual_port if port is None else port), family=family, backlog=2048)
    except OSError as error:
        if error.errno == errno.EADDRINUSE and port is None:
            return bind(host, 0, usual_port, token)
        cause = "it is in use: choose another port" if error.errno == errno.EADDRINUSE else error.strerror
        raise TmrwError(f"cannot listen on {host}:{usual_port if port is None else port}: {cause}") from None


def address_of(listener: socket.socket) -> str:
    host, port, *_ = listener.getsockname()
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"


class Probes:
    def __init__(self, health: Health) -> None:
        self._health = health

    @route("GET", "/healthz")
    async def health(self) -> dict[str, str]:
        """Whether the process is well"""
        if problem := self._health():
            raise HTTPException(503, problem)
        return {"status": "ok"}

    @route("GET", "/metrics")
    def metrics(self) -> Response:
        return Response(generate_latest(), media_type=CONTENT_TYPE_LATEST)


def application(routes: Sequence[Route], health: Health, token: str | None) -> Guard:
    """These routes and the probes."""
    return guarded([*routes, *routes_of(Probes(health))], Access(token))


def guarded(routes: Sequence[Route], access: Access, *mounts: Mount) -> Guard:
    async def refuse(request: Request, error: Exception) -> Response:
        return refusal(error)

    app = Starlette(
        routes=[*for_starlette(routes), *mounts], exception_handlers={HTTPException: refuse, TmrwError: refuse}
    )
    app.router.redirect_slashes = False
    return Guard(app, access)


@contextmanager
def serving(app: Guard, listener: socket.socket) -> Iterator[None]:
    """Answer requests in a thread until the block ends."""
    # Accepted sockets inherit this. Without it, each answer waits 40 ms for a delayed acknowledgement.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    if hasattr(socket, "TCP_USER_TIMEOUT"):  # Linux drops a client that has stopped reading, which frees its answer.
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_USER_TIMEOUT, int(1000 * UNREAD_SECONDS))
    options = {"access_log": False, "proxy_headers": False, "server_header": False, "timeout_graceful_shutdown": 2}
    server = uvicorn.Server(uvicorn.Config(app, http=Connection, log_config=None, lifespan="off", ws="none", **options))  # type: ignore[arg-type]
    thread = threading.Thread(target=server.run, args=([listener],), daemon=True)
    thread.start()
    try:
        yield
    finally:
        server.should_exit = True
        thread.join(3)
