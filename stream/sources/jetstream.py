"""Bluesky's Jetstream: which events are new, and where to resume."""

import logging
from typing import Any

from stream.formats import bluesky

log = logging.getLogger(__name__)

_OVERLAP_MICROSECONDS = 5_000_000  # The first wire format may replay from a little before the cursor.
_FIRST_TIME = 10**15  # As Jetstream itself tells a time from a sequence number.
_MAX_RESYNCS = 10_000


class Cursor:
    """The last event read: its `seq` in the second wire format, and its `time_us` in the first."""

    def __init__(self, name: str, at: int) -> None:
        self._name, self.at = name, at
        self._is_replaying = False
        self._resyncs: dict[str, str] = {}  # The revision at which each account is being sent again.

    def resume(self) -> None:
        """A server begins a connection with the event at the cursor itself."""
        self._is_replaying = bool(self.at)

    def advance(self, event: dict[str, Any]) -> bool:
        """False for an event that was read before."""
        payload = event.get("payload")
        mark = event.get("time_us", payload.get("seq") if isinstance(payload, dict) else None)
        if not isinstance(mark, int) or mark <= 0:
            return True
        overlap = _OVERLAP_MICROSECONDS if mark >= _FIRST_TIME else 0
        if self.at - overlap <= mark <= self.at:
            return not self._is_replaying
        if mark < self.at:
            # A server that was rebuilt or replaced counts anew, and answers a cursor from its future with live events.
            log.warning("the sequence of %s went back from %d to %d: going on from there", self._name, self.at, mark)
        self.at, self._is_replaying = mark, False
        return True

    def is_resent(self, event: dict[str, Any]) -> bool:
        """After a #sync event, the server sends all of an account's records again, as if they were just created."""
        payload = event.get("payload")
        if not isinstance(payload, dict) or not isinstance(account := payload.get("did"), str):
            return False
        if isinstance(sync := payload.get("sync"), dict):
            self._resyncs[account] = str(sync.get("rev", ""))
            if len(self._resyncs) > _MAX_RESYNCS:
                del self._resyncs[next(iter(self._resyncs))]
            return False
        if payload.get("operation") != "create":
            return False
        # Revisions sort by time as strings, so the account's next new post has a greater one.
        return "" < str(payload.get("rev", "")) <= self._resyncs.get(account, "") or bluesky.is_resent(payload)
