"""From raw posts to a model, against the glue baseline."""

import threading
from contextlib import closing
from pathlib import Path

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

_TURNS = 7


def learner_rate(bench: Workbench, source: str, location: str) -> float:
    """Of the learner's loop alone, with no refresh."""
    model = Model(location)
    with model.store.writing(), closing(open_sources([source], ReadOptions(), stop_at_end=True)[0]) as opened:
        lifecycle.prepare(model, from_scratch=True)
        learner, opened.group = Learner(model, LearnOptions(threads=1), threading.Event()), "bench"
        return len(bench.posts) / timed(lambda: learner.run(opened))[0]


def race(bench: Workbench) -> None:
    posts = bench.posts[:PEER_POSTS]
    run("learn", bench.write("few.txt", posts[:5000]), "--model", bench.new_model("few"))  # Compiles.
    rate = learner_rate(bench, str(bench.file), str(bench.scratch / "loop"))
    seconds, count = timed(lambda: peers.glue(posts[at : at + 10_000] for at in range(0, len(posts), 10_000)))
    compare("Raw posts to counts and vectors, commits included", rate, count / seconds, "posts/s", "glue")

    made, model = timed(lambda: bench.new_model("whole"))
    cost = run("learn", bench.file, "--model", model)
    rate, note = len(bench.posts) / (made + cost.seconds), f"{made + cost.seconds:.1f} s, {cost.gigabytes:.2f} GB"
    compare("`tmrw learn` onto the starter, start to exit", rate, count / seconds, "posts/s", "glue", note)

    stages = _refresh_after(bench, model, [f"{post} again" for post in bench.posts[::20]])
    note = ", ".join(f"{stage} {seconds:.1f}" for stage, seconds in stages.items())
    alone("A refresh after 5% new posts", f"{sum(stages.values()):.1f} s", note)
    for name, place in (("the starter", bench.new_model("tens")), ("the starter and the corpus", model)):
        tens = ([f"{post} too" for post in posts[at : at + 10]] for at in range(0, 10 * _TURNS, 10))
        taken = sorted(sum(_refresh_after(bench, place, ten).values()) for ten in tens)
        note = f"The median of {_TURNS}, from {taken[0]:.2f} to {taken[-1]:.2f} s"
        alone(f"A refresh after ten new posts, on {name}", f"{taken[_TURNS // 2]:.2f} s", note)


def _refresh_after(bench: Workbench, model: Path, posts: list[str]) -> dict[str, float]:
    run("learn", bench.write(f"after-{Model(model).manifest().posts}.txt", posts), "--model", model)
    current = Model(model).manifest().current
    assert current
    return current.seconds
