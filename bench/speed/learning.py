"""From raw posts to a model, against the glue baseline."""

import threading
from contextlib import closing

from bench import peers
from bench.product import run
from bench.report import timed
from bench.speed.workbench import PEER_POSTS, Workbench, alone, compare
from state.model import Model
from stream.formats.options import ReadOptions
from stream.learning import lifecycle
from stream.learning.learner import Learner
from stream.settings import LearnOptions
from stream.sources import open_sources


def learner_rate(bench: Workbench, source: str, location: str) -> float:
    """Of the learner's loop alone, with no refresh."""
    model = Model(location)
    with model.store.writing(), closing(open_sources([source], ReadOptions(), stop_at_end=True)[0]) as opened:
        lifecycle.prepare(model, from_scratch=True)
        learner, opened.group = Learner(model, LearnOptions(threads=1), threading.Event()), "bench"
        return len(bench.posts) / timed(lambda: learner.run(opened))[0]


def race(bench: Workbench) -> None:
    posts, model = bench.posts[:PEER_POSTS], bench.scratch / "whole"
    run("learn", bench.write("few.txt", posts[:2000]), "--model", bench.scratch / "few", "--from-scratch")  # Compiles.
    rate = learner_rate(bench, str(bench.file), str(bench.scratch / "loop"))
    seconds, count = timed(lambda: peers.glue(posts[at : at + 10_000] for at in range(0, len(posts), 10_000)))
    compare("Raw posts to counts and vectors, commits included", rate, count / seconds, "posts/s", "glue")

    cost = run("learn", bench.file, "--model", model, "--from-scratch")
    note = f"{cost.seconds:.0f} s, {cost.gigabytes:.2f} GB"
    compare("`tmrw learn`, start to exit", len(bench.posts) / cost.seconds, count / seconds, "posts/s", "glue", note)

    run("learn", bench.write("more.txt", [f"{post} again" for post in bench.posts[::20]]), "--model", model)
    current = Model(model).manifest().current
    assert current
    stages = ", ".join(f"{stage} {seconds:.1f}" for stage, seconds in current.seconds.items())
    alone("A whole refresh after 5% new posts", f"{sum(current.seconds.values()):.1f} s", stages)
