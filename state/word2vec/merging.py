"""Merges two replicas of the word vectors that were trained separately from the same starting point.

Summing their updates overshoots along a direction in which both have already converged. Averaging them, as local SGD
does, wastes half of what each learned along the other directions. So along each direction the summed update is scaled
to what one replica would have made with the gradient steps of both. How soon a row converges depends on the curvature
of the loss, which is approximated by the covariance of the rows that it is multiplied with.
"""

from typing import NamedTuple

import numpy as np

from state.jit.kernel import kernel, step
from state.jit.simd import DIMENSIONS, add_scaled, dot, load, store, zero
from state.word2vec.kernels import INPUT, NEGATIVES, NOISE_POWER, WINDOW, keep_chance, learning_rate

_AXES = 8  # The directions of highest curvature are treated one by one. All the others share one value.
_POWER_STEPS = 8
_CURVATURE_SCALE = 1.5
_ROUNDING = 1e-6  # A squared update below this share of a row's squared length is only float16 rounding.


class Curvature(NamedTuple):
    axes: np.ndarray  # (2, _AXES, DIMENSIONS), for each side.
    values: np.ndarray  # (2, _AXES + 1). The last is the mean of all other directions.

    @classmethod
    def of(cls, sample: np.ndarray) -> Curvature:
        """Estimate it from a sample of rows that is drawn from the noise distribution."""
        # Hierarchical softmax has no output rows. Its nodes span what the inputs do.
        met = (sample[:, 1 - side] if sample[:, 1 - side].any() else sample[:, side] for side in range(2))
        axes, values = zip(*(_principal_axes(np.ascontiguousarray(rows)) for rows in met), strict=True)
        return cls(np.array(axes), np.array(values))


@kernel
def _principal_axes(rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The top eigenvectors and eigenvalues of the rows' second moment, by subspace iteration.

    This avoids BLAS, which would leave its threads spinning on the cores that training needs.
    """
    axes, values = np.zeros((_AXES, DIMENSIONS), np.float32), np.zeros(_AXES + 1, np.float32)
    for k in range(_AXES):
        axes[k, k] = 1
    for _ in range(_POWER_STEPS):
        for k in range(_AXES):
            product = zero()
            for row in range(len(rows)):
                product = add_scaled(product, dot(load(rows, row), load(axes, k)) / len(rows), load(rows, row))
            for earlier in range(2 * k):  # Twice over, because rounding leaves a little of each.
                product = add_scaled(product, -dot(product, load(axes, earlier % k)), load(axes, earlier % k))
            values[k] = np.sqrt(dot(product, product))
            store(axes, k, add_scaled(zero(), 1 / (values[k] + 1e-12), product))
    rest = 0.0
    for row in range(len(rows)):
        rest += dot(load(rows, row), load(rows, row)) / len(rows)
    for k in range(_AXES):
        rest -= values[k]
    values[_AXES] = max(0.0, rest) / (DIMENSIONS - _AXES)
    return axes, values


@kernel
def rate_sums(uses: np.ndarray, frequency: np.ndarray, total: float) -> np.ndarray:
    """For each row and side, the sum of the learning rates of the steps that these uses led to."""
    result, centres, noise = np.empty((len(uses), 2), np.float32), 0.0, 1e-9
    for i in range(len(uses)):
        centres += uses[i] * keep_chance(frequency[i], total)
        noise += frequency[i] ** NOISE_POWER
    for i in range(len(uses)):
        kept, rate = uses[i] * keep_chance(frequency[i], total), learning_rate(frequency[i])
        result[i, INPUT] = rate * kept * (WINDOW + 1)
        result[i, 1 - INPUT] = rate * (kept + NEGATIVES * centres * frequency[i] ** NOISE_POWER / noise)
    return result


@step
def _update_scale(mine: float, theirs: float, curvature: float) -> float:
    """The factor for the sum of two updates, given each replica's sum of learning rates.

    A row is taken to go x / (1 + x) of the way to its optimum, where x is the curvature times that sum.
    """
    a, b = _CURVATURE_SCALE * curvature * mine + 1e-9, _CURVATURE_SCALE * curvature * theirs
    return (a + b) / (1 + a + b) / (a / (1 + a) + b / (1 + b))


@kernel
def merge(
    weights: np.ndarray,
    rows: np.ndarray,
    bases: np.ndarray,
    theirs: np.ndarray,
    my_rate_sums: np.ndarray,
    their_rate_sums: np.ndarray,
    curvature: Curvature,
) -> None:
    """Merge the other replica's updates into `weights[rows]`. The other arrays have an entry for each of `rows`."""
    for i in range(len(rows)):
        for side in range(2):
            base = load(bases, 2 * i + side)
            their_update = add_scaled(load(theirs, 2 * i + side), -1, base)
            if dot(their_update, their_update) <= _ROUNDING * dot(base, base):
                continue
            both = add_scaled(add_scaled(their_update, 1, load(weights, 2 * rows[i] + side)), -1, base)
            mine, other = my_rate_sums[i, side], their_rate_sums[i, side]
            usual = _update_scale(mine, other, curvature.values[side, _AXES])
            move = add_scaled(zero(), usual, both)
            for k in range(_AXES):
                axis = load(curvature.axes, side * _AXES + k)
                extra = _update_scale(mine, other, curvature.values[side, k]) - usual
                move = add_scaled(move, extra * dot(both, axis), axis)
            store(weights, 2 * rows[i] + side, add_scaled(base, 1, move))
