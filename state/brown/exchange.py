"""Exchange sweeps (Martin, Liermann and Ney 1998): move each word to the class where it adds most information.

A linear estimate, one vector addition per neighbouring class, shortlists classes. Only those are scored exactly,
so no move lowers the objective.
"""

import numpy as np

from state.brown.entropy import pooling_gain
from state.counting.table import Table
from state.jit.kernel import kernel, step

_SMOOTHING = 0.3
_AFTER, _BEFORE = 0, 1
_MAX_SHORTLIST = 48


@step
def _neighbour_classes(
    table: Table, word: int, classes: np.ndarray, places: np.ndarray, found: np.ndarray, amounts: np.ndarray
) -> tuple[int, float, float]:
    """List the classes on one side of a word. Returns their number, all its pairs, and its pairs with itself."""
    starts, columns, counts = table
    size, total, with_itself = 0, 0.0, 0.0
    for cell in range(starts[word], starts[word + 1]):
        total += counts[cell]
        if columns[cell] == word:
            with_itself = counts[cell]
            continue
        neighbour = classes[columns[cell]]
        if places[neighbour] >= size or found[places[neighbour]] != neighbour:
            places[neighbour], found[size], amounts[size] = size, neighbour, 0.0
            size += 1
        amounts[places[neighbour]] += counts[cell]
    return size, total, with_itself


@step
def _add_word(
    views: tuple[np.ndarray, np.ndarray],
    target: int,
    sign: float,
    sizes: np.ndarray,
    found: np.ndarray,
    amounts: np.ndarray,
    with_itself: float,
) -> None:
    """Add a word's pair counts to those of class `target`, or subtract them if `sign` is -1."""
    for i in range(sizes[_AFTER]):
        views[_AFTER][target, found[_AFTER, i]] += sign * amounts[_AFTER, i]
        views[_BEFORE][found[_AFTER, i], target] += sign * amounts[_AFTER, i]
    for i in range(sizes[_BEFORE]):
        views[_BEFORE][target, found[_BEFORE, i]] += sign * amounts[_BEFORE, i]
        views[_AFTER][found[_BEFORE, i], target] += sign * amounts[_BEFORE, i]
    views[_AFTER][target, target] += sign * with_itself
    views[_BEFORE][target, target] += sign * with_itself


@step
def _exact_gain(
    views: tuple[np.ndarray, np.ndarray],
    target: int,
    sizes: np.ndarray,
    found: np.ndarray,
    amounts: np.ndarray,
    with_itself: float,
    cells: np.ndarray,
) -> float:
    """The growth of the pairs' n log n if a word that is in no class joins `target`."""
    gain, diagonal, onto_diagonal = 0.0, views[_AFTER][target, target], with_itself
    for side in range(2):
        row, added = views[side][target], amounts[side]
        for i in range(sizes[side]):
            cells[i] = row[found[side, i]]
            if found[side, i] == target:  # Both sides meet in this cell, so it is scored once, below.
                cells[i] = 0.0
                onto_diagonal += added[i]
                gain += pooling_gain(onto_diagonal - added[i], added[i])
        for i in range(sizes[side]):
            gain += pooling_gain(cells[i], added[i])
    return gain + pooling_gain(diagonal, onto_diagonal)


@step
def _take_best(scores: np.ndarray) -> int:
    """The index of the highest score, which is then struck out."""
    # Integer comparisons vectorize, and these floats are all negative, so the least integer is the greatest.
    bits = scores.view(np.int32)
    best = np.int64(1) << 62
    for i in range(len(bits)):
        best = min(best, np.int64(bits[i]) << 20 | i)
    scores[best & 0xFFFFF] = -np.inf
    return int(best & 0xFFFFF)


@kernel
def sweep(after: Table, before: Table, words: np.ndarray, classes: np.ndarray, pairs: np.ndarray) -> None:
    """Visit each of `words`, updating `classes` and `pairs`. The last class holds words that must move."""
    width, unassigned = len(pairs), len(pairs) - 1
    views, totals = (pairs, pairs.T.copy()), np.zeros((2, width))
    logs = np.empty((2, width, width), np.float32)  # [side, neighbour, class]
    log_totals, members = np.empty((2, width), np.float32), np.zeros(width, np.int64)
    for side in range(2):
        for a in range(width):
            for b in range(width):
                totals[side, a] += views[side][a, b]
                logs[side, a, b] = np.log(np.float32(views[1 - side][a, b] + _SMOOTHING))
            log_totals[side, a] = np.log(totals[side, a] + 1)
    for word in range(len(classes)):
        members[classes[word]] += 1
    places, found, amounts = np.zeros(width, np.int32), np.zeros((2, width), np.uint32), np.zeros((2, width))
    sizes, uses, cells, scores = np.zeros(2, np.int64), np.zeros(2), np.zeros(width), np.zeros(unassigned, np.float32)

    for word in words:
        current = classes[word]
        if current != unassigned and members[current] == 1:
            continue
        with_itself = 0.0
        for side in range(2):
            table = after if side == _AFTER else before
            sizes[side], uses[side], with_itself = _neighbour_classes(
                table, word, classes, places, found[side], amounts[side]
            )
            totals[side, current] -= uses[side]
        _add_word(views, current, -1.0, sizes, found, amounts, with_itself)

        for k in range(unassigned):
            scores[k] = -1 - np.float32(uses[0]) * log_totals[0, k] - np.float32(uses[1]) * log_totals[1, k]
        for side in range(2):
            for i in range(sizes[side]):
                amount, row = np.float32(amounts[side, i]), logs[side, found[side, i]]
                for k in range(unassigned):
                    scores[k] += amount * row[k]

        # The estimate suits a word that is small beside its class, so commoner words get longer shortlists.
        shortlist = min(unassigned, _MAX_SHORTLIST, 2 + int(np.sqrt(uses[0] + uses[1]) / 5))
        best, best_gain = current, -np.inf
        for attempt in range(current == unassigned, shortlist + 1):
            target = _take_best(scores) if attempt else current
            if attempt and target == current:
                continue
            gain = _exact_gain(views, target, sizes, found, amounts, with_itself, cells)
            gain -= pooling_gain(totals[0, target], uses[0]) + pooling_gain(totals[1, target], uses[1])
            if gain > best_gain + 1e-6:
                best, best_gain = target, gain

        _add_word(views, best, 1.0, sizes, found, amounts, with_itself)
        for side in range(2):
            totals[side, best] += uses[side]
        if best != current:
            classes[word] = best
            members[current] -= 1
            members[best] += 1
            for changed in (np.int64(current), np.int64(best)):
                for side in range(2):
                    log_totals[side, changed] = np.log(totals[side, changed] + 1)
                    for i in range(sizes[side]):
                        other = found[side, i]
                        value = np.log(np.float32(views[side][changed, other] + _SMOOTHING))
                        logs[side, other, changed] = logs[1 - side, changed, other] = value
