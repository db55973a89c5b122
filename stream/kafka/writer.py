"""Writes to Kafka, and knows when everything written is safe."""

import time
from typing import Any

from stream import metrics
from stream.kafka.connection import Cluster

_FLUSH_EVERY = 50_000  # Records. The client's queue has no bound of its own.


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
