"""Writes the posts of any source to a topic."""

import logging
import secrets
import threading
import time
from collections import Counter
from itertools import zip_longest

import msgspec

from stream import metrics
from stream.formats import times
from stream.kafka import groups
from stream.kafka.connection import Cluster
from stream.kafka.writer import Record, Writer
from stream.posts import describe_skips
from stream.sources import Source
from stream.sources.kafka import KafkaSource

log = logging.getLogger(__name__)

_REPORT_SECONDS = 5.0
_TURN = 500  # Records that go to one partition before the next has its turn.


class Producer:
    def __init__(self, sources: list[Source], target: Cluster, partitions: int) -> None:
        for source in sources:
            if isinstance(source, KafkaSource):
                groups.refuse_a_loop(source.cluster, target, target.topic)
        target.create_topic(target.topic, partitions)
        self._sources, self._skipped, self._refused = sources, Counter[str](), 0
        self._writer = Writer(target, target.topic, self._note_refusal)

    @property
    def progressed_at(self) -> float:
        return self._writer.progressed_at

    def run(self, rate: float | None, stop: threading.Event) -> None:
        """Each post becomes {"text": ...}, with "created_at" in seconds and "author" if the source gave them."""
        writer, skipped = self._writer, self._skipped
        partitions, encode = writer.partitions, msgspec.json.Encoder().encode
        started = reported = time.monotonic()
        written = 0
        for source in self._sources:
            for batch in source.batches(stop):
                skipped += batch.skipped()
                if not batch.texts:
                    writer.flush()
                # Large batches go to the partitions in runs, which is cheaper, and small ones still reach them all.
                turn = 1 if rate else max(1, min(_TURN, len(batch.texts) // (4 * partitions)))
                for text, spelled, author in zip_longest(batch.texts, batch.times, batch.authors):
                    if rate and stop.wait(max(0.0, started + written / rate - time.monotonic())):
                        break
                    post: dict[str, str | float] = {"text": text.removesuffix("\r")}
                    if spelled and (moment := times.seconds_if_clear(spelled)) > 0:
                        post["created_at"] = moment
                    if author:
                        post["author"] = author
                    # A compacted topic keeps only the last record of each key, and refuses one with none.
                    key = secrets.token_hex(12).encode() if writer.rules.is_compacted else None
                    writer.send(Record(encode(post), key, (), written // turn % partitions))
                    written += 1
                    if time.monotonic() > reported + _REPORT_SECONDS:
                        writer.flush()
                        reported = time.monotonic()
                        log.info(
                            "%s posts written (%s a second)", f"{written:,}", f"{written / (reported - started):,.0f}"
                        )
        writer.flush()
        log.info("wrote %s posts to %s%s", f"{written - self._refused:,}", writer.topic, describe_skips(skipped))

    def close(self) -> None:
        self._writer.close()

    def _note_refusal(self, record: Record, reason: str) -> None:
        if not self._refused:
            limit = f", whose max.message.bytes is {self._writer.rules.max_bytes:,}" * (reason == "oversized")
            log.warning("a post was refused by %s%s: going on without such posts", self._writer.topic, limit)
        metrics.SKIPPED.labels(reason).inc()
        self._skipped[reason] += 1
        self._refused += 1
