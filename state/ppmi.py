"""Positive pointwise mutual information between words and their positional contexts."""

import numpy as np
from scipy.sparse import csr_array, hstack

from state.counts import Counts

POSITIONS = (-2, -1, 1, 2)
CONTEXT_WORDS = 20_000
CONTEXT_SMOOTHING = 0.75  # Levy, Goldberg and Dagan 2015: it damps the PMI of rare contexts.


def context_counts(counts: Counts) -> csr_array:
    """Words by contexts. With n context words, column p * n + c is word c at `POSITIONS[p]`.

    The words must be commonest first, since the first n serve as contexts.
    """
    n = min(CONTEXT_WORDS, len(counts.keys))
    before = [table[:n].T.tocsr() for table in (counts.far, counts.near)]
    after = [table[:, :n] for table in (counts.near, counts.far)]
    return hstack(before + after, format="csr", dtype=np.float32)


def ppmi(contexts: csr_array) -> csr_array:
    """max(0, log P(context | word) / P(context)), from `context_counts`."""
    background = contexts.sum(axis=0, dtype=np.float64) ** CONTEXT_SMOOTHING
    background = (background / max(background.sum(), 1.0)).astype(np.float32)
    matrix = contexts.copy()
    matrix.data /= np.repeat(contexts.sum(axis=1), np.diff(contexts.indptr))
    matrix.data /= background[matrix.indices]
    np.log(np.maximum(matrix.data, 1, out=matrix.data), out=matrix.data)
    matrix.eliminate_zeros()
    return matrix
