"""Keeps a normalizer on a model's latest version. Serving never waits for the store."""

import logging
import threading
import time
from collections.abc import Callable

from normalizer import Normalizer
from state.errors import TmrwError
from state.model import Model
from state.snapshot import Snapshot
from state.storage.manifest import Manifest, Version
from stream import memory, metrics

log = logging.getLogger(__name__)

_POLL_SECONDS = 0.5


class Follower:
    """Read `normalizer` once for each request: it is swapped whole, so one answer never mixes versions."""

    def __init__(
        self, model: Model, build: Callable[[Snapshot], Normalizer], on_swap: Callable[[Normalizer], None] | None = None
    ) -> None:
        self.model, self._build, self._on_swap = model, build, on_swap
        self.normalizer: Normalizer | None = None
        self.manifest: Manifest | None = None
        self.problem: str | None = None  # Why the latest version is not the one served.
        self._damaged: Version | None = None
        self.has_tried = threading.Event()

    @property
    def version(self) -> Version | None:
        return self.normalizer.snapshot.version if self.normalizer else None

    def start(self) -> None:
        threading.Thread(target=self._follow, daemon=True).start()

    def load_now(self) -> None:
        """For a command that has nothing to do without a model."""
        self.normalizer = self._build(self.model.snapshot())

    def current(self) -> Normalizer:
        assert self.normalizer
        return self.normalizer

    def update(self) -> None:
        self.manifest = self.model.manifest()
        latest = self.manifest.current
        if latest is None or latest in (self.version, self._damaged):
            self.problem = self.problem if latest and latest == self._damaged else None
            return
        snapshot = self.model.snapshot()
        self._damaged = snapshot.version
        snapshot.verify()
        normalizer = self._build(snapshot)
        normalizer.warm_up()
        if self._on_swap:
            self._on_swap(normalizer)
        self.normalizer, self.problem, self._damaged = normalizer, None, None
        memory.release_freed()
        log.info("serving version %d", normalizer.version)

    def _follow(self) -> None:
        while True:
            try:
                self.update()
            except Exception as error:
                metrics.LOAD_FAILURES.inc()
                if str(error) != self.problem:
                    log.warning("%s", error, exc_info=not isinstance(error, TmrwError))
                self.problem = str(error)
            self.has_tried.set()
            time.sleep(_POLL_SECONDS)
