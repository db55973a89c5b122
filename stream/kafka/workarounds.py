"""Where kafka-python 3.0 does not do what tmrw needs. A test against a real broker holds each of these."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from kafka import KafkaConsumer, errors
from kafka.net.connection import KafkaConnection
from kafka.record.default_records import DefaultRecordBatch


def forbid_creating_topics(consumer: KafkaConsumer) -> None:
    """The client accepts `allow_auto_create_topics`, but never hands it to the part that asks for metadata."""
    consumer._cluster.config["allow_auto_create_topics"] = False


def finish_joining(consumer: KafkaConsumer) -> None:
    """Call it before each poll. A join that new metadata began is forgotten if it outlasts a poll.

    The consumer would then send no heartbeat and read nothing, for good.
    """
    if consumer._coordinator.rejoining:
        consumer._coordinator.request_rejoin()


@contextmanager
def refused_logins() -> Iterator[list[Exception]]:
    """A client that cannot start says only that time ran out. Its log is the one place that has the causes."""
    refusals: list[Exception] = []

    def note(record: logging.LogRecord) -> bool:
        match record.args:
            case (_, errors.BrokerResponseError() as refusal):
                refusals.insert(0, refusal)
            # A broker hangs up as it refuses, and over TLS the client often sees that before the reason.
            case (KafkaConnection(sasl_enabled=True) as connection, errors.KafkaConnectionError()):
                if connection.broker_version_data:
                    refusals.append(errors.SaslAuthenticationFailedError())
        return False

    logger = logging.getLogger("kafka.net.connection")
    level = logger.level
    logger.addFilter(note)
    logger.setLevel(logging.ERROR)
    try:
        yield refusals
    finally:
        logger.setLevel(level)
        logger.removeFilter(note)


class _Lenient(bytes):
    def __getitem__(self, place: Any) -> Any:
        found = super().__getitem__(place)
        return _Lenient(found) if isinstance(place, slice) else found

    def decode(self, encoding: str = "utf-8", errors: str = "replace") -> str:
        return super().decode(encoding, errors)


def read_any_header_name() -> None:
    """A broker accepts a header whose name is not UTF-8. The client would fail on that record for ever."""
    DefaultRecordBatch.__next__ = _next_record


_next_strictly = DefaultRecordBatch.__next__


def _next_record(batch: DefaultRecordBatch) -> Any:
    try:
        return _next_strictly(batch)
    except errors.CorruptRecordError as error:
        if not isinstance(error.__context__, UnicodeDecodeError):
            raise
        batch._buffer = _Lenient(batch._buffer)
        return _next_strictly(batch)
