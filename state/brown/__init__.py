"""Brown clustering (Brown et al. 1992): classes that keep the most mutual information between adjacent words.

Exchange sweeps find the classes, starting from the last ones. Brown's greedy merges then join them into a tree.
"""

from collections import defaultdict
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.sparse import csr_array

from state.brown import exchange, tree
from state.brown.entropy import class_pairs, mutual_information

__all__ = ["Clusters", "class_pairs", "cluster", "mutual_information"]

_MAX_SWEEPS = 8
_ENOUGH_BITS = 0.004  # A sweep that gains less is the last.


@dataclass(frozen=True)
class Clusters:
    classes: np.ndarray  # Each word's class.
    paths: list[str]  # Each class's bit string.

    @cached_property
    def kinship(self) -> np.ndarray:
        """For classes a and b, the share of a's path that b's path has too."""
        shared = np.zeros((len(self.paths), len(self.paths)), np.float32)
        below = defaultdict(list)
        for index, path in enumerate(self.paths):
            for bits in range(1, len(path) + 1):
                below[path[:bits]].append(index)
        for classes in below.values():
            shared[np.ix_(classes, classes)] += 1
        return shared / shared.diagonal()[:, None]


def cluster(bigrams: csr_array, size: int, start: np.ndarray | None = None) -> Clusters:
    """Cluster words, given commonest first. `start` holds earlier classes, with -1 for new words."""
    size = min(size, bigrams.shape[0])
    classes = _seeded(np.full(bigrams.shape[0], -1) if start is None else start, size)
    pairs = class_pairs(bigrams, classes, size + 1)
    tables = (bigrams, bigrams.T.tocsr())
    after, before = (
        (table.indptr.astype(np.int32), table.indices.astype(np.int32, copy=False), table.data) for table in tables
    )
    for _ in range(_MAX_SWEEPS):
        earlier = mutual_information(pairs)
        exchange.sweep(after, before, classes, pairs)
        if mutual_information(pairs) - earlier < _ENOUGH_BITS:
            break
    return Clusters(classes, tree.bit_strings(tree.merges(pairs[:size, :size].copy()), size))


def _seeded(start: np.ndarray, size: int) -> np.ndarray:
    """Words with no class wait in class `size`. Each empty class gets the commonest word that leads no other."""
    classes = np.where((start < 0) | (start >= size), size, start).astype(np.int32)
    used, leaders = np.unique(classes, return_index=True)
    empty = np.setdiff1d(np.arange(size), used)
    classes[np.setdiff1d(np.arange(len(classes)), leaders[used < size])[: len(empty)]] = empty
    return classes
