"""Reads messages that stand alone, such as Kafka values and WebSocket frames. Each shows its own format."""

import csv
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

from state.errors import TmrwError
from stream.formats import confluent, delimited, json_posts
from stream.formats.json_values import OPENS_OBJECT
from stream.formats.options import ReadOptions
from stream.posts import Batch


def read_messages(values: Sequence[bytes | str | None], options: ReadOptions) -> Batch:
    batch = Batch(list(values))
    if any(value and value[0] == 0 for value in values):
        values = confluent.unframed(values, options)
    for origin, value in enumerate(values):
        try:
            text = value.decode(options.encoding) if isinstance(value, bytes) else value
        except UnicodeError:
            assert isinstance(value, bytes)
            text = value.decode("utf-8", "surrogateescape")
            if not delimited.SENTIMENT140.match(text):
                batch.skips.append((origin, "undecodable"))
                continue
        batch.records[origin] = text
        if text is None or options.format == "text":
            batch.add(origin, text)
            continue
        text = batch.records[origin] = text.removeprefix("\ufeff")
        if text.startswith(('{"', '[{"')) or options.format == "json" or OPENS_OBJECT.match(text):
            json_posts.add_record(batch, origin, text, options)
        elif options.format == "csv" or delimited.SENTIMENT140.match(text):
            _add_row(batch, origin, text, options)
        else:
            batch.add(origin, text)
    return batch


def _add_row(batch: Batch, origin: int, line: str, options: ReadOptions) -> None:
    with suppress(TmrwError, csv.Error):
        if table := delimited.find_table("the message", [line], options, is_certain=True):
            replace(table, names=None).add_row(batch, origin, delimited.split_line(line, table), options)
            return
    batch.skips.append((origin, "malformed"))
