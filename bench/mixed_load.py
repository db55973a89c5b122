"""A learner, a server and a relay under mixed load: python -m bench.mixed_load CORPUS... [--minutes 60]

It reports whether each one's memory stays level, and the latency of small requests beside the largest legal one.
"""

import multiprocessing
import os
import random
import subprocess
import tempfile
import threading
import time
import urllib.request
from collections import Counter
from collections.abc import Mapping, Sequence
from concurrent.futures import ProcessPoolExecutor
from contextlib import ExitStack, closing, suppress
from itertools import islice
from pathlib import Path

import click
import numpy as np
from kafka import KafkaConsumer, TopicPartition

from bench import traffic
from bench.product import command
from bench.report import heading, row
from bench.traffic import Timing
from deploy import servers
from state.model import Model
from stream.formats.options import ReadOptions
from stream.kafka.connection import Cluster
from stream.sources import open_sources

_PARTITIONS = 2
_PERIODS = 12
_LEVEL = 0.1  # Memory is level if the last quarter's median is within this share of the second quarter's.
_CATCH_UP_SECONDS = 60


def _family(process: int) -> list[int]:
    children = (path.read_text().split() for path in Path(f"/proc/{process}/task").glob("*/children"))
    return [process, *(member for group in children for child in group for member in _family(int(child)))]


def _usage(process: int) -> tuple[float, float]:
    """Resident megabytes and CPU seconds, children included."""
    while True:
        with suppress(FileNotFoundError, ProcessLookupError):  # A thread or a child has just ended.
            fields = [Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split() for pid in _family(process)]
            pages, ticks = sum(int(f[21]) for f in fields), sum(int(f[11]) + int(f[12]) for f in fields)
            return pages * os.sysconf("SC_PAGE_SIZE") / 1e6, ticks / os.sysconf("SC_CLK_TCK")


def _wait_until_ready(port: int, server: subprocess.Popen[bytes]) -> None:
    while server.poll() is None:
        with suppress(OSError), urllib.request.urlopen(f"http://127.0.0.1:{port}/readyz", timeout=10):
            return
        time.sleep(0.5)
    raise click.ClickException("the server did not start")


def _sample_posts(corpus: Sequence[str]) -> list[str]:
    with closing(open_sources(corpus[:1], ReadOptions())[0]) as source:
        texts = (text for batch in source.batches(threading.Event()) for text in batch.texts if len(text) <= 300)
        posts = list(islice(texts, 150_000))
    random.Random(0).shuffle(posts)
    return posts


def _records_in(consumer: KafkaConsumer, topic: str) -> int:
    partitions = [TopicPartition(topic, number) for number in consumer.partitions_for_topic(topic)]
    return int(sum(consumer.end_offsets(partitions).values()))


def watch(processes: Mapping[str, subprocess.Popen[bytes]], model: Model, seconds: float) -> None:
    """Prints each period's memory as it ends, and then the verdicts."""
    started, samples = time.monotonic(), {name: list[float]() for name in processes}
    cpu = {name: _usage(process.pid)[1] for name, process in processes.items()}
    heading("Minute", "Version", *(f"{name}, MB: median (peak)" for name in processes))
    for period in range(1, _PERIODS + 1):
        first = len(samples["server"])
        while len(samples["server"]) == first or time.monotonic() < started + seconds * period / _PERIODS:
            time.sleep(1)
            for name, process in processes.items():
                if process.poll() is not None:
                    raise click.ClickException(f"the {name} ended with status {process.returncode}")
                samples[name].append(_usage(process.pid)[0])
        sizes = (f"{np.median(own[first:]):,.0f} ({max(own[first:]):,.0f})" for own in samples.values())
        row(f"{(time.monotonic() - started) / 60:.1f}", model.manifest().last_number, *sizes)
    heading("Process", "Second quarter, MB", "Last quarter, MB", "Peak, MB", "Memory", "Share of a core")
    for name, own in samples.items():
        _, early, _, late = (float(np.median(part)) for part in np.array_split(own, 4))
        verdict = "level" if late <= early * (1 + _LEVEL) else "NOT LEVEL"
        share = (_usage(processes[name].pid)[1] - cpu[name]) / (time.monotonic() - started)
        row(name, f"{early:,.0f}", f"{late:,.0f}", f"{max(own):,.0f}", verdict, f"{share:.0%}")


def report_latency(small: list[Timing], others: list[Timing], largest: list[Timing]) -> None:
    def is_beside_largest(timing: Timing) -> bool:
        return any(large.due <= timing.due <= large.answered for large in largest)

    heading("Requests", "Count", "Median, ms", "p99, ms", "Slowest, ms", "Statuses")
    for name, timings in (
        ("Small, beside the largest", [timing for timing in small if is_beside_largest(timing)]),
        ("Small, at other times", [timing for timing in small if not is_beside_largest(timing)]),
        ("Lookups and batches", others),
        ("The largest", largest),
    ):
        if waits := [1000 * (timing.answered - timing.due) for timing in timings]:
            figures = (f"{figure:,.1f}" for figure in np.percentile(waits, (50, 99, 100)))
            row(name, f"{len(waits):,}", *figures, dict(Counter(timing.status for timing in timings)))


def report_totals(hosts: str, model: Model) -> None:
    """Once the producer has stopped, every record must have been counted once and relayed once."""
    deadline = time.monotonic() + _CATCH_UP_SECONDS
    with closing(KafkaConsumer(bootstrap_servers=hosts)) as consumer:
        while True:
            manifest, produced = model.manifest(), _records_in(consumer, "posts")
            counted = manifest.posts + sum(manifest.skipped.values())
            relayed = _records_in(consumer, "clean") + _records_in(consumer, "clean.dead-letters")
            if produced == counted == relayed or time.monotonic() > deadline:
                break
            time.sleep(1)
    heading("Versions", "Records produced", "Learned or skipped", "Relayed")
    row(manifest.last_number, f"{produced:,}", f"{counted:,}", f"{relayed:,}")


@click.command(context_settings={"show_default": True})
@click.argument("corpus", nargs=-1, required=True)
@click.option("--minutes", type=click.FloatRange(0.5), default=60.0)
@click.option("--rate", default=100, help="Posts a second into the topic. A short corpus is played again.")
@click.option("--refresh-every", default=10.0, help="For 100 versions an hour, this and a refresh must fit in 36 s.")
@click.option("--largest-every", default=300.0, help="Seconds between the largest requests.")
def main(corpus: Sequence[str], minutes: float, rate: int, refresh_every: float, largest_every: float) -> None:
    posts, seconds = _sample_posts(corpus), 60 * minutes
    with ExitStack() as stack:

        def kept(process: subprocess.Popen[bytes]) -> subprocess.Popen[bytes]:
            stack.callback(process.wait)
            stack.callback(process.kill)
            return process

        def start(*arguments: object) -> subprocess.Popen[bytes]:
            return kept(subprocess.Popen(command(*arguments), stdout=subprocess.DEVNULL))

        scratch = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        # The clients are processes of their own, so that none waits for another's turn at the interpreter.
        clients = stack.enter_context(ProcessPoolExecutor(3, multiprocessing.get_context("spawn")))
        stack.callback(lambda: [child.kill() for child in multiprocessing.active_children()])
        kafka_port, redis_port, port = (servers.free_port() for _ in range(3))
        kept(servers.start_kafka(scratch, kafka_port))
        redis = kept(servers.start_redis(scratch, redis_port, "--appendonly", "no"))
        hosts, url = f"127.0.0.1:{kafka_port}", f"redis://127.0.0.1:{redis_port}"
        topic, model, job = f"kafka://{hosts}/posts", Model(url), ("--model", url, "--metrics-port", 0)
        Cluster.parse(topic).create_topic("posts", _PARTITIONS)

        # The window is full after a fifth of the run, so later growth is not the window's.
        window = max(1000, int(rate * seconds / 5))
        learner = start("learn", topic, *job, "--threads", 1, "--window", window, "--refresh-every", refresh_every)
        server = start("serve", "--model", url, "--port", port)
        _wait_until_ready(port, server)
        relay = start("normalize", topic, "--to", f"kafka://{hosts}/clean", *job)
        rounds = 1 + int(rate * seconds) // len(posts)
        producer = start("produce", *[*corpus] * rounds, topic, "--rate", rate, "--metrics-port", 0)

        until = time.monotonic() + seconds
        asking = (
            clients.submit(traffic.small_requests, port, posts, until),
            clients.submit(traffic.other_requests, port, posts, until),
            clients.submit(traffic.largest_requests, port, largest_every, until),
        )
        watch({"learner": learner, "server": server, "relay": relay, "Redis": redis}, model, seconds)
        producer.terminate()
        producer.wait()
        report_latency(*(answers.result() for answers in asking))
        report_totals(hosts, model)


if __name__ == "__main__":
    main()
