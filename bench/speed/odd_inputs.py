"""The same posts in each file format, and kinds of text that the corpus lacks."""

import csv
import gzip
import io
import json
import random
import re
import string
from collections.abc import Callable, Iterable, Sequence

import pandas

_CONTROL = re.compile(r"[\x00-\x1f]")  # A workbook cannot hold these.
_TIME = 1_700_000_000
_OTHER_SCRIPTS = (
    str.maketrans(string.ascii_letters, "".join(map(chr, range(0x410, 0x410 + 52)))),
    str.maketrans(string.ascii_letters, "".join(map(chr, range(0x4E00, 0x4E00 + 52))), " "),
)


def _lines(lines: Iterable[str]) -> bytes:
    return ("\n".join(lines) + "\n").encode()


def _json_lines(record: Callable[[str], object]) -> Callable[[Sequence[str]], bytes]:
    return lambda posts: _lines(json.dumps(record(post)) for post in posts)


def _table(posts: Sequence[str]) -> bytes:
    buffer = io.StringIO()
    csv.writer(buffer).writerows([("id", "created_at", "text"), *((i, _TIME, post) for i, post in enumerate(posts))])
    return buffer.getvalue().encode()


def unknown_words(posts: Sequence[str]) -> bytes:
    chance = random.Random(0)
    words = ([chance.choices(string.ascii_lowercase, k=len(word)) for word in post.split()] for post in posts)
    return _lines(" ".join(map("".join, post)) for post in words)


def _emoji(posts: Sequence[str]) -> bytes:
    chance = random.Random(0)
    return _lines(
        "".join(f"{word}{chr(chance.randrange(0x1F600, 0x1F650))}👩🏽‍🚀" for word in post.split()[::2])
        for post in posts
    )


def _saved(write: Callable[[pandas.DataFrame, io.BytesIO], object]) -> Callable[[Sequence[str]], bytes]:
    def content(posts: Sequence[str]) -> bytes:
        write(pandas.DataFrame({"text": [_CONTROL.sub(" ", post) for post in posts]}), buffer := io.BytesIO())
        return buffer.getvalue()

    return content


def _commit(post: str) -> object:
    return {"operation": "create", "collection": "app.bsky.feed.post", "record": {"text": post, "langs": ["en"]}}


# Each kind's file name, and what makes its content from posts.
INPUTS: dict[str, tuple[str, Callable[[Sequence[str]], bytes]]] = {
    "Plain lines": ("txt", _lines),
    "Plain lines, gzip": ("txt.gz", lambda posts: gzip.compress(_lines(posts), 1)),
    "CSV": ("csv", _table),
    "JSON Lines": ("jsonl", _json_lines(lambda post: {"text": post, "created_at": _TIME})),
    "A JSON array": ("json", lambda posts: json.dumps([{"text": post} for post in posts], indent=2).encode()),
    "Parquet": ("parquet", _saved(pandas.DataFrame.to_parquet)),
    "Excel": ("xlsx", _saved(lambda table, file: table.to_excel(file, index=False))),
    "Twitter v1.1": ("jsonl", _json_lines(lambda post: {"id_str": "1", "full_text": post, "user": {"id": 1}})),
    "X v2": ("jsonl", _json_lines(lambda post: {"data": {"id": "1", "text": post}})),
    "Bluesky": ("jsonl", _json_lines(lambda post: {"did": "d", "time_us": _TIME * 10**6, "commit": _commit(post)})),
    "Mastodon": ("jsonl", _json_lines(lambda post: {"account": {}, "content": f"<p>{post}</p>"})),
    "Reddit, 200 posts joined into each": (
        "jsonl",
        lambda posts: _json_lines(lambda body: {"created_utc": _TIME, "body": body})(
            ["\n".join(posts[start : start + 200]) for start in range(0, len(posts), 200)]
        ),
    ),
    "Emoji after each word": ("txt", _emoji),
    "Cyrillic": ("txt", lambda posts: _lines(post.translate(_OTHER_SCRIPTS[0]) for post in posts)),
    "Han, with no spaces": ("txt", lambda posts: _lines(post.translate(_OTHER_SCRIPTS[1]) for post in posts)),
    "Nothing but unknown words": ("txt", unknown_words),
}
