"""A trigram model of letters, which says how much a spelling looks like the words that it was made from."""

import numpy as np

from normalizer.spelling.forms import WRITTEN, Forms, form
from state.jit.kernel import kernel, step

_SYMBOLS = 32  # The edge of a word, 26 letters, and five for all other characters to share.
_PRIOR_WEIGHT = 8


@step
def _symbol(point: int) -> int:
    return point - ord("a") + 1 if ord("a") <= point <= ord("z") else 27 + point % 5


@step
def _shifted(trigram: int, points: np.ndarray, at: int) -> int:
    return (trigram * _SYMBOLS + (_symbol(points[at]) if at < len(points) else 0)) % _SYMBOLS**3


@kernel
def _count_trigrams(points: np.ndarray, offsets: np.ndarray, chosen: np.ndarray) -> np.ndarray:
    counts = np.zeros(_SYMBOLS**3, np.float32)
    for word in chosen:
        letters, trigram = points[offsets[word] : offsets[word + 1]], 0
        for at in range(len(letters) + 1):
            trigram = _shifted(trigram, letters, at)
            counts[trigram] += 1
    return counts


def letter_costs(points: np.ndarray, offsets: np.ndarray, chosen: np.ndarray) -> np.ndarray:
    """-log P(letter | the two before), from the chosen words, smoothed towards bigrams and then single letters."""
    counts = _count_trigrams(points, offsets, chosen).reshape((_SYMBOLS,) * 3)
    chances = np.float32(1 / _SYMBOLS)
    for table in (counts.sum((0, 1)), counts.sum(0), counts):
        chances = (table + _PRIOR_WEIGHT * chances) / (table.sum(-1, keepdims=True) + _PRIOR_WEIGHT)
    return -np.log(chances).ravel()


@step
def spelling_cost(costs: np.ndarray, letters: np.ndarray) -> float:
    total, trigram = np.float32(0), 0
    for at in range(len(letters) + 1):
        trigram = _shifted(trigram, letters, at)
        total += costs[trigram]
    return float(total)


@kernel
def spelling_costs(costs: np.ndarray, words: Forms) -> np.ndarray:
    """-log P(spelling) of each word."""
    totals = np.zeros(len(words.bounds), np.float32)
    for word in range(len(totals)):
        totals[word] = spelling_cost(costs, form(words, word, WRITTEN))
    return totals
