"""The OpenAPI schema, made from the routes' declarations."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from importlib.metadata import version
from types import UnionType
from typing import Any, get_args

import msgspec
from starlette.responses import Response
from starlette.routing import compile_path

from stream.server.bodies import Problem
from stream.server.routes import Route

Schema = dict[str, Any]

_PROBLEMS = {
    "400": "The request is malformed.",
    "401": "The token is missing or wrong.",
    "403": "The request comes from another origin, or may not write.",
    "404": "The model does not know it.",
    "408": "The request stalled.",
    "409": "The model is a bundled one, which keeps no decisions.",
    "413": "The body, or the answer to it, is too large.",
    "503": "No model is loaded yet, the store is away, or too many large requests are in progress.",
}


def schema(routes: Sequence[Route]) -> Schema:
    """Routes that answer with anything but JSON are left out."""
    routes = [route for route in routes if route.answer is not Response]
    types = [Problem, *(kind for route in routes for kind in (*_choices(route.answer), route.body) if kind)]
    schemas, components = msgspec.json.schema_components(types, ref_template="#/components/schemas/{name}")
    schema_of = dict(zip(map(repr, types), schemas, strict=True))

    def content(kind: Any, **more: Any) -> Schema:
        choices = [schema_of[repr(choice)] for choice in _choices(kind)]
        return {"content": {"application/json": {"schema": {"anyOf": choices} if choices[1:] else choices[0], **more}}}

    problems = {status: {"description": text} | content(Problem) for status, text in _PROBLEMS.items()}
    paths: defaultdict[str, Schema] = defaultdict(dict)
    for route in routes:
        _, path, in_path = compile_path(route.path)
        paths[path][route.method.lower()] = {
            "summary": route.summary,
            "parameters": list(_parameters(route, set(in_path))),
            "responses": {"200": {"description": "The answer."} | content(route.answer)} | problems,
        } | ({"requestBody": {"required": True} | content(route.body, example=route.example)} if route.body else {})
    return {
        "openapi": "3.1.0",
        "info": {"title": "tmrw", "version": version("tmrw")},
        "paths": paths,
        "components": {"schemas": components, "securitySchemes": {"token": {"type": "http", "scheme": "bearer"}}},
        "security": [{}, {"token": []}],
    }


def _choices(kind: Any) -> tuple[Any, ...]:
    """msgspec describes no union of untagged structs, so each member is described alone."""
    return get_args(kind) if isinstance(kind, UnionType) else (kind,)


def _parameters(route: Route, in_path: set[str]) -> Iterator[Schema]:
    (fields,) = msgspec.json.schema_components([route.parameters])[1].values()
    for name, field in fields["properties"].items():
        place = "path" if name in in_path else "query"
        yield {"name": name, "in": place, "required": name in fields["required"], "schema": field}
