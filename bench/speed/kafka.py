"""Through a real broker: producing, learning against the glue baseline, and topic to topic."""

from contextlib import ExitStack, closing

import msgspec
from kafka import KafkaConsumer

from bench import peers
from bench.product import run
from bench.report import timed
from bench.speed.learning import learner_rate
from bench.speed.workbench import CORES, PEER_POSTS, Workbench, alone, compare, on_cores
from deploy import servers


def race(bench: Workbench) -> None:
    model, ports = bench.starter, (servers.free_port(), servers.free_port())
    topic, redis = f"kafka://127.0.0.1:{ports[0]}/posts", f"redis://127.0.0.1:{ports[1]}"
    with ExitStack() as stack:
        with on_cores(CORES):
            for start, port in zip((servers.start_kafka, servers.start_redis), ports, strict=True):
                stack.callback(start(bench.scratch, port).kill)
            rate = len(bench.posts) / run("produce", bench.file, topic).seconds
        alone("`tmrw produce`, two cores", f"{rate:,.0f} posts/s")

        ours, theirs = learner_rate(bench, topic, f"{redis}/1"), _glue_rate(ports[0], len(bench.posts))
        compare("Kafka to counts and vectors, commits to Redis included", ours, theirs, "posts/s", "glue")
        with on_cores(CORES):
            cost = run("learn", topic, "--model", redis, "--from-scratch", "--exit-at-end")
            relay = run("normalize", topic, "--to", f"{topic}-clean", "--model", model, "--exit-at-end")
        alone(
            "`tmrw learn` from Kafka into Redis, start to exit, two cores",
            f"{cost.seconds:.0f} s",
            f"{cost.gigabytes:.2f} GB",
        )
        alone("Topic to topic, two cores, broker included", f"{len(bench.posts) / relay.seconds:,.0f} posts/s")


def _glue_rate(port: int, posts: int) -> float:
    with closing(KafkaConsumer("posts", bootstrap_servers=f"127.0.0.1:{port}", auto_offset_reset="earliest")) as topic:
        sizes = [min(10_000, posts)] * max(1, min(PEER_POSTS, posts) // 10_000)
        batches = ([msgspec.json.decode(next(topic).value)["text"] for _ in range(size)] for size in sizes)
        seconds, count = timed(lambda: peers.glue(batches))
    return count / seconds
