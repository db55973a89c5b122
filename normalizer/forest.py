"""Gradient-boosted trees. LightGBM fits them, and a kernel runs them, so serving needs only arrays."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from state import archive
from state.archive import Arrays
from state.jit.kernel import kernel, step

_BLOCK = 32  # Rows that descend a tree together, so that their loads overlap.
# The first trees take long steps, and a row that they find hopeless skips the rest. Most rows are.
_SCREENING_TREES, _SCREENING_RATE, _HOPELESS = 16, 0.25, -4.5
_SECOND_SCREENING = 64


class Feature(NamedTuple):
    meaning: str
    direction: int = 0  # 1 if more of it can only raise a score, and -1 if it can only lower it.


Features = Mapping[str, Feature]


def record_of(features: Features) -> np.dtype:
    """A row with a float for each feature, which kernels and numpy both address by name."""
    return np.dtype([(name, np.float32) for name in features])


def as_matrix(rows: np.ndarray) -> np.ndarray:
    return rows.view(np.float32).reshape(len(rows), rows.itemsize // 4)


def rows_where(rows: np.ndarray, chosen: np.ndarray) -> np.ndarray:
    """`rows[chosen]`, but many times faster: numpy copies records field by field."""
    return as_matrix(rows)[chosen].view(rows.dtype).ravel()


@dataclass(frozen=True)
class Forest:
    """Complete binary trees of one depth. Node n has children 2n and 2n + 1, and the root is 1."""

    record: np.dtype  # Of the rows that it scores.
    splits: np.ndarray  # (trees, nodes): the field that each node tests.
    thresholds: np.ndarray
    leaves: np.ndarray

    def log_odds(self, rows: np.ndarray, start: np.ndarray | float) -> np.ndarray:
        totals = np.empty(len(rows), np.float32)
        totals[:] = start
        return self.add_to(totals, rows)

    def add_to(self, totals: np.ndarray, rows: np.ndarray) -> np.ndarray:
        """The same, in place. A row whose total is -inf costs nothing."""
        _predict(rows.view(np.float32), self.splits, self.thresholds, self.leaves, totals)
        return totals

    @classmethod
    def fit(
        cls,
        rows: np.ndarray,
        features: Features,
        targets: np.ndarray,
        weights: np.ndarray,
        start: np.ndarray | float,
        options: dict[str, Any],
        base: Forest | None = None,
    ) -> Forest:
        """The trees add to the log odds `start`, and test only `features`. `options` are LightGBM's.

        With a `base`, which must be as deep as they are or deeper, they follow its trees and correct them.
        """
        import lightgbm  # Only training pays for this import.

        fields = np.array([(rows.dtype.names or ()).index(name) for name in features], np.uint8)
        parameters: dict[str, Any] = {
            "objective": "cross_entropy",
            "verbosity": -1,
            "deterministic": True,
            "force_col_wise": True,
            "num_threads": 1,  # Its threads spin while they wait, which stalls it on a busy machine.
            "seed": 0,
            "monotone_constraints": [feature.direction for feature in features.values()],
        } | options
        trees = []
        if len(targets) > 2 * options.get("min_data_in_leaf", 20):
            matrix, scores = (
                as_matrix(rows)[:, fields],
                base.log_odds(rows, start) if base else np.zeros(len(rows)) + start,
            )
            data = lightgbm.Dataset(matrix, targets, weight=weights, init_score=scores)
            rates = lightgbm.reset_parameter(
                learning_rate=lambda tree: (
                    _SCREENING_RATE if tree < _SCREENING_TREES and not base else options["learning_rate"]
                )
            )
            trees = lightgbm.train(parameters, data, callbacks=[rates]).dump_model()["tree_info"]
        shape = (len(trees), base.leaves.shape[1] if base else 1 << options["max_depth"])
        forest = cls(
            rows.dtype, np.zeros(shape, np.uint8), np.full(shape, np.inf, np.float32), np.zeros(shape, np.float32)
        )
        for index, tree in enumerate(trees):
            forest._plant(index, 1, tree["tree_structure"])
        forest.splits[:] = fields[forest.splits]
        if base is None:
            return forest
        return cls(rows.dtype, *(np.concatenate(pair) for pair in zip(base._trees, forest._trees, strict=True)))

    @property
    def _trees(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        return self.splits, self.thresholds, self.leaves

    def _plant(self, tree: int, node: int, source: dict[str, Any]) -> None:
        width = self.leaves.shape[1]
        if node >= width:
            self.leaves[tree, node - width] = source["leaf_value"]
        elif "leaf_value" in source:
            self._plant(tree, 2 * node, source)  # Nothing exceeds the infinite threshold here.
        else:
            threshold = np.float32(source["threshold"])
            rounded_up = float(threshold) > source["threshold"]
            self.thresholds[tree, node] = np.nextafter(threshold, -np.inf) if rounded_up else threshold
            self.splits[tree, node] = source["split_feature"]
            self._plant(tree, 2 * node, source["left_child"])
            self._plant(tree, 2 * node + 1, source["right_child"])

    def to_arrays(self) -> Arrays:
        return {
            "features": archive.from_lines(self.record.names or ()),
            "splits": self.splits,
            "thresholds": self.thresholds,
            "leaves": self.leaves,
        }

    @classmethod
    def from_arrays(cls, arrays: Arrays, record: np.dtype) -> Forest:
        """Features are stored by name, so a stored forest outlives the addition of new ones."""
        fields = np.array([(record.names or ()).index(name) for name in archive.to_lines(arrays["features"])], np.uint8)
        return cls(record, fields[arrays["splits"]], arrays["thresholds"], arrays["leaves"])


def probability(log_odds: np.ndarray) -> np.ndarray:
    return 0.5 + 0.5 * np.tanh(0.5 * log_odds)


@step
def lead(scores: np.ndarray, start: int, end: int, row: int) -> float:
    """A score less the best of its rivals, which are the others of `scores[start:end]`."""
    best = scores[row] - np.float32(20)
    for rival in range(start, end):
        best = max(best, scores[rival]) if rival != row else best
    return scores[row] - best


@step
def _descend(
    values: np.ndarray,
    origins: np.ndarray,
    splits: np.ndarray,
    thresholds: np.ndarray,
    leaves: np.ndarray,
    nodes: np.ndarray,
    sums: np.ndarray,
) -> None:
    """Sum these trees' leaves for the rows that begin at `origins` in `values`."""
    width = leaves.shape[1]
    for row in range(len(origins)):
        sums[row] = 0
    for tree in range(len(splits)):
        tested, limits = splits[tree], thresholds[tree]
        for row in range(len(origins)):
            nodes[row] = 2 + (values[origins[row] + tested[1]] > limits[1])
        level = 2
        while level < width:
            for row in range(len(origins)):
                node = nodes[row]
                nodes[row] = 2 * node + (values[origins[row] + tested[node]] > limits[node])
            level *= 2
        for row in range(len(origins)):
            sums[row] += leaves[tree, np.uint32(nodes[row] - width)]


@kernel
def _predict(
    values: np.ndarray, splits: np.ndarray, thresholds: np.ndarray, leaves: np.ndarray, totals: np.ndarray
) -> None:
    rows, count, width = np.empty(len(totals), np.int64), 0, len(values) // max(len(totals), 1)
    for row in range(len(totals)):
        rows[count] = row
        count += totals[row] > -np.inf
    origins, nodes, sums = np.empty(_BLOCK, np.uint64), np.empty(_BLOCK, np.uint32), np.empty(_BLOCK, np.float32)
    for a, b in ((0, _SCREENING_TREES), (_SCREENING_TREES, _SECOND_SCREENING), (_SECOND_SCREENING, len(splits))):
        hopeful = 0
        for first in range(0, count, _BLOCK):
            size = min(_BLOCK, count - first)
            for row in range(size):
                origins[row] = rows[first + row] * width
            _descend(values, origins[:size], splits[a:b], thresholds[a:b], leaves[a:b], nodes, sums)
            for row in range(size):
                rows[hopeful] = rows[first + row]
                totals[rows[hopeful]] += sums[row]
                hopeful += totals[rows[hopeful]] > _HOPELESS
        count = hopeful
