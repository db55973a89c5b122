"""Reads a post from a JSON object, in the shape that each network or tool gives it."""

import re
from collections.abc import Callable, Iterator
from functools import lru_cache
from html import unescape
from typing import Any

from msgspec import Struct

from stream.formats import bluesky
from stream.formats.json_values import parse
from stream.formats.options import AUTHOR_NAMES, LANGUAGE_NAMES, TEXT_NAMES, TIME_NAMES, ReadOptions, plain_name


class Post(Struct, gc=False):
    """Its fields are as the record had them, and may be of any type."""

    text: object
    time: object = None
    language: object = None
    author: object = None
    version: tuple[str, str] | None = None  # On X: the id of its first version, and its own.


Found = Post | str  # A post, or the reason that there is none.
Record = dict[str, Any]

BLUESKY_POST = "app.bsky.feed.post"
UNPUBLISHED = ("private", "direct", "limited", "list")  # Visibilities of a status that is not for everyone to read.
_TWITTER_NOTICES = {"limit", "scrub_geo", "status_withheld", "user_withheld", "disconnect", "warning", "errors", "meta"}
_OPERATIONS = {"delete": "delete", "update": "edit", "status.update": "edit"}
_BREAKS, _TAGS = re.compile(r"<br\s*/?>|</(?:p|li|blockquote|pre|h\d)>", re.IGNORECASE), re.compile(r"<[^<>]*>")
_TELEGRAM_PART = {"type", "text", "href", "user_id", "language", "document_id", "collapsed"}
_ABSENT = object()


def read_posts(record: Any, options: ReadOptions) -> Iterator[tuple[Any, Found]]:
    """Each post, after the value that holds it. A record of the wrong types may raise any error that they cause."""
    if isinstance(record, list):
        for item in record:
            yield from read_posts(item, options)
    elif not isinstance(record, dict):
        yield record, Post(record)
    elif "data" in record and not options.text_field and _field(record, TEXT_NAMES) is None:
        # X's API v2: one tweet, or a page of them with the retweeted ones listed apart.
        included = {tweet["id"]: tweet for tweet in (record.get("includes") or {}).get("tweets", ())}
        for item in record["data"] if isinstance(record["data"], list) else [record["data"]]:
            if not isinstance(item, dict):
                yield item, "no_text"
            elif "id" in item and "text" in item:
                yield item, _timed(_tweet(item, included, "matching_rules" in record), item, options)
            else:
                yield item, _timed(read_post(item), item, options)
    elif options.text_field:
        yield record, _timed(_named(record, options.text_field), record, options)
    else:
        yield record, _timed(read_post(record), record, options)


def read_post(record: Record) -> Found:
    readers, name, time, language, author = _layout(tuple(record))
    for read in readers:
        if post := read(record):
            return post
    if name is None:
        return "delete" if "delete" in record else "no_text" if _TWITTER_NOTICES.isdisjoint(record) else "notice"
    text = record[name]
    if isinstance(text, str):
        return Post(text, record.get(time), record.get(language), record.get(author))
    return read_post(text) if isinstance(text, dict) else _with_details(_joined(text), record)


def unescaped(text: Any) -> Any:
    """Twitter and Reddit escape these three and no others: &copy=1 in a link is no entity."""
    if isinstance(text, str) and "&" in text:
        return text.replace("&lt;", "<").replace("&gt;", ">").replace("&amp;", "&")
    return text


def _named(record: Record, path: str) -> Found:
    text = _at_path(record, path)
    if text is _ABSENT or isinstance(text := _joined(text), dict | list):
        return "no_text"
    return _if_unpublished(record) or _with_details(text, record)


def _timed(post: Found, record: Record, options: ReadOptions) -> Found:
    if options.time_field and isinstance(post, Post):
        post.time = _at_path(record, options.time_field)
    return post


def _with_details(text: object, record: Record, original: Record | None = None) -> Post:
    """A repost has its own time, but the words are those of the original's author."""
    _, _, time, language, author = _layout(tuple(record))
    if original is None or original is record:
        return Post(text, record.get(time), record.get(language), record.get(author))
    return Post(text, record.get(time), record.get(language), original.get(_layout(tuple(original))[-1]))


def _joined(text: object) -> object:
    """Telegram writes a formatted text as a list of strings and objects."""
    if isinstance(text, list) and any(
        isinstance(part, dict) and _TELEGRAM_PART >= part.keys() >= {"type", "text"} for part in text
    ):
        return "".join(part["text"] if isinstance(part, dict) else part for part in text)
    return text


def _tweet(tweet: Record, included: dict[str, Record] | None = None, is_streamed: bool = False) -> Found:
    source = tweet.get("retweeted_status") or tweet.get("retweetedTweet") or tweet
    for reference in tweet.get("referenced_tweets") or ():
        if reference.get("type") == "retweeted":
            source = reference if "text" in reference else (included or {}).get(reference.get("id"), tweet)
    long_form = source.get("extended_tweet") or source.get("note_tweet") or source.get("note_post") or source
    name = _field(long_form, TEXT_NAMES)
    if not name or isinstance(long_form[name], dict):
        return ""
    post = _with_details(unescaped(long_form[name]), tweet, source)
    if history := tweet.get("edit_history_tweet_ids"):
        post.version = first, own = str(history[0]), str(tweet.get("id"))
        # The filtered stream sends every version of a post. A search or a timeline has only the latest.
        if len(history) > 1 and first != own and (is_streamed or "matching_rules" in tweet):
            return "edit"
    return post


def _jetstream(event: Record) -> Found:
    if "did" in event or "kind" in event or "commit" in event:
        return _bluesky(event.get("commit") or {}, event["time_us"], event.get("did"))
    return ""


def _bluesky(commit: Record, time: object, author: object) -> Found:
    if commit.get("collection", BLUESKY_POST) != BLUESKY_POST or "operation" not in commit:
        return "notice"
    if commit["operation"] != "create":
        return _OPERATIONS.get(commit["operation"], "notice")
    return Post(commit["record"].get("text"), time, commit["record"].get("langs"), author)


def _frame(frame: Record) -> Found:
    """A WebSocket frame of Jetstream v2 or of Mastodon, or Kafka Connect's envelope."""
    payload = frame.get("payload")
    if "event" in frame and not isinstance(payload, dict):
        is_new = frame["event"] == "update"
        return _status(parse(frame["payload"])) if is_new else _OPERATIONS.get(frame["event"], "notice")
    if isinstance(payload, dict) and ("seq" in payload or "$type" in payload):
        return _bluesky(payload, bluesky.time_of(payload), payload.get("did"))
    if isinstance(payload, dict) and frame.keys() == {"schema", "payload"}:
        return read_post(payload)
    return "notice" if frame.get("$type") == "error" else ""


def _status(status: Record) -> Found:
    source = status.get("reblog") or status
    if "content" not in source:
        return ""
    text = unescape(_TAGS.sub("", _BREAKS.sub("\n", source["content"]))).strip()
    post = Post(text, status.get("created_at"), source.get("language"), source.get("account"))
    return _if_unpublished(status) or _if_unpublished(source) or post


def _if_unpublished(status: Record) -> str:
    return "private" if status.get("visibility") in UNPUBLISHED and "content" in status else ""


def _reddit(thing: Record) -> Found:
    parts = [thing[name] for name in ("title", "selftext", "body") if thing.get(name)]
    if kept := [part for part in parts if part not in ("[deleted]", "[removed]")]:
        return Post(unescaped("\n".join(kept)), thing["created_utc"], None, thing.get("author"))
    return "delete" if parts else ""


# A field that gives a format away, and its reader. A reader returns "" if the record is not its own after all.
_SHAPES: tuple[tuple[str, Callable[[Record], Found]], ...] = (
    ("time_us", _jetstream),
    *((name, _frame) for name in ("payload", "$type")),
    ("stream", lambda frame: _frame(frame) if "event" in frame and "text" not in frame else ""),
    *((name, _status) for name in ("reblog", "account", "spoiler_text")),
    ("visibility", _if_unpublished),
    ("created_utc", _reddit),
    *((name, _tweet) for name in ("id_str", "full_text", "extended_tweet", "retweeted_status", "author_id")),
    *((name, _tweet) for name in ("referenced_tweets", "edit_history_tweet_ids", "note_tweet", "note_post")),
    *((name, _tweet) for name in ("rawContent", "renderedContent")),
    ("_type", lambda record: _tweet(record) if record["_type"] == "snscrape.modules.twitter.Tweet" else ""),
    ("user", lambda record: _tweet(record) if "created_at" in record and isinstance(record["user"], dict) else ""),
)


@lru_cache(maxsize=1024)
def _layout(fields: tuple[str, ...]) -> tuple[list[Callable[[Record], Found]], str | None, str, str, str]:
    """For a record with these fields: the readers to try, and the names of its text, time, language and author."""
    text, time, language, author = (
        _choose(fields, names) for names in (TEXT_NAMES, TIME_NAMES, LANGUAGE_NAMES, AUTHOR_NAMES)
    )
    return [read for telltale, read in _SHAPES if telltale in fields], text, time or "", language or "", author or ""


def _field(record: Record, names: tuple[str, ...]) -> str | None:
    return _choose(tuple(record), names)


@lru_cache(maxsize=1024)
def _choose(fields: tuple[str, ...], names: tuple[str, ...]) -> str | None:
    by_plain_name = {plain_name(field): field for field in reversed(fields)}
    return next((by_plain_name[name] for name in names if name in by_plain_name), None)


def _at_path(record: Any, path: str) -> Any:
    if path in record:
        return record[path]
    for part in path.split("."):
        if isinstance(record, list) and part.isdecimal() and int(part) < len(record):
            record = record[int(part)]
        elif isinstance(record, dict) and (name := _field(record, (plain_name(part),))):
            record = record[name]
        else:
            return _ABSENT
    return record
