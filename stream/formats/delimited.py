"""CSV and TSV: finds the separator, and cuts lines into rows."""

import csv
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import chain
from typing import TYPE_CHECKING

from state.errors import TmrwError
from stream.formats import tables
from stream.formats.options import ReadOptions
from stream.formats.tables import Row, Table
from stream.posts import MAX_POST_CHARACTERS, MAX_RECORD_CHARACTERS

if TYPE_CHECKING:
    from _csv import Reader

SENTIMENT140 = re.compile(r'"?[024]"?([,;\t])"?\d+"?[,;\t]"?\w{3} \w{3} \d\d [\d:]{8} \w+ \d{4}"?[,;\t]')
_SEPARATORS = "\t,;|"
_ROWS_IN_ONE_CELL = 5  # A well-formed cell that holds this many numbered rows lies between two stray quotes.
_MAX_REREADING = 50  # Times that a line may be parsed, on average, because of stray quotes.

csv.field_size_limit(max(csv.field_size_limit(), MAX_RECORD_CHARACTERS))


def find_table(name: str, lines: list[str], options: ReadOptions, is_certain: bool) -> Table | None:
    """The layout of the table that opens with these lines. None if they are prose, unless `is_certain`."""
    splits = {separator: _sample(lines, separator) for separator in _SEPARATORS}
    headers = [
        (len(rows[number]) == 1, -_regularity(rows[number:]), number, separator)
        for separator, rows in splits.items()
        if (number := tables.named_header(rows, options)) is not None
        and (is_certain or (number < 4 and _looks_tabular(rows[number:])))
    ]
    sentiment140 = next(filter(None, map(SENTIMENT140.match, lines[: tables.HEADER_SEARCH])), None)
    if sentiment140 and not headers and not options.text_field:
        return Table(text=5, width=6, time=2, author=4, is_latin_1=True, separator=sentiment140[1])
    separator = min(headers)[-1] if headers else max(splits, key=lambda separator: _evenness(splits[separator]))
    if not headers and not _evenness(splits[separator]):
        separator = "\t" if ".tsv" in name.lower() else ","
    rows = [row for row in splits[separator] if any(row)]
    is_certain = is_certain or bool(headers) or (len(rows) > 2 and (_looks_tabular(rows) or _has_numeric_column(rows)))
    is_tabbed = separator == "\t" and len(rows) > 2 and _evenness(rows) >= 0.9 and all(row[0] for row in rows)
    if not rows or not (is_certain or is_tabbed):
        return None
    try:
        table = tables.find_table(name, splits[separator], options)
    except TmrwError:
        if is_certain:
            raise
        return None
    # Stored positions count the header among the records of a table whose text column is given by number.
    preamble = 0 if (options.text_field or "").isdecimal() else table.preamble
    return replace(table, separator=separator, is_quoted=_is_quoted(lines, separator), preamble=preamble)


def split_rows(name: str, table: Table, groups: Iterable[list[str]]) -> Iterator[list[Row]]:
    """Each group of lines, which keep their ends, as rows. A stray quote stays in its own row, as text."""
    waiting: list[str] = []
    allowance = 1_000_000
    for group in chain(groups, [None]):
        lines, rows, start = waiting + (group or []), [], 0
        allowance += _MAX_REREADING * len(group or [])
        while start < len(lines):
            # Only a quote that is still open takes in the empty line at the end.
            reader, first = _reader([*lines[start:], ""], table), start
            try:
                for row in reader:
                    end = first + reader.line_num
                    if end > len(lines) or (end > start + 1 and _with_stray_quote(lines[start:end], table, False)):
                        break
                    rows.append(row)
                    start = end
            except csv.Error as error:
                raise TmrwError(f"{name} is not readable as a table ({error}): look for an unclosed quote") from None
            if start == len(lines):
                break
            span, is_open = lines[start:end], end > len(lines)
            if is_open and group is not None and sum(map(len, span)) <= MAX_POST_CHARACTERS:
                break
            if stray := _with_stray_quote(span, table, is_open):
                rows.append(stray)
                start, allowance = start + 1, allowance - len(span)
            elif is_open and group is not None:
                break
            else:
                rows.append([*row[:-1], row[-1].rstrip("\r\n")] if is_open else row)
                start = end
            if allowance < 0:
                raise TmrwError(f"{name} has too many unclosed quotes to be read as a table")
        waiting = lines[start:]
        if rows:
            yield rows


def _with_stray_quote(span: list[str], table: Table, is_open: bool) -> Row | None:
    """The first line's cells, if its last opening quote has swallowed other rows."""
    if not is_open and len(span) <= _ROWS_IN_ONE_CELL and _is_well_formed(span, table):
        return None
    *before, last = split_line(span[0], table)
    own = [*before, *f'"{last}'.split(table.separator)]
    if len(span) == 1:
        return own if len(before) + 1 < len(own) == table.width else None
    is_numbered = bool(before) and before[0].isdecimal()
    others = [row for line in span[1 : 1 + _MAX_REREADING] if any(row := split_line(line, table))]
    least = max(len(before) + 1, min(2, table.width))
    alike = sum(len(row) >= least and (row[0].isdecimal() or not is_numbered) for row in others)
    if is_open or not _is_well_formed(span, table):
        return own if 2 * alike >= len(others) else None
    return own if is_numbered and alike == len(others) >= _ROWS_IN_ONE_CELL else None


def split_line(line: str, table: Table) -> Row:
    return next(_reader([line.rstrip("\r\n")], table))


def _reader(lines: Iterable[str], table: Table, strict: bool = False) -> Reader:
    return csv.reader(lines, delimiter=table.separator, quotechar='"' if table.is_quoted else None, strict=strict)


def _is_well_formed(lines: list[str], table: Table) -> bool:
    with suppress(csv.Error):
        return bool(list(_reader(lines, table, strict=True)))
    return False


def _sample(lines: list[str], separator: str) -> list[Row]:
    width = tables.usual_width([line.split(separator) for line in lines[:3]])
    table = Table(0, width, separator=separator, is_quoted=_is_quoted(lines, separator))
    return list(chain.from_iterable(split_rows("the sample", table, [lines])))


def _regularity(rows: list[Row]) -> float:
    """The share of rows that are as wide as the first."""
    widths = [len(row) for row in rows if any(row)]
    return widths.count(widths[0]) / len(widths) if widths else 0.0


def _evenness(rows: list[Row]) -> float:
    """The share of rows that have the usual width, or 0 if that is one cell."""
    width = tables.usual_width(rows)
    return sum(len(row) == width for row in rows if any(row)) / sum(map(any, rows)) if width > 1 else 0.0


def _looks_tabular(rows: list[Row]) -> bool:
    # Prose puts a space after its commas.
    is_header = len(rows[0]) > 1 and all(tables.is_name(cell) and not cell.startswith(" ") for cell in rows[0])
    return is_header and _regularity(rows) >= 0.7


def _has_numeric_column(rows: list[Row]) -> bool:
    is_regular = len(rows[0]) > 1 and _regularity(rows) >= 0.9
    return is_regular and any(all(cell.isdigit() for cell in column) for column in zip(*rows[1:-1], strict=False))


def _is_quoted(lines: list[str], separator: str) -> bool:
    """Most TSV is written raw, so that a post may open with a quotation mark."""
    if separator != "\t":
        return True
    reader, closed = csv.reader(lines, delimiter=separator, strict=True), 0
    with suppress(csv.Error):
        for _ in reader:
            closed = reader.line_num
    if closed == len(lines):
        return any('"' in line for line in lines)
    # A sample may end inside a cell.
    is_cut = reader.line_num == len(lines) >= tables.SAMPLE_ROWS
    return is_cut and any('\t"' in f"\t{line}" for line in lines[:closed])
