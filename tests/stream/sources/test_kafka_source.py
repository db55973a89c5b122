"""Consumer groups, missing topics and record timestamps, against real Kafka."""

import json
import shutil
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from state.errors import TmrwError
from state.model import Model
from stream.formats import times
from stream.formats.options import ReadOptions
from stream.kafka import groups
from stream.kafka.connection import Cluster
from stream.learning import lifecycle
from stream.sources.kafka import KafkaSource
from tests.harness import BRISK, EXACT, bigrams_of, eventually, made_up_posts, posts_in, stored_bigrams
from tests.topics import send

DAY = 86_400


def reader(url, group=None, job="read"):
    source = KafkaSource(Cluster.parse(url), ReadOptions(), stop_at_end=False)
    source.group, source.job = group, job
    return closing(source)


def next_batch(source):
    batch = source.read()
    if batch.wants_seek:
        source.seek({})
    return batch if batch.texts else None


def test_every_copy_of_a_model_resumes_and_gets_every_post(topic, redis_url, processes, tmp_path):
    def learn(location):
        processes.start("learn", topic, "--model", location, *EXACT, *BRISK, "--threads", 1, "--refresh-every", 999)

    posts, copies = made_up_posts(800), [f"{redis_url}/1", tmp_path / "backup", tmp_path / "by-hand"]
    send(topic, posts[:400], partitions=4)
    learn(redis_url)
    eventually(lambda: posts_in(redis_url) == 400)
    for copy in copies[:2]:
        lifecycle.copy(Model(redis_url), Model(copy))
    shutil.copytree(copies[1], copies[2])
    for copy in copies:
        learn(copy)
    eventually(lambda: all(Model(copy).manifest().learners for copy in copies))
    send(topic, posts[400:], partitions=4)
    for location in (redis_url, *copies):
        eventually(lambda: posts_in(location) >= 800)  # noqa: B023
        assert stored_bigrams(location) == bigrams_of(posts)


def test_a_group_that_does_another_job_is_refused(topic, monkeypatch):
    send(topic, ["a post"])
    with reader(topic, topic[-8:], "learn-one") as first, reader(topic, topic[-8:], "learn-other") as second:
        first.seek({})
        eventually(lambda: next_batch(first))
        monkeypatch.setattr(groups, "SESSION_MS", 0)
        with pytest.raises(TmrwError, match="another --group"):
            second.seek({})


def test_a_reader_of_another_topic_can_join_the_group(topic):
    """As a replay of dead letters does. The leader then joins twice, and its second join ends between two polls."""
    send(topic, ["first"])
    send(f"{topic}-other", ["other"])
    texts, stop = set(), threading.Event()

    def follow(url):
        with reader(url, topic[-8:]) as source:
            for batch in source.batches(stop):
                texts.update(batch.texts)
                time.sleep(1.2 * batch.wants_seek * (url == topic))  # A commit that outlasts the join.

    with ThreadPoolExecutor() as pool:
        try:
            for url, text in ((topic, "first"), (f"{topic}-other", "other")):
                pool.submit(follow, url)
                eventually(lambda: text in texts, 30)  # noqa: B023
            send(topic, ["second"])
            eventually(lambda: "second" in texts, 30)
        finally:
            stop.set()


@pytest.mark.parametrize("group", [None, "waiting"])
def test_a_reader_waits_for_a_topic_and_never_creates_it(topic, group, caplog):
    cluster = Cluster.parse(topic)
    send(f"{topic}s", [])
    with reader(topic, group) as source, cluster.administering() as admin:
        assert f"did you mean {cluster.topic}s?" in caplog.text
        source.seek({})
        assert not any(next_batch(source) for _ in range(3)) and cluster.topic not in admin.list_topics()
        send(topic, ["at last"])
        assert eventually(lambda: next_batch(source)).texts == ["at last"]
        if group:
            admin.delete_topics([cluster.topic])
            eventually(lambda: next_batch(source) or not source.partitions)
            assert cluster.topic not in admin.list_topics()
            send(topic, ["anew"])
            assert eventually(lambda: next_batch(source)).texts == ["anew"]


def days_ago(url, count):
    moments = []
    with reader(url) as source:
        source.seek({})
        while len(moments) < count:
            moments += eventually(lambda: next_batch(source)).times
    return [round((time.time() - times.seconds(moment)) / DAY) for moment in moments]


def test_a_post_with_no_time_takes_its_records(topic):
    dated = json.dumps({"text": "c", "created_at": time.time() - 2 * DAY})
    send(topic, ["a", '{"text": "b"}', dated], timestamp_ms=int(1000 * (time.time() - 5 * DAY)))
    assert days_ago(topic, 3) == [5, 5, 2]


def test_a_few_undated_posts_stay_with_their_archive(topic):
    dated = json.dumps({"text": "old", "created_at": time.time() - 900 * DAY})
    send(topic, [dated, dated, "undated", dated])
    assert days_ago(topic, 4) == [900] * 4
