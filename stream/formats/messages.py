"""Reads messages that stand alone, such as Kafka values and WebSocket frames. Each shows its own format."""

import csv
from collections.abc import Sequence
from contextlib import suppress

from state.errors import TmrwError
from stream.formats import json_posts, tables
from stream.formats.options import ReadOptions
from stream.posts import Batch


def read_messages(values: Sequence[bytes | str | None], options: ReadOptions) -> Batch:
    batch = Batch(list(values))
    for origin, value in enumerate(values):
        try:
            text = value.decode(options.encoding) if isinstance(value, bytes) else value
        except UnicodeError:
            assert isinstance(value, bytes)
            text = value.decode("utf-8", "surrogateescape")
            if not tables.SENTIMENT140.match(text):
                batch.skips.append((origin, "undecodable"))
                continue
        batch.records[origin] = text
        if text is None or options.format == "text":
            batch.add(origin, text)
            continue
        text = batch.records[origin] = text.removeprefix("\ufeff")
        if text.startswith(('{"', '[{"')) or options.format == "json" or json_posts.OPENS_OBJECT.match(text):
            json_posts.add_record(batch, origin, text, options)
        elif options.format == "csv" or tables.SENTIMENT140.match(text):
            _add_row(batch, origin, text, options)
        else:
            batch.add(origin, text)
    return batch


def _add_row(batch: Batch, origin: int, line: str, options: ReadOptions) -> None:
    with suppress(TmrwError, csv.Error):
        if table := tables.find_table("the message", [line], options, is_certain=True):
            table.add_row(batch, origin, next(table.rows([line])), options)
            return
    batch.skips.append((origin, "malformed"))
