"""Finds the posts that one JSON object holds: a chat's export, a page of results, or a table that pandas wrote."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from itertools import islice
from typing import Any

from stream.formats.networks import Record, read_posts
from stream.formats.options import ReadOptions

USUAL_LISTS = ("statuses", "messages", "posts", "tweets", "results", "items", "records", "children", "data")
# The items of these have a "text" or a "message" that is no post.
_NO_POSTS = {"entities", "hashtags", "symbols", "text_entities", "embeds", "errors", "includes", "media", "options"}
_MAX_DEPTH = 4
_SAMPLE = 50  # Items.


@dataclass
class Wrapped:
    """`options` say how to read each item. `store` writes the items back, where they are copies."""

    path: str
    items: list[Any]
    options: ReadOptions
    store: Callable[[], None] = lambda: None


def unwrap(record: Record, options: ReadOptions) -> list[Wrapped]:
    """Each place in the record that holds posts. One that is asked for, or has a usual name, hides the others."""
    places: dict[str, Wrapped] = {}
    for found in _lists(record, "", options):
        places.setdefault(found.path, replace(found, items=[])).items.extend(found.items)
    usual = [place for place in places.values() if is_usual(place.path)]
    named = [place for place in places.values() if place.options.text_field != options.text_field]
    return named or usual or list(places.values()) or _as_table(record, options)


def is_usual(path: str) -> bool:
    return path.rpartition(".")[2].lower() in USUAL_LISTS


def _lists(value: Any, path: str, options: ReadOptions) -> Iterator[Wrapped]:
    is_keyed_by_id = isinstance(value, dict) and all(any(map(str.isdigit, key)) for key in islice(value, _SAMPLE))
    if isinstance(value, list) or is_keyed_by_id:
        items = list(value.values()) if is_keyed_by_id else value
        inner = replace(
            options, text_field=_within(path, options.text_field), time_field=_within(path, options.time_field)
        )
        if any(_is_post(item, inner) for item in items[:_SAMPLE]):
            yield Wrapped(path, items, inner)
        else:
            for item in items:
                yield from _lists(item, path, options) if isinstance(item, dict) else ()
    elif isinstance(value, dict) and path.count(".") < _MAX_DEPTH:
        for name, inner_value in value.items():
            if name not in _NO_POSTS or name in (options.text_field or "").split("."):
                yield from _lists(inner_value, f"{path}.{name}" if path else name, options)


def _within(path: str, field: str | None) -> str | None:
    """What is left of a field's path inside this list. None if it names only the list."""
    return None if field in (None, path) else str(field).removeprefix(f"{path}.")


def _is_post(item: Any, options: ReadOptions) -> bool:
    return isinstance(item, dict) and any(post not in ("no_text", "notice") for _, post in read_posts(item, options))


def _as_table(record: Record, options: ReadOptions) -> list[Wrapped]:
    """The layouts of pandas' `to_json`, and a dictionary of lists."""
    columns = list(record.values())
    if record.keys() == {"schema", "data"} and isinstance(record["data"], list):
        return [Wrapped("data", record["data"], options)]
    if isinstance(record.get("columns"), list) and isinstance(record.get("data"), list):
        rows = [dict(zip(map(str, record["columns"]), row, strict=True)) for row in record["data"]]

        def store() -> None:
            record["columns"] = names = _names(rows) or record["columns"]
            record["data"] = [list(map(row.get, names)) for row in rows]

    elif columns and all(isinstance(column, dict) and column.keys() == columns[0].keys() for column in columns):
        if all(map(str.isdecimal, record)):
            return [Wrapped("", columns, options)]
        if len(columns) == 1 and not all(map(str.isdecimal, columns[0])):
            return []
        index = list(columns[0])
        rows = [{name: column[label] for name, column in record.items()} for label in index]

        def store() -> None:
            for name in _names(rows):
                record[name] = {label: row.get(name) for label, row in zip(index, rows, strict=True)}

    elif columns and all(_is_column(column) and len(column) == len(columns[0]) for column in columns):
        rows = [dict(zip(record, cells, strict=True)) for cells in zip(*columns, strict=True)]

        def store() -> None:
            record.update({name: [row.get(name) for row in rows] for name in _names(rows)})

    else:
        return []
    return [Wrapped("", rows, options, store)]


def _is_column(value: object) -> bool:
    return isinstance(value, list) and bool(value) and not isinstance(value[0], dict)


def _names(rows: list[Record]) -> list[str]:
    return list({name: None for row in rows for name in row})
