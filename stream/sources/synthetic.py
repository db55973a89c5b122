"""A synthetic stream for the demo: word salad drawn from the starter's pair counts, in which slang is invented.

The learner is told nothing about the inventions. It has to find them from how they are used.
"""

import logging
import time

import numpy as np
from scipy.sparse import csr_array

from normalizer import english, never_write
from state.model import Model
from state.tokenizer import EDGE, PLACEHOLDERS
from stream.posts import Batch
from stream.sources.base import WAIT, OneWay, Positions, Source

log = logging.getLogger(__name__)

INVENTIONS = (
    *(("zoomoro", "tomorrow"), ("blorf", "because"), ("peepz0rs", "people"), ("snerk", "really")),
    *(("wumbo", "weekend"), ("florp", "think"), ("grobble", "friends"), ("yaznik", "never")),
    *(("kribble", "money"), ("thwomp", "before"), ("glimmo", "happy"), ("nurble", "music")),
)
_SECONDS_EACH = 25
_POSTS_PER_SECOND = 400
_SLANG_SHARE = 0.05
_MAX_SIDE = 9  # Words on each side of a post's seed.
_SPELLED = dict(
    zip(PLACEHOLDERS, ("@someone", "https://example.com", "someone@example.com", "123456", "..."), strict=True)
)


class _Walk:
    """Draws each word's neighbour on one side, in proportion to the counts."""

    def __init__(self, table: csr_array, edge: int) -> None:
        self._table, self._edge, self._bounds = table, edge, np.append(0, table.data.cumsum())

    def from_words(self, words: np.ndarray, random: np.random.Generator) -> np.ndarray:
        steps = []
        for _ in range(_MAX_SIDE):
            low, high = self._bounds[self._table.indptr[words]], self._bounds[self._table.indptr[words + 1]]
            cells = np.searchsorted(self._bounds, low + random.random(len(words)) * (high - low), "right") - 1
            goes_on = (words != self._edge) & (high > low)
            words = np.where(goes_on, self._table.indices[np.minimum(cells, self._table.nnz - 1)], self._edge)
            steps.append(words)
        return np.array(steps).T


class SyntheticSource(Source):
    name = "a synthetic stream"
    is_endless = True

    def __init__(self) -> None:
        self._one_way, self._random = OneWay(), np.random.default_rng()
        self._started, self._posts, self._invented = 0.0, 0, 0

    def seek(self, positions: Positions) -> None:
        self._one_way.seek(positions)
        self._starter = Model(english.STARTER).snapshot()
        counts, edge = self._starter.counts, self._starter.id_of(EDGE)
        self._left, self._right = _Walk(counts.near.T.tocsr(), edge), _Walk(counts.near, edge)
        self._spellings = np.array(
            ["" if w == EDGE or w in never_write.built_in() else _SPELLED.get(w, w) for w in counts.words], object
        )
        self._started = self._started or time.monotonic()

    def read(self) -> Batch | None:
        time.sleep(WAIT)
        elapsed = time.monotonic() - self._started
        if self._invented <= min(elapsed // _SECONDS_EACH, len(INVENTIONS) - 1):
            log.info('synthetic stream: people begin to write "%s" for "%s"', *INVENTIONS[self._invented])
            self._invented += 1
        count = max(1, min(_POSTS_PER_SECOND, int(elapsed * _POSTS_PER_SECOND) - self._posts))
        self._posts += count
        counts, (slang, standard) = self._starter.counts, INVENTIONS[self._invented - 1]
        is_slang = self._random.random(count) < _SLANG_SHARE
        seeds = self._random.choice(len(counts.keys), count, p=counts.frequency / counts.frequency.sum())
        seeds[is_slang] = self._starter.id_of(standard)
        sides = (
            self._left.from_words(seeds, self._random)[:, ::-1],
            seeds[:, None],
            self._right.from_words(seeds, self._random),
        )
        posts = self._spellings[np.hstack(sides)]
        posts[is_slang, _MAX_SIDE] = slang
        batch = Batch([" ".join(filter(None, words)) for words in posts])
        for origin, text in enumerate(batch.records):
            batch.add(origin, text)
        return self._one_way.mark(batch)
