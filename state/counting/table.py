"""A sparse table of counts as kernels take it."""

import numpy as np
from scipy.sparse import csr_array

Table = tuple[np.ndarray, np.ndarray, np.ndarray]  # CSR starts, columns and counts.


def table_of(counts: csr_array) -> Table:
    cells = counts.data.astype(narrowest(counts.data), copy=False)
    return counts.indptr.astype(np.int32, copy=False), counts.indices.astype(np.int32, copy=False), cells


def narrowest(counts: np.ndarray) -> type:
    return np.int32 if counts.max(initial=0) < 1 << 31 else np.int64


def merged_keys(left: np.ndarray, right: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The union of two sorted arrays of keys, and the places in it of each array's keys."""
    keys = np.sort(np.concatenate([left, right]), kind="stable")
    keys = keys[np.diff(keys, prepend=keys[:1] - 1) != 0]
    return keys, np.searchsorted(keys, left).astype(np.int32), np.searchsorted(keys, right).astype(np.int32)


def spread_starts(table: csr_array, rows: np.ndarray, size: int) -> np.ndarray:
    """The CSR starts of a table whose rows are moved, in order, to these places among `size`."""
    lengths = np.zeros(size + 1, np.int32)
    lengths[rows + 1] = np.diff(table.indptr)
    return lengths.cumsum(dtype=np.int32)
