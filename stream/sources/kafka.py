"""Kafka topics, read in a consumer group. The positions that count are those handed to `seek`."""

import logging
import time
from contextlib import suppress
from difflib import get_close_matches

from kafka import ConsumerRebalanceListener, KafkaConsumer, OffsetAndMetadata, TopicPartition, errors

from state.errors import TmrwError
from stream.formats.messages import read_messages
from stream.formats.options import ReadOptions
from stream.kafka import groups, workarounds
from stream.kafka.connection import Cluster
from stream.posts import NOTHING_READ, Batch
from stream.sources.base import WAIT, Positions, Source
from stream.sources.record_times import RecordTimes

log = logging.getLogger(__name__)

_BATCH = 5000
_DESCRIBE_SECONDS = 4.0
_QUERY_MS = 3000
_OUTAGE = (errors.RetriableError, errors.KafkaConnectionError)


class _Rebalances(ConsumerRebalanceListener):
    """Runs on the client's own thread, which must not block, so it only takes note."""

    happened = False

    def on_partitions_revoked(self, revoked: object) -> None:
        self.happened = True

    def on_partitions_assigned(self, assigned: object) -> None:
        self.happened = True


class KafkaSource(Source):
    """With no `group`, it reads every partition. With `follows_group`, it starts from Kafka's own offsets."""

    def __init__(self, cluster: Cluster, options: ReadOptions, stop_at_end: bool) -> None:
        self.name, self.is_endless = str(cluster), not stop_at_end
        self.follows_group = False
        self.cluster, self._options = cluster, options
        self._admin, self._rebalances = cluster.admin(), _Rebalances()
        self._client: KafkaConsumer | None = None
        self._topic_ids: dict[str, str] = {}
        self._next: dict[TopicPartition, int] = {}
        self._positions: dict[TopicPartition, str | None] = {}  # As last told to the reader.
        self._ends: dict[TopicPartition, int] = {}
        self._lost, self._is_unsaved, self._is_done, self._asked = 0, False, False, 0.0
        self._is_reshaped, self._times = False, RecordTimes()
        with cluster.translated():
            self.partitions = self._describe()
            if missing := sorted(set(cluster.topics) - set(self._topic_ids)):
                near = get_close_matches(missing[0], self._admin.list_topics(), 1, 0.75)
                named = ", ".join(missing) + "".join(f" (did you mean {name}?)" for name in near)
                if stop_at_end:
                    raise TmrwError(
                        f"Kafka at {cluster.hosts} has no topic {named}: write to it first with tmrw produce"
                    )
                log.warning("waiting for the topic %s to be created", named)

    def find_topics(self) -> bool:
        """Whether any of the topics exists by now."""
        if not self.partitions:
            with suppress(errors.KafkaError):
                self.partitions = self._describe()
        return bool(self.partitions)

    def seek(self, positions: Positions) -> None:
        with self.cluster.translated():
            if self._client and self._is_reshaped:
                self._client.close(autocommit=False, timeout_ms=1000)
                self._client = None
            consumer, self._is_reshaped = self._client or self._connect(), False
            self._rebalances.happened = False
            assigned, self._next, self._positions = list(consumer.assignment()), {}, {}
            try:
                self._describe()
                firsts = consumer.beginning_offsets(assigned, _QUERY_MS) if assigned else {}
                ends = consumer.end_offsets(assigned, _QUERY_MS) if assigned else {}
                for partition in assigned:
                    self._positions[partition] = positions.get(self._key(partition))
                    self._next[partition] = self._resume_at(partition, positions, firsts[partition], ends[partition])
                    consumer.seek(partition, self._next[partition])
            except (*_OUTAGE, ValueError, KeyError):  # The broker, a partition or a topic went away meanwhile.
                log.warning("waiting for %s", self.name)
                time.sleep(WAIT)
                self._rebalances.happened = True

    def read(self) -> Batch | None:
        assert self._client
        if self._is_done:
            return None
        self._notice_reshaping()
        if not self.partitions:
            time.sleep(WAIT)
            return Batch(wants_seek=self._is_reshaped)
        workarounds.finish_joining(self._client)
        with self.cluster.translated():
            try:
                fetched = self._client.poll(1000 * WAIT, _BATCH)
            except (
                errors.OffsetOutOfRangeError,
                errors.NoOffsetForPartitionError,
                errors.LogTruncationError,
                *_OUTAGE,
            ):
                self._rebalances.happened = True
            if self._rebalances.happened:
                return Batch(wants_seek=True)
            records = [record for group in fetched.values() for record in group]
            batch = read_messages([record.value for record in records], self._options)
            batch.envelopes = records
            self._times.fill(batch)
            batch.lost, self._lost = self._lost, 0
            for partition in self._next:
                if partition in fetched:
                    self._next[partition] = fetched[partition][-1].offset + 1
                elif not fetched:  # Transaction markers take up offsets too.
                    self._next[partition] = max(self._next[partition], self._client.position(partition, 0) or 0)
                if self._positions[partition] != str(self._next[partition]):
                    batch.moves[self._key(partition)] = (self._positions[partition], str(self._next[partition]))
                    self._positions[partition] = str(self._next[partition])
        self._is_unsaved |= bool(batch.moves)
        batch.wants_save = not self.is_endless and all(at >= self._ends.get(p, 0) for p, at in self._next.items())
        return batch

    def saved(self, positions: Positions) -> None:
        assert self._client
        with suppress(errors.KafkaError):  # Whoever reads next merely starts further back.
            if self.group and self._is_unsaved:
                mine = self._client.assignment()
                self._client.commit(
                    {p: OffsetAndMetadata(at, "", -1) for p, at in self._next.items() if p in mine}, _QUERY_MS
                )
                self._is_unsaved = False
            if not self.is_endless:
                self._is_done = all(
                    self._stored(partition, positions) >= end for partition, end in self._ends.items() if end
                )
        # The model itself may have gone back, as when Redis loses its last second.
        if any(positions.get(self._key(partition)) != position for partition, position in self._positions.items()):
            self._rebalances.happened |= not self.follows_group

    def lag(self) -> int:
        assert self._client
        with suppress(errors.KafkaError, ValueError, KeyError, AssertionError):
            return sum(max(0, (self._client.highwater(partition) or 0) - at) for partition, at in self._next.items())
        return 0

    def close(self) -> None:
        with suppress(errors.KafkaError):
            if self._client:
                self._client.close(autocommit=False, timeout_ms=1000)
                self._client = None
            self._admin.close()

    def _connect(self) -> KafkaConsumer:
        is_sharing = self.group is not None and not self.is_alone
        if self.group and is_sharing:
            groups.refuse_another_jobs_group(self._admin, self.group, self.job)
        workarounds.read_any_header_name()
        self._client = KafkaConsumer(
            **self.cluster.settings | {"client_id": groups.client_id(self.job)},
            group_id=self.group,
            metrics_enabled=False,
            enable_auto_commit=False,
            auto_offset_reset="none",
            allow_auto_create_topics=False,
            isolation_level="read_committed",
            session_timeout_ms=groups.SESSION_MS,
            heartbeat_interval_ms=1000,
            metadata_max_age_ms=3000,
            fetch_max_wait_ms=100,
        )
        workarounds.forbid_creating_topics(self._client)
        if not self.is_endless:
            self._ends = self._client.end_offsets(self.partitions, 10 * _QUERY_MS)
            if not any(self._ends.values()):
                log.warning(NOTHING_READ, self.name)
        if is_sharing and self.partitions:
            self._client.subscribe(sorted({part.topic for part in self.partitions}), listener=self._rebalances)
        elif self.partitions:
            self._client.assign(self.partitions)
        return self._client

    def _notice_reshaping(self) -> None:
        """The client does not notice by itself that a topic has appeared, grown or been made anew."""
        if time.monotonic() > self._asked + (_DESCRIBE_SECONDS if self.partitions else 1):
            self._asked = time.monotonic()
            known = (dict(self._topic_ids), set(self.partitions))
            with suppress(errors.KafkaError):
                self.partitions = self._describe()
            self._is_reshaped |= known != (self._topic_ids, set(self.partitions))
            self._rebalances.happened |= self._is_reshaped

    def _describe(self) -> list[TopicPartition]:
        topics = [topic for topic in self._admin.describe_topics(list(self.cluster.topics)) if topic["partitions"]]
        self._topic_ids |= {topic["name"]: str(topic.get("topic_id") or "") for topic in topics}
        return [
            TopicPartition(topic["name"], part["partition_index"]) for topic in topics for part in topic["partitions"]
        ]

    def _key(self, partition: TopicPartition) -> str:
        """The topic's id is part of it, so the offsets of a deleted topic never apply to its namesake."""
        return f"kafka:{partition.topic}:{partition.partition}:{self._topic_ids[partition.topic]}"

    def _stored(self, partition: TopicPartition, positions: Positions) -> int:
        if self.follows_group and self._client:
            committed = self._client.committed(partition, timeout_ms=_QUERY_MS)
            return -1 if committed is None else committed
        return int(positions.get(self._key(partition), -1))

    def _resume_at(self, partition: TopicPartition, positions: Positions, first: int, end: int) -> int:
        stored, place = self._stored(partition, positions), f"partition {partition.partition} of {partition.topic}"
        if stored < 0 and any(key.startswith(self._key(partition).rpartition(":")[0] + ":") for key in positions):
            log.warning("%s was made anew: reading it from its start", place)
            stored = 0
        if 0 <= stored < first:
            log.warning("%s: %d records left the topic before they were read", place, first - stored)
            self._lost += first - stored
        if stored > end:
            log.warning("%s ends before the saved offset %d: going on from its end", place, stored)
        return min(max(stored, first), end)
