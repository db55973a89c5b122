"""Positive pointwise mutual information between words and positional contexts (Levy, Goldberg and Dagan 2015)."""

import numpy as np
from scipy.sparse import csr_array, hstack

from state.counting.counts import Counts
from state.settings import Weighting

POSITIONS = (-2, -1, 1, 2)
CONTEXT_WORDS = 20_000


def ppmi(counts: Counts, weighting: Weighting) -> csr_array:
    """Words by contexts: max(0, log P(context | word) / P(context) - log shift).

    With n context words, column p * n + c is word c at `POSITIONS[p]`. The words must be commonest first, since
    the first n serve as contexts.
    """
    matrix = _context_counts(counts, weighting)
    background = matrix.sum(axis=0, dtype=np.float64) ** weighting.context_smoothing
    background = (weighting.shift * background / max(background.sum(), 1e-9)).astype(np.float32)
    matrix.data /= np.repeat(matrix.sum(axis=1), np.diff(matrix.indptr))
    matrix.data /= background[matrix.indices]
    np.log(np.maximum(matrix.data, 1, out=matrix.data), out=matrix.data)
    matrix.eliminate_zeros()
    return matrix


def _context_counts(counts: Counts, weighting: Weighting) -> csr_array:
    n, blocks = min(CONTEXT_WORDS, len(counts.keys)), []
    for position in POSITIONS:
        table = counts.near if abs(position) == 1 else counts.far
        block = table[:, :n] if position > 0 else table[:n].T.tocsr()
        block.data = np.minimum(block.data, weighting.count_cap or np.inf, dtype=np.float32)
        if weighting.ramp:
            block.data /= abs(position)
        if weighting.ignore_commonest:
            block.data[block.indices < weighting.ignore_commonest] = 0
            block.eliminate_zeros()
        blocks.append(block)
    return hstack(blocks, format="csr")
