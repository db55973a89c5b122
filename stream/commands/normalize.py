"""tmrw normalize, tmrw train and tmrw evaluate."""

import gc
import logging
import threading
from collections.abc import Sequence
from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING

import click

from state.errors import TmrwError
from state.urls import scheme_of
from stream.commands import options
from stream.commands.running import (
    monitoring,
    normalizer_builder,
    open_model,
    print_json,
    print_lines,
    stop_on_signal,
    write,
)
from stream.formats.options import ReadOptions
from stream.settings import Monitoring, NormalizeOptions

if TYPE_CHECKING:
    from stream.follower import Follower
    from stream.sources import Source

log = logging.getLogger(__name__)


@click.command(
    epilog=options.examples(
        'echo "c u 2mrw" | tmrw normalize',
        "tmrw normalize posts.csv --to clean.csv",
        "tmrw normalize posts.jsonl --to clean.parquet",
        "tmrw normalize kafka://localhost:9092/raw --to kafka://localhost:9092/clean",
    )
)
@click.argument("source", default="-")
@options.option(
    "--to",
    "target",
    metavar="TARGET",
    help="A topic or a file, which gets the same records with their normalized text added. "
    "A file's name gives its format: .csv, .tsv, .json, .jsonl, .parquet or .xlsx.",
)
@options.model
@options.language
@options.as_json
@options.option("--alternatives", type=click.IntRange(0), default=0, help="Other readings to list with each edit.")
@options.normalizing
@options.option(
    "--dead-letters", metavar="TOPIC", help="For unreadable records. By default the target's name plus .dead-letters."
)
@options.exit_at_end
@options.consumer_group
@options.reading
@options.monitored
@options.logging
def normalize(
    source: str,
    target: str | None,
    location: str | None,
    language: str | None,
    as_json: bool,
    alternatives: int,
    normalizing: NormalizeOptions,
    dead_letters: str | None,
    exit_at_end: bool,
    group: str | None,
    reading: ReadOptions,
    listening: Monitoring,
    _: None,
) -> None:
    """Normalize posts: a line out for each post in. SOURCE is standard input by default."""
    from stream.follower import Follower
    from stream.sources import open_sources

    model = open_model(location, language)
    follower = Follower(model, normalizer_builder(normalizing, alternatives))
    with closing(open_sources([source], reading, exit_at_end)[0]) as opened:
        follower.load_now()
        gc.freeze()  # Or each full collection would walk all that has been loaded.
        if opened.is_endless and target:
            follower.reread_on_hangup()
        if (opened.is_endless and target) or (location and (opened.is_endless or source == "-")):
            follower.start()
        opened.group = group
        if target and scheme_of(target):
            _relay(opened, target, dead_letters, follower, listening)
        else:
            _write(opened, target, as_json, reading, follower, listening)


def _write(
    source: Source,
    target: str | None,
    as_json: bool,
    reading: ReadOptions,
    follower: Follower,
    listening: Monitoring,
) -> None:
    from stream.outputs.job import Job
    from stream.sources.files import FileSource

    job = Job(source, reading, target, as_json, follower.current)
    # A stream on standard output may end anywhere. A file must be whole, so a signal abandons it.
    can_stop = target in (None, "-") and not isinstance(source, FileSource)
    with monitoring(listening, source.is_endless, lambda: job.progressed_at):
        write(job.output(stop_on_signal() if can_stop else threading.Event()), target)


def _relay(source: Source, target: str, dead_letters: str | None, follower: Follower, listening: Monitoring) -> None:
    from prometheus_client import REGISTRY

    from stream import metrics
    from stream.forwarding.relay import Relay
    from stream.kafka.connection import Cluster
    from stream.sources.kafka import KafkaSource

    cluster = Cluster.parse(target)
    if not isinstance(source, KafkaSource):
        raise TmrwError("only a topic can be normalized to a topic: write the posts to one first, with tmrw produce")
    relay = Relay(follower, source, cluster, dead_letters)
    REGISTRY.register(metrics.VersionCollector(lambda: follower.version))
    with monitoring(listening, source.is_endless, lambda: relay.progressed_at):
        relay.run(stop_on_signal())


@click.command(
    epilog=options.examples("tmrw train our-words.tsv --model my-model", "tmrw train train.norm --model new")
)
@click.argument("files", metavar="FILE...", nargs=-1, required=True, type=options.FILE)
@options.required_model
@options.from_scratch
@options.language
@options.option("--with-model-labelled", is_flag=True, help="Add the bundled model-labelled list of English variants.")
@options.option("--force", is_flag=True, help="Replace the model's labels even by a set too small to stand alone.")
@options.logging
def train(
    files: Sequence[Path],
    location: str,
    language: str | None,
    from_scratch: bool,
    with_model_labelled: bool,
    force: bool,
    _: None,
) -> None:
    """Teach the normalizer. Lists add to what it knows, and labelled posts replace its labels.

    Each line of a .tsv list or a .norm file holds a token, a tab and its normal form. In a .norm file a blank line
    ends a post. A .jsonl file holds labelled spans of posts.
    """
    from normalizer import english
    from normalizer.labels import read_labels
    from stream.learning import lifecycle

    labels, model = (
        read_labels([*files, *[english.MODEL_LABELLED] * with_model_labelled]),
        open_model(location, language),
    )
    with model.store.writing():
        lifecycle.prepare(model, from_scratch, language=language)
        log.info("published version %d", lifecycle.train(model, labels, force))


@click.command(epilog=options.examples("tmrw evaluate dev.norm --model my-model --json"))
@click.argument("gold", metavar="GOLD.norm", type=options.FILE)
@options.model
@options.language
@options.as_json
@options.normalizing
@options.logging
def evaluate(
    gold: Path, location: str | None, language: str | None, as_json: bool, normalizing: NormalizeOptions, _: None
) -> None:
    """Score the normalizer against labels: precision, recall, F1 and ERR, in percent."""
    from normalizer import evaluation
    from normalizer.labels import read_posts
    from state.decisions import decisions_of

    posts = read_posts(gold)
    model = open_model(location, language)
    normalizer = normalizer_builder(normalizing)(model.snapshot()).with_decisions(decisions_of(model))
    scores = evaluation.evaluate(normalizer, posts)
    if as_json:
        print_json(scores)
    else:
        print_lines(
            [
                f"precision {scores.precision:.2f}",
                f"recall    {scores.recall:.2f}",
                f"F1        {scores.f1:.2f}",
                f"ERR       {scores.err:.2f}",
            ]
        )
