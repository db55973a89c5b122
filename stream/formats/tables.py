"""A table of any format: finds its header and its text column, and reads the post in each row."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from statistics import fmean

from state.errors import TmrwError
from stream.formats import json_posts, networks
from stream.formats.json_values import OPENS_OBJECT
from stream.formats.options import AUTHOR_NAMES, LANGUAGE_NAMES, TEXT_NAMES, TIME_NAMES, ReadOptions, plain_name
from stream.posts import Batch, is_undecoded

Row = list[str]
Say = Callable[[str], None]  # Tells the user of a choice that was made for them.

SAMPLE_ROWS, HEADER_SEARCH = 60, 12  # The rows that show a table's layout, and those that may be its header.
_NAME = re.compile(r"[\w#.:/()%@-]+( [\w#.:/()%@-]+){0,3}|")
_QUOTED = re.compile(r'"[^"]*+(?:""[^"]*+)++"')
_NUMBER_OR_DATE = re.compile(r"[-+]?\d[\d\s.,:/+TZ-]*")
# A word that is no part of a name or a date, or two characters of a script that is written without spaces.
_PROSE_WORD = re.compile(r"[\u0e00-\u0e7f\u3040-\u9fff]{2}|(?<!\S)(?![A-Z][a-z]|[A-Z]{2,3}\b)\d?[^\W\d_]")


@dataclass(frozen=True)
class Table:
    """Columns are numbered from 0."""

    text: int
    width: int
    time: int | None = None
    language: int | None = None
    author: int | None = None
    visibility: int | None = None
    names: Row | None = None  # The header's cells.
    guess: str | None = None  # The text column's name or number, if it was chosen by its cells.
    preamble: int = 0  # The rows of its title and header.
    json_options: ReadOptions | None = None  # How to read the text cell, if it holds a JSON record.
    is_escaped: bool = False  # As Twitter does.
    is_latin_1: bool = False
    separator: str = ","
    is_quoted: bool = True

    def tell_guess(self, name: str, say: Say) -> None:
        if self.guess:
            say(f"{name}: the posts are in column {self.guess}")

    def batch(self, rows: list[Row], options: ReadOptions) -> Batch:
        batch = Batch(rows)
        if self._is_plain(rows, options):
            times, authors = ([row[n] for row in rows] if n is not None else [] for n in (self.time, self.author))
            if batch.add_all([row[self.text] for row in rows], times or [None] * len(rows), authors):
                return batch
        for origin, row in enumerate(rows):
            self.add_row(batch, origin, row, options)
        return batch

    def _is_plain(self, rows: list[Row], options: ReadOptions) -> bool:
        """Whether each row's text cell is its post as it stands."""
        if options.lang or self.json_options or self.is_escaped or self.visibility is not None:
            return False
        if set(map(len, rows)) != {self.width} or self.names in rows:
            return False
        return self.is_quoted or not any(row[self.text].startswith('"') for row in rows)

    def add_row(self, batch: Batch, origin: int, row: Row, options: ReadOptions) -> None:
        if not any(map(str.strip, row)):
            batch.skips.append((origin, "empty"))
        elif row == self.names:  # Files that were joined repeat it.
            batch.skips.append((origin, "header"))
        elif len(row) <= self.text or (any(row[self.width :]) and self.text != self.width - 1):
            batch.skips.append((origin, "malformed"))
        elif options.lang and not options.wants(_cell(row, self.language)):
            batch.skips.append((origin, "language"))
        elif self.visibility is not None and _cell(row, self.visibility) in networks.UNPUBLISHED:
            batch.skips.append((origin, "private"))
        elif self.json_options:
            first = len(batch.texts)
            json_posts.add_record(batch, origin, self.unquoted(self.fitted(row)[self.text]), self.json_options)
            batch.times[first:] = [time or _cell(row, self.time) for time in batch.times[first:]]
        else:
            text = self.unquoted(self.fitted(row)[self.text])
            text = networks.unescaped(text) if self.is_escaped else text
            batch.add(origin, text, _cell(row, self.time), _cell(row, self.author))

    def unquoted(self, cell: str) -> str:
        """pandas quotes a cell of TSV only if it holds a quote, so the opening rows may all look raw."""
        if self.is_quoted or not cell.startswith('"') or not _QUOTED.fullmatch(cell):
            return cell
        return cell[1:-1].replace('""', '"')

    def fitted(self, row: Row) -> Row:
        """As wide as the table, unless that would lose a cell."""
        if self.is_latin_1 and is_undecoded("".join(row)):
            row = [cell.encode("utf-8", "surrogateescape").decode("latin-1") for cell in row]
        if len(row) == self.width:
            return row
        if not any(row[self.width :]):
            return row[: self.width] + [""] * (self.width - len(row))
        # Separators that were left unquoted in the last column belong to its text.
        return [*row[: self.text], self.separator.join(row[self.text :])] if self.text == self.width - 1 else row


def find_table(name: str, rows: list[Row], options: ReadOptions, header: int | None = None) -> Table:
    """The layout of the table that opens with these rows. `header` is its row's number, if that is known."""
    if header is None:
        header = named_header(rows, options)
    if header is None:
        header = _unnamed_header(rows)
    names = None if header is None else rows[header]
    body = [row for row in rows[0 if header is None else header + 1 :] if any(row)]
    width = len(names) if names else usual_width(body)
    columns = [[row[column] for row in body if _cell(row, column)] for column in range(width)]
    labels = [cell.strip() or str(number) for number, cell in enumerate(names or [""] * width, 1)]
    listed = f"Its columns are: {', '.join(labels[:40])}" if names else f"It has {width} and no header"

    field, path = options.text_field, ""
    text = _named(field, names, width) if field else _column(names, TEXT_NAMES)
    if field and text is None:
        field, _, path = field.partition(".")
        text = _named(field, names, width) if path else None
    if is_guessed := text is None and not field:
        text = _only_prose(name, labels, columns)
    if text is None or (path and not _holds_json(columns[text])):
        raise TmrwError(
            f"{name} has no {options.text_field or 'text'!r} column. {listed}. "
            "Give --text-field a column's name or number, or read whole lines with --format text"
        )
    time = _named(options.time_field, names, width) if options.time_field else _column(names, TIME_NAMES)
    holds_json = _holds_json(columns[text])
    if options.time_field and time is None and not holds_json:
        raise TmrwError(f"{name} has no column {options.time_field!r}. {listed}")
    inner_time = options.time_field if time is None else None
    return Table(
        text,
        width,
        time,
        language=_column(names, LANGUAGE_NAMES),
        author=_column(names, AUTHOR_NAMES),
        visibility=_column(names, ["visibility"]) if labels[text] == "content" else None,
        names=names,
        guess=labels[text] if is_guessed else None,
        preamble=0 if header is None else header + 1,
        json_options=replace(options, text_field=path or None, time_field=inner_time) if holds_json else None,
        is_escaped=_column(names, ["rawcontent", "renderedcontent"]) is not None,  # snscrape's.
    )


def named_header(rows: list[Row], options: ReadOptions) -> int | None:
    """The first row that names the text column."""
    wanted = [plain_name(options.text_field)] if options.text_field else TEXT_NAMES
    for number, row in enumerate(rows[:HEADER_SEARCH]):
        column = _column(row, wanted)
        if column is None or row[column].isdecimal():
            continue
        # A column of kinds may hold "tweet" or "message" too.
        recurs = sum(other != row and _cell(other, column) == row[column] for other in rows) > 1
        is_below_header = number > 0 and _filled(rows[number - 1]) >= _filled(row) and any(map(str.isdecimal, row))
        if not recurs and not is_below_header:
            return number
    return None


def prose_columns(columns: Sequence[Sequence[str]]) -> list[int]:
    """Those with sentences, or with JSON records of posts. Labels repeat, so they count only as a last resort."""
    found = [
        number
        for number, cells in enumerate(columns)
        if cells and (2 * len(_json_cells(cells).texts) > len(cells) or fmean(map(_words, cells)) >= 2)
    ]
    return [number for number in found if 3 * len(set(columns[number])) > len(columns[number])] or found


def is_name(cell: str) -> bool:
    return _NAME.fullmatch(cell.strip()) is not None and not cell.strip().isdigit()


def usual_width(rows: list[Row]) -> int:
    widths = [len(row) for row in rows if any(row)]
    return max(sorted(set(widths)), key=widths.count, default=1)


def _only_prose(name: str, labels: Row, columns: list[Row]) -> int | None:
    found = prose_columns(columns) if len(columns) > 1 else [0]
    if len(found) > 1:
        several = ", ".join(labels[number] for number in found)
        raise TmrwError(f"{name} has several columns of text: {several}. Choose one with --text-field")
    return found[0] if found else None


def _unnamed_header(rows: list[Row]) -> int | None:
    """The first full row, if it does not look like the rows below it."""
    full = max(1, min(2, max(map(_filled, rows), default=0), usual_width(rows)))
    # pandas gives its index no name.
    numbers = (n for n, row in enumerate(rows[:HEADER_SEARCH]) if _filled(row) >= full or (row[1:] and all(row[1:])))
    number = next(numbers, None)
    if number is None:
        return None
    first = rows[number]
    below = [[row[column] for row in rows[number + 1 :] if _cell(row, column)] for column in range(len(first))]
    columns = [(cell, cells) for cell, cells in zip(first, below, strict=True) if cell]
    numbered = list(map(str, range(len(columns))))  # As pandas names columns that have no name.
    if any(_NUMBER_OR_DATE.fullmatch(cell) for cell, _ in columns):
        return number if [cell for cell, _ in columns] == numbered else None
    if any(len(cells) > 1 and all(map(_NUMBER_OR_DATE.fullmatch, cells)) for _, cells in columns):
        return number
    return number if all(is_name(cell) and _words(cell) < 2 and cell not in cells for cell, cells in columns) else None


def _holds_json(cells: Sequence[str]) -> bool:
    return 2 * len(_json_cells(cells).objects) > len(cells)


def _json_cells(cells: Sequence[str]) -> Batch:
    batch = Batch()
    for origin, cell in enumerate(cells):
        if OPENS_OBJECT.match(cell):
            json_posts.add_record(batch, origin, cell, ReadOptions())
    return batch


def _words(cell: str) -> int:
    is_data = cell.startswith(('{"', "{'", '["', "['", "[{", "<a "))
    return 0 if is_data else len(_PROSE_WORD.findall(cell[:200]))


def _filled(row: Row) -> int:
    return sum(map(bool, row))


def _cell(row: Row, column: int | None) -> str | None:
    return row[column] if column is not None and column < len(row) else None


def _named(field: str, names: Row | None, width: int) -> int | None:
    """The column with this name, or with this number from 1."""
    if field.isdecimal():
        return int(field) - 1 if 0 < int(field) <= width else None
    return names.index(field) if names and field in names else _column(names, [plain_name(field)])


def _column(header: Row | None, names: Sequence[str]) -> int | None:
    plain = [plain_name(cell) for cell in header or ()]
    return next((plain.index(name) for name in names if name in plain), None)
