"""Dense word vectors as snapshots keep them: small integers, with one scale for each row."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from state.archive import Arrays
from state.errors import TmrwError
from state.jit.kernel import kernel

FULL_PRECISION = 32767


@dataclass(frozen=True)
class Vectors:
    codes: np.ndarray  # (words, dimensions) int16
    scales: np.ndarray

    @classmethod
    def of(cls, vectors: np.ndarray, levels: int = FULL_PRECISION) -> Vectors:
        scales = (np.maximum(vectors.max(axis=1), -vectors.min(axis=1)) / levels).astype(np.float32)
        if not np.isfinite(scales).all():
            raise TmrwError("the vectors are not finite, so they were not published")
        scaled = vectors / np.maximum(scales, 1e-30)[:, None]
        return cls(np.rint(scaled, out=scaled).astype(np.int16), scales)

    def __getitem__(self, ids: np.ndarray | slice | int) -> np.ndarray:
        return self.codes[ids] * self.scales[ids, None]

    @cached_property
    def inverse_norms(self) -> np.ndarray:
        """One over the length of each row of codes, or zero for a word with no vector."""
        norms = np.sqrt(np.einsum("ij,ij->i", self.codes, self.codes, dtype=np.float32))
        return np.divide(1, norms, out=np.zeros_like(norms), where=norms > 0)

    def unit(self, ids: np.ndarray | slice | int) -> np.ndarray:
        return self.codes[ids] * self.inverse_norms[ids, None]

    def cosines(self, word: int) -> np.ndarray:
        """The cosine of every word with this one."""
        return _dots(self.codes, self.unit(word)) * self.inverse_norms

    def pair_cosines(self, left: np.ndarray, right: np.ndarray) -> np.ndarray:
        return _pair_dots(self.codes, left, right) * self.inverse_norms[left] * self.inverse_norms[right]

    def to_arrays(self) -> Arrays:
        is_small = self.codes.max(initial=0) < 128 and self.codes.min(initial=0) >= -128
        return {"codes": self.codes.astype(np.int8) if is_small else self.codes, "scales": self.scales}

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> Vectors:
        return cls(arrays["codes"].astype(np.int16, copy=False), arrays["scales"])


@kernel
def _dots(codes: np.ndarray, vector: np.ndarray) -> np.ndarray:
    dots = np.empty(len(codes), np.float32)
    for row in range(len(codes)):
        total = np.float32(0)
        for axis in range(len(vector)):
            total += np.float32(codes[row, axis]) * vector[axis]
        dots[row] = total
    return dots


@kernel
def _pair_dots(codes: np.ndarray, left: np.ndarray, right: np.ndarray) -> np.ndarray:
    dots = np.empty(len(left), np.float32)
    for pair in range(len(left)):
        a, b, total = codes[left[pair]], codes[right[pair]], np.float32(0)
        for axis in range(len(a)):
            total += np.float32(a[axis]) * np.float32(b[axis])
        dots[pair] = total
    return dots
