"""A truncated SVD that tracks a changing sparse matrix.

A sliding window changes most cells a little, so a low-rank update does not apply. This uses subspace iteration (Halko,
Martinsson and Tropp 2011), started from the last result. It stops when a step adds almost nothing to the energy, which
is the sum of the squared singular values.
"""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array

from state.jit.kernel import kernel
from state.jit.simd import DIMENSIONS, add_scaled, aligned_zeros, load, prefetch, store, zero

_ENOUGH_GAIN = 0.001  # Iteration stops when one multiplication adds less than this share of the energy.
_MAX_STEPS = 30


@dataclass(frozen=True)
class Decomposition:
    vectors: np.ndarray  # (rows, DIMENSIONS): U * sqrt(S), rotated to match the last result.
    singular_values: np.ndarray  # Descending. Their squares sum to the energy kept.


def decompose(matrix: csr_array, start: np.ndarray | None = None) -> Decomposition:
    """`start` holds the last result's vectors, row for row, with zeros for new rows."""
    random = np.random.default_rng(0)
    tables = (matrix.T.tocsr(), matrix)
    block = aligned_zeros(matrix.shape[0], DIMENSIONS)
    if start is not None:
        block[:] = start
    if start is None or np.linalg.matrix_rank(block.T @ block, hermitian=True) < DIMENSIONS:
        block += random.random(block.shape, np.float32) - 0.5
    energies, axes = _principal_axes(block)
    for turn in range(2 * _MAX_STEPS):
        # Only the product is ever formed: making the block orthonormal is a small multiplication afterwards.
        earlier = energies.sum() if turn else 0.0
        block = _times(_multiply(tables[turn % 2], block), axes * _inverse(energies) ** 0.5)
        energies, axes = _principal_axes(block)
        if turn % 2 and energies.sum() - earlier <= _ENOUGH_GAIN * earlier:
            break
    to_vectors = axes * _inverse(energies) ** 0.25
    if start is None:
        to_vectors *= np.where(block.sum(axis=0) @ to_vectors < 0, -1, 1)
    else:
        to_vectors = to_vectors @ rotation(to_vectors.T @ (block.T @ start))
    return Decomposition(_times(block, to_vectors), np.sqrt(energies))


def rotation(covariance: np.ndarray) -> np.ndarray:
    """Given A.T @ B, the rotation that brings A closest to B (orthogonal Procrustes)."""
    left, _, right = np.linalg.svd(covariance)
    return left @ right


def _principal_axes(block: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    energies, axes = np.linalg.eigh((block.T @ block).astype(np.float64))
    return np.maximum(energies[::-1], 0), axes[:, ::-1]


def _inverse(energies: np.ndarray) -> np.ndarray:
    """The pseudo-inverse: directions that are lost in rounding, as in a matrix of lower rank, get zero."""
    return np.divide(1, energies, out=np.zeros_like(energies), where=energies > 1e-6 * energies[0])


def _times(block: np.ndarray, small: np.ndarray) -> np.ndarray:
    return np.matmul(block, small.astype(np.float32), out=aligned_zeros(*block.shape))


def _multiply(table: csr_array, block: np.ndarray) -> np.ndarray:
    product = aligned_zeros(table.shape[0], DIMENSIONS)
    _sparse_product(
        table.indptr.astype(np.int64), table.indices.astype(np.int32, copy=False), table.data, block, product
    )
    return product


@kernel
def _sparse_product(
    starts: np.ndarray, columns: np.ndarray, values: np.ndarray, block: np.ndarray, product: np.ndarray
) -> None:
    for row in range(len(starts) - 1):
        total = zero()
        for cell in range(starts[row], starts[row + 1]):
            prefetch(block, columns[min(cell + 8, len(columns) - 1)])
            total = add_scaled(total, values[cell], load(block, columns[cell]))
        store(product, row, total)
