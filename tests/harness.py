"""Runs the product as its users do, and makes posts for it."""

import json
import random
import re
import subprocess
import sys
import time
from collections import Counter
from contextlib import AbstractContextManager
from itertools import pairwise

from deploy.servers import free_port
from state.model import Model
from state.text.tokenizer import EDGE

COMMAND = [sys.executable, "-m", "stream"]
BRISK = ("--commit-every", 0.2, "--refresh-every", 0.5, "--metrics-port", 0)
EXACT = ("--from-scratch", "--keep-repeats", "--clusters", 12)

_PHRASES = {
    "who": ["i", "we", "they", "you", "my friends", "the kids"],
    "does": ["will see", "will call", "can meet", "should visit", "might help"],
    "whom": ["him", "her", "them", "the doctor", "our teacher", "a neighbour"],
    "food": ["pizza", "soup", "rice", "bread", "cake", "salad"],
    "good": ["great", "lovely", "fine", "tasty", "cold"],
    "day": ["tomorrow"] * 7 + ["tomorow", "2mrw"],
    "part": ["morning", "night", "evening"],
}
_SHAPES = [
    "{who} {does} {whom} {day} {part}",
    "the {food} is so {good} today",
    "{who} ate {good} {food} last night",
    "see you {day}",
]


def made_up_posts(count, seed=0, rare_words=0):
    """Plain lower-case words and spaces, so that `str.split` is an oracle for their tokens."""
    chance, posts = random.Random(seed), []
    for _ in range(count):
        post = chance.choice(_SHAPES).format(**{slot: chance.choice(words) for slot, words in _PHRASES.items()})
        posts.append(f"{post} w{chance.randrange(rare_words)}x" if rare_words else post)
    return posts


def bigrams_of(posts):
    return Counter(pair for post in posts for pair in pairwise(post.split()))


def cells_of(table, words, without=(EDGE,)):
    cells = table.tocoo()
    pairs = zip(words[cells.row], words[cells.col], cells.data.tolist(), strict=True)
    return Counter(
        {(left, right): count for left, right, count in pairs if left not in without and right not in without}
    )


def stored_bigrams(location):
    counts = Model(location).window_counts()
    return cells_of(counts.near, counts.words)


def posts_in(location):
    model = Model(location)
    return model.manifest().posts if model.exists() else 0


def tmrw(*arguments, stdin=b"", fails=False, **options):
    """Standard output. If the command is to fail, its one line of error."""
    done = subprocess.run(
        [*COMMAND, *map(str, arguments)],
        input=stdin.encode() if isinstance(stdin, str) else stdin,
        capture_output=True,
        **options,
    )
    errors = done.stderr.decode()
    assert bool(done.returncode) == fails and "Traceback" not in errors, errors
    return errors.splitlines()[-1] if fails else done.stdout.decode("utf-8", "surrogateescape")


def status(location):
    return json.loads(tmrw("status", "--json", "--model", location))


def eventually(check, seconds=90):
    deadline = time.monotonic() + seconds
    while not (result := check()):
        assert time.monotonic() < deadline, "it did not come to pass in time"
        time.sleep(0.05)
    return result


class Server(AbstractContextManager):
    """One of `deploy.servers`, which keeps its port and its data over a restart."""

    def __init__(self, start, folder):
        self._start, self.folder, self.port, self.process = start, folder, free_port(), None

    def start(self, *more):
        self.process = self._start(self.folder, self.port, *more)

    def kill(self):
        if self.process:
            self.process.kill()
            self.process.wait()

    def __exit__(self, *_):
        self.kill()


class Processes(AbstractContextManager):
    """Commands in the background. Each has `output()`, and all are ended on leaving."""

    def __init__(self, folder):
        self._folder, self._started = folder, []

    def start(self, *arguments, **options):
        log = self._folder / f"process-{len(self._started)}.log"
        with log.open("wb") as file:
            options = {"stdin": subprocess.DEVNULL, "stdout": file, "stderr": file} | options
            process = subprocess.Popen([*COMMAND, *map(str, arguments)], **options)
        process.output = log.read_text
        self._started.append(process)
        return process

    def address(self, process, label="Dashboard:"):
        def printed():
            assert process.poll() is None, process.output()
            return re.search(label + r" (http://[\d.:]+)", process.output())

        return eventually(printed, 180)[1]

    def serve(self, *arguments):
        return self.address(self.start("serve", "--port", 0, *arguments))

    def __exit__(self, *_):
        for process in self._started:
            process.terminate()
        for process in self._started:
            try:
                process.wait(10)
            except subprocess.TimeoutExpired:
                process.kill()
            print(process.args[3:], process.output()[-3000:], sep="\n")
