"""Tables whose cells have types: a Parquet file, or a sheet of an Excel workbook."""

import warnings
from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from itertools import chain, islice
from typing import IO, Any

from state.errors import TmrwError
from stream.formats import tables
from stream.formats.documents import GROUP_ROWS
from stream.formats.options import ReadOptions
from stream.formats.tables import SAMPLE_ROWS, Row, Say, Table
from stream.posts import Batch


class Sheet(ABC):
    kind = "sheet"
    name: str
    title = "posts"
    is_one_of_several = False
    options: ReadOptions
    table: Table

    @abstractmethod
    def records(self) -> Iterator[list[Row]]:
        """The cells that `table` reads, as text."""

    def batch(self, records: list[Row]) -> Batch:
        return self.table.batch(records, self.options)


class Parquet(Sheet):
    """A record has only the columns that are read, since the others need not be decoded."""

    def __init__(self, name: str, file: IO[bytes], options: ReadOptions, say: Say) -> None:
        import pyarrow.parquet

        self.name, self.options = name, options
        with _translated(name, "Parquet file"):
            self._file = pyarrow.parquet.ParquetFile(file, buffer_size=1 << 20, pre_buffer=False)
            self.schema = self._file.schema_arrow
            sample = next(self._file.iter_batches(SAMPLE_ROWS), None)
            columns = _leaves(sample or pyarrow.RecordBatch.from_pylist([], self.schema))
            rows = [[path for _, path in columns], *_as_rows(list(columns.values()))]
        table = tables.find_table(name, rows, options, header=0)
        table.tell_guess(name, say)
        roles = {role: getattr(table, role) for role in ("text", "time", "language", "author", "visibility")}
        used = {role: list(columns)[column] for role, column in roles.items() if column is not None}
        self._used = list(used.values())
        places: dict[str, Any] = {role: place for place, role in enumerate(used)}
        self.table = replace(table, **places, width=len(used), names=None)

    def records(self) -> Iterator[list[Row]]:
        return (records for _, records in self.with_columns(list({column: None for column, _ in self._used})))

    def with_columns(self, names: list[str] | None = None) -> Iterator[tuple[Any, list[Row]]]:
        """Arrow's batches, each with its records."""
        with _translated(self.name, "Parquet file"):
            for batch in self._file.iter_batches(GROUP_ROWS, columns=names):
                columns = _leaves(batch)
                yield batch, _as_rows([columns[key] for key in self._used])


class Worksheet(Sheet):
    def __init__(self, name: str, sheet: Any, options: ReadOptions) -> None:
        self.name, self.title, self.options = name, sheet.title, options
        rows = self._read(sheet)
        sample = list(islice(rows, SAMPLE_ROWS))
        texts = [list(map(_as_text, row)) for row in sample]
        width = max((number for row in texts for number, cell in enumerate(row, 1) if cell), default=0)
        if not width:
            raise TmrwError(f"{name} is empty")
        self.table = tables.find_table(name, [(row + [""] * width)[:width] for row in texts], options)
        self._rows = chain(sample[self.table.preamble :], rows)

    def records(self) -> Iterator[list[Row]]:
        return (records for _, records in self.with_cells())

    def with_cells(self) -> Iterator[tuple[list[list[Any]], list[Row]]]:
        """Rows of values, each group with its records."""
        while rows := list(islice(self._rows, GROUP_ROWS)):
            yield rows, [self.table.fitted(list(map(_as_text, row[: self.table.width]))) for row in rows]

    def _read(self, sheet: Any) -> Iterator[list[Any]]:
        from openpyxl.utils.escape import unescape

        sheet.reset_dimensions()  # Some programs store a wrong size.
        blank = 0
        with _translated(self.name, "workbook"):
            for cells in sheet.iter_rows(values_only=True):
                # Empty rows at the end are only formatting.
                if all(cell is None for cell in cells):
                    blank += 1
                    continue
                yield from ([] for _ in range(blank))
                blank = 0
                yield [unescape(cell) if isinstance(cell, str) else cell for cell in cells]


def worksheets(name: str, file: IO[bytes], options: ReadOptions, say: Say) -> list[Worksheet]:
    """The visible sheets that hold posts. A formula gives the value that was saved with it."""
    import openpyxl

    warnings.filterwarnings("ignore", module="openpyxl")  # Of styles and extensions that it does not keep.
    with _translated(name, "workbook"):
        workbook = openpyxl.load_workbook(file, read_only=True, data_only=True, keep_links=False)
    sheets = [sheet for sheet in workbook.worksheets if sheet.sheet_state == "visible"]
    found, refusals = [], []
    for sheet in sheets:
        try:
            found.append(Worksheet(f"{name}, sheet {sheet.title}" if len(sheets) > 1 else name, sheet, options))
        except TmrwError as error:
            refusals.append(error)
    if not found:
        raise refusals[0] if refusals else TmrwError(f"{name} has no visible sheet")
    # Beside a sheet that names its text column, the prose of another is notes.
    chosen = [one for one in found if not one.table.guess] or [one for one in found if one.table.width > 1] or found
    if len(sheets) > 1:
        say(f"{name}: reading {len(chosen)} of its {len(sheets)} sheets: {', '.join(one.title for one in chosen)}")
    for one in chosen:
        one.table.tell_guess(one.name, say)
        one.is_one_of_several = len(chosen) > 1
    return chosen


def python_values(column: Any) -> list[Any]:
    """Of an Arrow array. Python's times stop at microseconds."""
    import pyarrow

    if pyarrow.types.is_timestamp(column.type):
        column = column.cast(pyarrow.timestamp("us", column.type.tz), safe=False)
    return column.to_pylist()


def _leaves(batch: Any) -> dict[tuple[str, str], Any]:
    """The columns, and the fields of those that are structs, by their column's name and their dotted path."""
    import pyarrow

    def walk(path: str, column: Any) -> Iterator[tuple[str, Any]]:
        if pyarrow.types.is_struct(column.type):
            for field, inner in zip(column.type, column.flatten(), strict=True):
                yield from walk(f"{path}.{field.name}", inner)
        elif not pyarrow.types.is_nested(column.type):
            yield path, column

    columns = zip(batch.schema.names, batch.columns, strict=True)
    return {(name, path): leaf for name, column in columns for path, leaf in walk(name, column)}


def _as_rows(columns: list[Any]) -> list[Row]:
    return list(map(list, zip(*(map(_as_text, python_values(column)) for column in columns), strict=True)))


def _as_text(cell: object) -> str:
    if isinstance(cell, bytes):  # Old writers of Parquet do not mark their strings.
        return cell.decode("utf-8", "surrogateescape")
    return "" if cell is None else str(cell)


@contextmanager
def _translated(name: str, kind: str) -> Iterator[None]:
    try:
        yield
    except Exception as error:  # These libraries have no one class for the errors of a damaged file.
        raise TmrwError(f"{name} is a damaged or unfinished {kind} ({str(error)[:120]})") from None
