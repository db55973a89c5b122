"""A batch of posts as it travels from a source, and the checks that every post passes."""

from collections import Counter
from dataclasses import dataclass, field
from typing import Any

MAX_POST_CHARACTERS = 100_000  # A Reddit post may have 40,000.
MAX_RECORD_CHARACTERS = 16_000_000  # A page of 500 tweets with all expansions has about 3 million.
NOTHING_READ = "%s holds no posts: nothing was read"

_AUTHOR_KEYS = ("id", "did", "acct", "screen_name", "username", "handle", "name")


@dataclass(slots=True)
class Batch:
    """Records as they were read, and the posts found in them. A record may hold no post, or several."""

    records: list[Any] = field(default_factory=list)
    envelopes: list[Any] = field(default_factory=list)  # The Kafka records that they came in.
    objects: set[int] = field(default_factory=set)  # The records that are JSON objects.
    texts: list[str] = field(default_factory=list)
    times: list[Any] = field(default_factory=list)  # As the source spelled them, or None.
    # Each post's author, or None. It may be empty if no post names one. It is never stored.
    authors: list[str | None] = field(default_factory=list)
    origins: list[int] = field(default_factory=list)  # Each post's record.
    skips: list[tuple[int, str]] = field(default_factory=list)  # A record, and why it gave no post.
    versions: dict[str, str] = field(default_factory=dict)  # Which version of each X post was read, by its first id.
    lost: int = 0  # Records that left the source before they could be read.
    moves: dict[str, tuple[str | None, str]] = field(default_factory=dict)  # Positions before and after.
    wants_save: bool = False  # Save what has been read now, and tell the source.
    wants_seek: bool = False  # Save it, then call the source's `seek`.

    def add(self, origin: int, text: object, time: object = None, author: object = None) -> None:
        if not isinstance(text, str):
            self.skips.append((origin, "null" if text is None else "malformed"))
        elif len(text) > MAX_POST_CHARACTERS:
            self.skips.append((origin, "oversized"))
        elif is_undecoded(text):
            self.skips.append((origin, "undecodable"))
        elif not text or text.isspace():
            self.skips.append((origin, "empty"))
        else:
            self.texts.append(text)
            self.times.append(time)
            self.authors.append(_author_name(author))
            self.origins.append(origin)

    def add_all(self, texts: list[str], times: list[Any], authors: list[Any]) -> bool:
        """A fast path for an empty batch with one text in each record. False, with nothing added, if any is no post."""
        if not all(map(str.strip, texts)) or max(map(len, texts), default=0) > MAX_POST_CHARACTERS:
            return False
        if is_undecoded("".join(texts)):
            return False
        self.texts, self.times, self.origins = texts, times, list(range(len(texts)))
        self.authors = list(map(_author_name, authors))
        return True

    def skipped(self) -> Counter[str]:
        return Counter(reason for _, reason in self.skips) + Counter(lost=self.lost)


def _author_name(author: object) -> str | None:
    """Formats give a name, a number, or an object that holds one. An id is preferred, since names change."""
    if isinstance(author, dict):
        author = author.get("id_str") or next(filter(None, map(author.get, _AUTHOR_KEYS)), None)
    if isinstance(author, str):
        return author if author and author != "[deleted]" and (author.isascii() or not is_undecoded(author)) else None
    return str(author) if type(author) is int else None


def is_undecoded(text: str) -> bool:
    """Bytes that would not decode arrive as lone surrogates, so that they can be written back unchanged.

    NULs at the end are an export's padding. Elsewhere they show UTF-16 or binary data.
    """
    try:
        text.isascii() or text.encode()
    except UnicodeEncodeError:
        return True
    return "\0" in text and "\0" in text.rstrip("\0\r")


def describe_skips(skipped: Counter[str]) -> str:
    counts = ", ".join(f"{count:,} {reason}" for reason, count in skipped.most_common())
    hint = ". If the text is not UTF-8, give --encoding" if skipped["undecodable"] else ""
    return f"; skipped: {counts}{hint}" if counts else ""
