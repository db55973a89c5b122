"""A language's words, with how often each is used in it and in other languages."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from state import archive
from state.archive import Arrays
from state.counting.table import Table
from state.text.keys import keys_of

# SCOWL's tiers run from 10, for the commonest words, to 95. A list that has only frequencies takes its tiers from them.
EVERYDAY, DICTIONARY, LARGE_DICTIONARY, UNLISTED = 10, 50, 60, 100
HASH_BITS, COLUMN_BITS = 30, 14  # Of a key: those that stand for a rare word, and those that are its column in a table.


@dataclass(frozen=True)
class WordList:
    """Frequencies are tenths of a Zipf value, which is log10 of uses per billion words."""

    words: list[str]
    keys: np.ndarray
    tiers: np.ndarray  # (words, 3): as a common word, as a name, as an abbreviation.
    general: np.ndarray  # Each word's frequency in this language,
    foreign: np.ndarray  # and in the other language that uses it most.
    capitals: dict[str, str]  # The names that have a capital after their first letter, such as McDonald's.
    rare_hashes: np.ndarray  # Of the words that are too rare to list, ascending.
    rare_frequencies: np.ndarray  # (2, hashes): general and foreign.

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> WordList:
        words, capitals = archive.to_lines(arrays["words"]), archive.to_lines(arrays["capitals"])
        general, foreign = arrays["zipf"]
        hashes, names = arrays["rare.gaps"].cumsum(dtype=np.uint32), {name.lower(): name for name in capitals}
        return cls(words, keys_of(words), arrays["tiers"].T, general, foreign, names, hashes, arrays["rare.zipf"])

    @classmethod
    def empty(cls) -> WordList:
        none = np.zeros((3, 0), np.uint8)
        return cls([], keys_of([]), none.T, none[0], none[0], {}, np.zeros(0, np.uint32), none[:2])

    def rare_zipf(self, keys: np.ndarray) -> np.ndarray:
        """(2, words): their general and foreign Zipf values, or 0 for those that are not among the rare words."""
        hashes = short_hashes(keys)
        rows = self.rare_hashes.searchsorted(hashes)
        is_rare = self.rare_hashes.searchsorted(hashes, "right") > rows
        zipf = np.zeros((2, len(keys)))
        zipf[:, is_rare] = self.rare_frequencies[:, rows[is_rare]] / 10
        return zipf

    @cached_property
    def rare_table(self) -> Table:
        """The same for kernels. A hash's high bits give a row, its low bits a column, and the cell has both bytes."""
        starts = self.rare_hashes.searchsorted(np.arange((1 << HASH_BITS - COLUMN_BITS) + 1, dtype="u4") << COLUMN_BITS)
        general, foreign = self.rare_frequencies.astype(np.int32)
        columns = self.rare_hashes.view(np.int32) & (1 << COLUMN_BITS) - 1
        return starts.astype(np.int32), columns, general << 8 | foreign


def short_hashes(keys: np.ndarray) -> np.ndarray:
    return (keys & (1 << HASH_BITS) - 1).astype(np.uint32)
