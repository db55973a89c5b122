"""Writes .xlsx, in which text is a type of its own and so never runs as a formula."""

import math
import re
from collections.abc import Iterable
from datetime import UTC, date, datetime, time, timedelta
from decimal import Decimal
from typing import IO, Any

from openpyxl import Workbook
from openpyxl.cell import WriteOnlyCell

from state.errors import TmrwError
from stream.outputs.rows import Spool, as_text

MAX_ROWS, MAX_COLUMNS, MAX_CELL_CHARACTERS = 1_048_576, 16_384, 32_767  # Excel's limits.
_MAX_EXACT = 10**15  # Excel keeps 15 digits, and a post's id has 19.
# XML cannot hold these characters, and an underscore must not pass for the escape that stands for them.
_TO_ESCAPE = re.compile("[\0-\x08\x0b-\x1f\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4}_)")


def write_sheets(sheets: Iterable[tuple[str, Spool]], file: IO[bytes]) -> None:
    workbook = Workbook(write_only=True)
    try:
        for title, spool in sheets:
            with spool:
                _fill(workbook.create_sheet(title), spool)
    finally:
        workbook.save(file)  # Only saving removes the temporary files that hold the sheets.


def _fill(sheet: Any, spool: Spool) -> None:
    sheet.append([_cell(sheet, name) for name in spool.names[:MAX_COLUMNS]])
    count = 1
    for rows in spool:
        if (count := count + len(rows)) > MAX_ROWS or len(spool.names) > MAX_COLUMNS:
            raise TmrwError(f"a sheet holds {MAX_ROWS:,} rows of {MAX_COLUMNS:,} columns: write .parquet or .csv")
        for row in rows:
            sheet.append([_cell(sheet, row.get(name)) for name in spool.names])


def _cell(sheet: Any, value: Any) -> Any:
    if isinstance(value, datetime) and value.tzinfo:
        return value.astimezone(UTC).replace(tzinfo=None)
    if isinstance(value, int | float | Decimal):
        if -_MAX_EXACT < value < _MAX_EXACT or (isinstance(value, float) and math.isfinite(value)):
            return value
    elif value is None or isinstance(value, date | time | timedelta):
        return value
    text = _TO_ESCAPE.sub(lambda match: f"_x{ord(match[0]):04X}_", as_text(value))
    if len(text) > MAX_CELL_CHARACTERS:
        raise TmrwError(f"a cell of .xlsx holds {MAX_CELL_CHARACTERS:,} characters: write .parquet or .csv")
    cell = WriteOnlyCell(sheet, text)
    cell.data_type = "s"
    return cell
