"""Trains the context network on plain posts, by negative sampling (Mikolov et al. 2013) with AdaGrad."""

from collections.abc import Sequence

import numpy as np

from normalizer.context.network import ACTIVE_ROWS, INPUT_ROWS, REACH, WIDTH, WORDS, ContextNetwork, active_rows
from state.counting.counts import Counts
from state.jit.kernel import kernel
from state.text.keys import KeyIndex, keys_of
from state.text.tokenizer import EDGE, MARKUP, tokenize
from state.word2vec.kernels import NOISE_POWER, noise_table

PASSES = 3
_NEGATIVES = 10
_RATE = 0.06
_SUBSAMPLING = 2e-3
_BATCH = 20_000


def train_network(posts: Sequence[str], vocabulary: Counts, passes: int = PASSES) -> ContextNetwork:
    """`vocabulary` has the commonest words first."""
    keys, frequency = vocabulary.keys[: WORDS - 1], vocabulary.frequency[: WORDS - 1].astype(float)
    frequency = np.append(1 + vocabulary.frequency[WORDS - 1 :].sum(), frequency)
    index, random = KeyIndex(keys), np.random.default_rng(0)
    edge = 1 + int(index.find(keys_of([EDGE]))[0])
    runs = [_run_of(posts[start : start + _BATCH], index, edge) for start in range(0, len(posts), _BATCH)]
    kept = np.minimum(1, np.sqrt(_SUBSAMPLING * frequency.sum() / frequency))
    kept[edge] = 0
    targets = frequency * kept
    noise = noise_table(targets, 22)
    inputs = random.normal(0.01, 0.02, (INPUT_ROWS, WIDTH)).astype(np.float32)
    outputs = np.zeros((len(kept), WIDTH + 1), np.float32)  # The last column is the bias.
    outputs[:, WIDTH] = -np.log(_NEGATIVES)
    squares = np.full(INPUT_ROWS, 0.05, np.float32), np.full(len(kept), 0.05, np.float32)
    order = np.concatenate([random.permutation(len(runs)) for _ in range(passes)])
    for done, number in enumerate(order.tolist()):
        run = runs[number].astype(np.int32)
        gaps = np.flatnonzero(random.random(len(run)) < kept[run])
        rate = _RATE * min(1, 2.5 * (1.02 - done / len(order)))
        _descend(run, gaps, noise, int(random.integers(len(noise))), rate, inputs, outputs, *squares)
    # The fitted score is the log odds of a true target against noise. This turns it into a lift.
    shares, noise_shares = (np.maximum(amounts, 1) / amounts.sum() for amounts in (targets, targets**NOISE_POWER))
    biases = outputs[:, WIDTH] + np.log(_NEGATIVES * noise_shares / shares)
    return ContextNetwork.of(keys, inputs, outputs[:, :WIDTH], biases)


def _run_of(posts: Sequence[str], index: KeyIndex, edge: int) -> np.ndarray:
    """The posts' ids end to end, with enough edges between that no post sees another."""
    tokens = tokenize(posts)
    tokens = tokens.where(tokens.kinds != MARKUP)
    return np.insert(index.find(tokens.keys) + 1, np.repeat(tokens.offsets, REACH), edge).astype(np.uint16)


@kernel
def _descend(
    run: np.ndarray,
    gaps: np.ndarray,
    noise: np.ndarray,
    draw: int,
    rate: float,
    inputs: np.ndarray,
    outputs: np.ndarray,
    input_squares: np.ndarray,
    output_squares: np.ndarray,
) -> None:
    around, rows = np.empty(2 * REACH, np.int32), np.empty(ACTIVE_ROWS, np.int64)
    hidden, gradient = np.ones(WIDTH + 1, np.float32), np.empty(WIDTH, np.float32)
    for gap in gaps:
        for place in range(REACH):
            around[place], around[REACH + place] = run[gap - REACH + place], run[gap + 1 + place]
        active_rows(around, rows)
        for axis in range(WIDTH):
            hidden[axis] = gradient[axis] = 0
        for active in rows:
            row = inputs[active]
            for axis in range(WIDTH):
                hidden[axis] += row[axis]
        size = np.float32(0)
        for axis in range(WIDTH):
            hidden[axis] = max(hidden[axis], np.float32(0))
            size += hidden[axis] * hidden[axis] / np.float32(WIDTH)
        for sample in range(1 + _NEGATIVES):
            draw += 1
            word = noise[draw & (len(noise) - 1)] if sample else run[gap]
            row = outputs[word]
            score = row[WIDTH]
            for axis in range(WIDTH):
                score += hidden[axis] * row[axis]
            error = np.float32(sample == 0) - np.float32(1) / (np.float32(1) + np.exp(-score))
            output_squares[word] += error * error * size
            move = np.float32(rate) * error / np.sqrt(output_squares[word])
            for axis in range(WIDTH):
                gradient[axis] += error * row[axis]
                row[axis] += move * hidden[axis]
            row[WIDTH] += move
        size = np.float32(0)
        for axis in range(WIDTH):
            gradient[axis] *= np.float32(hidden[axis] > 0)
            size += gradient[axis] * gradient[axis] / np.float32(WIDTH)
        for active in rows:
            input_squares[active] += size
            row, move = inputs[active], np.float32(rate) / np.sqrt(input_squares[active])
            for axis in range(WIDTH):
                row[axis] += move * gradient[axis]
