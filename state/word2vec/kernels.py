"""The kernels of skip-gram and CBOW, with negative sampling or hierarchical softmax (Mikolov et al. 2013).

`weights[row, INPUT]` is a word's vector and `weights[row, OUTPUT]` its vector as a prediction target.
"""

from typing import Any

import numpy as np

from state.jit.kernel import kernel, step
from state.jit.simd import DIMENSIONS, add_scaled, dot, load, prefetch, store, zero
from state.word2vec.huffman import MAX_DEPTH

INPUT, OUTPUT = 0, 1
WINDOW = 5
NEGATIVES = 5
SUBSAMPLING = 1e-3
NOISE_POWER = 0.75

# A word's rate falls with its own count, not with the corpus's length, and the floor keeps old words adapting.
FIRST_RATE = 0.1
RATE_SCALE = 100.0
RATE_FLOOR = 0.005
NODE_RATE = 0.04  # For a tree's deep nodes. Those near the root, which every word passes, learn more slowly.
CBOW_BOOST = 2.0  # CBOW takes one step where skip-gram takes several.
HIERARCHICAL_DAMPING = 0.7  # A path has more nodes than a centre has negatives.

Plan = tuple[np.ndarray, np.ndarray]
Tree = tuple[np.ndarray, np.ndarray, np.ndarray]  # A HuffmanTree's nodes, paths and depths.
NO_TREE = (np.zeros((0, DIMENSIONS), np.float32), np.zeros((0, MAX_DEPTH), np.int32), np.zeros(0, np.int32))
_LABEL, _RATE, _ERROR = range(3)

_SIGMOID_RANGE, _SIGMOID_STEPS = 8, 128
_SIGMOID = (1 / (1 + np.exp(-np.linspace(-8, 8, 2 * _SIGMOID_RANGE * _SIGMOID_STEPS + 1)))).astype(np.float32)


@step
def _sigmoid(score: float) -> float:
    place = score * np.float32(_SIGMOID_STEPS) + np.float32(_SIGMOID_RANGE * _SIGMOID_STEPS + 0.5)
    return _SIGMOID[np.uint32(min(np.float32(len(_SIGMOID) - 1), max(np.float32(0), place)))]


@step
def _random_below(seed: int, draw: int, limit: int) -> int:
    """SplitMix64's output for this position in the seed's sequence."""
    bits = np.uint64(seed) + np.uint64(draw) * np.uint64(0x9E3779B97F4A7C15)
    bits = (bits ^ bits >> np.uint64(30)) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ bits >> np.uint64(27)) * np.uint64(0x94D049BB133111EB)
    return int(np.int64(bits >> np.uint64(32)) * limit >> 32)


@step
def learning_rate(frequency: float) -> float:
    return max(RATE_FLOOR, FIRST_RATE / np.sqrt(np.float32(1 + frequency / RATE_SCALE)))


@step
def keep_chance(frequency: float, total: float) -> Any:
    """The probability that a use survives the subsampling of frequent words."""
    rarity = np.float32(SUBSAMPLING * total + 1e-9) / np.float32(frequency + 1e-9)
    return min(np.float32(1), np.sqrt(rarity) + rarity)


@kernel
def set_rates(ids: np.ndarray, words: np.ndarray, boost: float, rates: np.ndarray) -> None:
    """Set the learning rates of the rows that belong to these ids of a `Vocabulary`."""
    for word in ids:
        if words[word].row >= 0:
            rates[words[word].row] = boost * learning_rate(words[word].frequency)


@kernel
def initialize(weights: np.ndarray, rows: np.ndarray, keys: np.ndarray) -> None:
    """A word's first vector depends on its key alone, so separate learners start it at the same place."""
    for i in range(len(rows)):
        for axis in range(DIMENSIONS):
            weights[rows[i], INPUT, axis] = (_random_below(keys[i], axis, 1 << 16) / (1 << 15) - 1) / DIMENSIONS
            weights[rows[i], OUTPUT, axis] = 0


@kernel
def noise_table(frequency: np.ndarray, bits: int) -> np.ndarray:
    """word2vec's unigram table: 2 ** bits indices into `frequency`, in proportion to the noise distribution.

    They are interleaved, so that reading the table in order draws well-mixed negatives.
    """
    table, weights, total = np.empty(1 << bits, np.int32), np.empty(len(frequency), np.float32), 0.0
    for place in range(len(frequency)):
        weights[place] = np.float32(frequency[place] + 1e-9) ** np.float32(NOISE_POWER)
        total += weights[place]
    stride, filled, due = int(0.618034 * len(table)) | 1, 0, 0.5
    for place in range(len(frequency)):
        due += weights[place] * len(table) / total
        while filled < (min(len(table), int(due)) if place + 1 < len(frequency) else len(table)):
            table[filled * stride & (len(table) - 1)] = place
            filled += 1
    return table


@kernel
def plan(ids: np.ndarray, offsets: np.ndarray, words: np.ndarray, total: float, noise: np.ndarray, seed: int) -> Plan:
    """Make every random choice for a batch, so that training can fetch rows before it needs them.

    `ids` and `words` are a `Vocabulary`'s.
    Returns, for each token that survives subsampling, its row followed by its negatives, and its window's span.
    """
    most, kept = offsets[-1] - offsets[0], 0
    targets, windows = np.empty((most, 1 + NEGATIVES), np.int32), np.empty((most, 2), np.int32)
    for post in range(len(offsets) - 1):
        first = kept
        for token in range(offsets[post], offsets[post + 1]):
            word = words[ids[token]]
            is_kept = _random_below(seed, 8 * token + 7, 1 << 24) < keep_chance(word.frequency, total) * (1 << 24)
            targets[kept, 0] = word.row
            kept += is_kept & (word.row >= 0)
        for centre in range(first, kept):
            reach = 1 + _random_below(seed, 8 * centre, WINDOW)
            windows[centre, 0], windows[centre, 1] = max(first, centre - reach), min(kept, centre + reach + 1)
    draw = _random_below(seed, -1, len(noise))
    for centre in range(kept):
        for negative in range(1, 1 + NEGATIVES):
            targets[centre, negative] = noise[(draw + NEGATIVES * centre + negative) & (len(noise) - 1)]
    return targets[:kept], windows[:kept]


@kernel
def mark(targets: np.ndarray, changed: np.ndarray) -> None:
    """Mark the rows that a plan will change."""
    for row in targets.ravel():
        if not changed[np.uint32(row)]:  # Writing only once keeps these flags in every core's cache.
            changed[np.uint32(row)] = True


@kernel
def redirect(targets: np.ndarray, places: np.ndarray, first: int) -> None:
    """Point a plan at a thread's own copies, which begin at row `first`, of the rows that have a place there."""
    rows = targets.ravel()
    for i in range(len(rows)):
        place = places[np.uint32(rows[i])]
        rows[i] = rows[i] if place < 0 else first + place


@step
def _descend(vector: Any, outputs: np.ndarray, places: np.ndarray, examples: np.ndarray, count: int) -> Any:
    """Take one SGD step of logistic regression for each output row, and return the gradient for `vector`.

    `examples` holds each row's label and learning rate, and has room for its error.
    """
    for k in range(count):
        examples[_ERROR, k] = examples[_LABEL, k] - _sigmoid(dot(vector, load(outputs, places[k])))
    gradient = zero()
    for k in range(count):
        output = load(outputs, places[k])
        gradient = add_scaled(gradient, examples[_ERROR, k], output)
        store(outputs, places[k], add_scaled(output, examples[_ERROR, k] * examples[_RATE, k], vector))
    return gradient


@kernel
def train(
    weights: np.ndarray, rates: np.ndarray, targets: np.ndarray, windows: np.ndarray, is_cbow: bool, tree: Tree
) -> None:
    """Predict each centre from each word of its window or, in CBOW, from their mean.

    With an empty `tree`, the centre is told from its negatives, which the whole window shares. Otherwise it is
    found by hierarchical softmax. As in word2vec, CBOW gives each word the mean's whole gradient.
    """
    nodes, paths, depths = tree
    outputs = nodes if len(nodes) else weights.reshape(-1, DIMENSIONS)
    places, examples = np.empty(MAX_DEPTH, np.uint32), np.empty((3, MAX_DEPTH), np.float32)
    last = len(targets) - 1
    for centre in range(len(targets)):
        word, following, count = targets[centre, 0], targets[min(centre + 1, last)], 0
        prefetch(weights, 2 * targets[min(centre + WINDOW + 1, last), 0] + INPUT)
        if len(nodes):
            count = depths[word]
            for k in range(count):
                places[k], examples[_LABEL, k] = paths[word, k] >> 1, paths[word, k] & 1
                examples[_RATE, k] = min(NODE_RATE, RATE_FLOOR * (1 + k / 2))
            for k in range(max(0, depths[following[0]] - 5), depths[following[0]]):
                prefetch(nodes, paths[following[0], k] >> 1)
        else:
            for k in range(1 + NEGATIVES):
                prefetch(weights, 2 * following[k] + OUTPUT)
                places[count] = 2 * targets[centre, k] + OUTPUT
                examples[_LABEL, count], examples[_RATE, count] = k == 0, rates[targets[centre, k]]
                count += k == 0 or targets[centre, k] != word
        start, end = windows[centre, 0], windows[centre, 1]
        gradient = zero()
        if is_cbow and end - start > 1:
            mean = zero()
            for context in range(start, end):
                share = np.float32(context != centre) / np.float32(end - start - 1)
                mean = add_scaled(mean, share, load(weights, 2 * targets[context, 0] + INPUT))
            gradient = _descend(mean, outputs, places, examples, count)
        for context in range(start, end):
            if context != centre:
                row = targets[context, 0]
                vector = load(weights, 2 * row + INPUT)
                if not is_cbow:
                    gradient = _descend(vector, outputs, places, examples, count)
                store(weights, 2 * row + INPUT, add_scaled(vector, rates[row], gradient))
