"""Reads text as batches of records, in the format that its opening shows."""

import json
import logging
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import chain, tee
from pathlib import PurePath
from typing import Any, Literal

import msgspec

from state.errors import TmrwError
from stream.formats import delimited, json_posts, json_values, tables, wrappers
from stream.formats.networks import read_posts
from stream.formats.options import ReadOptions
from stream.formats.tables import SAMPLE_ROWS, Row, Say, Table
from stream.posts import MAX_POST_CHARACTERS, MAX_RECORD_CHARACTERS, Batch, is_undecoded

log = logging.getLogger(__name__)

MAX_WRAPPER_CHARACTERS = 500_000_000  # One JSON object that holds many posts is parsed whole.
GROUP_ROWS = 5000
_ALL_BROKEN = 10  # A file that opens with this many broken records and no post is refused.
_LINE = re.compile(r"[^\r\n]*(?:\r\n|\r|\n)|[^\r\n]+")
_encode = msgspec.json.Encoder().encode


class Document:
    """`chunks` is the decoded text, in pieces of any size. Reading the first settles the format."""

    is_one_of_several = False

    def __init__(self, name: str, chunks: Iterator[str], options: ReadOptions, say: Say = log.info) -> None:
        self.name, self.options, self._say = name, options, say
        head = ""
        for chunk in chunks:
            head += chunk
            if "\n" in head.lstrip() or len(head) > MAX_POST_CHARACTERS:
                break
        # A spreadsheet needs the mark to read UTF-8, so a table that came from one goes back with it.
        self.wants_byte_order_mark = head.startswith("\ufeff") or options.encoding != "utf-8"
        head = head.removeprefix("\ufeff")
        self._chunks: Iterator[str] = chain([head], chunks)
        if (
            "\n" not in head
            and "\r" in head
            and (json_values.OPENS_OBJECT.match(head) or len(head) > MAX_POST_CHARACTERS)
        ):
            self._chunks = (chunk.replace("\r", "\n") for chunk in self._chunks)  # Its lines end as on old Macs.
        self._has_posts = False
        self.table: Table | None = None
        self.preamble: list[Row] = []  # A table's title and header.
        self.kind = self._kind_of(head)
        if self.table:
            self.table.tell_guess(name, say)
        self._wrapper_options = options
        self.is_wrapped = (
            self.kind in ("json", "jsonl") and head.lstrip().startswith("{") and self._opens_with_wrapper()
        )

    def records(self) -> Iterator[list[Any]]:
        """Lines with their carriage returns, JSON values as text, or rows of cells."""
        if self.table:
            return self._rows(self.table)
        if self.is_wrapped:
            return (group for _, place in self.unwrapped() for group in as_records(place.items))
        return self._values(self._chunks, MAX_RECORD_CHARACTERS)

    def unwrapped(self) -> Iterator[tuple[Any, wrappers.Wrapped]]:
        """Each JSON value of a document that `is_wrapped`, with the posts in it."""
        for text in chain.from_iterable(self._values(self._chunks, MAX_WRAPPER_CHARACTERS)):
            if not text.strip():
                continue
            if is_undecoded(text):
                raise TmrwError(f"{self.name} is not {self.options.encoding} text: give the right --encoding")
            try:
                value = json_values.parse(text)
                place = self._unwrap(value, len(text))
            except json_posts.MISSHAPEN:
                value, place = msgspec.Raw(text.encode()), None
            yield value, place or wrappers.Wrapped("", [value], self.options)

    def require_text(self) -> None:
        """Raises now what reading JSON with no text would raise later."""
        if self.kind in ("json", "jsonl") and not self.is_wrapped:
            self._chunks, ahead = tee(self._chunks)
            self.batch(next(self._values(ahead, MAX_RECORD_CHARACTERS), []))

    def batch(self, records: list[Any]) -> Batch:
        if self.table:
            return self.table.batch(records, self.options)
        if self.kind != "text":
            return self._json_batch(records)
        batch = Batch(records)
        if not batch.add_all(records, [None] * len(records), []):
            for origin, line in enumerate(records):
                batch.add(origin, line)
        return batch

    def _json_batch(self, records: list[str]) -> Batch:
        # A comma may end the line, as when an array has lost its brackets.
        batch = Batch([text.rstrip(", \r") for text in records])
        for origin, text in enumerate(batch.records):
            json_posts.add_record(batch, origin, text, self.options)
        self._has_posts |= bool(batch.texts)
        reasons = {reason for _, reason in batch.skips}
        broken = [origin for origin, reason in batch.skips if reason == "malformed"]
        if not self._has_posts and len(broken) >= _ALL_BROKEN and reasons <= {"malformed", "empty"}:
            raise self._not_json(records[broken[0]])
        if self._has_posts or reasons - {"empty", "malformed"} != {"no_text"}:
            return batch
        textless = [batch.records[origin] for origin, reason in batch.skips if reason == "no_text"]
        self.options = replace(self.options, text_field=self._prose_field(textless[:SAMPLE_ROWS]))
        self._say(f"{self.name}: the posts are in the field {self.options.text_field}")
        return self._json_batch(records)

    def _not_json(self, first: str) -> TmrwError:
        try:
            json.loads(first)
            cause = "its texts are no strings"
        except (ValueError, RecursionError) as error:
            cause = str(error)
        return TmrwError(f"{self.name} is not JSON with posts ({cause}): mend it, or read its lines with --format text")

    def _prose_field(self, texts: list[str]) -> str:
        records = [record for record in map(json_values.parse, dict.fromkeys(texts)) if isinstance(record, dict)]
        names = list(records[0]) if len(records) > 1 and not self.options.text_field else []
        found = tables.prose_columns([[r[name] for r in records if isinstance(r.get(name), str)] for name in names])
        if len(found) == 1:
            return names[found[0]]
        fields = ", ".join(json_posts.field_names(json_values.parse(texts[0]))[:40]) or "none"
        wanted = self.options.text_field or "text"
        raise TmrwError(f"{self.name} has no {wanted!r} field. Its fields are: {fields}. Name one with --text-field")

    def _kind_of(self, head: str) -> Literal["text", "json", "jsonl", "table"]:
        chosen = self.options.format
        if chosen in ("text", "norm"):
            return "text"
        suffixes = {suffix.lower() for suffix in PurePath(self.name).suffixes[-2:]}
        lines = _LINE.findall(head[: MAX_RECORD_CHARACTERS // 16])
        sample = lines[:-1][:SAMPLE_ROWS] if len(lines) > SAMPLE_ROWS else lines
        filled = [line for line in sample if line.strip()]
        if chosen != "csv" and filled:
            if (
                json_values.ARCHIVE_PREFIX.match(head)
                or json_values.OPENS_ARRAY.match(head)
                or filled[0].strip() == "{"
            ):
                return "json"
            objects = sum(json_values.OPENS_OBJECT.match(line) is not None for line in filled)
            spans_lines = filled[0].lstrip().startswith('{"') and filled[0].rstrip().endswith("[")
            if (
                spans_lines
                or chosen == "json"
                or 2 * objects >= len(filled)
                or suffixes & {".json", ".jsonl", ".ndjson"}
            ):
                spans_lines |= filled[0].lstrip().startswith("{") and "".join(filled[1:2]).lstrip().startswith('"')
                return "json" if spans_lines else "jsonl"
        is_certain = chosen == "csv" or bool(suffixes & {".csv", ".tsv"} or self.options.text_field)
        self.table = delimited.find_table(self.name, sample, self.options, is_certain)
        return "table" if self.table else "text"

    def _opens_with_wrapper(self) -> bool:
        self._chunks, ahead = tee(self._chunks)
        values = filter(str.strip, chain.from_iterable(self._values(ahead, MAX_WRAPPER_CHARACTERS)))
        first = next(values, "").rstrip(", \r")
        try:
            value = json_values.parse(first)
        except ValueError, RecursionError:
            # One line of many is skipped. An object that spans the file would take all its posts with it.
            if self.kind == "json" or next(values, None) is None:
                raise self._not_json(first) from None
            return False
        with suppress(*json_posts.MISSHAPEN):
            if place := self._unwrap(value, len(first)):
                self.options = place.options
                if place.path:
                    self._say(f"{self.name}: the posts are in the list {place.path}")
                return True
        return False

    def _unwrap(self, value: Any, size: int) -> wrappers.Wrapped | None:
        """None for a record that is read as it is."""
        found = [post for _, post in read_posts(value, self._wrapper_options)]
        is_listed = any(not isinstance(post, str) and isinstance(post.text, list) for post in found)
        if size <= MAX_RECORD_CHARACTERS and not is_listed and any(post not in ("no_text", "notice") for post in found):
            return None
        places = wrappers.unwrap(value, self._wrapper_options)
        if "notice" in found:
            places = [place for place in places if wrappers.is_usual(place.path)]
        if len(places) > 1:
            paths = ", ".join(place.path for place in places)
            raise TmrwError(
                f"{self.name} has several lists of posts: {paths}. Choose one, as in --text-field {places[0].path}"
            )
        return places[0] if places else None

    def _values(self, chunks: Iterator[str], limit: int) -> Iterator[list[str]]:
        return json_values.split_values(self.name, chunks, limit) if self.kind == "json" else _lines(chunks, limit)

    def _rows(self, table: Table) -> Iterator[list[Row]]:
        groups = (_LINE.findall("\n".join(lines) + "\n") for lines in _lines(self._chunks, MAX_RECORD_CHARACTERS))
        for rows in delimited.split_rows(self.name, table, groups):
            missing = table.preamble - len(self.preamble)
            self.preamble += rows[:missing]
            if rows[missing:]:
                yield rows[missing:]


def as_records(items: list[Any]) -> Iterator[list[str]]:
    for start in range(0, len(items), GROUP_ROWS):
        yield [_encode(item).decode() for item in items[start : start + GROUP_ROWS]]


def _lines(chunks: Iterator[str], limit: int) -> Iterator[list[str]]:
    rest = ""
    for chunk in chunks:
        *lines, last = chunk.split("\n")
        if lines:
            lines[0], rest = rest + lines[0], ""
            yield lines
        # The end of an overlong line is dropped: what is kept is enough for it to be refused.
        rest += last if len(rest) <= limit else ""
    if rest:
        yield [rest]
