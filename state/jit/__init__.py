"""What every numba kernel shares: compiler settings, and SIMD operations on word vectors."""
