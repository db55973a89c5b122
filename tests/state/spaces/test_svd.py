import numpy as np
import pytest
from scipy.sparse import csr_array

from state.errors import TmrwError
from state.spaces import svd
from state.spaces.vectors import Vectors


def matrix(seed=0):
    random = np.random.default_rng(seed)
    dense = random.normal(size=(900, 300)) * (1 + np.arange(300)) ** -0.5 @ random.normal(size=(300, 600))
    return np.maximum(dense, 0).astype(np.float32)


def test_it_keeps_the_energy_and_the_geometry_of_the_exact_svd():
    dense = matrix()
    left, values, _ = np.linalg.svd(dense, full_matrices=False)
    result = svd.decompose(csr_array(dense))
    assert 0.99 < (result.singular_values**2).sum() / (values[:128] ** 2).sum() <= 1.0001
    np.testing.assert_allclose(result.singular_values[:20], values[:20], rtol=1e-3)
    exact = left[:, :128] * values[:128] @ left[:, :128].T
    assert np.linalg.norm(result.vectors @ result.vectors.T - exact) < 0.15 * np.linalg.norm(exact)


def test_a_warm_start_follows_a_change_and_leaves_each_word_in_place():
    before = svd.decompose(csr_array(matrix()[:850])).vectors
    changed = matrix() + 0.05 * matrix(1)
    after = svd.decompose(csr_array(changed), np.pad(before, ((0, 50), (0, 0))))
    assert (after.singular_values**2).sum() > 0.99 * (np.linalg.svd(changed, compute_uv=False)[:128] ** 2).sum()
    cosines = (
        (before * after.vectors[:850]).sum(1)
        / np.linalg.norm(before, axis=1)
        / np.linalg.norm(after.vectors[:850], axis=1)
    )
    assert cosines.min() > 0.95 and after.vectors[850:].any(axis=1).all()


@pytest.mark.parametrize("dense", [np.zeros((3, 12)), np.eye(1, 4), matrix()[:9]])
def test_a_matrix_of_low_rank_is_decomposed_exactly(dense):
    result = svd.decompose(csr_array(dense.astype(np.float32)))
    np.testing.assert_allclose(result.singular_values[: len(dense)], np.linalg.svd(dense, compute_uv=False), rtol=1e-2)
    assert np.isfinite(result.vectors).all()


def test_stored_vectors_keep_their_cosines():
    dense = np.random.default_rng(0).normal(size=(50, 128)).astype(np.float32)
    unit, stored = dense / np.linalg.norm(dense, axis=1)[:, None], Vectors.from_arrays(Vectors.of(dense).to_arrays())
    np.testing.assert_allclose(stored.cosines(3), unit @ unit[3], atol=1e-4)
    with pytest.raises(TmrwError, match="not finite"):
        Vectors.of(dense * np.nan)
