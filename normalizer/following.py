"""Keeps a normalizer on a model's latest version and decisions. Normalizing never waits for the store."""

import logging
import os
import threading
import time
import weakref
from collections.abc import Callable, Sequence
from itertools import count
from typing import Protocol, Self

from state.decisions import Decision, Log
from state.errors import TmrwError
from state.model import Model
from state.snapshot import Snapshot
from state.storage.manifest import Manifest, Version

log = logging.getLogger(__name__)

_POLL_SECONDS = 0.25
_POLLS_BEFORE_WARMING = 8
_MAX_RETRY_SECONDS = 30.0


class _Followed(Protocol):
    @property
    def snapshot(self) -> Snapshot: ...

    def with_decisions(self, decisions: Sequence[Decision], model: Model | None = None) -> Self: ...

    def warm_up(self) -> None: ...


class Follower[Followed: _Followed]:
    """Read `normalizer` once for each request: it is swapped whole, so one answer never mixes versions.

    One thread polls the manifest and applies decisions. Another loads each version, so that no decision waits for
    that. They end when the follower is no longer referred to.
    """

    def __init__(self, model: Model, build: Callable[[Snapshot], Followed]) -> None:
        self.model, self._build = model, build
        self.normalizer: Followed | None = None
        self.manifest: Manifest | None = None
        self.has_tried = threading.Event()
        self._problems: dict[str, str] = {}
        self._decisions: str | None = None  # The blob that `normalizer` obeys.
        self._swapping = threading.Lock()
        self._loader: threading.Thread | None = None
        self._failed: tuple[Version | None, float, float] = (None, 0, 0)  # With when to try again, and the last wait.
        self._process: int | None = None

    @property
    def version(self) -> Version | None:
        return self.normalizer.snapshot.version if self.normalizer else None

    @property
    def problem(self) -> str | None:
        """Why the latest version or decisions are not those served."""
        return self._problems.get("polling") or self._problems.get("loading")

    def start(self) -> None:
        self._process = os.getpid()
        threading.Thread(target=_poll_while_alive, args=(weakref.ref(self),), daemon=True).start()

    def load_now(self) -> None:
        """For a caller that has nothing to do without a model."""
        self._serve(self._build(self.model.snapshot()), is_warmed=False)

    def current(self) -> Followed:
        if self._process not in (None, os.getpid()):  # A fork keeps neither threads nor the holders of locks.
            self._swapping, self._loader = threading.Lock(), None
            self.start()
        assert self.normalizer
        return self.normalizer

    def update_decisions(self) -> None:
        """Obey the latest decisions from now on. Whoever has just made one need not wait for the next poll."""
        self.manifest = manifest = self.model.manifest()
        if self.normalizer and manifest.decisions != self._decisions:
            self._serve(None)

    def poll(self) -> None:
        if self._attempt("polling", self.update_decisions) and self.manifest and (latest := self.manifest.current):
            if self._loader and self._loader.is_alive():
                return
            if self._is_served(latest):
                self._problems.pop("loading", None)
            elif latest != self._failed[0] or time.monotonic() >= self._failed[1]:
                self._loader = threading.Thread(target=self._load_in_turn, args=(latest,), daemon=True)
                self._loader.start()
                return
        self.has_tried.set()

    def _is_served(self, version: Version) -> bool:
        return version == self.version

    def _load_in_turn(self, version: Version) -> None:
        if not self._attempt("loading", self._load):
            wait = min(2 * self._failed[2], _MAX_RETRY_SECONDS) if version == self._failed[0] else 1.0
            self._failed = (version, time.monotonic() + wait, wait)
        self.has_tried.set()

    def _load(self) -> None:
        snapshot = self.model.snapshot()
        snapshot.verify()
        normalizer = self._build(snapshot)
        normalizer.warm_up()
        self._serve(normalizer)

    def _serve(self, fresh: Followed | None, is_warmed: bool = True) -> None:
        """Swap in a new version, or else the one that is served, under the latest decisions."""
        with self._swapping:
            name, stored = self.model.consistently(lambda latest: (latest.decisions, Log.read(self.model, latest)))
            base = fresh or self.normalizer
            assert base
            normalizer = base.with_decisions(stored.in_force(), self.model)
            if is_warmed:
                normalizer.warm_up()
            self.normalizer, self._decisions = normalizer, name

    def _attempt(self, task: str, work: Callable[[], None]) -> bool:
        try:
            work()
        except Exception as error:
            self._note_failure(error, is_news=str(error) != self.problem)
            self._problems[task] = str(error)
            return False
        self._problems.pop(task, None)
        return True

    def _note_failure(self, error: Exception, is_news: bool) -> None:
        if is_news:
            log.warning("%s", str(error), exc_info=not isinstance(error, TmrwError))


def _poll_while_alive(reference: weakref.ref[Follower]) -> None:
    for polls in count():
        if not (follower := reference()):
            return
        if polls == _POLLS_BEFORE_WARMING and follower.normalizer:
            # It is here to stay, so its first decision should not have to wait for the compiler.
            follower._attempt("polling", follower.normalizer.warm_up)
        follower.poll()
        del follower
        time.sleep(_POLL_SECONDS)
