"""tmrw learn, and tmrw produce."""

import logging
import threading
from collections.abc import Sequence
from contextlib import ExitStack, closing

import click

from state.errors import TmrwError
from state.window import Window
from stream.commands import options
from stream.commands.running import monitoring, open_model, stop_on_signal
from stream.formats.options import ReadOptions
from stream.settings import LearnOptions, Monitoring

log = logging.getLogger(__name__)

_FEWEST_POSTS = 100  # A smaller window is most likely a duration that lacks its unit.


@click.command(
    epilog=options.examples(
        "tmrw learn posts.jsonl.gz --model my-model",
        "tmrw learn kafka://localhost:9092/posts --model redis://localhost:6379 --window 7d",
    )
)
@click.argument("sources", metavar="SOURCE...", nargs=-1, required=True)
@options.required_model
@options.exit_at_end
@options.learning
@options.reading
@options.monitored
@options.logging
def learn(
    sources: Sequence[str],
    location: str,
    exit_at_end: bool,
    learning: LearnOptions,
    reading: ReadOptions,
    listening: Monitoring,
    _: None,
) -> None:
    """Learn from posts, and publish new versions of a model.

    A SOURCE is a file, - for standard input, kafka://HOST:PORT/TOPIC, jetstream, or a ws:// or wss:// URL.
    Several of these commands on one topic and one Redis share the work.
    """
    stop = stop_on_signal()
    run_learner(sources, location, exit_at_end, learning, reading, listening, stop)
    if stop.is_set():
        log.info("stopped, with everything read so far saved. The same command goes on from here")


def run_learner(
    names: Sequence[str],
    location: str,
    exit_at_end: bool,
    learning: LearnOptions,
    reading: ReadOptions,
    listening: Monitoring | None,
    stop: threading.Event,
) -> None:
    from prometheus_client import REGISTRY
    from threadpoolctl import threadpool_limits

    from stream import metrics
    from stream.learning import lifecycle
    from stream.learning.learner import Learner
    from stream.learning.refresher import Refresher
    from stream.sources import open_sources

    window = learning.settings.get("window")
    if isinstance(window, Window) and window.unit == "posts" and window.size < _FEWEST_POSTS and not learning.force:
        raise TmrwError(
            f"--window {window.size} means {window}, and would drop all others for good: "
            f"write {window.size}d for days, or add --force if you mean it"
        )
    model = open_model(location, learning.language)
    model.exists()  # An unreachable store is reported before anything slower is tried.
    with ExitStack() as stack:
        sources = [stack.enter_context(closing(source)) for source in open_sources(names, reading, exit_at_end)]
        stack.enter_context(model.store.writing())
        stack.enter_context(threadpool_limits(learning.threads))
        manifest = lifecycle.prepare(
            model, learning.from_scratch, learning.force, learning.language, **learning.settings
        )
        learner, refresher = Learner(model, learning, stop), Refresher(model, learning.refresh_every)
        if listening:
            REGISTRY.register(metrics.VersionCollector(lambda: learner.manifest.current))
            stack.enter_context(monitoring(listening, sources[-1].is_endless, lambda: learner.progressed_at))
        refresher.start()
        stack.callback(refresher.abandon)
        stack.callback(learner.leave)
        for source in sources:
            if not stop.is_set():
                source.group = learning.group or f"tmrw-learn-{manifest.identity}"
                source.job = f"learn-{manifest.identity}"
                # A folder has one learner, which must get every partition even if the folder was copied by hand.
                source.is_alone = not model.store.shared
                learner.run(source)
                source.close()
        if not stop.is_set():
            if learner.skipped.keys() & {"undecodable", "malformed", "no_text"} and not model.manifest().posts:
                raise TmrwError("no post could be read: check --format, --text-field and --encoding")
            refresher.finish(stop)


@click.command(
    epilog=options.examples(
        "tmrw produce tweets.txt.xz kafka://localhost:9092/posts --partitions 8",
        "tmrw produce jetstream kafka://localhost:9092/posts --lang en",
    )
)
@click.argument("sources", metavar="SOURCE...", nargs=-1, required=True)
@click.argument("target", metavar="kafka://HOST:PORT/TOPIC")
@options.partitions
@options.option(
    "--rate", type=click.FloatRange(0, min_open=True), help="Posts a second. By default, as many as possible."
)
@options.exit_at_end
@options.reading
@options.monitored
@options.logging
def produce(
    sources: Sequence[str],
    target: str,
    partitions: int,
    rate: float | None,
    exit_at_end: bool,
    reading: ReadOptions,
    listening: Monitoring,
    _: None,
) -> None:
    """Write posts to a Kafka topic, which is created if need be."""
    from stream.forwarding.producer import Producer
    from stream.kafka.connection import Cluster
    from stream.sources import open_sources

    cluster, stop = Cluster.parse(target), stop_on_signal()
    with ExitStack() as stack:
        opened = [stack.enter_context(closing(source)) for source in open_sources(sources, reading, exit_at_end)]
        writing = stack.enter_context(closing(Producer(opened, cluster, partitions)))
        stack.enter_context(
            monitoring(listening, opened[-1].is_endless or rate is not None, lambda: writing.progressed_at)
        )
        writing.run(rate, stop)
