"""From real Kafka through real Redis to HTTP, and from topic to topic."""

import json
import signal
import subprocess
from collections import defaultdict
from contextlib import closing

import httpx
import pytest
from kafka import KafkaConsumer, KafkaProducer, TopicPartition

from deploy import programs, servers
from stream.kafka.connection import Cluster
from tests.harness import BRISK, EXACT, bigrams_of, eventually, made_up_posts, status, stored_bigrams, tmrw
from tests.topics import records_of, send


def test_posts_go_through_kafka_and_redis_to_http(topic, redis_url, processes):
    server, posts = processes.serve("--model", redis_url), made_up_posts(40_000)
    assert httpx.get(f"{server}/readyz").status_code == 503
    tmrw("produce", "-", topic, "--partitions", 3, stdin="\n".join(posts))
    send(topic, [None, b"\xff\xfe", b'{"text": ', b"a" * 200_000, b"the end"])
    tmrw("learn", topic, "--model", redis_url, "--exit-at-end", "--group", topic[-8:], *EXACT)

    state = status(redis_url)
    assert state["posts"] == 40_001 and state["skipped"] == {
        "null": 1,
        "undecodable": 1,
        "malformed": 1,
        "oversized": 1,
    }
    assert stored_bigrams(redis_url) == bigrams_of([*posts, "the end"])
    eventually(lambda: httpx.get(f"{server}/readyz").status_code == 200)
    assert httpx.post(f"{server}/v1/normalize", json={"text": "see you 2mrw"}).json()["text"] == "see you tomorrow"
    word, variant = (httpx.get(f"{server}/v1/words/{word}").json() for word in ("tomorrow", "2mrw"))
    assert (
        "2mrw" in [neighbour["word"] for neighbour in word["neighbours"][:3]] and word["cluster"] == variant["cluster"]
    )
    with closing(Cluster.parse(topic).admin()) as admin:
        offsets = admin.list_group_offsets(topic[-8:])[topic[-8:]]
    assert len(offsets) == 3 and sum(committed.offset for committed in offsets.values()) == 40_005


def test_records_from_other_clients_under_each_codec(topic, need, tmp_path):
    cluster, codecs = Cluster.parse(topic), ("none", "gzip", "snappy", "lz4", "zstd")
    cluster.create_topic(cluster.topic, 1)
    writers = []
    for codec in codecs:
        console = servers.java(
            "org.apache.kafka.tools.ConsoleProducer",
            "--bootstrap-server",
            cluster.hosts,
            "--topic",
            cluster.topic,
            "--compression-codec",
            codec,
        )
        kcat = [need(programs.find, "kcat"), "-P", "-b", cluster.hosts, "-t", cluster.topic, "-z", codec]
        for name, command in (("java", console), ("kcat", kcat)):
            writers.append(subprocess.Popen(command, stdin=subprocess.PIPE))
            with writers[-1].stdin as pipe:
                pipe.write(f"{name} {codec}\n".encode() * 100)
    assert [writer.wait() for writer in writers] == [0] * 10
    tmrw("learn", topic, "--model", tmp_path / "model", "--exit-at-end", *EXACT)
    assert stored_bigrams(tmp_path / "model") == {(name, codec): 100 for name in ("java", "kcat") for codec in codecs}


def test_only_committed_transactions_are_read(topic):
    cluster = Cluster.parse(topic)
    cluster.create_topic(cluster.topic, 2)
    with closing(KafkaProducer(bootstrap_servers=cluster.hosts, transactional_id=cluster.topic)) as producer:
        producer.init_transactions()
        for value, end in ((b"thx", producer.commit_transaction), (b"never", producer.abort_transaction)):
            producer.begin_transaction()
            producer.send(cluster.topic, value, partition=0).get()
            end()
    assert tmrw("normalize", topic, "--exit-at-end") == "thanks\n"


def test_topic_to_topic_keeps_keys_headers_fields_and_order(topic):
    values = [b'{"id": 1, "text": "c u 2mrw"}', b"\xff", b"thx", b'{"delete": {}}', None]
    send(topic, values, key=b"k", headers=[("h", b"v")], timestamp_ms=1_700_000_000_000)
    for _ in range(2):
        tmrw("normalize", topic, "--to", f"{topic}-clean", "--exit-at-end")
    records = records_of(f"{topic}-clean")
    assert {(record.key, *record.headers, record.timestamp) for record in records} == {
        (b"k", ("h", b"v"), 1_700_000_000_000)
    }
    first, second = (json.loads(record.value) for record in records[:2])
    assert (first["id"], first["text"], first["normalized"], len(first["edits"])) == (
        1,
        "c u 2mrw",
        "see you tomorrow",
        3,
    )
    assert (second["text"], second["normalized"], "model_version" in second) == ("thx", "thanks", True)
    assert [record.value for record in records[2:]] == values[3:]
    (dead,) = records_of(f"{topic}-clean.dead-letters")
    assert dead.value == b"\xff" and dict(dead.headers)["tmrw-reason"] == b"undecodable"


def test_topic_to_topic_loses_nothing_when_killed(topic, processes):
    count, target = 60_000, Cluster.parse(f"{topic}-clean")
    send(topic, [json.dumps({"n": n, "text": "thx"}).encode() for n in range(count)], partitions=2)
    target.create_topic(target.topic, 2)
    relay = processes.start("normalize", topic, "--to", target, "--metrics-port", 0)
    with closing(KafkaConsumer(bootstrap_servers=target.hosts)) as watcher:
        eventually(
            lambda: sum(watcher.end_offsets([TopicPartition(target.topic, n) for n in (0, 1)]).values()) > 10_000
        )
    relay.send_signal(signal.SIGKILL)
    tmrw("normalize", topic, "--to", target, "--exit-at-end")
    first_seen = defaultdict(dict)
    for record in records_of(str(target)):
        first_seen[record.partition].setdefault(json.loads(record.value)["n"])
    assert {partition: list(seen) for partition, seen in first_seen.items()} == {
        n: list(range(n, count, 2)) for n in (0, 1)
    }


@pytest.mark.parametrize("change", ["trimmed", "made anew"])
def test_a_gap_in_the_topic_is_told_and_passed(topic, redis_url, processes, change):
    cluster, posts = Cluster.parse(topic), made_up_posts(300)
    learn = ("learn", topic, "--model", redis_url, "--exit-at-end", *EXACT, *BRISK)
    send(topic, posts[:100])
    tmrw(*learn)
    with closing(cluster.admin()) as admin:
        if change == "trimmed":
            send(topic, posts[100:])
            admin.delete_records({TopicPartition(cluster.topic, 0): 140})
        else:
            admin.delete_topics([cluster.topic])
            eventually(lambda: cluster.topic not in admin.list_topics())
            send(topic, posts[140:])
    learner = processes.start(*learn)
    assert learner.wait() == 0 and ("40 records left" if change == "trimmed" else "made anew") in learner.output()
    assert stored_bigrams(redis_url) == bigrams_of(posts[:100] + posts[140:])
    assert status(redis_url)["skipped"] == ({"lost": 40} if change == "trimmed" else {})
