"""Chooses what `--to FILE` gets, from the input's format and the file's name."""

import tempfile
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import chain
from typing import IO

from state.errors import TmrwError
from stream.formats.containers import Readable, data_suffix
from stream.formats.documents import Document
from stream.formats.sheets import Parquet, Sheet
from stream.formats.tables import Table
from stream.outputs import same_format
from stream.outputs.fields import COLUMN, Normalize, added_cell, added_fields, encode, free_name
from stream.outputs.formulas import as_text_cell
from stream.outputs.rows import Rows, Spool, as_text, rows_of

SEPARATORS = {".csv": ",", ".tsv": "\t"}
TYPED = (".parquet", ".xlsx")
FORMATS = (*SEPARATORS, ".json", ".jsonl", ".ndjson", *TYPED)
_NOT_WRITTEN = (".zip", ".xls", ".xlsm", ".xlsb", ".ods", ".avro", ".orc", ".feather", ".arrow", ".pkl", ".pdf", ".7z")


def format_of(target: str, as_json: bool) -> str | None:
    """One of FORMATS, or None if the name does not say."""
    suffix = data_suffix(target)
    if suffix in _NOT_WRITTEN:
        raise TmrwError(f"cannot write {suffix}: end the name of {target} in {', '.join(FORMATS)}")
    if suffix in TYPED and as_json:
        raise TmrwError(f"--json writes lines of JSON, which {target} cannot hold: leave it out")
    return suffix if suffix in FORMATS else None


def in_same_format(document: Readable, suffix: str | None, normalize: Normalize) -> Iterator[bytes] | None:
    """All that the document holds, and its normalized text. None if that cannot be written under this suffix."""
    if document.is_one_of_several:
        return None
    if isinstance(document, Parquet) and suffix == ".parquet":
        from stream.outputs.parquet import write_with_column

        return _written(partial(write_with_column, document, normalize))
    if not isinstance(document, Document) or document.kind == "text":
        return None
    if document.table:
        # A semicolon is CSV too, and a file's own suffix is kept whatever it holds.
        is_alike = (suffix == ".tsv") == (document.table.separator == "\t") or suffix == data_suffix(document.name)
        separator = None if is_alike else SEPARATORS.get(suffix or "")
        return same_format.table_rows(document, normalize, separator) if suffix in (None, *SEPARATORS) else None
    is_by_line = document.kind == "jsonl" and not document.is_wrapped
    if suffix in (None, ".json") or (suffix in (".jsonl", ".ndjson") and is_by_line):
        return same_format.json_records(document, normalize)
    return None


def converted(documents: Iterable[Readable], suffix: str, normalize: Normalize) -> Iterator[bytes]:
    sheets = (
        (document.title if isinstance(document, Sheet) else "posts", rows_of(document, normalize, suffix in TYPED))
        for document in documents
    )
    return from_rows(sheets, suffix)


def from_rows(sheets: Iterable[tuple[str, Iterable[Rows]]], suffix: str) -> Iterator[bytes]:
    """A workbook keeps the sheets apart. In other formats, one follows another."""
    groups = chain.from_iterable(rows for _, rows in sheets)
    if suffix == ".xlsx":
        from stream.outputs.workbook import write_sheets

        yield from _written(partial(write_sheets, ((title, _spooled(rows)) for title, rows in sheets)))
    elif suffix == ".parquet":
        from stream.outputs.parquet import write_rows

        with _spooled(groups) as spool:
            yield from _written(partial(write_rows, spool))
    elif suffix in SEPARATORS:
        with _spooled(groups) as spool:
            layout = Table(0, len(spool.names), separator=SEPARATORS[suffix])
            for rows in chain([[dict(zip(spool.names, spool.names, strict=True))]], spool):
                cells = ([_as_cell(row.get(name)) for name in spool.names] for row in rows)
                yield same_format.delimited_rows(cells, layout)
    else:
        yield from _as_json(groups, is_array=suffix == ".json")


def _as_cell(value: object) -> str:
    return str(value) if isinstance(value, float) else as_text_cell(as_text(value))


def _as_json(groups: Iterable[Rows], is_array: bool) -> Iterator[bytes]:
    batches = (
        [encode(values | added_fields(results, values) if results else values) for values, results in rows]
        for rows in groups
    )
    return same_format.json_lines(batches, is_array)


def _spooled(groups: Iterable[Rows]) -> Spool:
    extended = (
        [values | {free_name(COLUMN, values): added_cell(results) or None} for values, results in rows]
        for rows in groups
    )
    return Spool(extended, last=COLUMN)


def _written(write: Callable[[IO[bytes]], None]) -> Iterator[bytes]:
    with tempfile.TemporaryFile() as file:
        write(file)
        file.seek(0)
        yield from iter(partial(file.read, 1 << 20), b"")
