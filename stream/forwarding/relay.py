"""Topic to topic: each record comes out with its normalized text added. No record stops it.

Delivery is at least once. An offset is committed only after the broker has acknowledged everything before it.
"""

import logging
import threading
import time
from collections import Counter
from contextlib import ExitStack, closing
from dataclasses import replace
from typing import Any

from stream import metrics
from stream.follower import Follower
from stream.forwarding.dead_letters import HEADROOM_BYTES, DeadLetters, headers_of, is_partial
from stream.kafka import groups
from stream.kafka.connection import Cluster
from stream.kafka.topics import DEFAULT_MAX_BYTES, TopicRules
from stream.kafka.writer import Record, Writer
from stream.outputs import annotated, results_by_record
from stream.posts import Batch, describe_skips
from stream.sources.kafka import KafkaSource

log = logging.getLogger(__name__)

UNREADABLE = ("undecodable", "malformed", "oversized", "no_text", "null", "failed", "partial")
_COMMIT_SECONDS = 1.0
_REPORT_SECONDS = 10.0


class Relay:
    def __init__(self, follower: Follower, source: KafkaSource, target: Cluster, dead_letters: str | None) -> None:
        groups.refuse_a_loop(source.cluster, target, target.topic)
        self._follower, self._source, self._target = follower, source, target
        self._dead_topic = dead_letters or f"{target.topic}.dead-letters"
        self._is_replay = source.cluster.holds(target, self._dead_topic)
        self._buried: Counter[str] = Counter()
        self._progressed_at = time.monotonic()
        self._writer: Writer | None = None
        source.group = source.group or f"tmrw-normalize-{target.topic}"
        source.job, source.follows_group = groups.relay_job(target, target.topic), True

    @property
    def progressed_at(self) -> float:
        return max(self._progressed_at, self._writer.progressed_at if self._writer else 0)

    def run(self, stop: threading.Event) -> None:
        while not self._source.find_topics():  # The target is shaped after them.
            self._progressed_at = time.monotonic()
            if stop.wait(1):
                return
        self._create_topics()
        with ExitStack() as stack:
            self._dead_letters = stack.enter_context(closing(DeadLetters(self._target, self._dead_topic)))
            self._writer = stack.enter_context(
                closing(Writer(self._target, self._target.topic, lambda sent, why: self._bury(sent.origin, why)))
            )
            self._relay(self._source, self._writer, stop)

    def _create_topics(self) -> None:
        source = self._source
        rules = [TopicRules.of(source.cluster, topic) for topic in {part.topic for part in source.partitions}]
        largest = max(own.max_bytes for own in rules)
        cleanup = {"cleanup.policy": rules[0].cleanup} if all(own.is_compacted for own in rules) else {}
        size = {"max.message.bytes": str(largest)} if largest > DEFAULT_MAX_BYTES else {}
        partitions = 1 + max(part.partition for part in source.partitions)
        self._target.create_topic(self._target.topic, partitions, cleanup | size, cleanup)
        roomy = {"max.message.bytes": str(min(largest + HEADROOM_BYTES, 2**31 - 1))}
        self._target.create_topic(self._dead_topic, 1, roomy, {})

    def _relay(self, source: KafkaSource, writer: Writer, stop: threading.Event) -> None:
        def commit() -> None:
            writer.flush()
            self._dead_letters.flush()
            source.saved({})
            metrics.LAG.set(source.lag())

        committed = reported = time.monotonic()
        records = 0
        source.seek({})
        while not stop.is_set() and (batch := source.read()):
            self._forward(batch, writer)
            records += len(batch.records)
            self._progressed_at = now = time.monotonic()
            if batch.wants_save or batch.wants_seek or now > committed + _COMMIT_SECONDS:
                commit()
                committed = time.monotonic()
            if batch.wants_seek:
                source.seek({})
            if batch.records and now > reported + _REPORT_SECONDS:
                log.info("%s records relayed", f"{records:,}")
                reported = now
        commit()
        log.info("relayed %s records to %s", f"{records - self._buried.total():,}", writer.topic)
        if self._buried:
            log.warning("%s holds the others%s", self._dead_topic, describe_skips(self._buried))

    def _forward(self, batch: Batch, writer: Writer) -> None:
        reasons, (earliest, latest) = dict(batch.skips), writer.rules.timestamps()
        for origin, (record, value) in enumerate(zip(batch.envelopes, self._annotate(batch, reasons), strict=True)):
            reason = "partial" if record.headers and is_partial(record) else None if value else reasons.get(origin)
            # Notices pass through as they are, and so do tombstones, which a compacted topic needs.
            if reason in UNREADABLE and not (record.value is None and record.key is not None):
                self._bury(record, reason)
                continue
            if reason:
                metrics.SKIPPED.labels(reason).inc()
            timestamp = record.timestamp if earliest <= record.timestamp <= latest else None
            partition = record.partition % writer.partitions
            writer.send(Record(value or record.value, record.key, headers_of(record), partition, timestamp, record))

    def _annotate(self, batch: Batch, reasons: dict[int, str]) -> list[bytes | None]:
        """Each record's new value, if it holds a post. After a failure, the batch is halved to find the record."""
        try:
            results = results_by_record(self._follower.current(), batch)
            return [annotated(batch, origin, found) if found else None for origin, found in enumerate(results)]
        except MemoryError:
            raise
        except Exception as error:
            origins = sorted(set(batch.origins))
            if not origins:
                raise
            if len(origins) == 1:
                # The error's own text may quote the post.
                log.error("%s on the record at offset %d", type(error).__name__, batch.envelopes[origins[0]].offset)
                reasons[origins[0]] = "failed"
                return [None] * len(batch.records)
        middle = batch.origins.index(origins[len(origins) // 2])
        first, second = (
            self._annotate(replace(batch, texts=batch.texts[half], origins=batch.origins[half]), reasons)
            for half in (slice(middle), slice(middle, None))
        )
        return [one or other for one, other in zip(first, second, strict=True)]

    def _bury(self, record: Any, reason: str) -> None:
        metrics.SKIPPED.labels(reason).inc()
        self._buried[reason] += 1
        # One that was read from the dead letters is still there. Written again, it would be read again for ever.
        if not (self._is_replay and record.topic == self._dead_topic):
            self._dead_letters.bury(record, reason)
