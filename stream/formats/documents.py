"""Reads a file or a pipe as batches of records, in constant memory, in the format that its opening shows."""

import csv
import json
import re
from collections.abc import Iterator
from itertools import chain
from pathlib import PurePath
from typing import Any

from state.errors import TmrwError
from stream.formats import json_posts, tables
from stream.formats.options import ReadOptions
from stream.posts import MAX_POST_CHARACTERS, MAX_RECORD_CHARACTERS, Batch, is_undecoded

_SAMPLE_LINES = 60
_ARCHIVE_PREFIX = re.compile(r"\s*window\.YTD\.[\w.]+\s*=")
_OPENS_ARRAY = re.compile(r'\s*\[\s*(\{\s*("|$)|"[^"\n]*"\s*[,\]]|\]\s*$|$)')
_BETWEEN_VALUES = re.compile(r"[\s,\[\]]*")
_LINE = re.compile(r"[^\r\n]*(?:\r\n|\r|\n)|[^\r\n]+")
_NEXT_OBJECT = re.compile(r"\n {0,4}\{")


class Document:
    """`chunks` is the decoded text, in pieces of any size. Reading the first settles the format."""

    def __init__(self, name: str, chunks: Iterator[str], options: ReadOptions) -> None:
        self.name, self._options = name, options
        head = ""
        for chunk in chunks:
            head += chunk
            if "\n" in head.lstrip() or len(head) > MAX_POST_CHARACTERS:
                break
        if head[:4096].count("\0") > max(1, len(head[:4096]) // 50):
            raise TmrwError(f"{name} is not UTF-8 text: give --encoding (such as utf-16), or export it as CSV or JSON")
        # A spreadsheet needs the mark to read UTF-8, so a table that came from one goes back with it.
        self.wants_byte_order_mark = head.startswith("\ufeff") or options.encoding != "utf-8"
        head = head.removeprefix("\ufeff")
        self._chunks: Iterator[str] = chain([head], chunks)
        if (
            "\n" not in head
            and "\r" in head
            and (json_posts.OPENS_OBJECT.match(head) or len(head) > MAX_POST_CHARACTERS)
        ):
            self._chunks = (chunk.replace("\r", "\n") for chunk in self._chunks)  # Its lines end as on old Macs.
        self._posts = 0
        self.table: tables.Table | None = None
        self.kind = self._kind_of(head)
        self.preamble: list[list[str]] = []  # A table's title and header.

    def records(self) -> Iterator[list[Any]]:
        """Lines with their carriage returns, JSON values as text, or rows of cells."""
        if self.table:
            return self._rows(self.table)
        return _values(self.name, self._chunks) if self.kind == "json" else self._lines()

    def batch(self, records: list[Any]) -> Batch:
        batch = Batch(records)
        if self.kind == "text":
            if (
                all(map(str.strip, records))
                and max(map(len, records)) <= MAX_POST_CHARACTERS
                and not is_undecoded("".join(records))
            ):
                batch.texts, batch.times, batch.origins = records, [None] * len(records), list(range(len(records)))
            else:
                for origin, line in enumerate(records):
                    batch.add(origin, line)
        elif self.table:
            for origin, row in enumerate(records):
                self.table.add_row(batch, origin, row, self._options)
        else:
            # A comma may end the line, as when an array has lost its brackets.
            batch.records = [text.rstrip(", \r") for text in records]
            for origin, text in enumerate(batch.records):
                json_posts.add_record(batch, origin, text, self._options)
            self._require_text(batch)
        self._posts += len(batch.texts)
        return batch

    def _require_text(self, batch: Batch) -> None:
        textless = [origin for origin, reason in batch.skips if reason == "no_text"]
        if (
            textless
            and not self._posts
            and all(reason in ("no_text", "empty", "malformed") for _, reason in batch.skips)
            and not batch.texts
        ):
            fields = ", ".join(json_posts.field_names(json_posts.parse(batch.records[textless[0]]))[:40]) or "none"
            wanted = self._options.text_field or "text"
            raise TmrwError(
                f"{self.name} has no {wanted!r} field. Its fields are: {fields}. Name one with --text-field"
            )

    def _kind_of(self, head: str) -> str:
        chosen = self._options.format
        if chosen in ("text", "norm"):
            return "text"
        suffixes = {suffix.lower() for suffix in PurePath(self.name).suffixes[-2:]}
        lines = _LINE.findall(head[: MAX_RECORD_CHARACTERS // 16])
        sample = lines[:-1][:_SAMPLE_LINES] if len(lines) > _SAMPLE_LINES else lines
        filled = [line for line in sample if line.strip()]
        if chosen != "csv" and filled:
            if _ARCHIVE_PREFIX.match(head):
                return "json"
            if _OPENS_ARRAY.match(head) or filled[0].strip() == "{":
                return "json"
            objects = sum(json_posts.OPENS_OBJECT.match(line) is not None for line in filled)
            if chosen == "json" or 2 * objects >= len(filled) or suffixes & {".json", ".jsonl", ".ndjson"}:
                spans_lines = (
                    filled[0].lstrip().startswith("{") and len(filled) > 1 and filled[1].lstrip().startswith('"')
                )
                return "json" if spans_lines else "jsonl"
        is_certain = chosen == "csv" or bool(suffixes & {".csv", ".tsv"} or self._options.text_field)
        self.table = tables.find_table(self.name, sample, self._options, is_certain)
        return "table" if self.table else "text"

    def _lines(self) -> Iterator[list[str]]:
        rest = ""
        for chunk in self._chunks:
            *lines, last = chunk.split("\n")
            if lines:
                lines[0], rest = rest + lines[0], ""
                yield lines
            # The end of an overlong line is dropped: what is kept is enough for it to be refused.
            rest += last if len(rest) <= MAX_RECORD_CHARACTERS else ""
        if rest:
            yield [rest]

    def _rows(self, table: tables.Table) -> Iterator[list[list[str]]]:
        pending = 0  # Lines that have arrived and are not yet parsed. At zero, the rows so far are handed on.

        def lines() -> Iterator[str]:
            nonlocal pending
            for group in self._lines():
                pieces = _LINE.findall("\n".join(group) + "\n")
                pending = len(pieces)
                for piece in pieces:
                    pending -= 1
                    yield piece

        rows: list[list[str]] = []
        try:
            for number, row in enumerate(table.rows(lines())):
                (self.preamble if table.header is not None and number <= table.header else rows).append(row)
                if rows and (not pending or len(rows) >= 20_000):
                    yield rows
                    rows = []
        except csv.Error as error:
            raise TmrwError(f"{self.name} is not readable as a table ({error}): look for an unclosed quote") from None
        if rows:
            yield rows


def _values(name: str, chunks: Iterator[str]) -> Iterator[list[str]]:
    """The items of JSON arrays, or objects laid out over several lines, one after another."""
    decoder, text = json.JSONDecoder(), ""
    for chunk in chain(chunks, [""]):
        text += chunk
        prefix = _ARCHIVE_PREFIX.match(text)
        values, at = [], prefix.end() if prefix else 0
        while (at := _BETWEEN_VALUES.match(text, at).end()) < len(text):  # type: ignore[union-attr]
            try:
                end = decoder.raw_decode(text, at)[1]
            except (ValueError, RecursionError) as error:
                # A fault with another object after it is damage. Any other may be a value that is still arriving.
                following = _NEXT_OBJECT.search(text, max(at + 1, getattr(error, "pos", at) - 5))
                if not following and chunk:
                    break
                end = following.start() if following else len(text)
            values.append(text[at:end])
            at = end
        text = text[at:]
        if values:
            yield values
        if len(text) > MAX_RECORD_CHARACTERS:
            raise TmrwError(
                f"{name} has a broken JSON value, or one over {MAX_RECORD_CHARACTERS:,} characters: use JSON Lines"
            )
