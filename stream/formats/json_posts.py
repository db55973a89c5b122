"""Adds the posts of a JSON record to a batch."""

from typing import Any

from stream.formats import wrappers
from stream.formats.json_values import parse
from stream.formats.networks import Found, read_post, read_posts
from stream.formats.options import ReadOptions
from stream.posts import MAX_RECORD_CHARACTERS, Batch, is_undecoded

MISSHAPEN = (ValueError, RecursionError, AttributeError, TypeError, LookupError)  # Any shape may hold the wrong types.


def add_record(batch: Batch, origin: int, text: str, options: ReadOptions) -> None:
    if len(text) > MAX_RECORD_CHARACTERS or is_undecoded(text):
        batch.skips.append((origin, "oversized" if len(text) > MAX_RECORD_CHARACTERS else "undecodable"))
        return
    found: list[Found]
    try:
        record = parse(text)
        is_object = isinstance(record, dict)
        is_simple = is_object and not ("data" in record or options.text_field or options.time_field)
        if is_simple and not isinstance(only := read_post(record), str):
            if not (options.lang or only.version):  # Nearly every record ends here.
                batch.objects.add(origin)
                return batch.add(origin, only.text, only.time, only.author)
            found = [only]
        else:
            found = [post for _, post in posts_in(record, options)]
        if is_object:
            batch.objects.add(origin)
    except MISSHAPEN:
        found = ["empty" if not text.strip() else "malformed"]
    for post in found or ["empty"]:
        if isinstance(post, str):
            batch.skips.append((origin, post))
        elif options.lang and not options.wants(post.language):
            batch.skips.append((origin, "language"))
        elif post.version and batch.versions.setdefault(*post.version) != post.version[1]:
            batch.skips.append((origin, "edit"))
        else:
            batch.add(origin, post.text, post.time, post.author)


def posts_in(record: Any, options: ReadOptions) -> list[tuple[Any, Found]]:
    """Each post, after the value that holds it. A record with no text of its own may have a list of posts."""
    found = list(read_posts(record, options))
    if isinstance(record, dict) and len(found) == 1 and found[0][1] in ("no_text", "notice"):
        # One record of many is no ground for a guess, so the list must have a usual name, or be asked for.
        for place in wrappers.unwrap(record, options):
            if wrappers.is_usual(place.path) or place.options.text_field != options.text_field:
                return list(read_posts(place.items, place.options))
    return found


def field_names(record: Any, prefix: str = "") -> list[str]:
    """The paths of a record's fields, two levels deep. Those of a list are its first item's."""
    record = record[0] if isinstance(record, list) and record else record
    if not isinstance(record, dict):
        return []
    inner = {name: [] if prefix else field_names(value, f"{name}.") for name, value in record.items()}
    return [path for name in record for path in inner[name] or [prefix + name]]
