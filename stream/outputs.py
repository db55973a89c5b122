"""What `tmrw normalize` writes: a line for each post, or the same records with their normalized text added."""

import csv
import io
import json
import re
from collections.abc import Iterable, Iterator
from itertools import islice

import msgspec

from normalizer import Normalizer, Result
from normalizer.labels import split_posts
from normalizer.training.evaluation import normalize_tokens
from stream import metrics
from stream.formats import json_posts
from stream.formats.documents import Document
from stream.formats.tables import as_text_cell
from stream.posts import Batch

COLUMN = "normalized"
_ADDED = (COLUMN, "edits", "model_version")
_LINE_BREAKS = re.compile(r"\r\n|[\r\n]")
_encode = msgspec.json.Encoder().encode


def results_by_record(normalizer: Normalizer, batch: Batch) -> list[list[Result]]:
    by_record: list[list[Result]] = [[] for _ in batch.records]
    results = normalizer.normalize_many(batch.texts)
    for origin, result in zip(batch.origins, results, strict=True):
        by_record[origin].append(result)
    metrics.NORMALIZED.inc(len(results))
    metrics.EDITS.inc(sum(len(result.edits) for result in results))
    return by_record


def annotated(batch: Batch, origin: int, results: list[Result]) -> bytes:
    """A JSON object's own text with three fields added. For a page of posts, they hold lists."""
    texts, edits = [result.text for result in results], [result.edits for result in results]
    added = dict(
        zip(
            _ADDED,
            (texts, edits, results[0].model_version)
            if len(results) > 1
            else (texts[0], edits[0], results[0].model_version),
            strict=True,
        )
    )
    record = batch.records[origin]
    if origin not in batch.objects:
        return _encode({"text": record} | added)
    if any(f'"{name}"' in record for name in _ADDED):
        # Fields of these names are the record's own, so the new ones step aside.
        own = json_posts.parse(record)
        added = {f"tmrw_{name}" if name in own else name: value for name, value in added.items()}
        if not own.keys().isdisjoint(added):
            return _encode(own | added)
    return record.rstrip()[:-1].encode() + b"," + _encode(added)[1:]


def post_lines(normalizer: Normalizer, batch: Batch, as_json: bool, is_plain: bool) -> bytes:
    """Plain lines all come back, even those that hold no post. Other formats give a line for each post."""
    if is_plain:
        readable = dict(zip(batch.origins, normalizer.normalize_many(batch.texts), strict=True))
        results = [
            readable.get(origin) or Result(line, [], normalizer.version) for origin, line in enumerate(batch.records)
        ]
    else:
        results = normalizer.normalize_many(batch.texts)
    if as_json:
        return b"".join(_json_line(result, is_plain) for result in results)
    texts = (result.text if is_plain else _LINE_BREAKS.sub(" ", result.text) for result in results)
    return "\n".join([*texts, ""]).encode("utf-8", "surrogateescape")


def _json_line(result: Result, is_plain: bool) -> bytes:
    result.text = result.text.removesuffix("\r") if is_plain else result.text
    try:
        return _encode(result) + b"\n"
    except UnicodeEncodeError:
        return json.dumps(msgspec.to_builtins(result)).encode() + b"\n"


def same_records(normalizer: Normalizer, document: Document, batches: Iterable[Batch]) -> Iterator[bytes]:
    """A table with one more column, or JSON records with more fields. Unreadable records stay as they were."""
    is_first = True
    for batch in batches:
        records, results = batch.records, results_by_record(normalizer, batch)
        if document.table:
            yield _table_rows(document, is_first, records, [found[0].text if found else "" for found in results])
        else:
            lines = [
                annotated(batch, origin, found) if found else records[origin].encode("utf-8", "surrogateescape")
                for origin, found in enumerate(results)
            ]
            yield (
                (b"[\n" if is_first else b",\n") + b",\n".join(lines)
                if document.kind == "json"
                else b"\n".join([*lines, b""])
            )
        is_first = False
    if document.kind == "json":
        yield b"[]\n" if is_first else b"\n]\n"
    elif document.table and is_first:
        yield _table_rows(document, True, [], [])


def _table_rows(document: Document, is_first: bool, rows: list[list[str]], texts: list[str]) -> bytes:
    table, written = document.table, []
    assert table
    if is_first and document.preamble:
        *title, header = document.preamble
        written = [*title, [*header, f"tmrw_{COLUMN}" if COLUMN in header else COLUMN]]
    for row, text in zip(rows, texts, strict=True):
        if text and len(row) > table.width:
            row = (
                [*row[: table.width - 1], table.separator.join(row[table.width - 1 :])]
                if any(row[table.width :])
                else row[: table.width]
            )
        written.append([*row, *[""] * (table.width - len(row)), as_text_cell(text)] if row else row)
    buffer = io.StringIO()
    buffer.write("\ufeff" * (is_first and document.wants_byte_order_mark))
    if table.is_quoted:
        csv.writer(buffer, delimiter=table.separator).writerows(written)
    else:
        buffer.writelines(table.separator.join(row) + "\n" for row in written)
    return buffer.getvalue().encode("utf-8", "surrogateescape")


def norm_lines(normalizer: Normalizer, lines: Iterable[str]) -> Iterator[bytes]:
    """`.norm` in and out. The input's second column is never read."""
    posts = ([columns[0] for columns in post] for post in split_posts(lines))
    while group := list(islice(posts, 2000)):
        rows = (
            zip(tokens, forms, strict=True)
            for tokens, forms in zip(group, normalize_tokens(normalizer, group), strict=True)
        )
        yield "".join("".join(f"{token}\t{form}\n" for token, form in post) + "\n" for post in rows).encode(
            "utf-8", "surrogateescape"
        )
