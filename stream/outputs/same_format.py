"""A CSV or JSON file written again as it was, with its normalized text added."""

import csv
import io
import re
from collections.abc import Iterable, Iterator
from dataclasses import replace

from stream.formats.documents import Document, as_records
from stream.formats.tables import Row, Table
from stream.outputs.fields import COLUMN, Normalize, added_cell, added_fields, annotated, encode, free_name
from stream.outputs.formulas import as_text_cell

_NEEDS_QUOTES = re.compile(r'^"|[\t\r\n]')
_BREAKS_TO_SPACES = str.maketrans("\t\r\n", "   ")


def json_records(document: Document, normalize: Normalize) -> Iterator[bytes]:
    """Unreadable records stay as they were."""
    if document.is_wrapped:
        return _wrappers(document, normalize)
    groups = (
        [
            annotated(batch, origin, results) if results else batch.records[origin].encode()
            for origin, results in enumerate(normalize(batch))
        ]
        for batch in map(document.batch, document.records())
    )
    return json_lines(groups, is_array=document.kind == "json")


def json_lines(groups: Iterable[list[bytes]], is_array: bool) -> Iterator[bytes]:
    is_first = True
    for lines in filter(None, groups):
        yield (b"[\n" if is_first else b",\n") + b",\n".join(lines) if is_array else b"\n".join([*lines, b""])
        is_first = False
    if is_array:
        yield b"[]\n" if is_first else b"\n]\n"


def _wrappers(document: Document, normalize: Normalize) -> Iterator[bytes]:
    for whole, place in document.unwrapped():
        found = [results for records in as_records(place.items) for results in normalize(document.batch(records))]
        for item, results in zip(place.items, found, strict=True):
            if results and isinstance(item, dict):
                item |= added_fields(results, item)
        place.store()
        yield encode(whole) + b"\n"


def table_rows(document: Document, normalize: Normalize, separator: str | None) -> Iterator[bytes]:
    """The input's own cells are never changed. `separator` replaces its own."""
    table = document.table
    assert table
    layout = replace(table, separator=separator, is_quoted=True) if separator else table

    def extended(row: Row, text: str) -> Row:
        if row == table.names:
            return [*row, free_name(COLUMN, row)]
        if not row:
            return row
        cells, added = table.fitted(row), as_text_cell(text)
        if layout.is_quoted:
            return [*map(table.unquoted, cells), added]
        if table.unquoted(cells[table.text]) != cells[table.text]:
            added = _quoted(added)
        return [*cells, added.translate(_BREAKS_TO_SPACES)]

    def opening() -> bytes:
        rows = [extended(row, "") if row == table.names else row for row in document.preamble]
        return ("\ufeff" * document.wants_byte_order_mark).encode() + delimited_rows(rows, layout)

    is_first = True
    for batch in map(document.batch, document.records()):
        rows = map(extended, batch.records, map(added_cell, normalize(batch)), strict=False)
        yield (opening() if is_first else b"") + delimited_rows(rows, layout)
        is_first = False
    if is_first:
        yield opening()


def delimited_rows(rows: Iterable[Row], table: Table) -> bytes:
    if table.separator != "\t":
        buffer = io.StringIO()
        csv.writer(buffer, delimiter=table.separator).writerows(rows)
        return buffer.getvalue().encode()
    # Tools that read TSV often know no quoting, so a cell such as a JSON record gets none that it can do without.
    cells = (
        [_quoted(cell) if table.is_quoted and _NEEDS_QUOTES.search(cell) else cell for cell in row] for row in rows
    )
    return "".join("\t".join(row) + "\n" for row in cells).encode()


def _quoted(cell: str) -> str:
    return '"' + cell.replace('"', '""') + '"'
