"""How often a learner has lately seen each word, and so which words have a row of the vectors."""

import numpy as np

from state.jit.kernel import kernel
from state.jit.simd import LOOK_AHEAD, prefetch_item
from state.text.keys import KeyIndex

MIN_COUNT = 3  # A word gets a row in the batch that brings its count to this.
HALF_LIFE = 100_000_000  # Tokens. Counts fade, so dead words are the first to be evicted.
_WAITING_PER_ROW = 3
_WORD = np.dtype([("frequency", np.float64), ("unshared", np.float32), ("row", np.int32)], align=True)


class Census:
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
        """Of each row."""
        return self._ids[: self._size]

    def rows_of(self, keys: np.ndarray) -> np.ndarray:
        """-1 for a word with none."""
        return np.append(self.words["row"], -1)[self.index.find(keys)]

    def frequencies_of(self, keys: np.ndarray) -> np.ndarray:
        ids = self.index.find(keys)
        return np.where(ids >= 0, self.words["frequency"][ids], 0) if len(self.words) else np.zeros(len(keys))

    def enrol(self, keys: np.ndarray) -> np.ndarray:
        """Each key's id. Ids hold until the next call."""
        if self.index.size > (1 + _WAITING_PER_ROW) * self._capacity:
            self._forget_waiting_words()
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
        """Uses that another learner has counted. The ids are distinct."""
        self.words["frequency"][ids] += uses
        self.tokens += uses.sum(dtype=np.float64)

    def forget_shared(self) -> None:
        self.words["frequency"] = self.words["unshared"]
        self.tokens = self.words["frequency"].sum()

    def admit(self, ids: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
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
        """The rarest tenth is listed once, and serves many batches."""
        frequency = self.words["frequency"]
        if count > len(self._rarest):
            self._rarest = np.argsort(frequency[self.ids], kind="stable")[: self._size // 10].astype(np.int32)
            self._rare_limit = frequency[self._ids[self._rarest]].max(initial=0)
        rows, self._rarest = self._rarest[:count], self._rarest[count:]
        rows = rows[frequency[self._ids[rows]] <= self._rare_limit]
        self.words[self._ids[rows]] = (0, 0, -1)
        return rows

    def _forget_waiting_words(self) -> None:
        waiting = np.flatnonzero(self.words["row"][: self.index.size] < 0)
        waiting = waiting[np.argsort(self.words["frequency"][waiting], kind="stable")]
        kept = np.append(self.ids, waiting[len(waiting) // 2 :])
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
