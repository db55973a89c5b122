"""One process's copy of the online skip-gram model: which words have vectors, and how copies stay in step."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np

from state import skipgram
from state.archive import Arrays
from state.errors import TmrwError
from state.huffman import HuffmanTree
from state.keys import KeyIndex
from state.simd import DIMENSIONS, aligned_zeros
from state.tokenizer import Tokens

MIN_COUNT = 3  # A word gets a vector in the batch that brings its count to this.
MAX_VECTORS = 300_000
HALF_LIFE = 100_000_000  # Tokens. Counts fade, so dead words are the first to be evicted.
MAX_THREADS = 64
_HOT_ROWS = 1500
_WAITING_PER_VECTOR = 3
_NOISE_TABLE_SIZE = 1 << 21
_CHUNK = 2048  # Rows converted at a time, to keep temporary arrays in the cache.


class Embeddings:
    """Holds at most `capacity` vectors. The rarest words make way for new ones."""

    def __init__(self, capacity: int = MAX_VECTORS, seed: int = 0) -> None:
        self._capacity = capacity
        self._all_rows = aligned_zeros(capacity + MAX_THREADS * _HOT_ROWS, 2, DIMENSIONS)
        self.weights = self._all_rows[:capacity]
        self._shared = aligned_zeros(capacity, 2, DIMENSIONS)  # The rows as other learners last saw them.
        self._changed = np.zeros(capacity, bool)
        self._random = np.random.default_rng(seed)
        # Every word lately seen has an id. Those with vectors also have a row.
        self._index = KeyIndex()
        self._frequency = np.zeros(0)
        self._unshared = np.zeros(0)  # The part of each frequency that other learners have not been told.
        self._row_of = np.zeros(0, np.int32)
        self._id_of = np.zeros(0, np.int32)
        self._tree: HuffmanTree | None = None
        self._noise = np.zeros(0, np.int32)
        self._tokens = self._tokens_at_noise = 0.0

    def learn(self, tokens: Tokens, threads: int = 1, is_cbow: bool = False, is_hierarchical: bool = False) -> None:
        ids = self._observe(tokens.keys, 1.0)
        np.add.at(self._unshared, ids, 1.0)
        self._admit(ids, tokens.keys, self._frequency[ids] >= MIN_COUNT)
        if not len(self._id_of):
            return
        rows, frequency = self._row_of[ids], self._frequency[self._id_of]
        noise, rates = self._noise_table(frequency), skipgram.learning_rates(frequency)

        tree = self._huffman_tree(frequency, len(ids)) if is_hierarchical else skipgram.NO_TREE
        hot_rows = 0 if is_hierarchical or threads == 1 else min(_HOT_ROWS, len(frequency))
        if is_cbow:
            rates *= skipgram.CBOW_BOOST
        elif is_hierarchical:
            rates *= skipgram.HIERARCHICAL_DAMPING

        # Threads share most rows without locks (Hogwild). Cores would fight over the commonest words' rows, so
        # each thread but the first trains its own copy of those, and the copies are merged after the batch.
        hot = np.argpartition(-frequency, hot_rows - 1)[:hot_rows].astype(np.int32) if hot_rows else rows[:0]
        copies = [
            self._capacity + (thread - 1) * _HOT_ROWS + np.arange(len(hot), dtype=np.int32)
            for thread in range(1, threads)
        ]
        before, all_rates = self.weights[hot], np.empty(len(self._all_rows), np.float32)
        all_rates[: len(rates)] = rates
        for copy in copies:
            self._all_rows[copy], all_rates[copy] = before, rates[hot]
        cuts = np.linspace(0, len(tokens.offsets) - 1, threads + 1).astype(int)
        seeds = self._random.integers(1 << 62, size=threads).tolist()

        def train(thread: int) -> None:
            offsets = tokens.offsets[cuts[thread] : cuts[thread + 1] + 1]
            share = rows[offsets[0] : offsets[-1]]
            targets, windows = skipgram.plan(share, offsets - offsets[0], frequency, self._tokens, noise, seeds[thread])
            own_rows = np.arange(len(frequency), dtype=np.int32)
            if thread:
                own_rows[hot] = copies[thread - 1]
            skipgram.redirect(targets, own_rows, self._changed)
            skipgram.train(self._all_rows, all_rates, targets, windows, is_cbow, tree)

        with ThreadPoolExecutor(threads) as pool:
            others = pool.map(train, range(1, threads))
            train(0)
            list(others)
        for copy in copies:
            skipgram.merge(
                self._all_rows, before.copy(), hot, np.arange(len(hot), dtype=np.int32), self._all_rows[copy]
            )

    def vectors(self, keys: np.ndarray, side: int = skipgram.INPUT) -> np.ndarray:
        """The vectors of these words, with zeros for those that have none."""
        rows = np.append(self._row_of, -1)[self._index.find(keys)]
        vectors = self.weights[rows, side]
        vectors[rows < 0] = 0
        return vectors

    def changes(self) -> Arrays:
        """The words read and the rows trained since `mark_shared`."""
        return self._export(self._unshared, np.flatnonzero(self._changed))

    def mark_shared(self) -> None:
        np.copyto(self._shared, self.weights, where=self._changed[:, None, None])
        self._changed[:], self._unshared[:] = False, 0

    def absorb(self, changes: Arrays) -> None:
        """Take in another learner's `changes`, keeping this one's own progress."""
        self._observe(changes["counted"], changes["frequency"].astype(np.float64))
        keys = changes["keys"]
        ids = self._observe(keys, 0.0)
        self._admit(ids, keys, np.ones(len(ids), bool))
        rows = self._row_of[ids]
        held = np.flatnonzero(rows >= 0)
        for start in range(0, len(held), _CHUNK):
            chunk = held[start : start + _CHUNK]
            skipgram.merge(
                self.weights, self._shared, rows[chunk], rows[chunk], changes["weights"][chunk].astype(np.float32)
            )

    def checkpoint(self) -> Arrays:
        return self._export(self._frequency, np.arange(len(self._id_of)))

    def restore(self, checkpoint: Arrays) -> None:
        self._frequency = self._unshared.copy()
        self._tokens = self._frequency.sum()
        self.absorb(checkpoint)

    def _export(self, frequency: np.ndarray, rows: np.ndarray) -> Arrays:
        weights = np.empty((len(rows), 2, DIMENSIONS), np.float16)
        for start in range(0, len(rows), _CHUNK):
            weights[start : start + _CHUNK] = self.weights[rows[start : start + _CHUNK]]
        if not np.isfinite(weights).all():
            raise TmrwError("the vectors are not finite, so they were not saved: start again from the last commit")
        keys, counted = self._index.keys(), np.flatnonzero(frequency)
        counts = {"counted": keys[counted], "frequency": frequency[counted].astype(np.float32)}
        return {"keys": keys[self._id_of[rows]], "weights": weights, **counts}

    def _observe(self, keys: np.ndarray, amounts: np.ndarray | float) -> np.ndarray:
        if self._index.size > (1 + _WAITING_PER_VECTOR) * self._capacity:
            self._forget_waiting_words()
        ids = self._index.add(keys)
        if self._index.size > len(self._frequency):
            self._frequency = np.pad(self._frequency, (0, self._index.size))
            self._unshared = np.pad(self._unshared, (0, self._index.size))
            self._row_of = np.pad(self._row_of, (0, self._index.size), constant_values=-1)
        np.add.at(self._frequency, ids, amounts)
        self._tokens += np.broadcast_to(amounts, ids.shape).sum()
        while self._tokens > 2 * HALF_LIFE:
            self._frequency /= 2
            self._tokens /= 2
        return ids

    def _forget_waiting_words(self) -> None:
        waiting = np.flatnonzero(self._row_of[: self._index.size] < 0)
        waiting = waiting[np.argsort(self._frequency[waiting], kind="stable")]
        kept: np.ndarray = np.append(self._id_of, waiting[len(waiting) // 2 :])
        self._index = KeyIndex(self._index.keys()[kept])
        self._frequency, self._unshared, self._row_of = self._frequency[kept], self._unshared[kept], self._row_of[kept]
        self._id_of = np.arange(len(self._id_of), dtype=np.int32)

    def _admit(self, ids: np.ndarray, keys: np.ndarray, eligible: np.ndarray) -> None:
        places = np.flatnonzero(eligible & (self._row_of[ids] < 0))
        newcomers, first = np.unique(ids[places], return_index=True)
        rows = np.arange(len(self._id_of), min(self._capacity, len(self._id_of) + len(newcomers)), dtype=np.int32)
        if shortfall := len(newcomers) - len(rows):
            evicted = np.argsort(self._frequency[self._id_of], kind="stable")[: min(shortfall, len(self._id_of) // 10)]
            self._frequency[self._id_of[evicted]] = 0
            self._row_of[self._id_of[evicted]] = -1
            rows = np.append(rows, evicted).astype(np.int32)
        chosen = np.argsort(-self._frequency[newcomers], kind="stable")[: len(rows)]
        self._id_of = np.pad(self._id_of, (0, len(newcomers) - shortfall))
        self._id_of[rows], self._row_of[newcomers[chosen]] = newcomers[chosen], rows
        skipgram.initialize(self.weights, rows, keys[places[first[chosen]]])
        self._shared[rows] = self.weights[rows]

    def _huffman_tree(self, frequency: np.ndarray, tokens: int) -> skipgram.Tree:
        self._tree = tree = self._tree or HuffmanTree(self._capacity)
        tree.update(frequency, tokens)
        return tree.nodes, tree.paths, tree.depths

    def _noise_table(self, frequency: np.ndarray) -> np.ndarray:
        """Rows, repeated in proportion to count ** 0.75. Made anew when the counts have moved by a twentieth."""
        if abs(self._tokens - self._tokens_at_noise) > self._tokens / 20:
            shares = np.cumsum(frequency**0.75)
            bounds = np.rint(shares * (min(_NOISE_TABLE_SIZE, 64 * len(shares)) / shares[-1])).astype(np.int64)
            self._noise = np.repeat(np.arange(len(shares), dtype=np.int32), np.diff(bounds, prepend=0))
            self._tokens_at_noise = self._tokens
        return self._noise
