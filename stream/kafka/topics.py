"""What a topic accepts."""

import math
import time
from dataclasses import dataclass

from kafka.admin import ConfigResource

from stream.kafka.connection import Cluster

DEFAULT_MAX_BYTES = 1_048_588
_CLOCK_SLACK_MS = 300_000  # For the broker's clock, and for the time that a record takes to reach it.


@dataclass(frozen=True)
class TopicRules:
    max_bytes: int  # Of a batch of records, after compression.
    cleanup: str
    max_age_ms: float  # How far a record's timestamp may lie behind the broker's clock, and ahead of it.
    max_lead_ms: float

    @classmethod
    def of(cls, cluster: Cluster, topic: str) -> TopicRules:
        """Kafka's defaults stand in for what a login may not read."""
        with cluster.administering() as admin:
            found = admin.describe_configs([ConfigResource("topic", topic)], config_filter="all")["topic"][topic]
        values = {name: entry["value"] for name, entry in found.items() if entry["value"] is not None}
        either_way = values.get("message.timestamp.difference.max.ms", math.inf)  # Before Kafka 3.6.
        return cls(
            int(values.get("max.message.bytes", DEFAULT_MAX_BYTES)),
            values.get("cleanup.policy", "delete"),
            float(values.get("message.timestamp.before.max.ms", either_way)),
            float(values.get("message.timestamp.after.max.ms", either_way)),
        )

    @property
    def is_compacted(self) -> bool:
        """If so, every record needs a key."""
        return "compact" in self.cleanup

    def timestamps(self) -> tuple[float, float]:
        """The earliest and latest that are safe to send now, in milliseconds."""
        now = 1000 * time.time()
        return max(1, now - max(self.max_age_ms - _CLOCK_SLACK_MS, 0)), now + max(self.max_lead_ms - _CLOCK_SLACK_MS, 0)
