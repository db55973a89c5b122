"""Tells an old Bluesky post that Jetstream sends again from a new one."""

import re
from typing import Any

from stream.formats import times

# A timestamp identifier: microseconds since 1970 and ten bits of a clock's id, in a base 32 that sorts.
_TID = re.compile(r"[2-7a-j][2-7a-z]{12}")
_AS_BASE_32 = str.maketrans("234567abcdefghijklmnopqrstuvwxyz", "0123456789abcdefghijklmnopqrstuv")
_MAX_SECONDS_TO_COMMIT = 600  # A client may choose the key before it uploads a video.
_MAX_SECONDS_TO_ARRIVE = 86_400  # A post may wait out an outage of its server.


def is_resent(commit: dict[str, Any]) -> bool:
    """A resync gives each of an account's posts the time of now and the latest revision, but each keeps its key."""
    created, committed = _seconds(commit.get("rkey")), _seconds(commit.get("rev"))
    return created is not None and committed is not None and committed - created > _MAX_SECONDS_TO_COMMIT


def time_of(commit: dict[str, Any]) -> object:
    """The server's time, unless the key shows that the post is older. An archive holds such posts, and only once."""
    created = _seconds(commit.get("rkey"))
    if created and (is_resent(commit) or times.seconds_if_clear(commit.get("time")) - created > _MAX_SECONDS_TO_ARRIVE):
        return created
    return commit.get("time")


def _seconds(tid: object) -> float | None:
    return (int(tid.translate(_AS_BASE_32), 32) >> 10) / 1e6 if isinstance(tid, str) and _TID.fullmatch(tid) else None
