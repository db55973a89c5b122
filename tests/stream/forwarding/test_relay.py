"""No record stops a relay or a producer, and neither feeds itself."""

import json
import random
import subprocess
import threading
import time
from contextlib import closing
from types import SimpleNamespace

import pytest
from kafka.admin import ConfigResource

from deploy import programs
from state.errors import TmrwError
from stream.formats.options import ReadOptions
from stream.forwarding.relay import Relay
from stream.kafka.connection import Cluster
from stream.kafka.topics import TopicRules
from stream.kafka.writer import Record, Writer
from stream.sources.kafka import KafkaSource
from tests.harness import eventually, tmrw
from tests.topics import records_of, send

COMPACT, SMALL = {"cleanup.policy": "compact"}, {"max.message.bytes": "2000"}


def noise(characters):
    return random.Random(characters).randbytes(characters // 2).hex()


def texts_in(url):
    return [json.loads(record.value).get("text") for record in records_of(url)]


def reasons_in(url):
    return [dict(record.headers)["tmrw-reason"].decode() for record in records_of(f"{url}.dead-letters")]


@pytest.fixture
def relay(starter):
    def run(source, target, stop=None, normalizer=starter, **reading):
        with closing(KafkaSource(Cluster.parse(source), ReadOptions(**reading), stop_at_end=not stop)) as opened:
            follower = SimpleNamespace(current=lambda: normalizer)
            Relay(follower, opened, Cluster.parse(target), None).run(stop or threading.Event())

    return run


def test_odd_headers_and_timestamps_pass(topic, relay, need):
    cluster = Cluster.parse(topic)
    send(topic, ["from the future"], config={"message.timestamp.after.max.ms": str(2**60)}, timestamp_ms=2**42)
    kcat = [need(programs.find, "kcat"), "-P", "-b", cluster.hosts, "-t", cluster.topic]
    subprocess.run([*kcat, "-H", "null", "-H", b"caf\xe9=1"], input=b"thx\n", check=True)
    relay(topic, f"{topic}-clean")
    future, odd = records_of(f"{topic}-clean")
    assert odd.headers == [("null", b""), ("caf\ufffd", b"1")] and json.loads(odd.value)["normalized"] == "thanks"
    assert abs(future.timestamp / 1000 - time.time()) < 600


def test_what_the_target_cannot_hold_becomes_a_whole_dead_letter(topic, relay):
    notice, squeezable = json.dumps({"delete": noise(1_500_000)}), json.dumps({"delete": "a" * 9000})
    posts = [noise(100 + 2 * number) for number in range(200)]
    send(topic, [*posts, noise(5000), notice, squeezable], config={"max.message.bytes": "3000000"}, key=b"k")
    send(topic, ["long key"], key=noise(5000).encode())
    send(topic, ["no key"])
    send(topic, ["last"], key=b"k")
    send(f"{topic}-clean", [], config=SMALL | COMPACT)
    relay(topic, f"{topic}-clean")
    assert texts_in(f"{topic}-clean") == [*posts, None, "last"]
    assert reasons_in(f"{topic}-clean") == ["oversized"] * 3 + ["no_key"]
    letters = [record.value.decode() for record in records_of(f"{topic}-clean.dead-letters")]
    assert letters == [noise(5000), notice, "long key", "no key"]


def test_a_narrow_dead_letter_topic_gets_a_part_that_is_never_replayed(topic, relay):
    send(topic, [b"\xe9" + noise(9000).encode()], key=noise(5000).encode(), headers=[("h", noise(5000).encode())])
    send(topic, [b"caf\xe9 thx", b'{"text": '], headers=[("h", b"v")])
    clean, dead = f"{topic}-clean", f"{topic}-clean.dead-letters"
    send(dead, [], config=SMALL | COMPACT)
    relay(topic, clean)
    assert ["tmrw-partial" in dict(record.headers) for record in records_of(dead)] == [True, False, False]

    relay(dead, clean, encoding="cp1252")
    (mended,) = records_of(clean)
    assert json.loads(mended.value)["text"] == "café thx" and mended.headers == [("h", b"v")]
    assert len(records_of(dead)) == 3


def test_a_post_that_the_normalizer_fails_on_is_set_aside(topic, relay, starter):
    def normalize_many(texts):
        return starter.normalize_many(texts) if "poison" not in texts else 1 / 0

    send(topic, ["a", "b", "poison", "c", "d"])
    relay(topic, f"{topic}-clean", normalizer=SimpleNamespace(normalize_many=normalize_many))
    assert texts_in(f"{topic}-clean") == ["a", "b", "c", "d"] and reasons_in(f"{topic}-clean") == ["failed"]


def test_a_new_target_is_shaped_like_its_source(topic, relay):
    send(topic, ["thx"], partitions=3, config=COMPACT | {"max.message.bytes": "3000000"}, key=b"k")
    relay(topic, f"{topic}-clean")
    target = Cluster.parse(f"{topic}-clean")
    rules = TopicRules.of(target, target.topic)
    assert rules.is_compacted and rules.max_bytes == 3_000_000
    assert not TopicRules.of(target, f"{target.topic}.dead-letters").is_compacted


@pytest.mark.parametrize("change", [SMALL, COMPACT])
def test_a_topic_whose_rules_change_loses_and_doubles_nothing(topic, change):
    send(topic, [])
    cluster, refused = Cluster.parse(topic), []
    records = [Record(noise(200 + 2 * number).encode(), b"%d" % number, partition=0) for number in range(60)]
    faulty = Record(noise(5000).encode(), partition=0)
    with closing(Writer(cluster, cluster.topic, lambda record, reason: refused.append(record))) as writer:
        with cluster.administering() as admin:
            admin.alter_configs([ConfigResource("topic", cluster.topic, change)])
        eventually(lambda: TopicRules.of(cluster, cluster.topic) != writer.rules)
        time.sleep(0.2)
        for record in [*records[:25], faulty, *records[25:50]]:
            writer.send(record)
        writer.flush()
        for record in records[50:]:
            writer.send(record)
        writer.flush()
    assert refused == [faulty]
    assert sorted(record.value for record in records_of(topic)) == sorted(record.value for record in records)


def test_produce_passes_over_a_post_that_the_topic_cannot_hold(topic, processes, tmp_path):
    posts = [noise(100 + 2 * number) for number in range(300)]
    (tmp_path / "posts.txt").write_text("\n".join([*posts[:100], noise(5000), *posts[100:]]))
    send(topic, [], config=SMALL | COMPACT)
    producer = processes.start("produce", tmp_path / "posts.txt", topic)
    assert producer.wait() == 0 and "wrote 300 posts" in producer.output() and "1 oversized" in producer.output()
    assert texts_in(topic) == posts


def test_no_topic_is_fed_its_own_output(topic, relay):
    send(topic, ["thx"])
    alias = topic.replace("127.0.0.1", "localhost")
    assert "own output" in tmrw("produce", topic, alias, fails=True, timeout=60)
    with pytest.raises(TmrwError, match="own output"):
        relay(topic, alias)

    stop = threading.Event()
    running = threading.Thread(target=relay, args=(topic, f"{topic}-clean", stop))
    send(f"{topic}-clean", [])
    running.start()
    try:
        eventually(lambda: records_of(f"{topic}-clean"))
        with pytest.raises(TmrwError, match="a running relay"):
            relay(f"{topic}-clean", alias)
    finally:
        stop.set()
        running.join()
