"""The promise: whatever fails, the counts equal those of one clean pass, cell for cell."""

import random
import signal
import time
from concurrent.futures import ThreadPoolExecutor

import httpx
import pytest
import redis

from state.model import Model
from tests.harness import BRISK, EXACT, bigrams_of, eventually, made_up_posts, posts_in, stored_bigrams, tmrw
from tests.topics import send


class Run:
    """Learners on one topic and one Redis, with the posts that they have been sent."""

    def __init__(self, topic, redis_url, processes):
        self.topic, self.url, self._processes, self.posts = topic, redis_url, processes, []
        self.model = Model(redis_url)

    def feed(self, count=3000):
        posts = made_up_posts(count, seed=len(self.posts), rare_words=300)
        send(self.topic, posts, partitions=4)
        self.posts += posts

    def learner(self, *more):
        return self._processes.start("learn", self.topic, "--model", self.url, *EXACT, *BRISK, "--threads", 1, *more)

    def wait_for(self, learners):
        eventually(lambda: self.model.exists() and len(self.model.manifest().learners) >= learners)

    def is_exact(self):
        eventually(lambda: posts_in(self.url) >= len(self.posts) and self.model.manifest().is_fresh)
        snapshot = self.model.snapshot()
        in_snapshot = snapshot.counts.near[snapshot.id_of("see"), snapshot.id_of("you")]
        expected = bigrams_of(self.posts)
        return stored_bigrams(self.url) == expected and in_snapshot == expected["see", "you"]


@pytest.fixture
def run(topic, redis_url, processes):
    run = Run(topic, redis_url, processes)
    run.feed()
    return run


@pytest.mark.timeout(0)
def test_learners_and_refreshers_killed_at_any_moment(run, request):
    chance, learners = random.Random(0), [run.learner(), run.learner()]
    for _ in range(request.config.getoption("--kills")):
        before = posts_in(run.url)
        run.feed(4000)
        if chance.random() < 0.6:  # Otherwise the victim may still be starting, restoring or joining.
            eventually(lambda: posts_in(run.url) > before)  # noqa: B023
            run.feed(4000)
        time.sleep(chance.random() * 0.8)
        learners.pop(chance.randrange(2)).kill()
        learners.append(run.learner())
    assert run.is_exact()


def test_learners_join_and_leave(run):
    learners = [run.learner()]
    for count in (2, 3, 4):
        learners.append(run.learner())
        run.feed()
        run.wait_for(count)
    for learner in learners[:3]:
        run.feed()
        learner.terminate()
        assert learner.wait(10) == 0
    run.feed()
    assert run.is_exact()


def test_a_frozen_learner_wakes_and_tries_to_commit(run):
    frozen = run.learner("--commit-every", 12)
    run.wait_for(1)  # Its first heartbeat comes when it is given its partitions.
    time.sleep(5)
    frozen.send_signal(signal.SIGSTOP)
    try:
        assert posts_in(run.url) == 0
        run.feed()
        run.learner()
        assert run.is_exact()
    finally:
        frozen.send_signal(signal.SIGCONT)
    eventually(lambda: "positions have moved" in frozen.output())
    run.feed()
    assert run.is_exact()


def test_another_learner_takes_over_a_dead_refreshers_lease(run):
    first = run.learner()
    eventually(lambda: run.model.exists() and run.model.manifest().lease)
    first.kill()
    run.feed()
    run.learner()
    assert run.is_exact()


def test_the_broker_restarts(run, kafka):
    learner = run.learner()
    eventually(lambda: posts_in(run.url))
    run.feed(20_000)
    kafka.kill()
    kafka.start()
    run.feed()
    assert run.is_exact() and learner.poll() is None


def test_redis_is_full_and_then_loses_its_last_writes(run, redis_server):
    learner, client = run.learner(), redis.from_url(run.url)
    assert run.is_exact()
    client.config_set("maxmemory", 1)
    run.feed()
    eventually(lambda: "is full" in learner.output())
    client.config_set("maxmemory", 0)
    assert run.is_exact()

    client.config_set("appendonly", "no")
    run.feed()
    assert run.is_exact()
    redis_server.kill()
    eventually(lambda: "cannot reach Redis" in learner.output())
    learner.send_signal(signal.SIGSTOP)
    redis_server.start()
    assert posts_in(run.url) < len(run.posts)
    learner.send_signal(signal.SIGCONT)
    assert run.is_exact() and learner.poll() is None


def test_serving_outlasts_swaps_damage_and_a_dead_redis(small_model, redis_url, redis_server, processes):
    tmrw("copy", small_model, redis_url)
    server, answers, is_done = processes.serve("--model", redis_url), [], False

    def ask():
        with httpx.Client() as client:
            while not is_done:
                answers.append(
                    client.post(f"{server}/v1/normalize", json={"texts": ["see you 2mrw"] * 3})
                    .raise_for_status()
                    .json()
                )

    with ThreadPoolExecutor() as pool:
        askers = [pool.submit(ask) for _ in range(3)]
        try:
            for version in (2, 3):
                tmrw("learn", "-", "--model", redis_url, stdin=f"post {version}")
                eventually(lambda: answers[-1]["model_version"] == version)  # noqa: B023
            with Model(redis_url).change() as change:
                snapshot = Model(redis_url).snapshot()
                snapshot.parts["svd"] = snapshot.parts["svd"][:-1]
                change.publish(change.stage_version(snapshot, 0, 0, snapshot.version.settings), snapshot.version)
            eventually(lambda: "damaged" in (httpx.get(f"{server}/v1/status").json()["problem"] or ""))
            redis_server.kill()
            eventually(lambda: "cannot reach" in httpx.get(f"{server}/v1/status").json()["problem"])
        finally:
            is_done = True
    assert [asker.result() for asker in askers] == [None] * 3
    assert {answer["model_version"] for answer in answers} == {1, 2, 3}
    assert all(
        {(r["text"], r["model_version"]) for r in a["results"]} == {("see you tomorrow", a["model_version"])}
        for a in answers
    )
    assert (
        httpx.get(f"{server}/readyz").status_code == 200
        and "\ntmrw_model_age_seconds " in httpx.get(f"{server}/metrics").text
    )
