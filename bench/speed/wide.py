"""What has no peer: every kind of input, every command and route, and ten times the corpus."""

import os
import statistics
from functools import partial
from http.client import HTTPConnection
from itertools import chain
from unittest.mock import patch

from bench.product import Cost, run
from bench.report import heading, row, timed
from bench.speed.normalizing import serving
from bench.speed.odd_inputs import INPUTS
from bench.speed.workbench import Workbench

_EXPORTS = ("vectors", "svd", "clusters", "lexicon", "synonyms", "bigrams", "ppmi", "vocabulary")
_QUERIES = (
    "status",
    "similar the",
    "variants the",
    "similarity the a",
    "analogy the a i",
    "contexts the",
    "new",
    "topics",
    "drift",
    "review log",
)
_ROUTES = (
    *(f"words/the?by={by}" for by in ("skipgram", "svd", "brown", "ppmi", "lda")),
    *("new", "topics", "review", "decisions", "watched", "entry?word=tmrw"),
    *("similarity?a=the&b=a", "analogy?a=the&b=a&c=i", "drift?word=the", "map?word=the", "tree?path=0", "status"),
)


def _shown(cost: Cost) -> str:
    return f"{cost.seconds:.1f} s, {cost.gigabytes:.2f} GB"


def inputs(bench: Workbench) -> None:
    sizes = (len(bench.sample) // 10, len(bench.sample))
    heading("Input", *(f"`{name}`, {size:,} posts" for name in ("learn", "normalize") for size in sizes))
    for number, (kind, (suffix, content)) in enumerate(INPUTS.items()):
        paths = [bench.scratch / f"{size}.{suffix}" for size in sizes]
        for path, size in zip(paths, sizes, strict=True):
            path.write_bytes(content(bench.sample[:size]))
        costs = [run("learn", path, "--model", f"{path}-{number}", "--from-scratch") for path in paths]
        costs += [
            run("normalize", path, "--to", path.with_name(f"clean-{path.name}"), "--model", bench.starter)
            for path in paths
        ]
        row(kind, *(f"{cost.seconds:.1f} s" for cost in costs))


def commands(bench: Workbench) -> None:
    model, scratch, ten = (
        bench.learned,
        bench.scratch,
        bench.write("ten.txt", [f"{post} too" for post in bench.sample[:10]]),
    )
    heading("Command, on the corpus's model", "Start to exit")
    copied = ("--model", scratch / "copied")
    row("`copy`", _shown(run("copy", model, scratch / "copied")))
    row("`learn`, ten more posts: restore, commit and refresh", _shown(run("learn", ten, *copied)))
    row("`learn`, nothing new: the restore after a crash", _shown(run("learn", ten, *copied)))
    row("`rollback`", _shown(run("rollback", *copied)))
    if bench.labels and bench.data:
        row("`train`", _shown(run("train", bench.labels / "train.norm", *copied)))
        row("`evaluate`", _shown(run("evaluate", bench.labels / "dev.norm", *copied)))
        row("`score`", _shown(run("score", bench.data / "similarity/men3000.tsv", *copied)))
    row("`features`, 10,000 posts", _shown(run("features", bench.write("some.txt", bench.sample[:10_000]), *copied)))
    row("`plot`", _shown(run("plot", "the", "--neighbours", 25, "--to", scratch / "map.png", *copied)))
    for arguments in chain(_QUERIES, (f"export {part}" for part in _EXPORTS)):
        row(f"`{arguments}`", _shown(run(*arguments.split(), "--model", model)))
    for work, arguments in (("normalize", "normalize"), ("learn", f"learn --model {scratch / 'first'}")):
        with patch.dict(os.environ, NUMBA_CACHE_DIR=str(scratch / f"{work}-kernels")):
            row(f"The first `{work}` on a machine, which compiles", _shown(run(*arguments.split(), ten)))


def routes(bench: Workbench) -> None:
    heading("Route", "First request", "Later ones")
    with serving(bench.learned) as (_, address):
        connection = HTTPConnection(address.removeprefix("http://"))
        for route in _ROUTES:
            first, *later = (1000 * timed(partial(_get, connection, route))[0] for _ in range(20))
            row(f"`/v1/{route}`", f"{first:.0f} ms", f"{statistics.median(later):.1f} ms")


def _get(connection: HTTPConnection, route: str) -> None:
    connection.request("GET", f"/v1/{route}")
    answer = connection.getresponse()
    assert answer.read() and answer.status < 500, route


def tenfold(bench: Workbench) -> None:
    """The corpus ten times over. bench.endurance also brings new words."""
    tenfold = bench.scratch / "tenfold.txt"
    tenfold.write_bytes(bench.file.read_bytes() * 10)
    heading("Command", "The corpus", "Ten times the corpus")
    paths = (bench.file, tenfold)
    row("`normalize`", *(_shown(run("normalize", path)) for path in paths))
    flags = ("--from-scratch", "--keep-repeats")
    row("`learn`", *(_shown(run("learn", path, "--model", path.with_suffix(""), *flags)) for path in paths))
