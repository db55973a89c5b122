"""The threads that train one set of word vectors.

They update most rows without locks (Hogwild!, Niu et al. 2011). The cores would contend for the rows of the commonest
words, so each worker thread trains its own replica of those and merges it after each batch. The calling thread goes on
reading meanwhile, and trains a batch itself when no worker is free.
"""

import threading
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from itertools import count

import numpy as np

from state.jit.simd import DIMENSIONS, aligned_zeros, copy_rows
from state.settings import MAX_THREADS
from state.word2vec import kernels, merging
from state.word2vec.merging import Curvature

_HOT_ROWS = 3000
_MIN_WORKER_BATCH = 8000  # In centre words. A smaller batch takes less time to train than the hot rows take to copy.


@dataclass(frozen=True)
class HotRows:
    """The rows of the commonest words, of which each worker has a replica."""

    rows: np.ndarray
    places: np.ndarray  # For every row of the model, its index in `rows`, or -1.
    rate_sums: np.ndarray  # The expected sum of learning rates that each row gets for one centre word.
    curvature: Curvature

    @classmethod
    def of(cls, frequency: np.ndarray, total: float, capacity: int, curvature: Curvature) -> HotRows:
        rows = np.argpartition(-frequency, min(_HOT_ROWS, len(frequency)) - 1)[:_HOT_ROWS].astype(np.int32)
        places = np.full(capacity, -1, np.int16)
        places[rows] = np.arange(len(rows))
        shares = (frequency[rows] / max(total, 1)).astype(np.float32)
        return cls(rows, places, merging.rate_sums(shares, frequency[rows], total), curvature)


class Trainers:
    def __init__(self, capacity: int) -> None:
        self._all_rows = aligned_zeros(capacity + MAX_THREADS * 2 * _HOT_ROWS, 2, DIMENSIONS)
        self.weights, self.rates = self._all_rows[:capacity], np.zeros(len(self._all_rows), np.float32)
        self._pool: ThreadPoolExecutor | None = None
        self._jobs: list[Future[None]] = []
        self._worker, self._first_rows = threading.local(), count(capacity, 2 * _HOT_ROWS)

    def train(self, plan: kernels.Plan, is_cbow: bool, tree: kernels.Tree, hot: HotRows, threads: int) -> None:
        """With more than one thread, the weights are final only after `finish`."""
        while self._jobs and self._jobs[0].done():
            self._jobs.pop(0).result()
        if len(self._jobs) >= 2 * (threads - 1) or len(plan[0]) < _MIN_WORKER_BATCH:
            return kernels.train(self._all_rows, self.rates, *plan, is_cbow, tree)
        self._pool = self._pool or ThreadPoolExecutor(threads - 1)
        self._jobs.append(self._pool.submit(self._train_in_worker, plan, is_cbow, tree, hot, threads - 1))

    def finish(self) -> None:
        while self._jobs:
            self._jobs.pop(0).result()

    def _train_in_worker(
        self, plan: kernels.Plan, is_cbow: bool, tree: kernels.Tree, hot: HotRows, others: int
    ) -> None:
        if len(tree[0]):  # A word's path is found by its row, so it must keep that row.
            return kernels.train(self._all_rows, self.rates, *plan, is_cbow, tree)
        if not hasattr(self._worker, "first"):
            self._worker.first = next(self._first_rows)
        own, base = self._worker.first + np.arange(2 * len(hot.rows), dtype=np.int32).reshape(2, -1)
        copy_rows(self._all_rows, hot.rows, self._all_rows, base)
        copy_rows(self._all_rows, base, self._all_rows, own)
        self.rates[own] = self.rates[hot.rows]
        kernels.redirect(plan[0], hot.places, own[0])
        kernels.train(self._all_rows, self.rates, *plan, is_cbow, tree)
        bases, trained = (self._all_rows[rows[0] : rows[-1] + 1] for rows in (base, own))
        rate_sums = hot.rate_sums * np.float32(len(plan[0]))
        merging.merge(self._all_rows, hot.rows, bases, trained, others * rate_sums, rate_sums, hot.curvature)
