"""The objective of Brown clustering: the average mutual information of adjacent classes.

Up to constants, it is n log n summed over the counts of class pairs, less the same over their row and column totals.
"""

import numpy as np
from scipy.sparse import csr_array

from state.counting.table import table_of
from state.jit.kernel import kernel, step

_ROOT_HALF_BITS = int(np.float64(0.5**0.5).view(np.int64))
_LOG_2 = float(np.log(2))


@step
def n_log_n(n: float) -> float:
    """For whole n >= 0, to about 12 digits. Unlike a call to `log`, this vectorizes."""
    bits = np.float64(max(n, 1.0)).view(np.int64)
    exponent = (bits - _ROOT_HALF_BITS) >> 52
    mantissa = np.int64(bits - (exponent << 52)).view(np.float64)
    z = (mantissa - 1) / (mantissa + 1)
    s = z * z
    series = 2 + s * (2 / 3 + s * (2 / 5 + s * (2 / 7 + s * (2 / 9 + s * (2 / 11 + s * (2 / 13))))))
    return n * (np.int32(exponent) * _LOG_2 + z * series)


@step
def pooling_gain(a: float, b: float) -> float:
    """How much the sum of n log n grows when two counts become one."""
    return n_log_n(a + b) - n_log_n(a) - n_log_n(b)


def class_pairs(bigrams: csr_array, classes: np.ndarray, size: int) -> np.ndarray:
    """Word bigram counts summed by class, as a dense (size, size) array."""
    return _class_pairs(*table_of(bigrams), classes, size)


@kernel
def _class_pairs(
    starts: np.ndarray, columns: np.ndarray, counts: np.ndarray, classes: np.ndarray, size: int
) -> np.ndarray:
    pairs = np.zeros((size, size))
    for word in range(len(starts) - 1):
        for cell in range(starts[word], starts[word + 1]):
            pairs[classes[word], classes[columns[cell]]] += counts[cell]
    return pairs


@kernel
def _sum_n_log_n(counts: np.ndarray) -> float:
    total = 0.0
    for i in range(len(counts)):
        total += n_log_n(counts[i])
    return total


def mutual_information(pairs: np.ndarray) -> float:
    """Average mutual information of adjacent classes, in bits."""
    total = max(pairs.sum(), 1.0)
    nats = _sum_n_log_n(pairs.ravel()) - _sum_n_log_n(pairs.sum(0)) - _sum_n_log_n(pairs.sum(1))
    return float((nats / total + np.log(total)) / _LOG_2)
