"""The vocabulary of online word2vec: decaying word counts, which decide the words that have vectors."""

import numpy as np

from state.jit.kernel import kernel
from state.jit.simd import LOOK_AHEAD, prefetch_item
from state.text.keys import KeyIndex

MIN_COUNT = 3  # A word gets a row in the batch that brings its count to this.
HALF_LIFE = 100_000_000  # Tokens. Counts fade, so dead words are the first to be evicted.
_CANDIDATES_PER_ROW = 3
_WORD = np.dtype([("frequency", np.float64), ("unshared", np.float32), ("row", np.int32)], align=True)


class Vocabulary:
    """Every word lately seen has an id. At most `capacity` also have a row, and the rarest make way for new ones."""

    def __init__(self, capacity: int) -> None:
        self.index, self.tokens = KeyIndex(), 0.0
        # By id. `unshared` is the part of the frequency that other learners have not been told.
        self.words = np.zeros(0, _WORD)
        self._capacity, self._size = capacity, 0
        self._ids = np.zeros(capacity, np.int32)
        self._rarest, self._rare_limit = np.zeros(0, np.int32), 0.0

    @property
    def ids(self) -> np.ndarray:
        """The id of the word that each row belongs to."""
        return self._ids[: self._size]

    def rows_of(self, keys: np.ndarray) -> np.ndarray:
        """Each word's row, or -1 if it has none."""
        return np.append(self.words["row"], -1)[self.index.find(keys)]

    def frequencies_of(self, keys: np.ndarray) -> np.ndarray:
        ids = self.index.find(keys)
        return np.where(ids >= 0, self.words["frequency"][ids], 0) if len(self.words) else np.zeros(len(keys))

    def ids_of(self, keys: np.ndarray) -> np.ndarray:
        """Each key's id. Unknown keys get new ones, and all ids are valid only until the next call."""
        if self.index.size > (1 + _CANDIDATES_PER_ROW) * self._capacity:
            self._prune_candidates()
        while self.tokens > 2 * HALF_LIFE:
            self.words["frequency"] /= 2
            self.tokens /= 2
        ids = self.index.add(keys)
        if self.index.size > len(self.words):
            self.words = np.append(self.words, np.full(self.index.size, np.array((0, 0, -1), _WORD)))
        return ids

    def count(self, ids: np.ndarray) -> np.ndarray:
        """Count one use for each id. Returns the places of those that have now earned a row."""
        self.tokens += len(ids)
        return _count(ids, self.words)

    def add(self, ids: np.ndarray, uses: np.ndarray) -> None:
        """Add uses that another learner has counted. The ids must be distinct."""
        self.words["frequency"][ids] += uses
        self.tokens += uses.sum(dtype=np.float64)

    def forget_shared(self) -> None:
        self.words["frequency"] = self.words["unshared"]
        self.tokens = self.words["frequency"].sum()

    def assign_rows(self, ids: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Give rows to words that have none, the commonest first. Returns the rows, and each one's place in `ids`."""
        newcomers, places = np.unique(ids, return_index=True)
        rows = np.arange(self._size, min(self._capacity, self._size + len(newcomers)), dtype=np.int32)
        evicted = self._evict(len(newcomers) - len(rows))
        self._size += len(rows)
        rows = np.append(rows, evicted)
        chosen = np.argsort(-self.words["frequency"][newcomers], kind="stable")[: len(rows)]
        self._ids[rows], self.words["row"][newcomers[chosen]] = newcomers[chosen], rows
        return rows, places[chosen]

    def _evict(self, count: int) -> np.ndarray:
        """Free up to `count` rows of rare words. The rarest tenth is listed once, to save a sort in every batch."""
        frequency = self.words["frequency"]
        if count > len(self._rarest):
            self._rarest = np.argsort(frequency[self.ids], kind="stable")[: self._size // 10].astype(np.int32)
            self._rare_limit = frequency[self._ids[self._rarest]].max(initial=0)
        rows, self._rarest = self._rarest[:count], self._rarest[count:]
        rows = rows[frequency[self._ids[rows]] <= self._rare_limit]
        self.words[self._ids[rows]] = (0, 0, -1)
        return rows

    def _prune_candidates(self) -> None:
        """Forget the rarer half of the words that are counted but have no row yet."""
        candidates = np.flatnonzero(self.words["row"][: self.index.size] < 0)
        candidates = candidates[np.argsort(self.words["frequency"][candidates], kind="stable")]
        kept = np.append(self.ids, candidates[len(candidates) // 2 :])
        self.index, self.words = KeyIndex(self.index.keys()[kept]), self.words[kept]
        self.ids[:] = np.arange(self._size)


@kernel
def _count(ids: np.ndarray, words: np.ndarray) -> np.ndarray:
    places, size = np.empty(len(ids), np.int64), 0
    for place in range(len(ids)):
        prefetch_item(words, ids[min(place + LOOK_AHEAD, len(ids) - 1)])
        word = words[ids[place]]
        word.frequency += 1
        word.unshared += 1
        places[size] = place
        size += (word.row < 0) & (word.frequency >= MIN_COUNT)
    return places[:size]
