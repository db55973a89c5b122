"""Parses JSON, and cuts a stream of it into values."""

import json
import re
from collections.abc import Iterator
from itertools import chain
from typing import Any

import msgspec

from state.errors import TmrwError

OPENS_OBJECT = re.compile(r'\s*\{\s*(["}]|$)')
OPENS_ARRAY = re.compile(r'\s*\[\s*(\{\s*("|$)|"[^"\n]*"\s*[,\]]|\]\s*$|$)')
ARCHIVE_PREFIX = re.compile(r"\s*(window\.YTD|Grailbird\.data)\.[\w.]+\s*=")  # X's archives are scripts.
_BETWEEN_VALUES = re.compile(r"[\s,\[\]]*")
_NEXT_OBJECT = re.compile(r"\n {0,4}\{")
_SURROGATES = re.compile("[\ud800-\udfff]")
_LONG_VALUE = 100_000  # Characters.
_decode = msgspec.json.Decoder().decode


def parse(text: str) -> Any:
    """Raises ValueError or RecursionError."""
    try:
        return _decode(text)
    except ValueError:
        # Tweets cut in the middle of an emoji hold half a surrogate pair, which only the slower parser allows.
        return json.loads(_SURROGATES.sub("\ufffd", json.dumps(json.loads(text), ensure_ascii=False)))


def split_values(name: str, chunks: Iterator[str], limit: int) -> Iterator[list[str]]:
    """The items of JSON arrays, or objects laid out over several lines, one after another."""
    decoder, text, unfinished = json.JSONDecoder(), "", 0
    for chunk in chain(filter(None, chunks), [""]):
        text += chunk
        if chunk and unfinished > _LONG_VALUE and len(text) < min(2 * unfinished, limit):
            continue  # Parsing a long value again for each chunk would take quadratic time.
        prefix = ARCHIVE_PREFIX.match(text)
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
        unfinished = len(text)
        if values:
            yield values
        if unfinished > limit:
            raise TmrwError(f"{name} has a broken JSON value, or one over {limit:,} characters: use JSON Lines")
