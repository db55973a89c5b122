"""The commit point. Counts, vector rows and the source positions that they cover enter a model in one swap.

The swap happens only if the stored positions are still those where the reading began. So a crash loses nothing,
because unsaved posts are read again, and a replay or a zombie counts nothing twice.
"""

import time
from collections import Counter, defaultdict
from collections.abc import Mapping

import numpy as np

from state.counts import Tally
from state.embeddings import Embeddings
from state.errors import Superseded
from state.manifest import Manifest, Slice
from state.model import Model
from state.tokenizer import Tokens
from state.topics import Bags
from state.window import fill_times

_MERGE_ATTEMPTS = 4


class _Behind(Exception):
    """Another learner committed rows that this one has not merged."""


class Pending:
    """What one learner has read since `base`, the manifest at its last commit."""

    def __init__(self, base: Manifest) -> None:
        self.base = base
        self._merged = base.commits  # The commits whose rows the learner's vectors include.
        self.posts = self.tokens = 0
        self.skipped: Counter[str] = Counter()
        self.moves: dict[str, tuple[str | None, str]] = {}  # Each partition's position before and after.
        self._tallies: defaultdict[int, Tally] = defaultdict(Tally)
        self._bags: list[Bags] = []
        self._delay = base.delay

    def following(self, base: Manifest) -> "Pending":
        following = Pending(base)
        following._merged = self._merged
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
        with model.change() as change:
            slices = []
            for start, tally in self._tallies.items():
                counts = tally.counts()
                blob = change.stage("slice", counts.to_arrays())
                slices.append(Slice(start, tally.posts, len(counts.keys), counts.cells, blob))
            bags = [change.stage("bags", Bags.joined(self._bags).to_arrays())] if self._bags else []
            attempts = _MERGE_ATTEMPTS
            while True:
                attempts -= 1
                self._merge_others(model, embeddings)
                rows = change.stage("rows", embeddings.changes()) if self.posts else None
                try:
                    # Among many learners, losing one round of another's vector updates beats never committing.
                    manifest = change.apply(lambda manifest: self._enter(manifest, slices, bags, rows, attempts > 0))  # noqa: B023
                except _Behind:
                    continue
                embeddings.mark_shared()
                self._merged = manifest.commits
                return

    def _merge_others(self, model: Model, embeddings: Embeddings) -> None:
        def catch_up(manifest: Manifest) -> None:
            model.catch_up(embeddings, self._merged, manifest)
            self._merged = manifest.commits

        model.consistently(catch_up)

    def _enter(
        self, manifest: Manifest, slices: list[Slice], bags: list[str], rows: str | None, must_be_level: bool
    ) -> None:
        stored = {partition: manifest.positions.get(partition) for partition in self.moves}
        if all(stored[partition] == after for partition, (_, after) in self.moves.items()):
            return  # An earlier try went through, and only its answer was lost.
        if any(stored[partition] != before for partition, (before, _) in self.moves.items()):
            raise Superseded("the model's saved positions have changed")
        if must_be_level and manifest.commits != self._merged:
            raise _Behind
        manifest.positions.update({partition: after for partition, (_, after) in self.moves.items()})
        manifest.posts += self.posts
        manifest.tokens += self.tokens
        manifest.skipped = dict(Counter(manifest.skipped) + self.skipped)
        manifest.delay = self._delay
        manifest.slices += slices
        manifest.bags += bags if manifest.settings.lsa else []
        manifest.expire()
        if rows:
            manifest.log.append(rows)
            manifest.commits += 1
