"""CSV and TSV: finds the separator, the header and the text column."""

import csv
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from state.errors import TmrwError
from stream.formats.options import AUTHOR_NAMES, LANGUAGE_NAMES, TEXT_NAMES, TIME_NAMES, ReadOptions, plain_name
from stream.posts import MAX_RECORD_CHARACTERS, Batch, is_undecoded

SENTIMENT140 = re.compile(r'"?[024]"?[,;\t]"?\d+"?[,;\t]"?\w{3} \w{3} \d\d [\d:]{8} \w+ \d{4}"?[,;\t]')
_SEPARATORS = ",\t;|"
_HEADER_SEARCH = 12  # Rows.
_NAME = re.compile(r"[\w#.:/()%@-]+( [\w#.:/()%@-]+){0,3}|")
_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")

csv.field_size_limit(max(csv.field_size_limit(), MAX_RECORD_CHARACTERS))


@dataclass(frozen=True)
class Table:
    separator: str
    text: int
    time: int | None = None
    language: int | None = None
    width: int = 0
    header: int | None = None  # Its row's number. The rows above it are a title.
    is_quoted: bool = True
    is_latin_1: bool = False
    author: int | None = None

    def rows(self, lines: Iterable[str]) -> Iterator[list[str]]:
        return csv.reader(lines, delimiter=self.separator, quotechar='"' if self.is_quoted else None)

    def add_row(self, batch: Batch, origin: int, row: Sequence[str], options: ReadOptions) -> None:
        if not any(map(str.strip, row)):
            batch.skips.append((origin, "empty"))
        elif len(row) <= self.text or (any(row[self.width :]) and self.text != self.width - 1):
            batch.skips.append((origin, "malformed"))
        elif not options.wants(_cell(row, self.language)):
            batch.skips.append((origin, "language"))
        else:
            # Separators that were left unquoted in the last column belong to its text.
            text = self.separator.join(row[self.text :]) if any(row[self.width :]) else row[self.text]
            if self.is_latin_1 and is_undecoded(text):
                text = text.encode("utf-8", "surrogateescape").decode("latin-1")
            batch.add(origin, text, _cell(row, self.time), _cell(row, self.author))


def as_text_cell(text: str) -> str:
    """A cell that no spreadsheet runs as a formula."""
    return f"'{text}" if text.lstrip(" ").startswith(_FORMULA_STARTS) else text


def find_table(name: str, lines: list[str], options: ReadOptions, is_certain: bool) -> Table | None:
    """The layout of the table that opens with these lines. None if they are prose, unless `is_certain`."""
    first = next(filter(SENTIMENT140.match, lines[:_HEADER_SEARCH]), None)
    has_header = any(_column(re.split(r"[,;\t]", line), TEXT_NAMES) is not None for line in lines[:1])
    if first and not has_header and not options.text_field:
        return Table(next(c for c in first if c in _SEPARATORS), text=5, time=2, width=6, is_latin_1=True, author=4)
    splits = {separator: list(csv.reader(lines, delimiter=separator)) for separator in _SEPARATORS}
    wanted = [
        name
        for name in map(plain_name, [options.text_field] if options.text_field else TEXT_NAMES)
        if not name.isdigit()
    ]
    headers = [
        (-_regularity(rows[number:]), len(row) == 1, number, separator)
        for separator, rows in splits.items()
        for number, row in enumerate(rows[:_HEADER_SEARCH])
        if _column(row, wanted) is not None and (is_certain or (number < 4 and _looks_tabular(rows[number:])))
    ]
    if headers:
        _, _, number, separator = min(headers, key=lambda header: (header[1], header[0], header[2]))
        row = splits[separator][number]
        text, time = (
            _column(row, wanted),
            _column(row, (plain_name(options.time_field),) if options.time_field else TIME_NAMES),
        )
        if options.time_field and time is None:
            raise TmrwError(f"{name} has no column {options.time_field!r}. Its columns are: {_listed(row)}")
        assert text is not None
        return Table(
            separator,
            text,
            time,
            _column(row, LANGUAGE_NAMES),
            len(row),
            number,
            _is_quoted(lines, separator),
            author=_column(row, AUTHOR_NAMES),
        )

    separator = max(
        splits,
        key=lambda separator: max(
            _regularity(splits[separator][n:]) * (len(row) > 1) for n, row in enumerate(splits[separator][:4] or [[]])
        ),
    )
    rows = [row for row in splits[separator] if any(row)]
    widest = max(rows[:4], key=lambda row: sum(map(bool, row)), default=[])
    if not rows or not (is_certain or (len(rows) > 2 and _looks_tabular(rows)) or _has_numeric_column(rows)):
        return None
    if options.text_field and options.text_field.isdigit() and 0 < int(options.text_field) <= len(widest):
        time = int(options.time_field) - 1 if options.time_field and options.time_field.isdigit() else None
        return Table(
            separator, int(options.text_field) - 1, time, None, len(widest), None, _is_quoted(lines, separator)
        )
    columns = (
        f"Its columns are: {_listed(widest)}" if all(map(_is_name, widest)) else f"It has {len(widest)} and no header"
    )
    raise TmrwError(
        f"{name} has no {options.text_field or 'text'!r} column. {columns}. "
        "Give --text-field a column's name or number, or read whole lines with --format text"
    )


def _cell(row: Sequence[str], column: int | None) -> str | None:
    return row[column] if column is not None and column < len(row) else None


def _column(header: Sequence[str], names: Sequence[str]) -> int | None:
    plain = [plain_name(cell) for cell in header]
    return next((plain.index(name) for name in names if name in plain), None)


def _is_name(cell: str) -> bool:
    return _NAME.fullmatch(cell.strip()) is not None and not cell.strip().isdigit()


def _regularity(rows: list[list[str]]) -> float:
    """The share of rows that are as wide as the first."""
    widths = [len(row) for row in rows if any(row)]
    return widths.count(widths[0]) / len(widths) if widths else 0.0


def _looks_tabular(rows: list[list[str]]) -> bool:
    # Prose puts a space after its commas.
    is_header = len(rows[0]) > 1 and all(_is_name(cell) and not cell.startswith(" ") for cell in rows[0])
    return is_header and _regularity(rows) >= 0.7


def _has_numeric_column(rows: list[list[str]]) -> bool:
    is_regular = len(rows) > 2 and len(rows[0]) > 1 and _regularity(rows) >= 0.9
    return is_regular and any(all(cell.isdigit() for cell in column) for column in zip(*rows[1:-1], strict=False))


def _is_quoted(lines: list[str], separator: str) -> bool:
    """Most TSV is written raw, so that a post which opens with a quotation mark must not swallow the next."""
    if separator != "\t":
        return True
    try:
        rows = list(csv.reader(lines, delimiter=separator, strict=True))
    except csv.Error:
        return False
    return any('"' in line for line in lines) and _regularity(rows) > 0


def _listed(header: Sequence[str]) -> str:
    return ", ".join(cell.strip() for cell in header[:40] if cell.strip())
