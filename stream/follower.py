"""How servers and relays follow a model: with logs and metrics, and rereading their word files on SIGHUP."""

import logging
import signal
from typing import Any

from normalizer import Normalizer, following
from normalizer.word_files import read_phrases, read_pins, read_words
from state.errors import TmrwError
from state.model import Model
from state.snapshot import Snapshot
from state.storage.manifest import Version
from stream import memory, metrics
from stream.settings import NormalizeOptions

log = logging.getLogger(__name__)


class Builder:
    """Makes normalizers with a command's options."""

    def __init__(self, normalizing: NormalizeOptions, alternatives: int = 0) -> None:
        self._normalizing, self._alternatives = normalizing, alternatives
        self.read_files()

    def read_files(self) -> None:
        given = self._normalizing
        self._words: dict[str, Any] = {
            "never_write": read_words(given.never_write) if given.never_write else None,
            "protect": read_phrases(given.protect) if given.protect else (),
            "pin": read_pins(given.pin) if given.pin else {},
        }

    def __call__(self, snapshot: Snapshot) -> Normalizer:
        threshold, kinds = self._normalizing.threshold, self._normalizing.kinds
        return Normalizer(snapshot, threshold=threshold, kinds=kinds, alternatives=self._alternatives, **self._words)


class Follower(following.Follower[Normalizer]):
    def __init__(self, model: Model, build: Builder) -> None:
        super().__init__(model, build)
        self._builder = build
        self._is_outdated = False

    def reread_on_hangup(self) -> None:
        """Call it from the main thread."""
        if hasattr(signal, "SIGHUP"):
            signal.signal(signal.SIGHUP, self._outdate)

    def _outdate(self, *_: object) -> None:
        self._is_outdated = True

    def _is_served(self, version: Version) -> bool:
        return super()._is_served(version) and not self._is_outdated

    def _read_files(self) -> None:
        try:
            self._builder.read_files()
        except (TmrwError, OSError) as error:
            log.warning("the word files stay as they were: %s", error)
        else:
            log.info("the word files were read again")

    def _load(self) -> None:
        if self._is_outdated:
            self._is_outdated = False
            self._read_files()
        super()._load()
        memory.release_freed()
        log.info("serving version %d", self.current().version)

    def _note_failure(self, error: Exception, is_news: bool) -> None:
        metrics.LOAD_FAILURES.inc()
        super()._note_failure(error, is_news)
