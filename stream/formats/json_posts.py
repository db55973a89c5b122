"""Finds the posts in a JSON record, whichever network or tool wrote it."""

import json
import re
from collections.abc import Callable, Iterator
from functools import lru_cache
from html import unescape
from typing import Any

import msgspec

from stream.formats.options import AUTHOR_NAMES, LANGUAGE_NAMES, TEXT_NAMES, TIME_NAMES, ReadOptions, plain_name
from stream.posts import MAX_RECORD_CHARACTERS, Batch, is_undecoded

Found = tuple[object, object, object, object] | str  # A post's text, time, language and author, or why there is none.
Record = dict[str, Any]

OPENS_OBJECT = re.compile(r'\s*\{\s*(["}]|$)')
BLUESKY_POST = "app.bsky.feed.post"
_TWITTER_NOTICES = {"limit", "scrub_geo", "status_withheld", "user_withheld", "disconnect", "warning", "errors", "meta"}
_OPERATIONS = {"delete": "delete", "update": "edit", "status.update": "edit"}
_BREAKS, _TAGS = re.compile(r"<br\s*/?>|</(?:p|li|blockquote|pre|h\d)>", re.IGNORECASE), re.compile(r"<[^<>]*>")
_SURROGATES = re.compile("[\ud800-\udfff]")
_decode = msgspec.json.Decoder().decode


def parse(text: str) -> Any:
    """Raises ValueError or RecursionError."""
    try:
        return _decode(text)
    except ValueError:
        # Tweets cut in the middle of an emoji hold half a surrogate pair, which only the slower parser allows.
        return json.loads(_SURROGATES.sub("\ufffd", json.dumps(json.loads(text), ensure_ascii=False)))


def add_record(batch: Batch, origin: int, text: str, options: ReadOptions) -> None:
    if len(text) > MAX_RECORD_CHARACTERS or is_undecoded(text):
        batch.skips.append((origin, "oversized" if len(text) > MAX_RECORD_CHARACTERS else "undecodable"))
        return
    try:
        record = parse(text)
        if isinstance(record, dict):
            is_single = not ("data" in record or options.text_field or options.time_field)
            found = [_post(record)] if is_single else list(_posts(record, options))
            batch.objects.add(origin)
        else:
            found = list(_posts(record, options))
    except (ValueError, RecursionError, AttributeError, TypeError, LookupError):  # Any shape may hold the wrong types.
        found = ["empty" if not text.strip() else "malformed"]
    for post in found or ["empty"]:
        if isinstance(post, str):
            batch.skips.append((origin, post))
        elif options.lang and not options.wants(post[2]):
            batch.skips.append((origin, "language"))
        else:
            batch.add(origin, post[0], post[1], post[3])


def field_names(record: Any, prefix: str = "") -> list[str]:
    """The paths of a record's fields, two levels deep."""
    if not isinstance(record, dict):
        return []
    inner = {name: [] if prefix else field_names(value, f"{name}.") for name, value in record.items()}
    return [path for name in record for path in inner[name] or [prefix + name]]


def _posts(record: Any, options: ReadOptions) -> Iterator[Found]:
    if isinstance(record, list):
        for item in record:
            yield from _posts(item, options)
    elif not isinstance(record, dict):
        yield (record, None, None, None)
    elif "data" in record and not options.text_field and _field(record, TEXT_NAMES) is None:
        # X's API v2: one tweet, or a page of them with the retweeted ones listed apart.
        included = {tweet["id"]: tweet for tweet in (record.get("includes") or {}).get("tweets", ())}
        for item in record["data"] if isinstance(record["data"], list) else [record["data"]]:
            yield _timed(_tweet(item, included) if "id" in item and "text" in item else _post(item), item, options)
    elif options.text_field:
        text = _at_path(record, options.text_field)
        yield _timed(
            "no_text" if text is _ABSENT else (text, *_time_and_language(record), _author(record)), record, options
        )
    else:
        yield _timed(_post(record), record, options)


def _timed(post: Found, record: Record, options: ReadOptions) -> Found:
    if isinstance(post, str) or not options.time_field:
        return post
    return post[0], _at_path(record, options.time_field), post[2], post[3]


def _post(record: Record) -> Found:
    readers, name, time, language, author = _layout(tuple(record))
    for read in readers:
        if post := read(record):
            return post
    if name is None:
        return "delete" if "delete" in record else "no_text" if _TWITTER_NOTICES.isdisjoint(record) else "notice"
    text = record[name]
    return _post(text) if isinstance(text, dict) else (text, record.get(time), record.get(language), record.get(author))


def _tweet(tweet: Record, included: dict[str, Record] | None = None) -> Found:
    source = tweet.get("retweeted_status") or tweet
    for reference in tweet.get("referenced_tweets") or ():
        if reference.get("type") == "retweeted":
            source = reference if "text" in reference else (included or {}).get(reference.get("id"), tweet)
    history = tweet.get("edit_history_tweet_ids") or []
    if len(history) > 1 and history[0] != tweet.get("id"):
        return "edit"
    long_form = source.get("extended_tweet") or source.get("note_tweet") or source.get("note_post") or source
    name = _field(long_form, TEXT_NAMES)
    return (
        (_unescaped(long_form[name]), *_time_and_language(tweet), _author(source))
        if name and not isinstance(long_form[name], dict)
        else ""
    )


def _bluesky(commit: Record, time: object, author: object) -> Found:
    if commit.get("collection", BLUESKY_POST) != BLUESKY_POST or "operation" not in commit:
        return "notice"
    if commit["operation"] != "create":
        return _OPERATIONS.get(commit["operation"], "notice")
    return commit["record"].get("text"), time, commit["record"].get("langs"), author


def _frame(frame: Record) -> Found:
    """A WebSocket frame of Jetstream v2 or of Mastodon."""
    payload = frame.get("payload")
    if "event" in frame and not isinstance(payload, dict):
        return (
            _status(parse(frame["payload"]))
            if frame["event"] == "update"
            else _OPERATIONS.get(frame["event"], "notice")
        )
    if isinstance(payload, dict) and ("seq" in payload or "$type" in payload):
        return _bluesky(payload, payload.get("time"), payload.get("did"))
    return "notice" if frame.get("$type") == "error" else ""


def _status(status: Record) -> Found:
    source = status.get("reblog") or status
    if "content" not in source:
        return ""
    text = unescape(_TAGS.sub("", _BREAKS.sub("\n", source["content"]))).strip()
    return text, status.get("created_at"), source.get("language"), source.get("account")


def _reddit(thing: Record) -> Found:
    parts = [thing[name] for name in ("title", "selftext", "body") if thing.get(name)]
    kept = [part for part in parts if part not in ("[deleted]", "[removed]")]
    return (
        (_unescaped("\n".join(kept)), thing["created_utc"], None, thing.get("author"))
        if kept
        else "delete"
        if parts
        else ""
    )


def _unescaped(text: Any) -> Any:
    """Twitter and Reddit escape these three and no others: &copy=1 in a link is no entity."""
    if isinstance(text, str) and "&" in text:
        return text.replace("&lt;", "<").replace("&gt;", ">").replace("&amp;", "&")
    return text


# A field that gives a format away, and its reader. A reader returns "" if the record is not its own after all.
_SHAPES = (
    (
        "time_us",
        lambda event: (
            _bluesky(event.get("commit") or {}, event["time_us"], event.get("did"))
            if "did" in event or "kind" in event or "commit" in event
            else ""
        ),
    ),
    *((name, _frame) for name in ("payload", "$type")),
    ("stream", lambda frame: _frame(frame) if "event" in frame and "text" not in frame else ""),
    *((name, _status) for name in ("reblog", "account", "spoiler_text")),
    ("created_utc", _reddit),
    *((name, _tweet) for name in ("id_str", "full_text", "extended_tweet", "retweeted_status", "author_id")),
    *((name, _tweet) for name in ("referenced_tweets", "edit_history_tweet_ids", "note_tweet", "note_post")),
)
_ABSENT = object()


def _time_and_language(record: Record) -> tuple[object, object]:
    _, _, time, language, _ = _layout(tuple(record))
    return record.get(time), record.get(language)


def _author(record: Record) -> object:
    return record.get(_layout(tuple(record))[4])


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
        if isinstance(record, list) and part.isdigit() and int(part) < len(record):
            record = record[int(part)]
        elif isinstance(record, dict) and (name := _field(record, (plain_name(part),))):
            record = record[name]
        else:
            return _ABSENT
    return record
