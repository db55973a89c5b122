"""Counts of the phrases that an acronym may stand for, and of their neighbours."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.sparse import csr_array

from state import archive
from state.archive import Arrays
from state.counting.table import merged_keys, spread_starts
from state.text.keys import KeyIndex

MAX_WORDS = 6
CONTEXTS = 256  # A neighbour is known only by its key modulo this (feature hashing), so a row has a bounded size.


@dataclass(frozen=True)
class Phrases:
    """One row for each phrase, in order of key."""

    keys: np.ndarray
    words: np.ndarray  # (phrases, MAX_WORDS): the keys of its words, filled out with zeros.
    neighbours: csr_array  # (phrases, 2 * CONTEXTS): its uses by the token before it, and again by the token after.

    @classmethod
    def none(cls) -> Phrases:
        return cls(np.zeros(0, np.int64), np.zeros((0, MAX_WORDS), np.int64), csr_array((0, 2 * CONTEXTS), dtype=int))

    @cached_property
    def uses(self) -> np.ndarray:
        return self.neighbours.sum(axis=1) // 2

    def rows(self, chosen: np.ndarray) -> Phrases:
        """The phrases where the boolean array `chosen` is true."""
        return self if chosen.all() else Phrases(self.keys[chosen], self.words[chosen], self.neighbours[chosen])

    def made_of(self, keys: np.ndarray) -> Phrases:
        """The phrases that have no word but these."""
        if not len(self.keys):
            return self
        is_known = KeyIndex(np.append(keys, 0)).find(self.words.ravel()) >= 0
        return self.rows(np.asarray(is_known.reshape(self.words.shape).all(axis=1)))

    def within(self, cells: int) -> Phrases:
        """The phrases that fit in so many cells. Rare ones go first, and a long phrase is expected to be rarer."""
        if self.neighbours.nnz <= cells:
            return self
        order = np.argsort(-self.uses * 8.0 ** np.count_nonzero(self.words, axis=1), kind="stable")
        chosen = np.empty(len(order), bool)
        chosen[order] = np.diff(self.neighbours.indptr)[order].cumsum() <= cells
        return self.rows(chosen)

    def __add__(self, other: Phrases) -> Phrases:
        if not len(self.keys) or not len(other.keys):
            return self if len(self.keys) else other
        keys, mine, theirs = merged_keys(self.keys, other.keys)
        words = np.empty((len(keys), MAX_WORDS), np.int64)
        words[mine], words[theirs] = self.words, other.words
        return Phrases(keys, words, self._spread(mine, len(keys)) + other._spread(theirs, len(keys)))

    def _spread(self, rows: np.ndarray, size: int) -> csr_array:
        table = self.neighbours
        return csr_array((table.data, table.indices, spread_starts(table, rows, size)), shape=(size, 2 * CONTEXTS))

    def to_arrays(self) -> Arrays:
        return {"keys": self.keys, "words": self.words, **archive.from_table(self.neighbours)}

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> Phrases:
        if not arrays:
            return cls.none()
        return cls(arrays["keys"], arrays["words"], archive.to_table(arrays, width=2 * CONTEXTS))
