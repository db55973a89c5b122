"""Normalizing unseen posts: in the library and on the command line against symspellpy, and over HTTP."""

import gc
import re
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path

import msgspec

from bench import speller
from bench.product import command, cost_of, peak_gigabytes, run
from bench.report import timed
from bench.speed.odd_inputs import unknown_words
from bench.speed.workbench import CORES, Workbench, alone, compare, on_cores
from normalizer import Normalizer
from normalizer.evaluation import evaluate, score
from normalizer.labels import read_posts
from state.model import Model


def race(bench: Workbench) -> None:
    """Each side starts each row with nothing remembered."""

    def rate(posts: list[str], one_by_one: bool = False) -> float:
        normalizer = Normalizer.load(bench.starter)
        normalizer.warm_up()
        gc.freeze()
        work = (
            partial(list, map(normalizer.normalize, posts)) if one_by_one else partial(normalizer.normalize_many, posts)
        )
        return len(posts) / timed(work)[0]

    peer, note = speller.WordByWord(), ""
    theirs = len(bench.posts) / timed(lambda: peer.normalize(bench.posts))[0]
    if bench.labels:
        gold = read_posts(bench.labels / "dev.norm")
        their_f1 = score(gold, [[peer.correct(token) for token, _ in post] for post in gold]).f1
        note = f"F1 {evaluate(Normalizer.load(bench.starter), gold).f1} against {their_f1}"
    compare("Normalizing, library", rate(bench.posts), theirs, "posts/s", "symspellpy", note)
    alone("The same, one post a call", f"{rate(bench.posts, one_by_one=True):,.0f} posts/s")
    unknown = unknown_words(bench.sample).decode().splitlines()
    compare("The same, for nothing but unknown words", rate(unknown), rate(bench.sample), "posts/s", "real posts")

    for work, lines in (
        ("`tmrw normalize`, start to exit", bench.posts),
        ("The same, for one line", ["c u 2mrw qzxv"]),
    ):
        file = bench.write("input.txt", lines)
        ours, peers = (
            run("normalize", file, "--model", bench.starter),
            cost_of([sys.executable, speller.__file__, file]),
        )
        compare(work, ours.seconds, peers.seconds, "s", "symspellpy", f"{ours.gigabytes:.2f} GB")


@contextmanager
def serving(model: Path) -> Iterator[tuple[int, str]]:
    """A server's process id and address."""
    with subprocess.Popen(command("serve", "--port", 0, "--model", model), stdout=subprocess.PIPE, text=True) as server:
        try:
            assert server.stdout
            yield server.pid, server.stdout.readline().split()[1]
        finally:
            server.terminate()


def load_server(bench: Workbench) -> None:
    bodies = bench.write("bodies.jsonl", [msgspec.json.encode({"text": post}).decode() for post in bench.sample])
    model = bench.new_model("served")
    with serving(model) as (server, address):

        def load(work: str, connections: int, pause: int, seconds: int = 10) -> None:
            script = ["-s", str(Path(__file__).with_name("posts.lua")), f"{address}/v1/normalize", "--", str(bodies)]
            with on_cores(CORES[-1:]):
                wrk = ["wrk", "-t1", f"-c{connections}", f"-d{seconds}s", "--latency", *script, str(pause)]
                report = subprocess.run(wrk, capture_output=True, text=True, check=True).stdout
            assert "Non-2xx" not in report and "Socket errors" not in report
            rate, slowest = re.findall(r"Requests/sec:\s+(\d+)", report)[0], re.findall(r"99%\s+(\S+)", report)[0]
            alone(work, f"{int(rate):,} requests/s", f"p99 {slowest}, server {1000 * peak_gigabytes(server):.0f} MB")

        load("HTTP, single unseen posts, flat out", 32, 0)
        load("HTTP, paced", 20, 9)
        with on_cores(CORES[-1:]):
            learn = command("learn", bench.write("more.txt", bench.sample[:5000]), "--model", model)
            learner = subprocess.Popen(["nice", *learn])  # It shares wrk's core, and wrk's waits would count.
        load("The same, through a refresh and the swap", 20, 9, seconds=45)
        current = Model(model).manifest().current
        assert learner.wait() == 0 and current and current.published < time.time() - 2, "the load missed the swap"
