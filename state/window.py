"""The sliding window: which bucket a post falls in, and which buckets have expired."""

import math
import re
from collections.abc import Mapping
from typing import TYPE_CHECKING, Literal

import msgspec

from state.errors import TmrwError

if TYPE_CHECKING:
    import numpy as np  # A window is a setting, so `tmrw --help` imports this module.

BUCKETS = 10
_SECONDS = {"s": 1, "m": 60, "h": 3600, "d": 86400, "w": 604800}
_CLOCK_SLACK = 300.0  # Seconds by which an author's clock may run ahead.
_MAX_WITNESSES = 1000


class Window(msgspec.Struct, frozen=True):
    """The last `size` posts or seconds. It slides a tenth at a time, so it holds 90% to 100% of that."""

    size: int
    unit: Literal["posts", "seconds"]

    @classmethod
    def parse(cls, text: str) -> Window:
        match = re.fullmatch(r"(\d{1,12})\s*([smhdw]|posts|)", re.sub(r"[,_](?=\d{3})", "", text.strip().lower()))
        if not match or not int(match[1]):
            raise TmrwError(f"{text!r} is not a window: give a number of posts (500000) or a duration (90m, 12h, 7d)")
        if match[2] in _SECONDS:
            return cls(int(match[1]) * _SECONDS[match[2]], "seconds")
        return cls(int(match[1]), "posts")

    def __str__(self) -> str:
        if self.unit == "posts":
            return f"{self.size} posts"
        suffix = [suffix for suffix in "smhd" if self.size % _SECONDS[suffix] == 0][-1]
        return f"{self.size // _SECONDS[suffix]}{suffix}"

    def bucket_starts(self, moments: np.ndarray) -> np.ndarray:
        """The first moment of each moment's bucket. A moment is a post's ordinal, or its time in seconds."""
        buckets = (moments // 1).astype("int64") * BUCKETS // self.size
        return -(-buckets * self.size // BUCKETS)

    def horizon(self, posts_by_start: Mapping[int, int]) -> float:
        """Buckets that start at or before this have expired.

        Time moves on only when enough posts say so, 1% of those held, so that a stray date empties nothing.
        """
        witnesses = 1 if self.unit == "posts" else min(_MAX_WITNESSES, max(2, sum(posts_by_start.values()) // 100))
        for start in sorted(posts_by_start, reverse=True):
            witnesses -= posts_by_start[start]
            if witnesses <= 0:
                return start - self.size
        return -math.inf


def fill_times(times: np.ndarray, now: float, delay: float) -> tuple[np.ndarray, float]:
    """Replace missing (NaN) and future times with the stream's own present.

    `delay` is how far the stream last ran behind the wall clock. Returns the times and the new delay.
    """
    import numpy as np

    believable = (times > 0) & (times < now + _CLOCK_SLACK)
    if believable.any():
        delay = now - float(np.median(times[believable]))
    return np.where(believable, times, now - delay), delay
