"""The records of any input as rows of named values, on their way to a file of another format."""

import re
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from typing import Any

import msgspec

from normalizer import Result
from stream.formats import json_posts
from stream.formats.containers import Readable
from stream.formats.json_values import OPENS_OBJECT, parse
from stream.formats.options import ReadOptions
from stream.formats.sheets import Parquet, Worksheet, python_values
from stream.formats.tables import Table
from stream.outputs.fields import Normalize, encode
from stream.outputs.lines import is_blank
from stream.posts import Batch

Values = dict[str, Any]
Rows = list[tuple[Values, list[Result]]]  # Each row's own values, and the results for its post.

_NUMBER = re.compile(r"-?(0|[1-9]\d{0,17})(\.\d{1,15})?", re.ASCII)
_NOT_IN_JSON = (datetime, date, time, timedelta, Decimal, bytes)


def rows_of(document: Readable, normalize: Normalize, reads_numbers: bool) -> Iterator[Rows]:
    """With `reads_numbers`, a cell of CSV becomes a number if that is written the same way, unlike 007 or 1.50."""
    if isinstance(document, Parquet):
        for columns, records in document.with_columns():
            names = _distinct(columns.schema.names)
            cells = zip(*map(python_values, columns.columns), strict=True)
            values = [dict(zip(names, row, strict=True)) for row in cells]
            yield list(zip(values, normalize(document.batch(records)), strict=True))
    elif isinstance(document, Worksheet):
        for typed, records in document.with_cells():
            yield _named(document.table, typed, records, normalize(document.batch(records)))
    else:
        for batch in map(document.batch, document.records()):
            if table := document.table:
                fitted: list[list[Any]] = [
                    row and list(map(table.unquoted, table.fitted(row))) for row in batch.records
                ]
                typed = [_with_numbers(row, table.text) for row in fitted] if reads_numbers else fitted
                yield _named(table, typed, batch.records, normalize(batch))
            elif document.kind == "text":
                lines = [line.removesuffix("\r") for line in batch.records]
                pairs = zip(lines, normalize(document.batch(lines)), strict=True)
                yield [({"text": line}, results) for line, results in pairs]
            else:
                yield record_rows(batch, normalize, document.options)


def record_rows(batch: Batch, normalize: Normalize, options: ReadOptions) -> Rows:
    """A row for each post of a page, and for each other record."""
    results = dict(zip(batch.texts, (result for found in normalize(batch) for result in found), strict=True))
    texts = dict(zip(batch.origins, batch.texts, strict=True))
    rows: Rows = []
    for origin, record in enumerate(batch.records):
        if is_blank(record):
            continue
        try:
            is_json = isinstance(record, str) and (not batch.envelopes or OPENS_OBJECT.match(record.removeprefix("[")))
            posts = json_posts.posts_in(parse(record), options) if is_json else []
        except json_posts.MISSHAPEN:
            posts = []
        for holder, post in posts:
            result = None if isinstance(post, str) or not isinstance(post.text, str) else results.get(post.text)
            rows.append((holder if isinstance(holder, dict) else {"text": holder}, [result] if result else []))
        if not posts:
            rows.append(
                ({"text": texts[origin]}, [results[texts[origin]]]) if origin in texts else ({"record": record}, [])
            )
    return rows


def _named(table: Table, typed: list[list[Any]], records: list[list[str]], results: list[list[Result]]) -> Rows:
    width = max(table.width, *map(len, typed))
    header = table.names or []
    names = _distinct([*header, *(f"column_{number + 1}" for number in range(len(header), width))])
    blank = dict.fromkeys(names[: table.width])
    return [
        (blank | {name: cell for name, cell in zip(names, cells, strict=False) if cell is not None}, found)
        for cells, record, found in zip(typed, records, results, strict=True)
        if record and record != table.names
    ]


def _distinct(names: list[str]) -> list[str]:
    return [f"{name}_{place + 1}" if name in names[:place] else name for place, name in enumerate(names)]


def _with_numbers(row: list[str], text: int) -> list[Any]:
    return [cell if column == text else _number(cell) for column, cell in enumerate(row)]


def _number(cell: str) -> str | int | float | None:
    if not _NUMBER.fullmatch(cell) and not (len(cell) == 19 and cell.isdecimal() and int(cell) < 2**63):
        return cell or None
    number = float(cell) if "." in cell else int(cell)
    return number if str(number) == cell else cell


class Spool(AbstractContextManager["Spool"]):
    """Holds rows on disk, since a table's columns and their types are known only after its last row."""

    def __init__(self, groups: Iterable[list[Values]], last: str) -> None:
        self._file = tempfile.TemporaryFile()  # noqa: SIM115
        names: Values = {}
        for rows in groups:
            typed = []
            for number, row in enumerate(rows):
                names |= row
                typed += [
                    (number, name, _NOT_IN_JSON.index(type(row[name])))
                    for name in row
                    if type(row[name]) in _NOT_IN_JSON
                ]
            self._file.write(encode([rows, typed]) + b"\n")
        self.names = sorted(names or [last], key=lambda name: name.removeprefix("tmrw_") == last)

    def __iter__(self) -> Iterator[list[Values]]:
        self._file.seek(0)
        for rows, typed in map(msgspec.json.decode, self._file):
            for number, name, kind in typed:
                rows[number][name] = msgspec.convert(rows[number][name], _NOT_IN_JSON[kind])
            yield rows

    def __exit__(self, *_: object) -> None:
        self._file.close()


def as_text(value: Any) -> str:
    """For a value that a format has no type for."""
    if isinstance(value, dict | list | bool | bytes):
        return encode(value).decode().strip('"')
    return "" if value is None else str(value)
