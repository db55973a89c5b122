"""tmrw serve, and tmrw demo."""

import gc
import logging
import multiprocessing
import os
import sys
import tempfile
import threading
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import replace
from typing import Any

import click

from state.errors import TmrwError
from state.settings import Changes
from stream.commands import options
from stream.commands.learn import run_learner
from stream.commands.running import normalizer_builder, open_model, stop_on_signal
from stream.formats.options import ReadOptions
from stream.settings import LearnOptions, NormalizeOptions, Serving

log = logging.getLogger(__name__)

# A request gives up the interpreter's lock at each kernel that it calls. Beside a busy thread it then waits this long
# to have the lock back, and Python's own 5 ms would add up to far more than the request takes.
_SWITCH_SECONDS = 0.0002


@click.command(
    epilog=options.examples(
        "tmrw serve --model redis://localhost:6379",
        f"""curl localhost:{Serving.USUAL_PORT}/v1/normalize -d '{{"text": "c u 2mrw"}}'""",
    )
)
@options.model
@options.option(
    "--learn", "sources", metavar="SOURCE", multiple=True, help="Also learn from this, in a second process."
)
@options.serving
@options.normalizing
@options.learning
@options.reading
@options.logging
def serve(
    location: str | None,
    sources: Sequence[str],
    listening: Serving,
    normalizing: NormalizeOptions,
    learning: LearnOptions,
    reading: ReadOptions,
    _: None,
) -> None:
    """Serve the HTTP API, the dashboard and /metrics, following new versions of the model."""
    if listening.port is None:
        listening = replace(listening, port=listening.USUAL_PORT)  # Clients expect it, so no other port will do.
    _serve(location, sources, listening, normalizing, learning, reading)


@click.command(epilog=options.examples("tmrw demo", "tmrw demo posts.csv", "tmrw demo jetstream --lang en"))
@click.argument("sources", metavar="[SOURCE]...", nargs=-1)
@options.option(
    "--model", "location", metavar="MODEL", help="Where to keep what is learned. By default it is not kept."
)
@options.serving
@options.normalizing
@options.learning
@options.reading
@options.logging
def demo(
    location: str | None,
    sources: Sequence[str],
    listening: Serving,
    normalizing: NormalizeOptions,
    learning: LearnOptions,
    reading: ReadOptions,
    _: None,
) -> None:
    """Run the whole system, with no broker, server or network.

    With no SOURCE it plays a synthetic stream, in which new slang is invented as you watch.
    """
    from normalizer.language import ENGLISH, Language
    from stream.sources import SYNTHETIC

    context = click.get_current_context()
    if not sources and context.get_parameter_source("location") == click.core.ParameterSource.ENVIRONMENT:
        location = None
    if not sources and learning.language and Language.of(learning.language).code != ENGLISH:
        raise TmrwError("the synthetic stream is in English: give a SOURCE of posts in that language")
    if location and not sources and open_model(location).exists():
        raise TmrwError("the synthetic stream would spoil that model: give a SOURCE, or a new --model")
    brisk: dict[str, Any] = {"commit_every": 1.0, "refresh_every": 3.0, "threads": 1}
    left_out = {name for name in brisk if context.get_parameter_source(name) == click.core.ParameterSource.DEFAULT}
    learning = replace(learning, **{name: brisk[name] for name in left_out})
    if not (location and open_model(location).exists()):  # A model that exists keeps its own settings.
        learning = replace(learning, settings=Changes({"lsa": True} | learning.settings))
    _serve(location, sources or [SYNTHETIC], listening, normalizing, learning, reading)


def _serve(
    location: str | None,
    sources: Sequence[str],
    listening: Serving,
    normalizing: NormalizeOptions,
    learning: LearnOptions,
    reading: ReadOptions,
) -> None:
    from prometheus_client import REGISTRY

    from stream import metrics
    from stream.follower import Follower
    from stream.server.api import Api
    from stream.server.guard import Access, is_loopback
    from stream.server.listening import address_of, bind, serving
    from stream.sources import SYNTHETIC

    if listening.write_token and listening.write_token == listening.token:
        raise TmrwError("--write-token must differ from --token, or every reader could change the model")
    access = Access(listening.token, listening.write_token, is_loopback(listening.host))
    stop = stop_on_signal()
    with ExitStack() as stack:
        listener = stack.enter_context(bind(listening.host, listening.port, listening.USUAL_PORT, listening.token))
        is_kept = bool(location)
        if sources and not is_kept:
            location = stack.enter_context(tempfile.TemporaryDirectory(prefix="tmrw-"))
            log.info("what is learned will not be kept: give --model to keep it")
        model = open_model(location, learning.language)
        follower = Follower(model, normalizer_builder(normalizing))
        # A shared store may be empty until a learner elsewhere starts. An empty folder is a mistake.
        if not model.exists() and not sources and not model.store.shared:
            model.manifest()
        learner = _LearnerProcess(sources, str(location), learning, reading) if sources else None
        if learner:
            stack.callback(learner.stop)
            learner.wait_for(model.exists, stop)
        REGISTRY.register(metrics.VersionCollector(lambda: follower.version))
        if click.get_current_context().command is serve:  # The demo ends with its terminal.
            follower.reread_on_hangup()
        follower.start()
        api = Api(follower, is_synthetic=SYNTHETIC in sources)
        stack.enter_context(serving(api.application(access), listener))
        while not (follower.has_tried.wait(0.05) or stop.is_set()):
            pass
        gc.freeze()  # Or each full collection would hold up queries while it walks all that has been imported.
        sys.setswitchinterval(_SWITCH_SECONDS)
        click.echo(
            f"Dashboard: {address_of(listener)}" + (" (the stream is synthetic)" if SYNTHETIC in sources else "")
        )
        while not stop.wait(0.2):
            if learner:
                learner.check()
    if not learner:
        return
    if not is_kept:
        log.info("stopped, and what was learned is deleted. Give --model to keep it next time")
    elif learner.has_ended_well:
        log.info("stopped, with everything read so far saved in %s", model.store.location)


class _LearnerProcess:
    """A process of its own, so that learning and refreshing take nothing from the latency of queries."""

    def __init__(self, *job: Any) -> None:
        context, parameters = multiprocessing.get_context("spawn"), click.get_current_context().params
        # This process keeps the sending end open too, or a learner that finishes would look like a message.
        self._errors, self._sender = context.Pipe(duplex=False)
        self._process = context.Process(
            target=_learn_beside, args=(self._sender, parameters["log_format"], parameters["quiet"], *job)
        )
        self._process.start()

    def check(self) -> None:
        status = self._process.exitcode
        if self._errors.poll():
            raise TmrwError(self._errors.recv_bytes().decode())
        if status:
            raise TmrwError(f"the learner ended with status {status}")

    @property
    def has_ended_well(self) -> bool:
        return self._process.exitcode == 0

    def wait_for(self, is_ready: Any, stop: threading.Event) -> None:
        while not is_ready() and not stop.wait(0.1):
            self.check()

    def stop(self) -> None:
        self._process.terminate()
        self._process.join(15)
        self._process.kill()


def _learn_beside(
    errors: Any,
    log_format: str,
    quiet: bool,
    sources: Sequence[str],
    location: str,
    learning: LearnOptions,
    reading: ReadOptions,
) -> None:
    from stream import logs

    if sys.platform != "win32":
        os.setpgrp()  # Ctrl-C goes to the server, which then stops this process.
        os.nice(5)
    logs.configure(log_format, quiet)
    stop, parent = stop_on_signal(), multiprocessing.parent_process()
    assert parent

    def stop_with_parent() -> None:
        parent.join()
        stop.set()

    threading.Thread(target=stop_with_parent, daemon=True).start()
    try:
        run_learner(sources, location, False, learning, reading, None, stop)
    except TmrwError as error:
        errors.send_bytes(str(error).encode())
        os._exit(1)
    os._exit(0)
