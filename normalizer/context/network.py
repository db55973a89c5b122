"""The context network: a one-layer neural model of which word belongs in a gap, given four words on each side.

It sums a row for each neighbour by its position, and for three pairs of neighbours, and applies a ReLU. A word's score
is the dot product of the result with that word's row. Unlike the pair counts, it sees past the nearest two words.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from state import archive
from state.jit.kernel import step
from state.spaces.vectors import Vectors
from state.text.keys import KeyIndex

WIDTH = 64
REACH = 4
WORDS = 24_000  # The commonest, which have an output row. Id 0 stands for all others.
_KNOWN_AT = np.array([3000, 3000, 8000, 16_000, 16_000, 8000, 3000, 3000])  # Words with a row, at each position.
_FIRST_ROW = np.append(0, _KNOWN_AT.cumsum())
_PAIR_WORDS, _PAIR_ROWS = 4000, 1 << 16
INPUT_ROWS = int(_FIRST_ROW[-1]) + _PAIR_ROWS
ACTIVE_ROWS = 2 * REACH + 3
_LEVELS = 7


class Weights(NamedTuple):
    """The network as kernels take it, for one vocabulary."""

    ids: np.ndarray  # The network's id for each id of the vocabulary, with a last one for -1.
    inputs: np.ndarray
    input_scales: np.ndarray
    outputs: np.ndarray
    biases: np.ndarray


@dataclass(frozen=True)
class ContextNetwork:
    """It holds the keys of words, and no words. It stays packed, since each version stores it as it is."""

    blob: bytes

    @classmethod
    def of(cls, keys: np.ndarray, inputs: np.ndarray, outputs: np.ndarray, biases: np.ndarray) -> ContextNetwork:
        arrays = {"keys": keys, "biases": biases.astype(np.float16)}
        arrays |= archive.nest("inputs", Vectors.of(inputs, _LEVELS).to_arrays())
        arrays |= archive.nest("outputs", Vectors.of(outputs, 2 * _LEVELS).to_arrays())
        arrays |= {name: arrays[name].astype(np.float16) for name in ("inputs.scales", "outputs.scales")}
        return cls(archive.pack(arrays, level=19))

    @classmethod
    def untrained(cls) -> ContextNetwork:
        """It knows no word."""
        return cls.of(np.zeros(0, np.int64), np.zeros((1, WIDTH)), np.zeros((1, WIDTH)), np.zeros(1))

    def weights_for(self, vocabulary_keys: np.ndarray) -> Weights:
        arrays = archive.unpack(self.blob)
        return Weights(
            np.append(KeyIndex(arrays["keys"]).find(vocabulary_keys) + 1, 0).astype(np.int32),
            arrays["inputs.codes"],
            arrays["inputs.scales"].astype(np.float32),
            arrays["outputs.codes"] * arrays["outputs.scales"].astype(np.float32)[:, None],
            arrays["biases"].astype(np.float32),
        )


@step
def active_rows(around: np.ndarray, rows: np.ndarray) -> None:
    """The input rows for these ids of the network, which run from four words before the gap to four after it."""
    for place in range(2 * REACH):
        rows[place] = _FIRST_ROW[place] + (around[place] if around[place] < _KNOWN_AT[place] else 0)
    for pair in range(3):
        left, right = around[REACH - 2 + pair], around[REACH - 1 + pair]
        both = (pair * _PAIR_WORDS + left * (left < _PAIR_WORDS)) * _PAIR_WORDS + right * (right < _PAIR_WORDS)
        rows[2 * REACH + pair] = _FIRST_ROW[-1] + (np.int64(both) * 2654435761 >> 15 & (_PAIR_ROWS - 1))


@step
def read_gap(weights: Weights, around: np.ndarray, rows: np.ndarray, hidden: np.ndarray) -> None:
    """Fill `hidden` for the gap among these ids of the network. `rows` is scratch space."""
    active_rows(around, rows)
    for axis in range(WIDTH):
        hidden[axis] = 0
    for active in range(ACTIVE_ROWS if len(weights.biases) > 1 else 0):  # An untrained network has one row, of zeros.
        row, scale = weights.inputs[rows[active]], weights.input_scales[rows[active]]
        for axis in range(WIDTH):
            hidden[axis] += scale * np.float32(row[axis])
    for axis in range(WIDTH):
        hidden[axis] = max(hidden[axis], np.float32(0))


@step
def gap_lift(weights: Weights, hidden: np.ndarray, word: int) -> float:
    """An estimate of log P(word | context) / P(word), for an id of the network."""
    row, total = weights.outputs[word], weights.biases[word]
    for axis in range(WIDTH):
        total += hidden[axis] * row[axis]
    return total
