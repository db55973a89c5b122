"""Scores proposed phrases with two linear models, and fits them.

A conditional logit ranks an acronym's phrases against each other. A logistic regression then says how likely each
of the best is to be right, which also depends on whether the word is an acronym at all.
"""

from collections.abc import Callable, Sequence
from functools import cache

import msgspec
import numpy as np

from normalizer import english
from normalizer.acronyms.features import Columns, Proposals

WEIGHTS = english.FOLDER / "acronym-weights.json"
BEST = 3  # Phrases kept for each acronym.
_RANKING_PENALTY, _CONFIDENCE_PENALTY = 1.0, 3.0  # L2, on standardized features.
_BIAS = "bias"

Weights = dict[str, float]  # By name, so that stored weights outlive the addition of new features.


class Scorer(msgspec.Struct, frozen=True):
    ranking: Weights
    confidence: Weights

    @classmethod
    @cache
    def built_in(cls) -> Scorer:
        return msgspec.json.decode(WEIGHTS.read_bytes(), type=cls)

    def best(self, proposals: Proposals) -> tuple[np.ndarray, np.ndarray]:
        """The rows of each acronym's best phrases, best first, and their confidences, which add up to at most 1."""
        rows, columns = _shortlist(self.ranking, proposals)
        groups = np.unique(proposals.acronyms[rows], return_inverse=True)[1]
        confidence = _sigmoid(_weighted(self.confidence, columns))
        for _ in range(BEST - 1):  # No phrase is likelier than one that is ranked above it.
            confidence[1:] = np.minimum(confidence[1:], np.where(np.diff(groups) == 0, confidence[:-1], 1))
        # The runners-up share what the first leaves.
        is_first = np.diff(groups, prepend=-1) != 0
        room = (1 - confidence[is_first]) / np.maximum(np.bincount(groups, confidence * ~is_first), 1e-9)
        return rows, np.where(is_first, confidence, confidence * np.minimum(1, room)[groups])

    @classmethod
    def fit(cls, examples: Sequence[tuple[Proposals, np.ndarray]]) -> Scorer:
        """From the proposals of several streams, each with a boolean array of which rows are right."""
        ranking = _fit_ranking(examples)
        shortlists = [_shortlist(ranking, proposals) for proposals, _ in examples]
        is_right = np.concatenate([right[rows] for (_, right), (rows, _) in zip(examples, shortlists, strict=True)])

        def log_loss(scores: np.ndarray) -> tuple[float, np.ndarray]:
            return (np.logaddexp(0, scores) - is_right * scores).sum(), _sigmoid(scores) - is_right

        return cls(ranking, _minimize(log_loss, _stacked([columns for _, columns in shortlists]), _CONFIDENCE_PENALTY))


def _sigmoid(scores: np.ndarray) -> np.ndarray:
    return 0.5 + 0.5 * np.tanh(scores / 2)


def _weighted(weights: Weights, columns: Columns) -> np.ndarray:
    return np.asarray(sum(weight * (1.0 if name == _BIAS else columns[name]) for name, weight in weights.items()))


def _softmax(scores: np.ndarray, groups: np.ndarray) -> np.ndarray:
    odds = np.exp(scores - scores.max(initial=0)) + 1e-300
    return odds / np.bincount(groups, odds)[groups]


def _shortlist(ranking: Weights, proposals: Proposals) -> tuple[np.ndarray, Columns]:
    groups, scores = proposals.acronyms, _weighted(ranking, proposals.of_phrase)
    ranks = np.arange(len(groups)) - np.searchsorted(groups, groups)
    rows = np.lexsort((-scores, groups))[ranks < BEST]
    chances = np.clip(_softmax(scores, groups)[rows], 1e-6, 1 - 1e-3)
    columns = {name: column[rows] for name, column in (proposals.of_phrase | proposals.of_word).items()}
    return rows, columns | {"chance": np.log(chances), "rivals": np.log(1 - chances)}


def _stacked(parts: Sequence[Columns]) -> Columns:
    return {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}


def _fit_ranking(examples: Sequence[tuple[Proposals, np.ndarray]]) -> Weights:
    """Only the acronyms whose right phrase was proposed can teach the ranking."""
    parts = []
    for stream, (proposals, is_right) in enumerate(examples):
        rows = np.isin(proposals.acronyms, proposals.acronyms[is_right])
        labels = {"group": stream << 32 | proposals.acronyms.astype(np.int64), "is_right": is_right}
        parts.append({name: column[rows] for name, column in (proposals.of_phrase | labels).items()})
    columns = _stacked(parts)
    groups, is_right = np.unique(columns.pop("group"), return_inverse=True)[1], columns.pop("is_right")
    targets = is_right / np.bincount(groups, is_right)[groups]

    def cross_entropy(scores: np.ndarray) -> tuple[float, np.ndarray]:
        chances = _softmax(scores, groups)
        return -(targets * np.log(chances)).sum(), chances - targets

    return _minimize(cross_entropy, columns, _RANKING_PENALTY)


def _minimize(loss: Callable[[np.ndarray], tuple[float, np.ndarray]], columns: Columns, penalty: float) -> Weights:
    """`loss` takes the rows' scores, and gives its value and its gradient. The bias is not penalized."""
    from scipy.optimize import minimize  # Only fitting pays for this import.

    rows = np.array(list(columns.values()), np.float64).T
    means, scales = rows.mean(axis=0), np.maximum(rows.std(axis=0), 1e-3)
    rows = (rows - means) / scales

    def objective(weights: np.ndarray) -> tuple[float, np.ndarray]:
        slopes = weights[:-1]
        value, gradient = loss(rows @ slopes + weights[-1])
        return value + penalty * slopes @ slopes / 2, np.append(rows.T @ gradient + penalty * slopes, gradient.sum())

    fitted = minimize(objective, np.zeros(len(columns) + 1), jac=True, method="L-BFGS-B").x
    slopes = fitted[:-1] / scales
    weights = [*slopes.tolist(), float(fitted[-1] - slopes @ means)]
    return {name: round(weight, 4) for name, weight in zip([*columns, _BIAS], weights, strict=True)}
