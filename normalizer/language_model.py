"""How well a word suits its neighbours: the stream's pair counts, smoothed by its Brown classes."""

from typing import Any, NamedTuple

import numpy as np

from state.brown import class_pairs
from state.counting.table import Table, table_of
from state.jit.kernel import Integer, Real, kernel, step
from state.jit.simd import prefetch_item
from state.snapshot import Snapshot

_CLASS_WEIGHT = 2.0  # Imagined pairs that pull a class's lift towards 1,
_WORD_WEIGHT = 0.6  # and that pull a word's lift towards its class's.
_MAX_CONTEXTS = 250  # On each side, the commonest first.
_TOGETHER = 64
_SHARE_STEPS, _SHARE_QUANTILE, _MIN_EXPECTED = 32, 0.3, 8


class LanguageModel(NamedTuple):
    near: Table
    far: Table
    shares: np.ndarray  # Each word's count over the square root of the total, so two multiply to a pair's expectation.
    classes: np.ndarray
    class_lifts: np.ndarray

    @classmethod
    def of(cls, snapshot: Snapshot) -> LanguageModel:
        counts, classes = snapshot.counts, snapshot.clusters.classes
        shares = counts.frequency / np.sqrt(max(counts.frequency.sum(), 1))
        size = len(snapshot.clusters.paths)
        class_shares = np.bincount(classes, shares, size)
        lifts = (class_pairs(counts.near, classes, size) + _CLASS_WEIGHT) / (
            np.outer(class_shares, class_shares) + _CLASS_WEIGHT
        )
        return cls(
            table_of(counts.near), table_of(counts.far), shares.astype(np.float32), classes, lifts.astype(np.float32)
        )


@step
def _row(table: Table, left: int, right: int) -> tuple[Any, Any]:
    """The first cell where a pair may be, and the number of such cells."""
    starts = table[0]
    return np.int64(starts[left]), np.int64(min(starts[left + 1] - starts[left], right + 1))


@step
def _halved(table: Table, low: int, size: int, right: int) -> tuple[int, int]:
    half = size >> 1
    return low + half * (table[1][np.uint64(low + half)] <= right), size - half


@step
def _count_at(table: Table, low: int, size: int, right: int) -> int:
    return table[2][low] if size and table[1][low] == right else 0


@step
def pair_count(table: Table, left: int, right: int) -> int:
    low, size = _row(table, left, right)
    while size > 1:
        low, size = _halved(table, low, size, right)
    return _count_at(table, low, size, right)


@kernel
def pair_counts(table: Table, lefts: np.ndarray, rights: np.ndarray) -> np.ndarray:
    """Zero where a word is -1. Searches advance together, so that their waits for memory overlap."""
    counts, lows, sizes = np.empty(len(lefts), np.float32), np.empty(_TOGETHER, np.int64), np.empty(_TOGETHER, np.int64)
    active = np.empty(_TOGETHER + 1, np.uint32)
    for first in range(0, len(lefts), _TOGETHER):
        group, left = rights[first : first + _TOGETHER], 0
        for i in range(len(group)):
            lows[i], sizes[i] = _row(table, max(0, lefts[first + i]), group[i] if lefts[first + i] >= 0 else -1)
            active[left] = i
            left += sizes[i] > 1
        while left:
            searches, left = left, 0
            for search in range(searches):
                i = active[left] = active[search]
                lows[i], sizes[i] = _halved(table, lows[i], sizes[i], group[i])
                prefetch_item(table[1], lows[i] + (sizes[i] >> 1))
                left += sizes[i] > 1
        for i in range(len(group)):
            counts[first + i] = _count_at(table, lows[i], sizes[i], group[i])
    return counts


@step
def pair_lift(model: LanguageModel, left: Integer, right: Integer, count: Real) -> float:
    by_class = model.class_lifts[model.classes[left], model.classes[right]]
    expected = model.shares[left] * model.shares[right] * by_class
    return np.log(np.float32(by_class * (count + _WORD_WEIGHT) / (expected + _WORD_WEIGHT)))


@kernel
def near_lifts(model: LanguageModel, lefts: np.ndarray, rights: np.ndarray, own_from: int) -> np.ndarray:
    """log P(right | left) / P(right). Zero if either word is outside the vocabulary (-1).

    The pairs from `own_from` on stand in a post that may have been learned, so one use of each is left out.
    """
    lifts = pair_counts(model.near, lefts, rights)
    for i in range(len(lefts)):
        count = max(0, lifts[i] - (i >= own_from))
        lifts[i] = pair_lift(model, lefts[i], rights[i], count) if lefts[i] >= 0 and rights[i] >= 0 else 0
    return lifts


@kernel
def far_lifts(model: LanguageModel, lefts: np.ndarray, rights: np.ndarray, own_from: int) -> np.ndarray:
    """The same, with one word between."""
    lifts = pair_counts(model.far, lefts, rights)
    for i in range(len(lefts)):
        expected = model.shares[lefts[i]] * model.shares[rights[i]] if lefts[i] >= 0 and rights[i] >= 0 else 0
        lifts[i] = np.log(np.float32((max(0, lifts[i] - (i >= own_from)) + 1.5) / (expected + 1.5)))
    return lifts


@kernel
def context_fits(
    model: LanguageModel, before: Table, words: np.ndarray, firsts: np.ndarray, lasts: np.ndarray
) -> np.ndarray:
    """The mean lift, to the left and to the right, of a phrase put in each place where a word was used.

    A word put in its own places is scored with that one use left out, so it competes fairly with the others.
    """
    fits = np.zeros((len(words), 2), np.float32)
    for i in range(len(words)):
        word = words[i]
        for side in range(2):
            stand_in = lasts[i] if side else firsts[i]
            if word < 0 or stand_in < 0:
                continue
            starts, columns, counts = model.near if side else before
            total, uses = 0.0, 0
            for cell in range(starts[word], min(starts[word + 1], starts[word] + _MAX_CONTEXTS)):
                other = columns[cell]
                count = (
                    counts[cell] - 1
                    if stand_in == word
                    else pair_count(model.near if side else before, stand_in, other)
                )
                total += counts[cell] * (
                    pair_lift(model, stand_in, other, count) if side else pair_lift(model, other, stand_in, count)
                )
                uses += counts[cell]
            fits[i, side] = total / max(uses, 1)
    return fits


@kernel
def possible_shares(
    model: LanguageModel, before: Table, words: np.ndarray, firsts: np.ndarray, lasts: np.ndarray
) -> np.ndarray:
    """The share of a word's uses that could stand for a phrase, from the counts alone.

    If a share p of them do, the word turns up in each of the phrase's contexts at least p times as often as it
    would if all did. So this takes a low quantile of observed over expected, among the phrase's usual contexts.
    """
    shares, ratios = np.zeros(len(words), np.float32), np.empty(_SHARE_STEPS)
    for i in range(len(words)):
        shares[i] = 1
        for side in range(2):
            table = model.near if side else before
            starts, columns, counts = table
            word, stand_in = words[i], lasts[i] if side else firsts[i]
            scale = model.shares[word] / model.shares[stand_in]
            for step_up in range(_SHARE_STEPS):
                ratios[step_up] = 0
            observed = expected = total = 0.0
            for cell in range(starts[stand_in], min(starts[stand_in + 1], starts[stand_in] + _MAX_CONTEXTS)):
                observed += pair_count(table, word, columns[cell])
                expected += scale * counts[cell]
                if expected >= _MIN_EXPECTED:  # Rare contexts are pooled.
                    ratios[min(_SHARE_STEPS - 1, int(np.sqrt(observed / expected) * _SHARE_STEPS))] += np.sqrt(expected)
                    total += np.sqrt(expected)
                    observed = expected = 0.0
            level, below = 0, ratios[0]
            while below < _SHARE_QUANTILE * total:
                level += 1
                below += ratios[level]
            shares[i] = min(shares[i], ((level + 0.5) / _SHARE_STEPS) ** 2 if total else 1)
    return shares
