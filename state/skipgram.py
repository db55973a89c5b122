"""The kernels of skip-gram with negative sampling (Mikolov et al. 2013), for a stream with no end.

`weights[row, INPUT]` is a word's vector and `weights[row, OUTPUT]` its vector as a prediction target.
"""

import numpy as np

from state.kernel import kernel, step
from state.keys import mix
from state.simd import DIMENSIONS, add_scaled, dot, load, prefetch, store, zero

INPUT, OUTPUT = 0, 1
WINDOW = 5
NEGATIVES = 5
SUBSAMPLING = 1e-3

# A word's rate falls with its own count, not with the corpus's length, and the floor keeps old words adapting.
FIRST_RATE = 0.1
RATE_SCALE = 100.0
RATE_FLOOR = 0.005

_SIGMOID_RANGE, _SIGMOID_STEPS = 8, 128
_SIGMOID = (1 / (1 + np.exp(-np.linspace(-8, 8, 2 * _SIGMOID_RANGE * _SIGMOID_STEPS + 1)))).astype(np.float32)


@step
def _sigmoid(score: float) -> float:
    place = score * np.float32(_SIGMOID_STEPS) + np.float32(_SIGMOID_RANGE * _SIGMOID_STEPS + 0.5)
    return _SIGMOID[np.uint32(min(np.float32(len(_SIGMOID) - 1), max(np.float32(0), place)))]


@step
def _random_below(seed: int, draw: int, limit: int) -> int:
    return (mix(mix(seed ^ draw)) & 0xFFFFFFFF) * limit >> 32


@kernel
def learning_rates(frequency: np.ndarray) -> np.ndarray:
    rates = np.empty(len(frequency), np.float32)
    for row in range(len(frequency)):
        rates[row] = max(RATE_FLOOR, FIRST_RATE / np.sqrt(1 + frequency[row] / RATE_SCALE))
    return rates


@kernel
def initialize(weights: np.ndarray, rows: np.ndarray, keys: np.ndarray) -> None:
    """A word's first vector depends on its key alone, so separate learners start it at the same place."""
    for i in range(len(rows)):
        for axis in range(DIMENSIONS):
            weights[rows[i], INPUT, axis] = (_random_below(keys[i], axis, 1 << 16) / (1 << 15) - 1) / DIMENSIONS
            weights[rows[i], OUTPUT, axis] = 0


@kernel
def plan(
    rows: np.ndarray, offsets: np.ndarray, frequency: np.ndarray, total: float, noise: np.ndarray, seed: int
) -> tuple[np.ndarray, np.ndarray]:
    """Make every random choice for a batch, so that training can fetch rows before it needs them.

    Returns, for each token that survives subsampling, its row followed by its negatives, and its window's span.
    """
    targets, windows = np.empty((len(rows), 1 + NEGATIVES), np.int32), np.empty((len(rows), 2), np.int32)
    threshold, kept = SUBSAMPLING * total, 0
    for post in range(len(offsets) - 1):
        first = kept
        for token in range(offsets[post], offsets[post + 1]):
            if rows[token] >= 0:
                rarity = threshold / frequency[rows[token]]
                targets[kept, 0] = rows[token]
                kept += _random_below(seed, 8 * token + 7, 1 << 24) < (np.sqrt(rarity) + rarity) * (1 << 24)
        for centre in range(first, kept):
            reach = 1 + _random_below(seed, 8 * centre, WINDOW)
            windows[centre, 0], windows[centre, 1] = max(first, centre - reach), min(kept, centre + reach + 1)
    for centre in range(kept):
        for negative in range(1, 1 + NEGATIVES):
            targets[centre, negative] = noise[_random_below(seed, 8 * centre + negative, len(noise))]
    return targets[:kept], windows[:kept]


@kernel
def train(weights: np.ndarray, rates: np.ndarray, targets: np.ndarray, windows: np.ndarray) -> None:
    """One gradient step for each pair of a context word and a centre, whose negatives its whole window shares."""
    errors, target_rates = np.empty(1 + NEGATIVES, np.float32), np.empty(1 + NEGATIVES, np.float32)
    last = len(targets) - 1
    for centre in range(len(targets)):
        prefetch(weights, 2 * targets[min(centre + WINDOW + 1, last), 0] + INPUT)
        for k in range(1 + NEGATIVES):
            prefetch(weights, 2 * targets[min(centre + 1, last), k] + OUTPUT)
            target_rates[k] = rates[targets[centre, k]]
        for context in range(windows[centre, 0], windows[centre, 1]):
            if context == centre:
                continue
            row = targets[context, 0]
            vector, gradient = load(weights, 2 * row + INPUT), zero()
            for k in range(1 + NEGATIVES):
                score = dot(vector, load(weights, 2 * targets[centre, k] + OUTPUT))
                counts = k == 0 or targets[centre, k] != targets[centre, 0]
                errors[k] = np.float32(k == 0) - _sigmoid(score) if counts else np.float32(0)
            for k in range(1 + NEGATIVES):
                place = 2 * targets[centre, k] + OUTPUT
                target = load(weights, place)
                gradient = add_scaled(gradient, errors[k], target)
                store(weights, place, add_scaled(target, errors[k] * target_rates[k], vector))
            store(weights, 2 * row + INPUT, add_scaled(vector, rates[row], gradient))


@kernel
def merge(weights: np.ndarray, shared: np.ndarray, rows: np.ndarray, theirs: np.ndarray) -> None:
    """Rebase this learner's progress since `shared` on another learner's rows.

    Movement that both made is kept once: summing it would overshoot, more so with each added learner.
    """
    for i in range(len(rows)):
        for side in range(2):
            place = 2 * rows[i] + side
            base, their_row = load(shared, place), load(theirs, 2 * i + side)
            my_move, their_move = add_scaled(load(weights, place), -1, base), add_scaled(their_row, -1, base)
            overlap = min(1.0, max(0.0, dot(my_move, their_move) / (dot(their_move, their_move) + 1e-20)))
            store(weights, place, add_scaled(add_scaled(their_row, 1, my_move), -overlap, their_move))
            store(shared, place, their_row)
