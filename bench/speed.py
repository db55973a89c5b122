"""tmrw beside its peers, on the same input and threads, in one run: python -m bench.speed CORPUS..."""

import lzma
import os
import re
import subprocess
import sys
import tempfile
import threading
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from functools import cached_property, partial
from pathlib import Path

import click
import msgspec
import numpy as np
from kafka import KafkaConsumer
from scipy.sparse import coo_array
from scipy.sparse.linalg import svds
from threadpoolctl import threadpool_limits

from bench import peers
from bench.report import heading, row, timed
from deploy import servers
from normalizer import Normalizer
from normalizer.evaluation import evaluate, score
from normalizer.labels import read_posts
from state import brown, ppmi, quality, svd
from state.counts import Counts, Tally
from state.embeddings import Embeddings
from state.keys import keys_of
from state.manifest import Weighting
from state.model import Model
from state.tokenizer import Tokens, tokenize
from stream import lifecycle
from stream.formats.options import ReadOptions
from stream.learner import Learner, LearnOptions
from stream.sources import open_sources

PARTS = ("vectors", "learning", "brown", "svd", "normalizing", "http", "kafka")
_PEER_POSTS = 150_000  # The slow peers read this many. They only slow down as they go on, so this flatters them.
_UNSEEN_POSTS = 100_000
_CORES = sorted(os.sched_getaffinity(0))


@contextmanager
def on_cores(cores: Sequence[int]) -> Iterator[None]:
    """Threads and processes started inside are held to these cores."""
    os.sched_setaffinity(0, cores)
    try:
        with threadpool_limits(len(cores)):
            yield
    finally:
        os.sched_setaffinity(0, _CORES)


def command(*arguments: object) -> list[str]:
    return [sys.executable, "-m", "stream", *map(str, arguments), "--quiet"]


def run(*arguments: object) -> tuple[float, float]:
    """Seconds from start to exit, and the peak of memory in GB."""
    with tempfile.NamedTemporaryFile("r") as peak:
        timing = ["/usr/bin/time", "-f", "%M", "-o", peak.name]
        seconds, _ = timed(lambda: subprocess.run(timing + command(*arguments), check=True, stdout=subprocess.DEVNULL))
        return seconds, int(peak.read()) * 1024 / 1e9


def compare(work: str, ours: float, theirs: float, unit: str, peer: str, note: str = "") -> None:
    ratio = theirs / ours if unit == "s" else ours / theirs
    shown = [f"{value:.2f} s" if unit == "s" else f"{value:,.0f} {unit}" for value in (ours, theirs)]
    row(work, shown[0], f"{peer}: {shown[1]}", f"{ratio:.1f}x", note)


class Bench:
    def __init__(self, corpus: Sequence[str], data: Path | None, scratch: Path) -> None:
        self._data, self._scratch = data, scratch
        batches = (
            batch for source in open_sources(corpus, ReadOptions()) for batch in source.batches(threading.Event())
        )
        self.posts = [" ".join(text.splitlines()) for batch in batches for text in batch.texts]
        self._file = self._write("posts.txt", self.posts)

    def _write(self, name: str, lines: Sequence[str]) -> Path:
        (self._scratch / name).write_text("\n".join(lines) + "\n")
        return self._scratch / name

    def _batches(self, start: int = 0, end: int | None = None, size: int = 4000) -> Iterator[Tokens]:
        posts = self.posts[start:end]
        return (tokenize(posts[at : at + size]) for at in range(0, len(posts), size))

    @cached_property
    def _glue_rate(self) -> float:
        posts = self.posts[:_PEER_POSTS]
        seconds, count = timed(lambda: peers.glue(posts[at : at + 10_000] for at in range(0, len(posts), 10_000)))
        return count / seconds

    @cached_property
    def _model(self) -> Path:
        """Learned from all but the last posts, which are then unseen."""
        seen = self._write("seen.txt", self.posts[: -min(_UNSEEN_POSTS, len(self.posts) // 5)])
        run("learn", seen, "--model", self._scratch / "seen", "--from-scratch")
        if self._data:
            run(
                "train",
                self._data / "normalization/multilexnorm/en/train.norm",
                "--with-model-labelled",
                "--model",
                self._scratch / "seen",
            )
        return self._scratch / "seen"

    @cached_property
    def _unseen(self) -> list[str]:
        return self.posts[-min(_UNSEEN_POSTS, len(self.posts) // 5) :]

    def vectors(self) -> None:
        lines, count = [], 0
        for tokens in self._batches():
            words, count = tokens.spell(np.arange(len(tokens.keys))), count + len(tokens.keys)
            lines += [
                " ".join(words[start:end]) for start, end in zip(tokens.offsets, tokens.offsets[1:], strict=False)
            ]
        path = self._write("tokens.txt", lines)
        men = quality.read_pairs((self._data / "similarity/men3000.tsv").read_text().splitlines()) if self._data else []

        def ours(threads: int, *mode: bool) -> tuple[float, float]:
            Embeddings().learn(tokenize(self.posts[:500]), 1, *mode)
            embeddings = Embeddings(seed=0)
            seconds = sum(timed(lambda: embeddings.learn(tokens, threads, *mode))[0] for tokens in self._batches())  # noqa: B023
            vectors = peers.KeyedVectors(128)
            words = sorted({word for pair in men for word in pair[:2]})
            found = embeddings.vectors(keys_of(words))
            vectors.add_vectors(np.array(words)[found.any(axis=1)].tolist(), found[found.any(axis=1)])
            return count / seconds, peers.correlation(men, vectors) if men else 0

        for name, mode in (
            ("Skip-gram", (False, False)),
            ("CBOW", (True, False)),
            ("Skip-gram, hierarchical", (False, True)),
            ("CBOW, hierarchical", (True, True)),
        ):
            rate, our_men = ours(1, *mode)
            model, arguments = peers.word2vec(path, *mode)
            seconds, _ = timed(lambda: model.train(corpus_file=str(path), **arguments))  # noqa: B023
            compare(
                name,
                rate,
                count / seconds,
                "tokens/s",
                "gensim",
                f"MEN {our_men:.2f} against {peers.correlation(men, model.wv):.2f}" if men else "",
            )
            if not any(mode) and len(_CORES) > 1:
                with on_cores(_CORES[:2]):
                    faster, our_men = ours(2, *mode)
                compare("Skip-gram, two threads", faster, rate, "tokens/s", "one thread", f"MEN {our_men:.2f}")

    def _learner_rate(self, source: str, location: str) -> float:
        model = Model(location)
        with model.store.writing():
            lifecycle.prepare(model, from_scratch=True)
            learner, (opened,) = (
                Learner(model, LearnOptions(), threading.Event()),
                open_sources([source], ReadOptions(), stop_at_end=True),
            )
            opened.group = "bench"
            seconds, _ = timed(lambda: learner.run(opened))
            opened.close()
        return len(self.posts) / seconds

    def learning(self) -> None:
        run("learn", self._write("few.txt", self.posts[:2000]), "--model", self._scratch / "few", "--from-scratch")
        compare(
            "Raw posts to counts and vectors, commits included",
            self._learner_rate(str(self._file), str(self._scratch / "loop")),
            self._glue_rate,
            "posts/s",
            "glue",
        )
        seconds, memory = run("learn", self._file, "--model", self._scratch / "whole", "--from-scratch", "--threads", 1)
        compare(
            "`tmrw learn`, start to exit",
            len(self.posts) / seconds,
            self._glue_rate,
            "posts/s",
            "glue",
            f"{seconds:.0f} s, {memory:.2f} GB",
        )
        more = self._write("more.txt", [f"{post} again" for post in self.posts[::20]])
        run("learn", more, "--model", self._scratch / "whole", "--threads", 1)
        current = Model(self._scratch / "whole").manifest().current
        assert current
        row(
            "A whole refresh after 5% new posts",
            f"{sum(current.seconds.values()):.1f} s",
            "",
            "",
            ", ".join(f"{k} {v:.1f}" for k, v in current.seconds.items()),
        )

    @cached_property
    def _vocabularies(self) -> tuple[Counts, Counts]:
        """Before and after the last 5% of the posts."""
        tally, cut, found = Tally(), len(self.posts) * 20 // 21, []
        for start, end in ((0, cut), (cut, None)):
            for tokens in self._batches(start, end):
                tally.add(tokens)
            found.append(tally.counts().most_frequent(200_000, 5))
        return found[0], found[1]

    def brown(self) -> None:
        before, after = self._vocabularies
        start = np.append(brown.cluster(before.near, 1000).classes, -1)[before.index.find(after.keys)]
        (warm_seconds, warm), (cold_seconds, cold) = (
            timed(partial(brown.cluster, after.near, 1000, classes)) for classes in (start, None)
        )
        bits = [brown.mutual_information(brown.class_pairs(after.near, found.classes, 1000)) for found in (warm, cold)]
        compare(
            "Brown after 5% new posts",
            warm_seconds,
            cold_seconds,
            "s",
            "from cold",
            f"{bits[0]:.3f} bits against {bits[1]:.3f}",
        )
        if not self._data:
            return
        text = lzma.decompress((self._data / "brown/tokens.txt.xz").read_bytes()).decode()
        ranks = {word: rank for rank, (word, _) in enumerate(Counter(text.split()).most_common())}

        def bigrams() -> coo_array:
            ids = np.array([ranks[word] for word in text.split()])
            return coo_array((np.ones(len(ids) - 1, np.int64), (ids[:-1], ids[1:]))).tocsr()

        model, arguments = peers.word2vec(path := self._write("small.txt", [text]))
        one_pass, _ = timed(lambda: model.train(corpus_file=str(path), **arguments))
        for size in (256, 1000):
            seconds, found = timed(lambda: brown.cluster(bigrams(), size))  # noqa: B023
            paths = dict(
                line.split("\t")[1::-1]
                for line in lzma.decompress((self._data / f"brown/wcluster-{size}.paths.xz").read_bytes())
                .decode()
                .splitlines()
            )
            theirs = np.unique([paths[word] for word in ranks], return_inverse=True)[1].astype(np.int32)
            bits = [
                brown.mutual_information(brown.class_pairs(bigrams(), classes, size))
                for classes in (found.classes, theirs)
            ]
            compare(
                f"Brown, {size} classes, from cold",
                seconds,
                one_pass,
                "s",
                "one gensim pass",
                f"{bits[0]:.4f} bits against wcluster's {bits[1]:.4f}",
            )

    def svd(self) -> None:
        before, after = self._vocabularies
        rows, matrix = before.index.find(after.keys), ppmi.ppmi(after, Weighting())
        start = svd.decompose(ppmi.ppmi(before, Weighting())).vectors[rows] * (rows >= 0)[:, None]
        their_seconds, (_, values, _) = timed(lambda: svds(matrix, 128))
        for name, vectors in (("SVD from cold", None), ("SVD after 5% new posts", start)):
            seconds, found = timed(lambda: svd.decompose(matrix, vectors))  # noqa: B023
            compare(
                name,
                seconds,
                their_seconds,
                "s",
                "scipy's svds",
                f"{(found.singular_values**2).sum() / (values**2).sum():.2%} of its energy",
            )

    def normalizing(self) -> None:
        model, posts, speller, note = self._model, self._unseen, peers.WordByWord(), ""
        theirs = len(posts[:20_000]) / timed(lambda: speller.normalize(posts[:20_000]))[0]
        if self._data:
            gold = read_posts(self._data / "normalization/multilexnorm/en/dev.norm")
            their_f1 = score(gold, [[speller.correct(token) for token, _ in post] for post in gold]).f1
            note = f"F1 {evaluate(Normalizer.load(model), gold).f1} against {their_f1}"
        normalizer = Normalizer.load(model)
        normalizer.warm_up()
        compare(
            "Normalizing unseen posts, library",
            len(posts) / timed(lambda: normalizer.normalize_many(posts))[0],
            theirs,
            "posts/s",
            "symspellpy",
            note,
        )
        compare(
            "The same, `tmrw normalize` from start to exit",
            len(posts) / run("normalize", self._write("unseen.txt", posts), "--model", model)[0],
            theirs,
            "posts/s",
            "symspellpy",
        )
        row(
            "`tmrw normalize`, one line",
            f"{run('normalize', self._write('one.txt', ['c u 2mrw qzxv']))[0]:.2f} s",
            "",
            "",
            "",
        )

    def http(self) -> None:
        bodies = self._write("bodies.jsonl", [msgspec.json.encode({"text": post}).decode() for post in self._unseen])
        server = subprocess.Popen(
            command("serve", "--port", 0, "--model", self._model), stdout=subprocess.PIPE, text=True
        )
        try:
            assert server.stdout
            address = server.stdout.readline().split()[1]
            for name, connections, pause in (("HTTP, single unseen posts, flat out", 32, 0), ("HTTP, paced", 20, 9)):
                script = [
                    "-s",
                    str(Path(__file__).with_name("posts.lua")),
                    f"{address}/v1/normalize",
                    "--",
                    str(bodies),
                    str(pause),
                ]
                with on_cores(_CORES[-1:]):
                    report = subprocess.run(
                        ["wrk", "-t1", f"-c{connections}", "-d10s", "--latency", *script],
                        capture_output=True,
                        text=True,
                        check=True,
                    ).stdout
                rate, slowest = re.findall(r"Requests/sec:\s+(\d+)", report)[0], re.findall(r"99%\s+(\S+)", report)[0]
                peak = (
                    int(re.findall(r"VmHWM:\s+(\d+)", Path(f"/proc/{server.pid}/status").read_text())[0]) * 1024 / 1e6
                )
                assert "Non-2xx" not in report
                row(name, f"{int(rate):,} requests/s", "", "", f"p99 {slowest}, server {peak:.0f} MB")
        finally:
            server.terminate()

    def kafka(self) -> None:
        model, ports = self._model, (servers.free_port(), servers.free_port())
        topic, redis = f"kafka://127.0.0.1:{ports[0]}/posts", f"redis://127.0.0.1:{ports[1]}"
        with ExitStack() as stack:
            with on_cores(_CORES):
                for start, port in zip((servers.start_kafka, servers.start_redis), ports, strict=True):
                    stack.callback(start(self._scratch, port).kill)
                row(
                    "`tmrw produce`, two cores",
                    f"{len(self.posts) / run('produce', self._file, topic)[0]:,.0f} posts/s",
                    "",
                    "",
                    "",
                )
            consumer = KafkaConsumer("posts", bootstrap_servers=f"127.0.0.1:{ports[0]}", auto_offset_reset="earliest")
            batches = (
                [msgspec.json.decode(next(consumer).value)["text"] for _ in range(10_000)]
                for _ in range(min(_PEER_POSTS, len(self.posts)) // 10_000)
            )
            seconds, count = timed(lambda: peers.glue(batches))
            consumer.close()
            compare(
                "Kafka to counts and vectors, commits to Redis included",
                self._learner_rate(topic, f"{redis}/1"),
                count / seconds,
                "posts/s",
                "glue",
            )
            with on_cores(_CORES):
                seconds, memory = run("learn", topic, "--model", redis, "--from-scratch", "--exit-at-end")
                row(
                    "`tmrw learn` from Kafka into Redis, start to exit, two cores",
                    f"{seconds:.0f} s",
                    "",
                    "",
                    f"{memory:.2f} GB",
                )
                run("produce", self._write("unseen.txt", self._unseen * 3), f"{topic}-raw")
                seconds, _ = run(
                    "normalize", f"{topic}-raw", "--to", f"{topic}-clean", "--model", model, "--exit-at-end"
                )
                row(
                    "Topic to topic, two cores, broker included",
                    f"{3 * len(self._unseen) / seconds:,.0f} posts/s",
                    "",
                    "",
                    "",
                )


@click.command()
@click.argument("corpus", nargs=-1, required=True)
@click.option("--data", type=click.Path(exists=True, path_type=Path), help="Labelled sets, for quality beside speed.")
@click.option("--part", "parts", type=click.Choice(PARTS), multiple=True, default=PARTS)
def main(corpus: Sequence[str], data: Path | None, parts: Sequence[str]) -> None:
    """CORPUS is any files of posts. Work runs on one core unless its row says otherwise."""
    with tempfile.TemporaryDirectory() as scratch:
        bench = Bench(corpus, data, Path(scratch))
        heading("Work", "tmrw", "Peer", "Ratio", "Quality and notes")
        for part in parts:
            with on_cores(_CORES[:1]):
                getattr(bench, part)()


if __name__ == "__main__":
    main()
