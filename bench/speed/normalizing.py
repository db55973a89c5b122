"""Normalizing unseen posts: in the library and on the command line against symspellpy, and over HTTP."""

import gc
import re
import shutil
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import msgspec

from bench import speller
from bench.product import command, cost_of, peak_gigabytes, run
from bench.report import timed
from bench.speed.workbench import CORES, Workbench, alone, compare, on_cores
from normalizer import Normalizer
from normalizer.evaluation import evaluate, score
from normalizer.labels import read_posts
from state.model import Model


def race(bench: Workbench) -> None:
    posts, peer, note = bench.unseen, speller.WordByWord(), ""
    if bench.labels:
        gold = read_posts(bench.labels / "dev.norm")
        their_f1 = score(gold, [[peer.correct(token) for token, _ in post] for post in gold]).f1
        note = f"F1 {evaluate(Normalizer.load(bench.model), gold).f1} against {their_f1}"
    normalizer = Normalizer.load(bench.model)
    normalizer.warm_up()
    gc.freeze()
    ours, theirs = (len(posts) / timed(lambda: work(posts))[0] for work in (normalizer.normalize_many, peer.normalize))  # noqa: B023
    compare("Normalizing unseen posts, library", ours, theirs, "posts/s", "symspellpy", note)

    third = bench.posts[-(len(bench.posts) // 3) :]
    for work, lines, model in (
        ("The same, `tmrw normalize` from start to exit", posts, ("--model", bench.model)),
        (f"The same, for {len(third):,} posts", third, ("--model", bench.model_without(third))),
        ("The same, for one line", ["c u 2mrw qzxv"], ()),
    ):
        file = bench.write("input.txt", lines)
        ours = run("normalize", file, *model).seconds
        compare(work, ours, cost_of([sys.executable, speller.__file__, str(file)]).seconds, "s", "symspellpy")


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
    bodies = bench.write("bodies.jsonl", [msgspec.json.encode({"text": post}).decode() for post in bench.unseen])
    model = shutil.copytree(bench.model, bench.scratch / "served")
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
            learn = command("learn", bench.write("unseen.txt", bench.unseen), "--model", model)
            learner = subprocess.Popen(["nice", *learn])  # It shares wrk's core, and wrk's waits would count.
        load("The same, through a refresh and the swap", 20, 9, seconds=20)
        current = Model(model).manifest().current
        assert learner.wait() == 0 and current and current.published < time.time() - 2, "the load missed the swap"
