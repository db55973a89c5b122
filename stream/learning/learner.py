"""The learner's loop, the same for every source: read, tokenize, filter, count, train, and commit."""

import logging
import secrets
import threading
import time
from collections import Counter
from collections.abc import Callable
from contextlib import ExitStack, suppress

import numpy as np

from normalizer.acronyms.features import ordinary_words
from state.commit import Pending
from state.counting.phrase_sampler import PhraseSampler
from state.errors import StoreUnavailable, Superseded, TmrwError
from state.model import Model
from state.storage.manifest import Heartbeat, Manifest
from state.text.tokenizer import tokenize
from state.word2vec.online import Embeddings
from stream import metrics
from stream.formats import times
from stream.learning import lease
from stream.learning.filters import Filters
from stream.posts import Batch, describe_skips
from stream.settings import LearnOptions
from stream.sources import Source
from stream.sources.base import OneWay

log = logging.getLogger(__name__)

_MAX_PENDING_TOKENS = 12_000_000
_FIRST_TOKENS, _SHARE_APART = 100_000, 2
_MAX_BACKLOG = 96  # Past this, learners wait for the refresher.
_TURN_SECONDS = 0.05  # Between tries for the turn.
_PATIENCE = 45.0  # Seconds that a job with an end waits for a store that is down.


class Learner:
    def __init__(self, model: Model, options: LearnOptions, stop: threading.Event) -> None:
        self._model, self._options, self._stop = model, options, stop
        self._name = secrets.token_hex(4)
        self._embeddings = Embeddings()
        self._pending = Pending(model.consistently(self._restore), PhraseSampler(ordinary_words()))
        self._filters = Filters(options, self._pending.base)
        self._committed_at = self.progressed_at = time.monotonic()
        self.posts = self._capped_tokens = 0
        self.skipped: Counter[str] = Counter()

    @property
    def manifest(self) -> Manifest:
        return self._pending.base

    def run(self, source: Source) -> None:
        """Until the source ends or `stop` is set. Everything read is committed by then."""
        log.info("learning from %s", source.name)
        source.seek(self._pending.base.positions)
        while True:
            batch = None if self._stop.is_set() else source.read()
            if batch:
                self._learn(batch, source)
            self.progressed_at = time.monotonic()
            is_due = self.progressed_at - self._committed_at >= self._options.commit_every
            is_urgent = not batch or batch.wants_save or batch.wants_seek or self._pending.tokens > self._token_limit()
            if not (is_due or is_urgent):
                continue
            with ExitStack() as turn:
                if not self._take_turn(turn, is_urgent):
                    continue
                is_saved = self._commit(source)
            if self._stop.is_set() or (is_saved and not batch):
                return
            if not is_saved or (batch and batch.wants_seek):
                source.seek(self._pending.base.positions)

    def leave(self) -> None:
        def sign_out(manifest: Manifest) -> None:
            manifest.learners.pop(self._name, None)
            if not manifest.learners:
                manifest.positions = {
                    key: at for key, at in manifest.positions.items() if not key.startswith(OneWay.PREFIX)
                }

        with suppress(TmrwError):  # Its heartbeat fades anyway.
            self._model.update(sign_out)

    def _token_limit(self) -> float:
        """Young vectors that train apart for long end up in different spaces, so young models are shared often."""
        base = self._pending.base
        may_have_company = self._model.store.shared and (len(base.learners) > 1 or base.tokens < _FIRST_TOKENS * 4)
        if base.prior or not may_have_company:
            return _MAX_PENDING_TOKENS
        return min(_MAX_PENDING_TOKENS, _FIRST_TOKENS + _SHARE_APART * base.tokens / max(1, len(base.learners)))

    def _take_turn(self, held: ExitStack, is_urgent: bool) -> bool:
        """Whether to commit now. A merge that another's commit overtakes must be done again, so large ones queue."""
        if len(self._pending.base.learners) < 2 or self._pending.tokens < _FIRST_TOKENS:
            return True
        with suppress(TmrwError):  # The commit will wait for the store, or report it.
            while not held.enter_context(lease.leased(self._model, self._name, "turn")):
                if not is_urgent or self._stop.wait(_TURN_SECONDS):
                    return is_urgent
                self.progressed_at = time.monotonic()
        return True

    def _restore(self, manifest: Manifest) -> Manifest:
        self._model.catch_up(self._embeddings, None, manifest)
        return manifest

    def _learn(self, batch: Batch, source: Source) -> None:
        pending = self._pending
        pending.advance(batch.moves)
        pending.skipped += batch.skipped()
        if not batch.texts:
            return
        read_time = times.seconds if source.can_be_mended else times.seconds_if_clear
        is_timed = pending.base.settings.window.unit == "seconds"
        moments = np.array(list(map(read_time, batch.times))) if is_timed else np.full(len(batch.texts), np.nan)
        tokens, fresh, capped = self._filters.apply(batch, tokenize(batch.texts), self._embeddings, source.is_endless)
        pending.skipped += Counter(repeat=len(fresh) - int(fresh.sum()))
        pending.capped_tokens += capped
        pending.add(tokens, moments[fresh])
        settings = pending.base.settings
        is_cbow, is_hierarchical = settings.architecture == "cbow", settings.objective == "hierarchical-softmax"
        self._embeddings.learn(tokens, self._options.threads, is_cbow, is_hierarchical)

    def _commit(self, source: Source) -> bool:
        """False if the stored positions had moved, so that what was read is void and must be read again."""
        pending, started = self._pending, time.monotonic()
        heartbeat = Heartbeat(
            time.time(), round(pending.posts / max(started - self._committed_at, 1e-3), 1), source.lag()
        )
        try:
            self._patiently(source, lambda: pending.commit(self._model, self._embeddings))
        except Superseded:
            log.warning("the saved positions have moved: reading %s again from them", source.name)
            self._filters = Filters(self._options, pending.base)  # Or the posts would now pass for repeats.
            is_saved = False
        else:
            is_saved = True
            self._report(pending, heartbeat, time.monotonic() - started)

        def beat(manifest: Manifest) -> None:
            manifest.learners = manifest.live_learners() | {self._name: heartbeat}

        manifest = self._patiently(source, lambda: self._model.update(beat))
        self._pending, self._committed_at = pending.following(manifest), time.monotonic()
        if is_saved:
            source.saved(manifest.positions)
        if manifest.backlog > _MAX_BACKLOG:
            log.warning("waiting for the refresher, which has fallen behind")
            self._stop.wait(self._options.commit_every)
        return is_saved

    def _patiently[Result](self, source: Source, write: Callable[[], Result]) -> Result:
        """Nothing more is read while the store is down, so nothing piles up."""
        started, delay = time.monotonic(), 0.25
        while True:
            try:
                return write()
            except StoreUnavailable as error:
                is_worth_waiting = source.is_endless or (
                    self._model.store.shared and time.monotonic() - started < _PATIENCE
                )
                if self._stop.is_set() or not is_worth_waiting:
                    raise
                log.warning("%s. Trying again.", error)
                self._stop.wait(delay)
                delay = min(2 * delay, 4.0)

    def _report(self, pending: Pending, heartbeat: Heartbeat, seconds: float) -> None:
        self.posts += pending.posts
        self._capped_tokens += pending.capped_tokens
        self.skipped += pending.skipped
        metrics.POSTS.inc(pending.posts)
        metrics.TOKENS.inc(pending.tokens)
        metrics.LAG.set(heartbeat.lag)
        for reason, count in pending.skipped.items():
            metrics.SKIPPED.labels(reason).inc(count)
        if pending.posts or pending.skipped:
            metrics.COMMIT_SECONDS.observe(seconds)
            behind = f", {heartbeat.lag:,} to go" if heartbeat.lag else ""
            capped = f"; {self._capped_tokens:,} uses of words were past their authors' cap (--author-cap)"
            log.info(
                "%s posts learned (%s a second%s)%s%s",
                f"{self.posts:,}",
                f"{heartbeat.posts_per_second:,.0f}",
                behind,
                describe_skips(self.skipped),
                capped if self._capped_tokens else "",
            )
