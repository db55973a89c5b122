"""The refresher's loop: publishes a new version now and then, in a thread, while learning goes on."""

import logging
import secrets
import threading
import time

from normalizer import publishing
from normalizer.migration import is_format_1
from state import archive, history, refresh
from state.arrivals import Arrivals, prior_uses
from state.decisions import decisions_of
from state.errors import MissingBlob, Superseded, TmrwError
from state.model import Model
from state.snapshot import Snapshot
from state.spaces.topics import find_topics
from state.spaces.vectors import Vectors
from state.storage.manifest import Manifest
from stream import memory, metrics
from stream.learning import lease

log = logging.getLogger(__name__)

_LONG_BACKLOG = 24  # With more waiting, a refresh starts early, so that the store stays small.


def refresh_once(model: Model, manifest: Manifest, timed: refresh.Stopwatch) -> None:
    previous = model.snapshot_of(manifest.current) if manifest.current else None
    with timed("counts"):
        vocabulary = refresh.compact(model, manifest)
        skipgram = Vectors.of(model.vectors(vocabulary.keys))
        arrivals = Arrivals.of(previous).following(
            vocabulary, prior_uses(model, manifest, vocabulary.keys), time.time()
        )
    memory.release_freed()
    new_posts = manifest.posts - (manifest.current.posts if manifest.current else 0)
    kept: dict[str, bytes] = {}
    if (
        previous
        and _is_alike(previous, manifest)
        and refresh.is_little_changed(vocabulary, arrivals, previous, new_posts)
    ):
        clusters, svd = refresh.carried_over(vocabulary, previous, new_posts)
        kept = {part: previous.parts[part] for part in publishing.PARTS}
    else:
        clusters, svd = refresh.analyse(vocabulary, manifest.settings, previous, new_posts, timed)
    bags = lsa = None
    if manifest.settings.lsa:
        with timed("lsa"):
            bags = refresh.latest_posts(model, manifest)
            lsa = refresh.lsa_vectors(bags, vocabulary, previous)
    topics = previous.topic_model if previous and "lda" in previous.parts else None
    with timed("lexicon"):
        ranker = None if kept else publishing.next_ranker(previous, vocabulary, manifest.language)
        established = set() if kept else publishing.established_words(previous)
        del previous
        snapshot = Snapshot.of(vocabulary, clusters, skipgram, svd)
        snapshot.add_phrases(vocabulary.phrases)
        arrivals.add_to(snapshot)
        if lsa:
            snapshot.parts["lsa"] = archive.pack(lsa.to_arrays())
        snapshot.parts |= kept
        if ranker:
            publishing.add_lexicon(snapshot, ranker, established)
    if bags:
        with timed("lda"):
            standards, settings = publishing.standard_forms(snapshot, decisions_of(model)), manifest.settings
            snapshot.add_topics(find_topics(bags, vocabulary, standards, settings, topics, new_posts, manifest.posts))
    with model.change() as change:
        with timed("publish"):
            version = change.stage_version(snapshot, manifest.posts, manifest.commits, manifest.settings)
            publishing.stage_words(change, snapshot)
        version.seconds = timed.seconds
        change.publish(version, manifest.current)
    history.record(model, snapshot, manifest.posts)
    seconds = sum(timed.seconds.values())
    metrics.REFRESH_SECONDS.observe(seconds)
    log.info(
        "published version %d: %s words from %s posts, in %.1f s",
        version.number,
        f"{version.vocabulary:,}",
        f"{version.posts:,}",
        seconds,
    )


def _is_alike(previous: Snapshot, manifest: Manifest) -> bool:
    """Whether it was made as the next version will be."""
    return bool(previous.version and previous.version.settings == manifest.settings) and not is_format_1(previous)


class Refresher:
    def __init__(self, model: Model, interval: float) -> None:
        self._model, self._interval = model, interval
        self._name = secrets.token_hex(4)
        self._goal: int | None = None  # Once set, the commits that the last version must reflect.
        self._wake = threading.Event()
        self._failure: Exception | None = None
        self._thread = threading.Thread(target=self._run, daemon=True)

    def start(self) -> None:
        self._thread.start()

    def finish(self, stop: threading.Event) -> None:
        """Return when a version reflects all that is committed now, or when told to stop."""
        self._goal = self._model.manifest().commits
        self._wake.set()
        while self._thread.is_alive() and not stop.is_set():
            self._thread.join(0.1)
        if self._failure:
            raise self._failure

    def abandon(self) -> None:
        """For a process that is about to exit. A refresh cut short leaves no trace."""
        lease.release(self._model, self._name)

    def _run(self) -> None:
        rested = time.monotonic()
        while True:
            self._wake.wait(min(0.5, self._interval))
            self._wake.clear()
            goal = self._goal
            try:
                manifest = self._model.manifest()
                current = manifest.current
                if goal is not None and (
                    manifest.is_fresh or (current and current.commits >= goal and current.settings == manifest.settings)
                ):
                    return
                is_due = (
                    time.monotonic() - rested >= self._interval
                    and time.time() - (current.published if current else 0) >= self._interval
                )
                if goal is not None or (
                    manifest.commits and not manifest.is_fresh and (is_due or manifest.backlog > _LONG_BACKLOG)
                ):
                    self._refresh()
                    memory.release_freed()
                    rested = time.monotonic()
            except Exception as error:
                metrics.REFRESH_FAILURES.inc()
                if goal is not None:
                    self._failure = error
                    return
                log.error(
                    "the refresh failed, and the last version is still served: %s",
                    error,
                    exc_info=not isinstance(error, TmrwError),
                )
                self._wake.wait(min(5.0, self._interval))
                rested = time.monotonic()

    def _refresh(self) -> None:
        with lease.leased(self._model, self._name) as is_mine:
            if not is_mine:
                return
            manifest = self._model.manifest()

            def before_stage(stage: str) -> None:
                if self._goal is not None:
                    if manifest.commits < self._goal:
                        raise Superseded("the last refresh will cover more")
                    log.info("last refresh: %s", stage)

            try:
                refresh_once(self._model, manifest, refresh.Stopwatch(before_stage))
            except MissingBlob:
                if manifest.blobs() <= self._model.manifest().blobs():
                    raise
            except Superseded:
                pass
            self._wake.set()
