"""The agglomerative step of Brown et al. (1992), which takes O(classes³) time.

It merges the two classes whose union loses the least mutual information, until one class is left.
"""

import numpy as np

from state.brown.entropy import n_log_n, pooling_gain
from state.jit.kernel import kernel, step


@step
def _pooled(first: np.ndarray, second: np.ndarray, size: int) -> float:
    total = 0.0
    for i in range(size):
        total += n_log_n(first[i] + second[i])
    return total


@step
def _score(
    rows: np.ndarray, columns: np.ndarray, totals: np.ndarray, own: np.ndarray, a: int, b: int, size: int
) -> float:
    """The change in the objective if a and b merge. `own` is n log n summed over a class's row and column."""
    aa, ab, ba, bb = rows[a, a], rows[a, b], rows[b, a], rows[b, b]
    change = _pooled(rows[a], rows[b], size) + _pooled(columns[a], columns[b], size) - own[a] - own[b]
    # The sums above pooled the four shared cells in twos, but they become one cell.
    change += pooling_gain(aa + ba, ab + bb) - pooling_gain(aa, ab) - pooling_gain(ba, bb)
    return change - pooling_gain(totals[0, a], totals[0, b]) - pooling_gain(totals[1, a], totals[1, b])


@step
def _own(rows: np.ndarray, columns: np.ndarray, a: int, size: int) -> float:
    total = 0.0
    for i in range(size):
        total += n_log_n(rows[a, i]) + n_log_n(columns[a, i])
    return total


@step
def _rescore_others(
    scores: np.ndarray, x: np.ndarray, y: np.ndarray, size: int, work: np.ndarray, among: np.ndarray
) -> None:
    """Update every pair's score for the merge of two rows, or two columns, x and y."""
    # A pair's score changes only if it touches both x and y, so list the classes that touch the sparser first.
    in_x = in_y = 0
    for i in range(size):
        in_x += x[i] > 0
        in_y += y[i] > 0
    if in_y < in_x:
        x, y = y, x
    leading = count = 0
    for group in range(2):
        leading = count
        for i in range(size):
            if (x[i] > 0) if group == 0 else (x[i] == 0 and y[i] > 0):
                among[count], work[0, count], work[1, count] = i, x[i], y[i]
                work[2, count] = pooling_gain(x[i], y[i])
                count += 1
    for p in range(leading):
        xs, ys, alone, change = work[0, p + 1 : count], work[1, p + 1 : count], work[2, p + 1 : count], work[3]
        x_p, y_p, alone_p = work[0, p], work[1, p], work[2, p]
        for q in range(len(xs)):
            change[q] = pooling_gain(x_p + xs[q], y_p + ys[q]) - alone_p - alone[q]
        for q in range(len(xs)):
            scores[among[p], among[p + 1 + q]] += change[q]


@step
def _move_class(table: np.ndarray, source: int, target: int, size: int) -> None:
    for i in range(size):
        table[target, i] = table[source, i]
    for i in range(size):
        table[i, target] = table[i, source]


@kernel
def merges(rows: np.ndarray) -> np.ndarray:
    """The pairs of nodes merged, in order. Classes are nodes 0 to n - 1, and merge i makes node n + i.

    Overwrites `rows`, the counts of class pairs.
    """
    classes = len(rows)
    columns, totals, own = rows.T.copy(), np.zeros((2, classes)), np.zeros(classes)
    for a in range(classes):
        own[a] = _own(rows, columns, a, classes)
        for b in range(classes):
            totals[0, a] += rows[a, b]
            totals[1, a] += columns[a, b]
    # A pair's score is scores[a, b] + scores[b, a], so an update may write to whichever is nearer in memory.
    scores = np.zeros((classes, classes))
    for a in range(classes):
        for b in range(a):
            scores[a, b] = _score(rows, columns, totals, own, a, b, classes)
    nodes, merged = np.arange(classes), np.empty((max(classes - 1, 0), 2), np.int64)
    work, among = np.empty((4, classes)), np.empty(classes, np.uint32)

    for size in range(classes, 1, -1):
        kept, gone, best = 0, 1, -np.inf
        for b in range(size):
            for a in range(b):
                if scores[b, a] + scores[a, b] > best:
                    kept, gone, best = a, b, scores[b, a] + scores[a, b]
        merged[classes - size, 0], merged[classes - size, 1] = nodes[kept], nodes[gone]
        last = size - 1
        for table in (rows, columns):
            _rescore_others(scores, table[kept], table[gone], size, work, among)
            for i in range(size):
                own[i] += pooling_gain(table[kept, i], table[gone, i])
                table[kept, i] += table[gone, i]
            for i in range(size):
                table[i, kept] += table[i, gone]
        nodes[kept] = 2 * classes - size
        for side in range(2):
            totals[side, kept] += totals[side, gone]
            totals[side, gone] = totals[side, last]
        # The last class fills the gap, which keeps the live classes contiguous.
        for table in (rows, columns, scores):
            _move_class(table, last, gone, size)
        nodes[gone], own[gone] = nodes[last], own[last]
        own[kept] = _own(rows, columns, kept, last)
        for other in range(last):
            scores[kept, other], scores[other, kept] = _score(rows, columns, totals, own, kept, other, last), 0.0
    return merged


def bit_strings(merged: np.ndarray, classes: int) -> list[str]:
    """Each class's path from the root."""
    paths = [""] * (classes + len(merged))
    for node, (left, right) in reversed(list(enumerate(merged.tolist(), classes))):
        paths[left], paths[right] = paths[node] + "0", paths[node] + "1"
    return [path or "0" for path in paths[:classes]]
