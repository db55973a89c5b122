"""The commit point. Counts, vector rows and the source positions that they cover enter a model in one swap.

The swap happens only if the stored positions are still those where the reading began. So a crash loses nothing,
because unsaved posts are read again, and a replay or a zombie counts nothing twice.
"""

import time
from collections import Counter, defaultdict
from collections.abc import Mapping
from contextlib import suppress
from functools import partial

import numpy as np

from state import archive
from state.counting.counts import Tally
from state.counting.phrase_sampler import PhraseSampler
from state.errors import Superseded
from state.forgetting import Forgotten
from state.model import Change, Model
from state.spaces.lsa import Bags
from state.storage.manifest import Manifest, Slice
from state.text.tokenizer import Tokens
from state.window import fill_times
from state.word2vec.online import Embeddings

_MERGE_ATTEMPTS = 3
_MAX_LOG = 100  # Commits, however small.
_CHECKPOINT = "checkpoint"


class _StaleVectors(Exception):
    """Another learner committed rows that this one has not merged."""


class _NewlyForgotten(Exception):
    """Words were forgotten since this commit was staged."""


class Pending:
    """What one learner has read since `base`, the manifest at its last commit."""

    def __init__(self, base: Manifest, sampler: PhraseSampler | None = None) -> None:
        self.base, self._sampler = base, sampler
        self._merged = base.commits  # The commits whose rows the learner's vectors include.
        self.posts = self.tokens = self.capped_tokens = 0
        self.skipped: Counter[str] = Counter()
        self.moves: dict[str, tuple[str | None, str]] = {}  # Each partition's position before and after.
        self._tallies: defaultdict[int, Tally] = defaultdict(partial(Tally, sampler))
        self._bags: list[Bags] = []
        self._delay, self._forgotten = base.delay, Forgotten()

    def following(self, base: Manifest) -> Pending:
        following = Pending(base, self._sampler)
        following._merged, following._forgotten = self._merged, self._forgotten
        return following

    def advance(self, moves: Mapping[str, tuple[str | None, str]]) -> None:
        for partition, (before, after) in moves.items():
            self.moves[partition] = (self.moves.get(partition, (before,))[0], after)

    def add(self, tokens: Tokens, times: np.ndarray) -> None:
        """Count each post in its bucket. `times` holds seconds since 1970, or NaN."""
        window = self.base.settings.window
        if window.unit == "posts":
            moments = self.base.posts + self.posts + np.arange(len(times))
        else:
            moments, self._delay = fill_times(times, time.time(), self._delay)
        starts = window.bucket_starts(moments)
        arriving = dict(zip(*(column.tolist() for column in np.unique(starts, return_counts=True)), strict=True))
        held = self.base.posts_by_start()
        held.update(arriving)
        held.update({start: tally.posts for start, tally in self._tallies.items()})
        horizon = window.horizon(held)
        for start in [start for start in self._tallies if start <= horizon]:
            del self._tallies[start]
        for start in arriving:
            if start > horizon:
                self._tallies[start].add(tokens if len(arriving) == 1 else tokens.of_posts(starts == start))
        if self.base.settings.lsa:
            self._bags.append(Bags.of(tokens, starts))
        self.posts += len(times)
        self.tokens += len(tokens.keys)

    def commit(self, model: Model, embeddings: Embeddings) -> None:
        """Raises Superseded if a position has moved. After any other error it is safe to call again."""
        if not self.moves:
            return self._merge_others(model, embeddings)
        if self._is_committed(model.manifest()):
            embeddings.mark_shared()
            self._merged += bool(self.posts)
            return
        while True:
            try:
                return self._stage_and_swap(model, embeddings)
            except _NewlyForgotten:
                self._forgotten = model.consistently(partial(Forgotten.read, model))

    def _stage_and_swap(self, model: Model, embeddings: Embeddings) -> None:
        forgotten = self._forgotten
        with model.change() as change:
            slices = []
            for start, tally in self._tallies.items():
                counts = forgotten.out_of_counts(tally.counts())
                blob = change.stage("slice", counts.to_arrays())
                slices.append(Slice(start, tally.posts, len(counts.keys), counts.cells, blob))
            bags = (
                [change.stage("bags", forgotten.out_of_bags(Bags.joined(self._bags)).to_arrays())] if self._bags else []
            )
            # Among many learners, losing one round of another's vector updates beats never committing.
            for must_be_current in (*[True] * _MERGE_ATTEMPTS, False):
                self._merge_others(model, embeddings)
                rows = self._stage_rows(change, embeddings, must_be_current) if self.posts else None
                with suppress(_StaleVectors):
                    self._merged = change.apply(partial(self._apply, slices, bags, rows, must_be_current)).commits
                    return embeddings.mark_shared(rows is not None and rows.startswith(_CHECKPOINT))

    def _stage_rows(self, change: Change, embeddings: Embeddings, is_current: bool) -> str:
        """A learner that has merged every commit may replace the log with a checkpoint, which keeps the store small."""
        is_checkpoint = is_current and (
            embeddings.is_checkpoint_due(len(self.base.learners)) or len(self.base.log) >= _MAX_LOG
        )
        rows = self._forgotten.out_of_vector_rows(embeddings.checkpoint() if is_checkpoint else embeddings.changes())
        return change.stage(_CHECKPOINT if is_checkpoint else "rows", archive.pack(rows, archive.UNCOMPRESSED))

    def _merge_others(self, model: Model, embeddings: Embeddings) -> None:
        def catch_up(manifest: Manifest) -> None:
            model.catch_up(embeddings, self._merged, manifest)
            self._merged = manifest.commits

        model.consistently(catch_up)

    def _is_committed(self, manifest: Manifest) -> bool:
        """Whether an earlier try went through, and only its answer was lost."""
        return all(manifest.positions.get(partition) == after for partition, (_, after) in self.moves.items())

    def _apply(
        self, slices: list[Slice], bags: list[str], rows: str | None, must_be_current: bool, manifest: Manifest
    ) -> None:
        if self._is_committed(manifest):
            return
        if any(manifest.positions.get(partition) != before for partition, (before, _) in self.moves.items()):
            raise Superseded("the model's saved positions have changed")
        if manifest.forgotten != self._forgotten.blob:
            raise _NewlyForgotten
        if must_be_current and manifest.commits != self._merged:
            raise _StaleVectors
        manifest.positions.update({partition: after for partition, (_, after) in self.moves.items()})
        manifest.posts += self.posts
        manifest.tokens += self.tokens
        manifest.skipped = dict(Counter(manifest.skipped) + self.skipped)
        manifest.delay = self._delay
        manifest.slices += slices
        manifest.bags += bags if manifest.settings.lsa else []
        manifest.expire()
        if rows:
            if rows.startswith(_CHECKPOINT):
                manifest.checkpoint, manifest.log = rows, []
            else:
                manifest.log.append(rows)
            manifest.commits += 1
