"""Gradient-boosted trees. LightGBM fits them, and a kernel runs them, so serving needs only arrays."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from state import archive
from state.archive import Arrays
from state.jit.kernel import kernel

Columns = Mapping[str, np.ndarray]
_BLOCK = 32  # Rows that descend a tree together, so that their loads overlap.


@dataclass(frozen=True)
class Forest:
    """Complete binary trees of one depth. Node n has children 2n and 2n + 1, and the root is 1."""

    features: list[str]  # By name, so a stored forest outlives the addition of new features.
    splits: np.ndarray  # (trees, nodes): the feature that each node tests.
    thresholds: np.ndarray
    leaves: np.ndarray

    def log_odds(self, columns: Columns) -> np.ndarray:
        rows = np.array([columns[name] for name in self.features], np.float32)
        return _predict(rows, self.splits, self.thresholds, self.leaves)

    @classmethod
    def fit(
        cls,
        columns: Columns,
        targets: np.ndarray,
        weights: np.ndarray,
        start: np.ndarray,
        options: dict[str, Any],
        rising: Mapping[str, int],
    ) -> "Forest":
        """The forest's log odds are to be added to `start`. `rising` gives features a fixed direction, 1 or -1."""
        import lightgbm  # Only training pays for this import.

        features = list(columns)
        rows = np.array([columns[name] for name in features], np.float32).T
        fixed = {
            "objective": "cross_entropy",
            "verbosity": -1,
            "deterministic": True,
            "force_col_wise": True,
            "seed": 0,
        }
        parameters = fixed | options | {"monotone_constraints": [rising.get(name, 0) for name in features]}
        trees = []
        if len(targets) > 1:
            data = lightgbm.Dataset(rows, targets, weight=weights, init_score=start)
            trees = lightgbm.train(parameters, data).dump_model()["tree_info"]
        shape = (len(trees), 1 << options["max_depth"])
        forest = cls(
            features, np.zeros(shape, np.uint8), np.full(shape, np.inf, np.float32), np.zeros(shape, np.float32)
        )
        for index, tree in enumerate(trees):
            forest._plant(index, 1, tree["tree_structure"])
        return forest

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
            "features": archive.from_lines(self.features),
            "splits": self.splits,
            "thresholds": self.thresholds,
            "leaves": self.leaves,
        }

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> "Forest":
        return cls(archive.to_lines(arrays["features"]), arrays["splits"], arrays["thresholds"], arrays["leaves"])


def probability(log_odds: np.ndarray) -> np.ndarray:
    return 0.5 + 0.5 * np.tanh(0.5 * log_odds)


@kernel
def _predict(columns: np.ndarray, splits: np.ndarray, thresholds: np.ndarray, leaves: np.ndarray) -> np.ndarray:
    features, rows = columns.shape
    width = leaves.shape[1]
    totals, block = np.zeros(rows, np.float32), np.empty((features, _BLOCK), np.float32)
    nodes = np.empty(_BLOCK, np.uint32)
    for first in range(0, rows, _BLOCK):
        size = min(_BLOCK, rows - first)
        for feature in range(features):
            for row in range(size):
                block[feature, row] = columns[feature, first + row]
        for tree in range(len(splits)):
            for row in range(size):
                nodes[row] = 2 + (block[splits[tree, 1], row] > thresholds[tree, 1])
            level = 2
            while level < width:
                for row in range(size):
                    node = nodes[row]
                    nodes[row] = 2 * node + (block[splits[tree, node], row] > thresholds[tree, node])
                level *= 2
            for row in range(size):
                totals[np.uint32(first + row)] += leaves[tree, np.uint32(nodes[row] - width)]
    return totals
