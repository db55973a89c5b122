"""The Huffman tree of hierarchical softmax (Mikolov et al. 2013), for a vocabulary that keeps growing.

A new word is added by splitting a rare word's leaf, which changes no other word's path. When the counts have grown
several times over, the tree is rebuilt. The vectors of its inner nodes then start from zero. Training soon recovers
them from the word vectors, so they are never stored or shared between learners.
"""

import numpy as np

from state.jit.kernel import kernel
from state.jit.simd import DIMENSIONS, aligned_zeros

MAX_DEPTH = 48
_GROWTH = 16  # The tree is rebuilt when the tokens read have grown this many times,
_MAX_TOKENS_BETWEEN = 200_000_000  # or at least this often.


class HuffmanTree:
    """`paths[row, :depths[row]]` leads from the root to a word. Each step is 2 * node + branch."""

    def __init__(self, capacity: int) -> None:
        self.paths, self.depths = np.zeros((capacity, MAX_DEPTH), np.int32), np.zeros(capacity, np.int32)
        self.nodes = aligned_zeros(capacity, DIMENSIONS)
        self._leaves, self._tokens, self._rebuild_at = 0, 0, 0

    def update(self, frequency: np.ndarray, tokens: int) -> None:
        """Give every row a leaf. `tokens` more have been read since the last call."""
        self._tokens += tokens
        if self._tokens >= self._rebuild_at or len(frequency) > 2 * self._leaves:
            # The floor bounds the depth.
            build(np.maximum(frequency, frequency.sum() / 2**26), np.argsort(frequency), self.paths, self.depths)
            self.nodes[: len(frequency)] = 0
            self._rebuild_at = min(_GROWTH * self._tokens, self._tokens + _MAX_TOKENS_BETWEEN)
        elif len(frequency) > self._leaves:
            new = np.arange(self._leaves, len(frequency))
            # A leaf is cheap to split if it is rare and has not been split often.
            costs = frequency[: self._leaves] * 2.0 ** self.depths[: self._leaves]
            hosts = np.argpartition(costs, len(new) - 1)[: len(new)]
            if self.depths[hosts].max() >= MAX_DEPTH:
                self._rebuild_at = 0
                return self.update(frequency, 0)
            self.paths[new], steps = self.paths[hosts], self.depths[hosts]
            self.paths[hosts, steps], self.paths[new, steps] = 2 * (new - 1), 2 * (new - 1) + 1
            self.depths[hosts] = self.depths[new] = steps + 1
        self._leaves = len(frequency)


@kernel
def build(frequency: np.ndarray, rising: np.ndarray, paths: np.ndarray, depths: np.ndarray) -> None:
    """Huffman's two-queue method. `rising` lists the leaves, rarest first."""
    leaves = len(frequency)
    weights, steps = np.zeros(leaves), np.full(2 * leaves, -1, np.int32)  # A leaf's step, then each node's.
    next_leaf = next_node = 0
    for node in range(leaves - 1):
        for branch in range(2):
            if next_leaf < leaves and (next_node == node or frequency[rising[next_leaf]] <= weights[next_node]):
                weights[node] += frequency[rising[next_leaf]]
                steps[rising[next_leaf]] = 2 * node + branch
                next_leaf += 1
            else:
                weights[node] += weights[next_node]
                steps[leaves + next_node] = 2 * node + branch
                next_node += 1
    upwards = np.empty(MAX_DEPTH, np.int32)
    for leaf in range(leaves):
        depth, step = 0, steps[leaf]
        while step >= 0 and depth < MAX_DEPTH:
            upwards[depth], step = step, steps[leaves + step // 2]
            depth += 1
        depths[leaf] = depth
        for level in range(depth):
            paths[leaf, level] = upwards[depth - 1 - level]
