"""Several learners on one topic, and a stream that never repeats itself: python -m bench.endurance CORPUS..."""

import hashlib
import re
import subprocess
import tempfile
import time
from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path

import click
import redis

from bench.product import command, peak_gigabytes, read_corpus
from bench.report import heading, row
from deploy import servers
from state import quality
from state.model import Model

_PASSES = 10


def fingerprint(model: Model) -> str:
    counts = model.window_counts()
    arrays = (
        counts.keys,
        counts.usage,
        *(array for table in (counts.near, counts.far) for array in (table.indptr, table.indices, table.data)),
    )
    return hashlib.sha256(b"".join(array.tobytes() for array in arrays)).hexdigest()[:12]


def learners(corpus: Sequence[str], men: Path, url: str, scratch: Path, stack: ExitStack) -> None:
    port = servers.free_port()
    stack.callback(servers.start_kafka(scratch, port).kill)
    topic = f"kafka://127.0.0.1:{port}/posts"
    subprocess.run(command("produce", *corpus, topic, "--partitions", 8), check=True)
    heading(
        "Learners",
        "Posts",
        "Posts a second",
        "Fingerprint of the counts",
        "MEN",
        "MB that each read",
        "Commits",
        "MB read a commit",
    )
    for count in (1, 2, 4, 8):
        client, model = redis.from_url(url), Model(url)
        client.flushall()
        client.config_resetstat()
        options = (
            "--model",
            url,
            "--from-scratch",
            "--keep-repeats",
            "--exit-at-end",
            "--threads",
            1,
            "--refresh-every",
            1000,
        )
        started, running = time.monotonic(), [subprocess.Popen(command("learn", topic, *options)) for _ in range(count)]
        posts = ended = read = 0
        while any(process.poll() is None for process in running):
            if model.exists() and (now := model.manifest().posts) > posts:
                posts, ended, read = now, time.monotonic(), client.info()["total_net_output_bytes"] / 1e6
            time.sleep(0.1)
        men_score = quality.score(model.snapshot(), "skipgram", "MEN", men.read_text().splitlines()).score
        commits, rate = model.manifest().commits, f"{posts / (ended - started):,.0f}"
        row(
            count,
            f"{posts:,}",
            rate,
            fingerprint(model),
            men_score,
            round(read / count),
            commits,
            round(read / commits),
        )


def unending(corpus: Sequence[str], url: str, letters: int, *settings: object) -> None:
    """Each pass renames every word of so many letters or more, so new words keep arriving and old ones die."""
    text = "\n".join(read_corpus(corpus))
    pieces = re.sub(f"[A-Za-z]{{{letters},}}", "\\g<0>\0", text).encode() + b"\n"
    client, model = redis.from_url(url), Model(url)
    client.flushall()
    options = ("--format", "text", "--model", url, "--from-scratch", "--keep-repeats", "--threads", 1, *settings)
    learner = subprocess.Popen(command("learn", "-", *options), stdin=subprocess.PIPE)
    assert learner.stdin
    heading("Pass", "Posts a second", "Learner's peak, GB", "Redis, GB", "Version", "Vocabulary")
    for number in range(_PASSES):
        started, tag = time.monotonic(), f"q{chr(ord('a') + number)}"
        learner.stdin.write(pieces.replace(b"\0", tag.encode()))
        rate = (text.count("\n") + 1) / (time.monotonic() - started)
        peak = peak_gigabytes(learner.pid)
        version, words = (getattr(model.manifest().current, name, 0) for name in ("number", "vocabulary"))
        row(
            number + 1,
            f"{rate:,.0f}",
            f"{peak:.2f}",
            f"{client.info()['used_memory'] / 1e9:.2f}",
            version,
            f"{words:,}",
        )
    learner.stdin.close()
    learner.wait()
    snapshot = model.snapshot()
    vectors = dict(zip(snapshot.counts.words, snapshot.skipgram.scales > 0, strict=True))
    for name, tag in (("first", "qa"), ("last", f"q{chr(ord('a') + _PASSES - 1)}")):
        mine = [has_vector for word, has_vector in vectors.items() if len(word) > 10 and word.endswith(tag)]
        print(f"\nThe {name} pass has {len(mine):,} new words in the vocabulary, {sum(mine):,} with vectors.")


@click.command()
@click.argument("corpus", nargs=-1, required=True)
@click.option("--men", type=click.Path(exists=True, path_type=Path), required=True, help="The MEN similarity set.")
@click.option(
    "--part",
    "parts",
    type=click.Choice(["learners", "unending", "filling"]),
    multiple=True,
    default=["learners", "unending"],
)
def main(corpus: Sequence[str], men: Path, parts: Sequence[str]) -> None:
    with ExitStack() as stack:
        scratch, port = Path(stack.enter_context(tempfile.TemporaryDirectory())), servers.free_port()
        stack.callback(servers.start_redis(scratch, port, "--appendonly", "no").kill)
        if "learners" in parts:
            learners(corpus, men, f"redis://127.0.0.1:{port}", scratch, stack)
        if "unending" in parts:
            unending(corpus, f"redis://127.0.0.1:{port}", 9)
        if "filling" in parts:
            unending(corpus, f"redis://127.0.0.1:{port}", 6, "--window", "30d")


if __name__ == "__main__":
    main()
