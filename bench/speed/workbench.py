"""What the parts of the speed benchmark share: the corpus, a model of it, and the cores."""

import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path

from threadpoolctl import threadpool_limits

from bench.product import run
from bench.report import row
from state.counting.counts import Counts, Tally
from state.model import Model
from state.snapshot import MAX_VOCABULARY, MIN_COUNT
from state.text.tokenizer import Tokens, tokenize
from stream.learning import lifecycle

CORES = sorted(os.sched_getaffinity(0))
PEER_POSTS = 150_000  # The slow peers read this many. They only slow down as they go on, so this flatters them.
_SAMPLE = 100_000
_BATCH = 4000


@contextmanager
def on_cores(cores: Sequence[int]) -> Iterator[None]:
    """Threads and processes started inside are held to these cores."""
    before = os.sched_getaffinity(0)
    os.sched_setaffinity(0, cores)
    try:
        with threadpool_limits(len(cores)):
            yield
    finally:
        os.sched_setaffinity(0, before)


def compare(work: str, ours: float, theirs: float, unit: str, peer: str, note: str = "") -> None:
    ratio = theirs / ours if unit == "s" else ours / theirs
    shown = [f"{value:.2f} s" if unit == "s" else f"{value:,.0f} {unit}" for value in (ours, theirs)]
    row(work, shown[0], f"{peer}: {shown[1]}", f"{ratio:.1f}x", note)


def alone(work: str, figure: str, note: str = "") -> None:
    row(work, figure, "", "", note)


class Workbench:
    def __init__(self, posts: list[str], starter: Path, data: Path | None, scratch: Path) -> None:
        """The `starter` has learned none of the posts."""
        self.posts, self.starter, self.data, self.scratch = posts, starter, data, scratch
        self.labels = data / "normalization/multilexnorm/en" if data else None
        self.file, self.sample = self.write("posts.txt", posts), posts[:_SAMPLE]

    def write(self, name: str, lines: Iterable[str]) -> Path:
        (self.scratch / name).write_text("\n".join(lines) + "\n")
        return self.scratch / name

    def batches(self, start: int = 0, end: int | None = None) -> Iterator[Tokens]:
        posts = self.posts[start:end]
        return (tokenize(posts[at : at + _BATCH]) for at in range(0, len(posts), _BATCH))

    def new_model(self, name: str) -> Path:
        """One that has just begun from the starter."""
        (self.scratch / name).mkdir()
        lifecycle.create(Model(self.scratch / name), self.starter)
        return self.scratch / name

    @cached_property
    def learned(self) -> Path:
        """The starter, after it has learned the posts."""
        with on_cores(CORES):
            run("learn", self.file, "--model", model := self.new_model("learned"), "--lsa")
        return model

    @cached_property
    def vocabularies(self) -> tuple[Counts, Counts]:
        """Before and after the last 5% of the posts."""
        tally, cut, found = Tally(), len(self.posts) * 20 // 21, []
        for start, end in ((0, cut), (cut, None)):
            for tokens in self.batches(start, end):
                tally.add(tokens)
            found.append(tally.counts().most_frequent(MAX_VOCABULARY, MIN_COUNT))
        return found[0], found[1]
