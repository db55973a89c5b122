"""The fields that are added to a record."""

from collections.abc import Callable, Container
from typing import Any

import msgspec

from normalizer import Normalizer, Result
from stream import metrics
from stream.formats.json_values import parse
from stream.posts import Batch

Normalize = Callable[[Batch], list[list[Result]]]  # Gives the results of each record's posts.

COLUMN = "normalized"
_ADDED = (COLUMN, "edits", "model_version")
encode = msgspec.json.Encoder(enc_hook=str).encode


def results_by_record(normalizer: Normalizer, batch: Batch) -> list[list[Result]]:
    by_record: list[list[Result]] = [[] for _ in batch.records]
    results = normalizer.normalize_many(batch.texts)
    for origin, result in zip(batch.origins, results, strict=True):
        by_record[origin].append(result)
    metrics.NORMALIZED.inc(len(results))
    metrics.EDITS.inc(sum(len(result.edits) for result in results))
    return by_record


def added_fields(results: list[Result], own: Container[str] = ()) -> dict[str, Any]:
    """For a record of several posts, they hold lists. They step aside for the record's `own` fields."""
    first = results[0]
    if len(results) == 1:
        values: tuple[Any, ...] = (first.text, first.edits, first.model_version)
    else:
        values = ([result.text for result in results], [result.edits for result in results], first.model_version)
    return {free_name(name, own): value for name, value in zip(_ADDED, values, strict=True)}


def free_name(name: str, own: Container[str]) -> str:
    return f"tmrw_{name}" if name in own else name


def added_cell(results: list[Result]) -> str:
    return "\n".join(result.text for result in results)


def annotated(batch: Batch, origin: int, results: list[Result]) -> bytes:
    """A JSON object's own text with three fields added."""
    record = batch.records[origin]
    if origin not in batch.objects:
        return encode({"text": record} | added_fields(results))
    own = parse(record) if any(f'"{name}"' in record for name in _ADDED) else {}
    added = added_fields(results, own)
    if not own.keys().isdisjoint(added):
        return encode(own | added)
    return record.rstrip()[:-1].encode() + b"," + encode(added)[1:]
