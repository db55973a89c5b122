"""Writes Parquet."""

from collections.abc import Iterable
from typing import IO, Any

import pyarrow as pa
import pyarrow.parquet as pq

from stream.formats.sheets import Parquet
from stream.outputs.fields import COLUMN, Normalize, added_cell, free_name
from stream.outputs.rows import Spool, as_text

_ROW_GROUP_BYTES = 64 << 20
_MISFIT = (pa.ArrowException, OverflowError)


def write_with_column(document: Parquet, normalize: Normalize, file: IO[bytes]) -> None:
    """The input's columns pass through as Arrow holds them, with their types and metadata."""
    name = free_name(COLUMN, document.schema.names)
    kept = [place for place, own in enumerate(document.schema.names) if own != name]
    schema = pa.schema([*map(document.schema.field, kept), (name, pa.string())], document.schema.metadata)

    def extended(columns: Any, records: list[list[str]]) -> Any:
        cells = [added_cell(results) if results else None for results in normalize(document.batch(records))]
        return pa.record_batch([*map(columns.column, kept), pa.array(cells, pa.string())], schema=schema)

    _write(schema, (extended(*group) for group in document.with_columns()), file)


def write_rows(spool: Spool, file: IO[bytes]) -> None:
    """A column whose values have no one type is text, with JSON for lists and objects."""
    types: dict[str, Any] = dict.fromkeys(spool.names, pa.null())
    widened = set()  # Columns whose type comes from several groups of rows.
    for rows in spool:
        for name, known in types.items():
            types[name] = known if known == pa.string() else _wider(known, [row.get(name) for row in rows])
            if known != pa.null():
                widened.add(name)
    # A wider type may not hold the earlier values, as a float does not hold a long id.
    for rows in spool if widened else ():
        for name in (name for name in widened if types[name] != pa.string()):
            try:
                pa.array([row.get(name) for row in rows], types[name])
            except _MISFIT:
                types[name] = pa.string()
    types |= {name: pa.string() for name, kind in types.items() if kind == pa.null() or _has_empty_struct(kind)}
    schema = pa.schema(types)

    def column(field: Any, rows: list[dict[str, Any]]) -> Any:
        values = [row.get(field.name) for row in rows]
        if field.type == pa.string():
            values = [None if value is None else as_text(value) for value in values]
        return pa.array(values, field.type)

    _write(schema, (pa.record_batch([column(field, rows) for field in schema], schema=schema) for rows in spool), file)


def _wider(known: Any, values: list[Any]) -> Any:
    # Arrow would read a number among dates as a date, and a boolean among floats as a float.
    kinds = {type(value) for value in values if value is not None}
    if len(kinds) > 1 and kinds != {int, float}:
        return pa.string()
    try:
        schemas = [pa.schema([("value", kind)]) for kind in (known, pa.array(values).type)]
        return pa.unify_schemas(schemas, promote_options="permissive").field(0).type
    except _MISFIT:
        return pa.string()


def _has_empty_struct(kind: Any) -> bool:
    """Parquet cannot store one."""
    return kind == pa.struct([]) or any(_has_empty_struct(kind.field(n).type) for n in range(kind.num_fields))


def _write(schema: Any, batches: Iterable[Any], file: IO[bytes]) -> None:
    with pq.ParquetWriter(file, schema) as writer:
        group, size = [], 0
        for batch in batches:
            group.append(batch)
            if (size := size + batch.nbytes) > _ROW_GROUP_BYTES:
                writer.write_table(pa.Table.from_batches(group, schema))
                group, size = [], 0
        writer.write_table(pa.Table.from_batches(group, schema))
