"""Scores a model against people's judgements of similarity, and against analogy questions."""

import re
from collections.abc import Callable, Iterable, Sequence

import numpy as np
from msgspec import Struct

from state.errors import TmrwError
from state.snapshot import Snapshot
from state.text.keys import keys_of

_ANALOGY_WORDS = 30_000  # Answers are sought among the commonest words, as in Mikolov et al. 2013.


class Quality(Struct):
    measure: str  # "spearman" or "accuracy"
    score: float
    coverage: float  # The share of items whose words the model knows. The score is over those.


def score(snapshot: Snapshot, by: str, name: str, lines: Sequence[str]) -> Quality:
    """Each line holds two words and a number, or the four words of an analogy. Other lines are passed over."""
    pairs, questions = read_pairs(lines), [row for row in _rows(lines) if len(row) == 4]
    if len(pairs) > 1 and len(pairs) >= len(questions):
        return rank_correlation(
            pairs,
            lambda words: snapshot.counts.index.find(keys_of(words)),
            lambda a, b: snapshot.pair_similarities(a, b, by),
        )
    if not questions:
        raise TmrwError(f"{name} holds neither pairs (two words and a number a line) nor analogies (four words a line)")
    return _analogy_accuracy(snapshot, by, questions)


def read_pairs(lines: Iterable[str]) -> list[tuple[str, str, float]]:
    """The number is the first after the words, as in SimLex-999's own file, which has a word class between."""
    numbered = ((row, [cell for cell in row[2:] if re.fullmatch(r"-?\d+([.,]\d+)?", cell)]) for row in _rows(lines))
    return [(row[0], row[1], float(numbers[0].replace(",", "."))) for row, numbers in numbered if numbers]


def _rows(lines: Iterable[str]) -> list[list[str]]:
    cleaned = (line.replace('"', "").strip() for line in lines if not line.startswith(("#", ":")))
    # A comma separates only where nothing else does, since it may be a decimal mark.
    return [re.split(r"[\s;]+" if re.search(r"[\t;]|\w \w.* ", line) else r"[\s,]+", line) for line in cleaned]


def rank_correlation(
    pairs: Sequence[tuple[str, str, float]],
    find: Callable[[list[str]], np.ndarray],
    similarity: Callable[[np.ndarray, np.ndarray], np.ndarray],
) -> Quality:
    from scipy.stats import spearmanr

    left, right = find([pair[0] for pair in pairs]), find([pair[1] for pair in pairs])
    known = (left >= 0) & (right >= 0)
    judged = np.array([pair[2] for pair in pairs])[known]
    correlation = spearmanr(similarity(left[known], right[known]), judged).statistic if known.sum() > 2 else 0.0
    return Quality("spearman", round(float(np.nan_to_num(correlation)), 3), round(float(known.mean()), 3))


def _analogy_accuracy(snapshot: Snapshot, by: str, questions: list[list[str]]) -> Quality:
    ids = snapshot.counts.index.find(keys_of([word for question in questions for word in question])).reshape(-1, 4)
    known = ids[((ids >= 0) & (ids < _ANALOGY_WORDS)).all(axis=1)]
    words, places = np.unique(known[:, :3], return_inverse=True)
    likeness = [snapshot.similarities(word, by)[:_ANALOGY_WORDS] for word in words.tolist()]
    right = 0
    for question, (a, b, c) in zip(known, places.reshape(-1, 3).tolist(), strict=True):
        scores = likeness[b] - likeness[a] + likeness[c]
        scores[question[:3]] = -np.inf
        right += scores.argmax() == question[3]
    return Quality("accuracy", round(float(right / max(len(known), 1)), 3), round(len(known) / len(ids), 3))
