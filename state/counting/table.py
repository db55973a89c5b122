"""A sparse table of counts as kernels take it."""

import numpy as np
from scipy.sparse import csr_array

Table = tuple[np.ndarray, np.ndarray, np.ndarray]  # CSR starts, columns and counts.


def table_of(counts: csr_array) -> Table:
    cells = counts.data.astype(narrowest(counts.data), copy=False)
    return counts.indptr.astype(np.int32, copy=False), counts.indices.astype(np.int32, copy=False), cells


def narrowest(counts: np.ndarray) -> type:
    return np.int32 if counts.max(initial=0) < 1 << 31 else np.int64
