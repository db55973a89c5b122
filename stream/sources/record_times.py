"""Dates the posts that have no time of their own by their Kafka records, so that a backlog does not count as new."""

import statistics
from contextlib import suppress

from state.errors import TmrwError
from stream.formats import times
from stream.posts import Batch

_SAMPLE = 9


class RecordTimes:
    """Where most posts have a time, the others take the same distance from their records' timestamps.

    Otherwise a few undated posts in an old archive that was produced today would move the window to today.
    """

    def __init__(self) -> None:
        self._surplus = 0  # Dated posts less undated ones, so far.
        self._delay = 0.0  # Seconds by which dated posts last ran behind their records.

    def fill(self, batch: Batch) -> None:
        is_dated = [isinstance(time, str | int | float) and time != "" for time in batch.times]
        dated = [post for post, has_time in enumerate(is_dated) if has_time]
        self._surplus += 2 * len(dated) - len(is_dated)
        delays = []
        for post in dated[:: len(dated) // _SAMPLE + 1]:
            with suppress(TmrwError):
                if (own := times.seconds(batch.times[post])) > 0 and (written := _written(batch, post)) > 0:
                    delays.append(written - own)
        self._delay = statistics.median(delays) if delays else self._delay
        if len(dated) < len(is_dated):
            delay = self._delay if self._surplus > 0 else 0
            for post, has_time in enumerate(is_dated):
                if not has_time and (written := _written(batch, post)) > 0:
                    batch.times[post] = written - delay


def _written(batch: Batch, post: int) -> float:
    return float(batch.envelopes[batch.origins[post]].timestamp / 1000)
