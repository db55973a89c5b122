"""Semantic drift: how word vectors differ between two epochs, which are stored copies from different times.

As in Hamilton, Leskovec and Jurafsky (2016), epochs are aligned by orthogonal Procrustes and compared by cosine.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from msgspec import Struct

from state import archive
from state.archive import Arrays
from state.snapshot import Snapshot
from state.spaces.svd import rotation
from state.spaces.vectors import Vectors
from state.storage.manifest import EpochEntry
from state.text.keys import KeyIndex, keys_of

MAX_EPOCHS = 12
WORDS = 20_000
MIN_COUNT = 50
SIGNIFICANT = 4.0  # Robust standard deviations.
_LEVELS = 63
_ANCHORS = 3000
_MIN_DISTANCE = 0.05
_KNOT_RANKS = (10, 40, 160, 640, 2560, 10240)  # By frequency, among the words that are compared.


@dataclass(frozen=True)
class Epoch:
    """Unit skip-gram vectors, commonest word first, rotated to match the epoch before."""

    words: np.ndarray
    frequency: np.ndarray
    vectors: np.ndarray

    @classmethod
    def of(cls, snapshot: Snapshot, before: Epoch | None) -> Epoch:
        kept = slice(min(WORDS, len(snapshot.counts.keys)))
        epoch = cls(snapshot.counts.words[kept], snapshot.counts.frequency[kept], snapshot.skipgram.unit(kept))
        if before is None:
            return epoch
        earlier = before.index.find(snapshot.counts.keys[kept])
        anchors = np.flatnonzero(earlier >= 0)[:_ANCHORS]
        turn = rotation(epoch.vectors[anchors].T @ before.vectors[earlier[anchors]])
        return cls(epoch.words, epoch.frequency, (epoch.vectors @ turn).astype(np.float32))

    @cached_property
    def index(self) -> KeyIndex:
        return KeyIndex(keys_of(self.words.tolist()))

    def find(self, word: str) -> int:
        return int(self.index.find(keys_of([word]))[0])

    def neighbours(self, row: int, limit: int) -> list[str]:
        cosines = self.vectors @ self.vectors[row]
        cosines[row] = -np.inf
        return list(self.words[np.argsort(-cosines)[: min(limit, len(cosines) - 1)]])

    def to_arrays(self) -> Arrays:
        return {
            "words": archive.from_lines(self.words.tolist()),
            "frequency": self.frequency,
            **Vectors.of(self.vectors, _LEVELS).to_arrays(),
        }

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> Epoch:
        return cls(
            np.array(archive.to_lines(arrays["words"]), object),
            arrays["frequency"],
            Vectors.from_arrays(arrays).unit(slice(None)),
        )


class Shift(Struct):
    word: str
    score: float  # Robust standard deviations by which it moved more than words of like frequency did.
    distance: float  # 1 - cosine.
    significant: bool
    then: list[str]
    now: list[str]


def thinned(history: list[EpochEntry]) -> list[EpochEntry]:
    """Drop epochs until MAX_EPOCHS remain, never the first or the last.

    The one that leaves the smallest gap for its age goes first, so recent epochs stay closer together.
    """
    while len(history) > MAX_EPOCHS:
        now = history[-1].posts
        gaps = [
            (history[i + 1].posts - history[i - 1].posts) / (1 + now - history[i].posts)
            for i in range(1, len(history) - 1)
        ]
        gone = 1 + int(np.argmin(gaps))
        history = history[:gone] + history[gone + 1 :]
    return history


def _spline_basis(size: np.ndarray) -> list[np.ndarray]:
    """Piecewise linear, with knots at even steps of log rank.

    A polynomial would follow the thousands of rare words, and miss the few commonest.
    """
    ranked = np.sort(size)[::-1]
    knots = np.unique(ranked[[*(rank for rank in _KNOT_RANKS if 2 * rank < len(size)), -1]])
    return [np.interp(size, knots, heights) for heights in np.eye(len(knots))]


def shifts(then: Epoch, now: Epoch, limit: int, word: str | None = None, neighbours: int = 8) -> list[Shift]:
    """The words that moved most, or the one asked for.

    Three kinds of word move a lot with no change of meaning: rare words, words that have become much commoner, and
    the very commonest, whose short vectors are shaken by every batch. So the score is what remains of the root of
    the distance after a regression on both frequencies.
    """
    earlier = then.index.find(now.index.keys())
    rows = np.flatnonzero((earlier >= 0) & (np.minimum(then.frequency[earlier], now.frequency) >= MIN_COUNT))
    rows = rows[[word.lstrip("#").replace("'", "").isalnum() for word in now.words[rows]]]
    if not len(rows):
        return []
    distances = np.maximum(0, 1 - np.einsum("ij,ij->i", then.vectors[earlier[rows]], now.vectors[rows]))
    size, growth = np.log(then.frequency[earlier[rows]]), np.log(now.frequency[rows] / then.frequency[earlier[rows]])
    growth = np.clip(growth, *np.quantile(growth, (0.01, 0.99)))
    terms = np.array([*_spline_basis(size), growth, growth**2, size * growth]).T
    moves = np.sqrt(distances)
    residuals = moves - terms @ np.linalg.lstsq(terms, moves)[0]
    residuals -= np.median(residuals)
    scores = residuals / max(1.4826 * float(np.median(np.abs(residuals))), 0.03)
    chosen = np.argsort(-scores)[:limit] if word is None else np.flatnonzero(rows == now.find(word))
    return [
        Shift(
            word=now.words[rows[i]],
            score=round(float(scores[i]), 1),
            distance=round(float(distances[i]), 3),
            significant=bool(scores[i] >= SIGNIFICANT and distances[i] >= _MIN_DISTANCE),
            then=then.neighbours(earlier[rows[i]], neighbours),
            now=now.neighbours(rows[i], neighbours),
        )
        for i in chosen
    ]
