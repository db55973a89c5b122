"""The OpenAPI schema."""

from functools import cache
from importlib.metadata import version
from typing import Any

import msgspec

from normalizer import Result
from state.snapshot import SIMILARITIES
from stream.server.messages import Live, Neighbour, NormalizeRequest, Point, Problem, Results, Subtree, Trajectory, Word

MAX_NEIGHBOURS = 1000
_REFERENCE = "#/components/schemas/{name}"
_PROBLEMS = {
    "400": "The request is malformed.",
    "401": "The token is missing or wrong.",
    "403": "The request comes from another origin.",
    "404": "The model does not know it.",
    "413": "The body is too large.",
    "503": "No model is loaded yet.",
}


def _parameter(name: str, schema: dict[str, Any], place: str = "query", required: bool = False) -> dict[str, Any]:
    return {"name": name, "in": place, "required": required, "schema": schema}


def _words(*names: str) -> list[dict[str, Any]]:
    return [_parameter(name, _TEXT, required=True) for name in names]


_TEXT = {"type": "string", "minLength": 1, "examples": ["tomorrow"]}
_BY = _parameter("by", {"enum": list(SIMILARITIES), "default": "skipgram"})
_LIMIT = _parameter("limit", {"type": "integer", "minimum": 1, "maximum": MAX_NEIGHBOURS, "default": 10})
_QUERIES: dict[str, tuple[str, Any, list[dict[str, Any]]]] = {
    "/v1/words/{word}": (
        "A word's count, cluster, vector, neighbours and variants",
        Word,
        [_parameter("word", _TEXT, "path", True), _BY, _LIMIT],
    ),
    "/v1/similarity": ("How alike two words are used", Neighbour, [*_words("a", "b"), _BY]),
    "/v1/analogy": ("a is to b as c is to these", list[Neighbour], [*_words("a", "b", "c"), _BY, _LIMIT]),
    "/v1/drift": ("A word's path through the model's history", Trajectory, _words("word")),
    "/v1/map": ("A word and its neighbours on a plane", list[Point], _words("word")),
    "/v1/tree": (
        "One branch of the Brown tree",
        Subtree,
        [_parameter("path", {"type": "string", "pattern": "^[01]*$"})],
    ),
    "/v1/status": ("The model, its learners and this server", Live, []),
    "/healthz": ("Whether the process is well", dict[str, str], []),
    "/readyz": ("Whether a model is loaded", dict[str, str | int], []),
}


@cache
def schema() -> dict[str, Any]:
    types = [Problem, NormalizeRequest, Result, Results, *(answer for _, answer, _ in _QUERIES.values())]
    (problem, request, result, results, *answers), components = msgspec.json.schema_components(
        types, ref_template=_REFERENCE
    )
    given = ({"required": [name], "properties": {name: {"not": {"type": "null"}}}} for name in ("text", "texts"))
    components["NormalizeRequest"]["oneOf"] = list(given)

    def content(body: dict[str, Any]) -> dict[str, Any]:
        return {"content": {"application/json": {"schema": body}}}

    def operation(summary: str, answer: dict[str, Any], **more: Any) -> dict[str, Any]:
        problems = {status: {"description": text} | content(problem) for status, text in _PROBLEMS.items()}
        return {
            "summary": summary,
            "responses": {"200": {"description": "The answer."} | content(answer)} | problems,
            **more,
        }

    normalize = operation(
        "Normalize a post or many", {"anyOf": [result, results]}, requestBody={"required": True} | content(request)
    )
    queries = zip(_QUERIES.items(), answers, strict=True)
    return {
        "openapi": "3.1.0",
        "info": {"title": "tmrw", "version": version("tmrw")},
        "paths": {"/v1/normalize": {"post": normalize}}
        | {
            path: {"get": operation(summary, answer, parameters=parameters)}
            for (path, (summary, _, parameters)), answer in queries
        },
        "components": {"schemas": components, "securitySchemes": {"token": {"type": "http", "scheme": "bearer"}}},
        "security": [{}, {"token": []}],
    }
