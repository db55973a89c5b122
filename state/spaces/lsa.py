"""Latent semantic analysis (Deerwester et al. 1990): the SVD of a word-by-post matrix. Near words share a topic."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array

from state.archive import Arrays
from state.counting.counts import Counts
from state.spaces import svd
from state.text.keys import KeyIndex
from state.text.tokenizer import HASHTAG, WORD, Tokens

MAX_POSTS = 500_000  # The latest, within the window.


@dataclass(frozen=True)
class Bags:
    """Posts as bags of words, oldest first, with the order of each post's words forgotten."""

    keys: np.ndarray
    lengths: np.ndarray
    starts: np.ndarray  # Of each post's bucket in the window.

    @classmethod
    def of(cls, tokens: Tokens, starts: np.ndarray) -> Bags:
        kept = np.flatnonzero(np.isin(tokens.kinds, (WORD, HASHTAG)))
        posts, keys = tokens.offsets.searchsorted(kept, "right") - 1, tokens.keys[kept]
        return cls(keys[np.lexsort((keys, posts))], np.bincount(posts, minlength=len(starts)), starts)

    @classmethod
    def joined(cls, parts: Sequence[Bags], horizon: float = -np.inf) -> Bags:
        keys, lengths, starts = (
            np.concatenate([np.empty(0, np.int64), *(getattr(part, name) for part in parts)])
            for name in ("keys", "lengths", "starts")
        )
        is_kept = starts > horizon
        is_kept[:-MAX_POSTS] = False
        return cls(keys[np.repeat(is_kept, lengths)], lengths[is_kept], starts[is_kept])

    @property
    def posts(self) -> np.ndarray:
        """The post that each key belongs to."""
        return np.repeat(np.arange(len(self.lengths)), self.lengths)

    def to_arrays(self) -> Arrays:
        index = KeyIndex()
        ids = index.add(self.keys)
        return {"ids": ids, "keys": index.keys(), "lengths": self.lengths.astype(np.int32), "starts": self.starts}

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> Bags:
        return cls(arrays["keys"][arrays["ids"]], arrays["lengths"], arrays["starts"])

    def matrix(self, vocabulary: Counts) -> csr_array:
        """Words by posts: tf-idf, with each post scaled to unit length."""
        words, posts = vocabulary.index.find(self.keys), self.posts
        cells = (words[words >= 0], posts[words >= 0])
        table = csr_array(
            (np.ones(len(cells[0]), np.float32), cells), shape=(len(vocabulary.keys), max(1, len(self.lengths)))
        )
        spread = np.diff(table.indptr)
        table.data = np.log1p(table.data) * np.repeat(np.log((1 + table.shape[1]) / (spread + 0.5)), spread).astype(
            np.float32
        )
        table.data /= np.sqrt(np.bincount(table.indices, table.data**2))[table.indices]
        return table

    def vectors(self, vocabulary: Counts, start: np.ndarray | None) -> np.ndarray:
        return svd.decompose(self.matrix(vocabulary), start).vectors
