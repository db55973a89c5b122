"""Keeps jobs apart. Each consumer names its job in its client id, where the others can read it."""

import hashlib
import time
from collections import defaultdict
from contextlib import suppress

from kafka import KafkaAdminClient, errors

from state.errors import TmrwError
from stream.kafka.connection import Cluster

SESSION_MS = 10_000  # A consumer that has died stays in its group for this long.
_PREFIX = "tmrw-"


def client_id(job: str) -> str:
    return _PREFIX + job


def relay_job(cluster: Cluster, topic: str) -> str:
    return "relay-" + hashlib.sha256(f"{cluster.id}/{topic}".encode()).hexdigest()[:12]


def refuse_another_jobs_group(admin: KafkaAdminClient, group: str, job: str) -> None:
    """Kafka would divide the partitions between the two jobs, and each would miss the other's records."""
    deadline = time.monotonic() + 1.2 * SESSION_MS / 1000
    while any(member["client_id"] != client_id(job) for member in _members(admin, [group])):
        if time.monotonic() > deadline:
            raise TmrwError(
                f"the consumer group {group} is in use for another model or target, which would lose part of its "
                "records: give another --group"
            )
        time.sleep(0.5)


def refuse_a_loop(source: Cluster, target: Cluster, topic: str) -> None:
    """Writing from `source` to this topic must not lead back, at once or through relays that run on that cluster."""
    if source.id != target.id:
        return
    readers: defaultdict[str, set[str]] = defaultdict(set)  # The jobs that read each topic.
    # A login may not be allowed to see other groups.
    with target.administering() as admin, suppress(errors.KafkaError):
        for member in _members(admin, [group["group_id"] for group in admin.list_groups()]):
            for read in (member["member_metadata"] or {}).get("topics", ()):
                readers[read].add(member["client_id"])
    written_by = {client_id(relay_job(target, name)): name for name in (*readers, *source.topics)}
    reached, waiting = set(), {topic}
    while waiting:
        reached |= waiting
        waiting = {written_by[job] for name in waiting for job in readers[name] if job in written_by} - reached
    if fed := reached.intersection(source.topics):
        through = "" if topic in fed else f", through {topic} and a running relay"
        raise TmrwError(f"{min(fed)} would be fed its own output for ever{through}: write to another topic")


def _members(admin: KafkaAdminClient, groups: list[str]) -> list[dict]:
    """Those that are tmrw's and name a job."""
    with suppress(errors.KafkaError):
        described = admin.describe_groups(groups).values() if groups else ()
        return [member for group in described for member in group["members"] if member["client_id"].startswith(_PREFIX)]
    return []
