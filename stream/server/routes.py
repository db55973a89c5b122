"""A route is declared once, as a typed method. Its checks and its OpenAPI schema come from its signature.

The parameter `body` is the JSON sent, and `request` the request itself. Any other comes from the path or the query.
"""

import inspect
from collections import defaultdict
from collections.abc import Callable, Iterable
from typing import Any, get_type_hints

import msgspec
from starlette import routing
from starlette.concurrency import run_in_threadpool
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import Response
from starlette.types import Receive, Scope, Send

from state.errors import StoreUnavailable, TmrwError
from stream.server.bodies import SMALL_BYTES, Allowance, json_response, problem_response


def route[Handler: Callable[..., Any]](method: str, path: str, **details: Any) -> Callable[[Handler], Handler]:
    """Marks a method as a route, with the `details` that `Route` takes. A plain method runs in a thread."""

    def mark(handler: Handler) -> Handler:
        vars(handler)["route"] = {"method": method, "path": path, **details}
        return handler

    return mark


def routes_of(*owners: object) -> list[Route]:
    return [
        Route(getattr(owner, name), **member.route)
        for owner in owners
        for name, member in vars(type(owner)).items()
        if hasattr(member, "route")
    ]


class Route:
    """`example` is a valid body. `answer` is the type of the JSON that a handler encodes for itself.

    A route that `writes` changes the model, which fewer may do than may read it.
    """

    def __init__(
        self,
        handler: Callable[..., Any],
        method: str,
        path: str,
        example: object = None,
        answer: Any = None,
        writes: bool = False,
    ) -> None:
        self.writes = writes
        self.method, self.path, self.example, self.summary = method, path, example, inspect.getdoc(handler)
        self._handler, self._is_async = handler, inspect.iscoroutinefunction(handler)
        types = get_type_hints(handler, include_extras=True)
        self.answer, self.body = answer or types["return"], types.get("body")
        self._decoder = msgspec.json.Decoder(self.body or Any)
        self._takes_request = "request" in types
        fields = [
            (name, types[name], msgspec.NODEFAULT if parameter.default is parameter.empty else parameter.default)
            for name, parameter in inspect.signature(handler).parameters.items()
            if name not in ("body", "request")
        ]
        self.parameters = msgspec.defstruct("Parameters", fields, kw_only=True)

    async def respond(self, request: Request, body: bytearray) -> Response:
        if not self._is_async:
            return await run_in_threadpool(self._respond_in_thread, request, body)
        if len(body) > SMALL_BYTES:
            arguments = await run_in_threadpool(self._arguments, request, body)
        else:
            arguments = self._arguments(request, body)
        return _response(await self._handler(**arguments))

    def _respond_in_thread(self, request: Request, body: bytearray) -> Response:
        # An exception that leaves a thread joins a reference cycle, whose frames would keep a model's version alive.
        try:
            return _response(self._handler(**self._arguments(request, body)))
        except (HTTPException, TmrwError) as error:
            return refusal(error)

    def _arguments(self, request: Request, body: bytearray) -> dict[str, Any]:
        arguments: dict[str, Any] = {"request": request} if self._takes_request else {}
        if names := self.parameters.__struct_fields__:
            try:
                given = msgspec.convert({**request.query_params, **request.path_params}, self.parameters, strict=False)
            except msgspec.ValidationError as error:
                raise HTTPException(400, f"this route takes the parameters {', '.join(names)}: {error}") from None
            arguments |= msgspec.structs.asdict(given)
        if self.body:
            try:
                arguments["body"] = self._decoder.decode(body)
            except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
                example = msgspec.json.format(msgspec.json.encode(self.example).decode(), indent=0)
                raise HTTPException(400, f"the body must be JSON like {example}: {str(error)[:300]}") from None
        return arguments


def refusal(error: Exception) -> Response:
    if isinstance(error, HTTPException):
        return problem_response(error.detail, error.status_code, error.headers)
    if isinstance(error, StoreUnavailable):
        return problem_response(str(error), 503)
    return problem_response(str(error), 400 if isinstance(error, ValueError) else 404)


def _response(answer: object) -> Response:
    return answer if isinstance(answer, Response) else json_response(answer)


def for_starlette(routes: Iterable[Route]) -> list[routing.BaseRoute]:
    by_path: defaultdict[str, dict[str, Route]] = defaultdict(dict)
    for declared in routes:
        by_path[declared.path][declared.method] = declared
    allowance = Allowance()
    return [
        routing.Route(path, _Endpoint(by_method, allowance), methods=list(by_method))
        for path, by_method in by_path.items()
    ]


class _Endpoint:
    def __init__(self, by_method: dict[str, Route], allowance: Allowance) -> None:
        self._by_method, self._allowance = by_method, allowance

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        declared = self._by_method["GET" if scope["method"] == "HEAD" else scope["method"]]
        if declared.writes:
            scope["access"].check_writer(dict(scope["headers"]))
        request = Request(scope, receive)
        with self._allowance.share() as share:
            response = await declared.respond(request, await share.read_body(request) if declared.body else bytearray())
            share.add(int(response.headers.get("content-length", 0)))
            await response(scope, receive, send)
