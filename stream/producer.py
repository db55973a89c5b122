"""Writes to Kafka, and knows when everything written is safe."""

import logging
import threading
import time
from collections import Counter
from typing import Any

import msgspec

from stream import metrics
from stream.formats import times
from stream.kafka_connection import Cluster
from stream.posts import describe_skips
from stream.sources import Source

log = logging.getLogger(__name__)

_FLUSH_EVERY = 50_000  # Records. The client's queue has no bound of its own.
_REPORT_SECONDS = 5.0
_TURN = 500  # Records that go to one partition before the next has its turn.


class Writer:
    def __init__(self, cluster: Cluster) -> None:
        self._cluster, self._client = cluster, cluster.producer()
        self._unconfirmed: list[Any] = []
        self.progressed_at = time.monotonic()

    def partitions(self, topic: str) -> int:
        with self._cluster.translated():
            return len(self._client.partitions_for(topic))

    def send(self, topic: str, **record: Any) -> None:
        try:
            self._unconfirmed.append(self._client.send(topic, **record))
        except Exception:
            with self._cluster.translated():
                raise
        if len(self._unconfirmed) >= _FLUSH_EVERY:
            self.flush()

    def flush(self) -> None:
        """Raises unless the broker has acknowledged every record."""
        with self._cluster.translated():
            self._client.flush()
            for future in self._unconfirmed:
                if future.failed():
                    raise future.exception
        metrics.PRODUCED.inc(len(self._unconfirmed))
        self._unconfirmed, self.progressed_at = [], time.monotonic()

    def close(self) -> None:
        self._client.close(timeout=2)


def produce(sources: list[Source], writer: Writer, topic: str, rate: float | None, stop: threading.Event) -> None:
    """Each post becomes {"text": ...}, with "created_at" in seconds if the source gave a time."""
    partitions, encode = writer.partitions(topic), msgspec.json.Encoder().encode
    started = reported = time.monotonic()
    written, skipped = 0, Counter[str]()
    for source in sources:
        for batch in source.batches(stop):
            skipped += batch.skipped()
            if not batch.texts:
                writer.flush()
            # Large batches go to the partitions in runs, which is cheaper, and small ones still reach them all.
            turn = 1 if rate else max(1, min(_TURN, len(batch.texts) // (4 * partitions)))
            for text, spelled in zip(batch.texts, batch.times, strict=True):
                if rate and stop.wait(max(0.0, started + written / rate - time.monotonic())):
                    break
                text = text.removesuffix("\r")
                moment = times.seconds_if_clear(spelled) if spelled else 0
                value = encode({"text": text, "created_at": moment} if moment > 0 else {"text": text})
                writer.send(topic, value=value, partition=written // turn % partitions)
                written += 1
                if time.monotonic() > reported + _REPORT_SECONDS:
                    writer.flush()
                    reported = time.monotonic()
                    log.info("%s posts written (%s a second)", f"{written:,}", f"{written / (reported - started):,.0f}")
    writer.flush()
    log.info("wrote %s posts to %s%s", f"{written:,}", topic, describe_skips(skipped))
