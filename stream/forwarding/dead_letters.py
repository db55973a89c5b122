"""Where a relay puts the records that it cannot read or cannot write."""

import logging
from typing import Any

from stream.kafka.connection import Cluster
from stream.kafka.writer import Record, Writer

log = logging.getLogger(__name__)

HEADROOM_BYTES = 4096  # For the headers that are added here.
_REASON, _SOURCE, _PARTIAL = "tmrw-reason", "tmrw-source", "tmrw-partial"
_KEPT_KEY_BYTES = 256


def headers_of(record: Any) -> list[tuple[str, bytes]]:
    """Without those of an earlier burial. The client cannot write a null value, so that becomes an empty one."""
    return [(name, value or b"") for name, value in record.headers if name not in (_REASON, _SOURCE)]


def is_partial(record: Any) -> bool:
    """Whether this is a dead letter that holds only some of its record, and so must never pass for it."""
    return any(name == _PARTIAL for name, _ in record.headers)


class DeadLetters:
    def __init__(self, cluster: Cluster, topic: str) -> None:
        self._writer = Writer(cluster, topic, self._cut_short)

    def bury(self, record: Any, reason: str) -> None:
        place = f"{record.topic}:{record.partition}:{record.offset}".encode()
        marks = [(_REASON, reason.encode()), (_SOURCE, place)]
        key = place if record.key is None and self._writer.rules.is_compacted else record.key
        headers = [*headers_of(record), *marks, *[(_PARTIAL, b"")] * (record.value is None)]
        self._writer.send(Record(record.value or b"", key, headers, origin=marks))

    def flush(self) -> None:
        self._writer.flush()

    def close(self) -> None:
        self._writer.close()

    def _cut_short(self, letter: Record, reason: str) -> None:
        """Its header says where the whole of it is."""
        place = dict(letter.headers)[_SOURCE]
        if letter.origin is None:
            log.warning("%s will not take even a part of the record at %s", self._writer.topic, place.decode())
            return
        key = letter.key if letter.key is not None and len(letter.key) <= _KEPT_KEY_BYTES else place
        stub = Record(b"", key, [*letter.origin, (_PARTIAL, b"")])
        self._writer.send(
            stub._replace(value=(letter.value or b"")[: max(0, self._writer.rules.max_bytes - stub.size)])
        )
