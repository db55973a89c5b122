"""Topic to topic: each record comes out with its normalized text added.

Delivery is at least once. An offset is committed only after the broker has acknowledged everything before it.
"""

import logging
import threading
import time
from typing import Any

from stream import metrics
from stream.follower import Follower
from stream.kafka.writer import Writer
from stream.outputs import annotated, results_by_record
from stream.posts import Batch
from stream.sources.kafka import KafkaSource

log = logging.getLogger(__name__)

UNREADABLE = ("undecodable", "malformed", "oversized", "no_text", "null")
_COMMIT_SECONDS = 1.0
_REPORT_SECONDS = 10.0
_MAX_VALUE_BYTES = 1_000_000  # A little under the broker's default limit.


class Relay:
    def __init__(self, follower: Follower, writer: Writer, topic: str, dead_letters: str) -> None:
        self._follower, self._writer = follower, writer
        self._topic, self._dead_letters = topic, dead_letters
        self._partitions = writer.partitions(topic)
        self.progressed_at = time.monotonic()

    def run(self, source: KafkaSource, stop: threading.Event) -> None:
        source.follows_group = True
        committed = reported = time.monotonic()
        records = 0
        source.seek({})
        while not stop.is_set() and (batch := source.read()):
            self._forward(batch)
            records += len(batch.records)
            self.progressed_at = time.monotonic()
            if batch.wants_save or batch.wants_seek or self.progressed_at > committed + _COMMIT_SECONDS:
                self._commit(source)
                committed = time.monotonic()
            if batch.wants_seek:
                source.seek({})
            if batch.records and self.progressed_at > reported + _REPORT_SECONDS:
                log.info("%s records relayed", f"{records:,}")
                reported = self.progressed_at
        self._commit(source)
        log.info("relayed %s records to %s", f"{records:,}", self._topic)

    def _commit(self, source: KafkaSource) -> None:
        self._writer.flush()
        source.saved({})
        metrics.LAG.set(source.lag())

    def _forward(self, batch: Batch) -> None:
        results, reasons = results_by_record(self._follower.current(), batch), dict(batch.skips)
        for origin, record in enumerate(batch.envelopes):
            value, reason = record.value, reasons.get(origin)
            if results[origin]:
                value, reason = annotated(batch, origin, results[origin]), None
                if len(value) > _MAX_VALUE_BYTES:
                    reason = "oversized"
            if reason:
                metrics.SKIPPED.labels(reason).inc()
            # Notices pass through as they are, and so do tombstones, which a compacted topic needs.
            if reason in UNREADABLE and not (record.value is None and record.key is not None):
                self._bury(record, reason)
            else:
                partition = record.partition % self._partitions
                self._writer.send(
                    self._topic,
                    value=value,
                    key=record.key,
                    headers=list(record.headers),
                    partition=partition,
                    timestamp_ms=max(record.timestamp, 0) or None,
                )

    def _bury(self, record: Any, reason: str) -> None:
        place = f"{record.topic}:{record.partition}:{record.offset}"
        headers = [*record.headers, ("tmrw-reason", reason.encode()), ("tmrw-source", place.encode())]
        # One that is too large for the topic is cut short. Its header says where the whole of it is.
        self._writer.send(
            self._dead_letters, value=(record.value or b"")[:_MAX_VALUE_BYTES], key=record.key, headers=headers
        )
