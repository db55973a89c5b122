"""A line out for each post in."""

import re
from collections.abc import Iterable, Iterator
from itertools import islice
from operator import itemgetter

import msgspec

from normalizer import Normalizer, Result
from normalizer.evaluation import normalize_tokens
from normalizer.labels import split_posts
from stream.outputs.fields import encode
from stream.posts import Batch

_LINE_BREAKS = re.compile(r"\r\n|[\r\n]")


def plain_lines(normalizer: Normalizer, batch: Batch, as_json: bool) -> bytes:
    """All come back, with every byte outside an edit as it was."""
    readable = dict(zip(batch.origins, normalizer.normalize_many(batch.texts), strict=True))
    results = [
        readable.get(origin) or Result(line, [], normalizer.version) for origin, line in enumerate(batch.records)
    ]
    if not as_json:
        return "\n".join([*(result.text for result in results), ""]).encode("utf-8", "surrogateescape")
    for result in results:
        result.text = result.text.removesuffix("\r").encode("utf-8", "surrogateescape").decode("utf-8", "replace")
    return b"".join(encode(result) + b"\n" for result in results)


def record_lines(normalizer: Normalizer, batch: Batch, as_json: bool, keeps_place: bool) -> bytes:
    """With `keeps_place`, a record with no post gives an empty text, so that the lines stay beside their records."""
    results = normalizer.normalize_many(batch.texts)
    lines = [encode(result) if as_json else _LINE_BREAKS.sub(" ", result.text).encode() for result in results]
    if keeps_place and batch.skips:
        empty = msgspec.to_builtins(Result("", [], normalizer.version))
        gaps = [(origin, encode(empty | {"skipped": why}) if as_json else b"") for origin, why in _gaps(batch).items()]
        lines = [line for _, line in sorted([*zip(batch.origins, lines, strict=True), *gaps], key=itemgetter(0))]
    return b"\n".join([*lines, b""])


def is_blank(record: object) -> bool:
    """A blank line between records is no record. A row of empty cells is one."""
    return record == [] or (isinstance(record, str) and not record.strip())


def _gaps(batch: Batch) -> dict[int, str]:
    with_posts = set(batch.origins)
    return {
        origin: reason
        for origin, reason in batch.skips
        if origin not in with_posts
        and reason not in ("header", "language")
        and (batch.envelopes or not is_blank(batch.records[origin]))
    }


def norm_lines(normalizer: Normalizer, lines: Iterable[str]) -> Iterator[bytes]:
    """`.norm` in and out. The input's second column is never read."""
    posts = ([columns[0] for columns in post] for post in split_posts(lines))
    while group := list(islice(posts, 2000)):
        rows = (
            zip(tokens, forms, strict=True)
            for tokens, forms in zip(group, normalize_tokens(normalizer, group), strict=True)
        )
        yield "".join("".join(f"{token}\t{form}\n" for token, form in post) + "\n" for post in rows).encode(
            "utf-8", "surrogateescape"
        )
