"""Writes to one topic, and knows when everything written is safe. No record that the topic refuses stops it."""

import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

from kafka import KafkaProducer, errors

from stream import metrics
from stream.kafka.connection import Cluster
from stream.kafka.topics import TopicRules

_FLUSH_EVERY = 50_000  # Records. The client's queue has no bound of its own.
_FLUSH_BYTES = 64_000_000
_BATCH_BYTES = 1 << 18
_FRAMING_BYTES, _HEADER_BYTES = 100, 10  # At most, around a record that is alone in its batch, and around a header.
_DELIVERY_SECONDS = 130  # The client itself gives up a little sooner.
_REFUSALS = {
    errors.MessageSizeTooLargeError: "oversized",
    errors.RecordListTooLargeError: "oversized",
    errors.InvalidRecordError: "refused",
    errors.InvalidTimestampError: "refused",
    errors.CorruptRecordError: "refused",
}


class Record(NamedTuple):
    value: bytes | None
    key: bytes | None = None
    headers: Sequence[tuple[str, bytes]] = ()
    partition: int | None = None
    timestamp_ms: int | None = None
    origin: Any = None  # For the caller, if the record is refused.

    @property
    def size(self) -> int:
        """No less than the broker will count."""
        size = _FRAMING_BYTES + len(self.value or b"") + len(self.key or b"")
        for name, value in self.headers:
            size += _HEADER_BYTES + len(name.encode()) + len(value)
        return size


class Writer:
    """`on_refusal` gets each record that the topic will not take, with the reason, during `send` or `flush`."""

    def __init__(self, cluster: Cluster, topic: str, on_refusal: Callable[[Record, str], None]) -> None:
        self._cluster, self.topic, self._on_refusal = cluster, topic, on_refusal
        self._unconfirmed: list[tuple[Record, Any]] = []
        self._unconfirmed_bytes = 0
        self._single: KafkaProducer | None = None
        self.progressed_at = time.monotonic()
        self._connect()
        with cluster.translated():
            self.partitions = len(self._client.partitions_for(topic))

    def send(self, record: Record) -> None:
        if record.key is None and self._needs_key:
            return self._on_refusal(record, "no_key")
        if (size := record.size) > self.rules.max_bytes:  # It may yet fit once it is compressed.
            self.flush()
            return self._send_alone(record)
        try:
            self._unconfirmed.append((record, self._start(self._client, record)))
        except errors.KafkaError:
            with self._cluster.translated():
                raise
        self._unconfirmed_bytes += size
        if len(self._unconfirmed) >= _FLUSH_EVERY or self._unconfirmed_bytes >= _FLUSH_BYTES:
            self.flush()

    def flush(self) -> None:
        """Raises unless the broker has acknowledged or refused every record."""
        sent, self._unconfirmed, self._unconfirmed_bytes = self._unconfirmed, [], 0
        with self._cluster.translated():
            with suppress(errors.UnknownError):  # The client raises this when it splits a batch. Its records go on.
                self._client.flush()
            for _, future in sent:
                if not future.is_done:
                    with suppress(errors.KafkaError):
                        future.get(_DELIVERY_SECONDS)
                # After an outage, a record may have arrived with no word of it, so sending it again could double it.
                if not future.is_done or isinstance(future.exception, errors.RetriableError):
                    raise future.exception or errors.KafkaTimeoutError()
        written = sum(future.succeeded() for _, future in sent)
        metrics.PRODUCED.inc(written)
        if written < len(sent):
            self._send_again(sent)
        self.progressed_at = time.monotonic()

    def close(self) -> None:
        for client in (self._client, self._single):
            if client:
                client.close(timeout=2)

    def _connect(self) -> None:
        self.rules = TopicRules.of(self._cluster, self.topic)
        self._needs_key = self.rules.is_compacted
        self._client = self._cluster.producer(batch_size=min(_BATCH_BYTES, self.rules.max_bytes))

    def _start(self, client: KafkaProducer, record: Record) -> Any:
        return client.send(
            self.topic, record.value, record.key, list(record.headers), record.partition, record.timestamp_ms
        )

    def _send_again(self, sent: list[tuple[Record, Any]]) -> None:
        """The broker refuses whole batches. Their records go again one by one, to tell the sound from the faulty."""
        self._client.close(timeout=2)  # Its sequence numbers now have a gap, and the topic's rules may have changed.
        self._connect()
        keys: set[bytes | None] = set()
        for record, future in sent:
            # A later record with the same key goes again too, so that it is still the last.
            if future.failed() or (record.key is not None and record.key in keys):
                keys.add(record.key)
                self._send_alone(record)

    def _send_alone(self, record: Record) -> None:
        # Without sequence numbers, a refusal leaves this client sound.
        self._single = self._single or self._cluster.producer(linger_ms=0, enable_idempotence=False, acks="all")
        with self._cluster.translated():
            try:
                self._start(self._single, record).get(_DELIVERY_SECONDS)
                metrics.PRODUCED.inc()
            except tuple(_REFUSALS) as error:
                self._on_refusal(record, _REFUSALS[type(error)])
        self.progressed_at = time.monotonic()
