"""A sparse table of counts as kernels take it."""

import numpy as np
from scipy.sparse import csr_array

Table = tuple[np.ndarray, np.ndarray, np.ndarray]  # CSR starts, columns and counts.


def table_of(counts: csr_array) -> Table:
    return counts.indptr.astype(np.int32, copy=False), counts.indices.astype(np.int32, copy=False), counts.data
