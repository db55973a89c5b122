"""Brown clustering (Brown et al. 1992): classes that keep the most mutual information between adjacent words.

The exchange algorithm finds the classes, starting from those of the last refresh. Brown's greedy merges then
join them into a tree.
"""

from collections import defaultdict
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.sparse import csr_array

from state import archive
from state.archive import Arrays
from state.brown import exchange, tree
from state.brown.entropy import class_pairs, mutual_information
from state.counting.counts import Counts
from state.counting.table import Table, table_of

__all__ = ["Clusters", "class_pairs", "cluster", "follow", "mutual_information"]

_MAX_SWEEPS = 8
_ENOUGH_BITS = 0.004  # Sweeps stop when one gains less mutual information than this.
_MAX_AGE = 0.25  # The tree is rebuilt once this share of the posts is newer than it.
_STEP = 0.1  # A word is placed again when the log of its uses per post crosses a multiple of this.


@dataclass(frozen=True)
class Clusters:
    classes: np.ndarray  # Each word's class.
    paths: list[str]  # Each class's bit string.
    age: float = 0.0  # The share of the posts that are newer than the tree.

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

    def to_arrays(self) -> Arrays:
        return {"classes": self.classes, "paths": archive.from_lines(self.paths), "age": np.array([self.age])}

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> Clusters:
        return cls(arrays["classes"], archive.to_lines(arrays["paths"]), float(np.sum(arrays.get("age", 0))))


def cluster(bigrams: csr_array, size: int, start: np.ndarray | None = None) -> Clusters:
    """Cluster words, given commonest first. `start` holds earlier classes, with -1 for new words."""
    size = min(size, bigrams.shape[0])
    classes = _seeded(np.full(bigrams.shape[0], -1) if start is None else start, size)
    pairs, (after, before) = class_pairs(bigrams, classes, size + 1), _neighbours(bigrams)
    for _ in range(_MAX_SWEEPS):
        earlier = mutual_information(pairs)
        exchange.sweep(after, before, np.arange(len(classes)), classes, pairs)
        if mutual_information(pairs) - earlier < _ENOUGH_BITS:
            break
    return Clusters(classes, tree.bit_strings(tree.merges(pairs[:size, :size].copy()), size))


def follow(counts: Counts, size: int, earlier_counts: Counts, earlier: Clusters, new_posts: int) -> Clusters:
    """Carry clusters over to new counts.

    While little has changed, the tree stays, so that paths keep their meaning, and only the words whose counts have
    moved are placed again.
    """
    ids = earlier_counts.index.find(counts.keys)
    start, old = (np.append(values, -1)[ids] for values in (earlier.classes, earlier_counts.frequency))
    posts, old_posts = counts.posts + 1, earlier_counts.posts + 1
    age = earlier.age + max(new_posts, abs(posts - old_posts)) / posts
    if age > _MAX_AGE or size != len(earlier.paths) or len(np.unique(start[ids >= 0])) < size:
        return cluster(counts.near, size, start)
    classes = _seeded(start, size)
    # Rates are compared on a fixed scale, so that many small changes add up as one large one does.
    now, then = (
        np.log(np.maximum(uses, 0.5) / total) // _STEP for uses, total in ((counts.frequency, posts), (old, old_posts))
    )
    moved = np.flatnonzero((now != then) | (ids < 0))
    exchange.sweep(*_neighbours(counts.near), moved, classes, class_pairs(counts.near, classes, size + 1))
    return Clusters(classes, earlier.paths, age)


def _neighbours(bigrams: csr_array) -> tuple[Table, Table]:
    return table_of(bigrams), table_of(bigrams.T.tocsr())


def _seeded(start: np.ndarray, size: int) -> np.ndarray:
    """The initial classes. Words with no class are put in an extra one, numbered `size`.

    Each empty class is seeded with the commonest word that is not already the commonest of another class.
    """
    classes = np.where((start < 0) | (start >= size), size, start).astype(np.int32)
    used, leaders = np.unique(classes, return_index=True)
    empty = np.setdiff1d(np.arange(size), used)
    classes[np.setdiff1d(np.arange(len(classes)), leaders[used < size])[: len(empty)]] = empty
    return classes
