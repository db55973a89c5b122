"""64-bit word keys, and a hash table from keys to dense ids. Keys let learners work with no shared id table."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from state.jit.kernel import Integer, kernel, step
from state.jit.simd import LOOK_AHEAD, prefetch_item
from state.text.characters import Characters

# Stored models depend on these three: FNV-1a over code points, then one round of mixing.
KEY_SEED = -3750763034362895579
_FNV_PRIME = 1099511628211
_GOLDEN = -7046029254386353131


@step
def _wrapping_product(a: int, b: int) -> Any:
    # Signed overflow is undefined in compiled code.
    return np.int64(np.uint64(a) * np.uint64(b))


@step
def extend_key(key: int, value: Any) -> int:
    return _wrapping_product(key ^ value, _FNV_PRIME)


@step
def mix(key: int) -> int:
    key = _wrapping_product(key ^ (key >> 32 & 0xFFFFFFFF), _GOLDEN)
    return key ^ (key >> 32 & 0xFFFFFFFF)


@step
def span_key(points: np.ndarray, start: int, end: Integer) -> int:
    key = KEY_SEED
    for i in range(start, end):
        key = extend_key(key, points[i])
    return mix(key)


@kernel
def _span_keys(points: np.ndarray, offsets: np.ndarray) -> np.ndarray:
    keys = np.empty(len(offsets) - 1, np.int64)
    for i in range(len(keys)):
        keys[i] = span_key(points, offsets[i], offsets[i + 1])
    return keys


def keys_of(words: Sequence[str]) -> np.ndarray:
    """Each word's key, whatever its letter case."""
    return keys_in(Characters.of(words))


def keys_in(characters: Characters) -> np.ndarray:
    return _span_keys(characters.folded, characters.offsets)


@step
def _slot_of(table: np.ndarray, key: int) -> int:
    mask = len(table) - 1
    slot = key & mask
    while table[slot, 1] != 0 and table[slot, 0] != key:
        slot = (slot + 1) & mask
    return slot


@step
def find_key(table: np.ndarray, key: int) -> int:
    """The id of a key in a `KeyIndex.table`, or -1."""
    return table[_slot_of(table, key), 1] - 1


@step
def add_key(table: np.ndarray, size: int, key: int) -> int:
    """The id of a key in a table that has room. It is `size` if the key is new."""
    slot = _slot_of(table, key)
    if table[slot, 1] == 0:
        table[slot, 0], table[slot, 1] = key, size + 1
    return table[slot, 1] - 1


@step
def prefetch_key(table: np.ndarray, key: int) -> None:
    prefetch_item(table, 2 * (key & (len(table) - 1)))


@step
def expect_key(table: np.ndarray, keys: np.ndarray, at: int) -> None:
    """Start fetching the slot of a key that comes a little after `keys[at]`."""
    prefetch_key(table, keys[min(at + LOOK_AHEAD, len(keys) - 1)])


@kernel
def _find(table: np.ndarray, keys: np.ndarray) -> np.ndarray:
    ids = np.empty(len(keys), np.int32)
    for i in range(len(keys)):
        expect_key(table, keys, i)
        ids[i] = find_key(table, keys[i])
    return ids


@kernel
def _add(table: np.ndarray, size: int, keys: np.ndarray, ids: np.ndarray, start: int) -> tuple[int, int]:
    """Give ids to keys from `start` on, until the table is half full. Returns the new size and where it stopped."""
    for i in range(start, len(keys)):
        expect_key(table, keys, i)
        if 2 * size >= len(table):
            return size, i
        ids[i] = add_key(table, size, keys[i])
        size += ids[i] == size
    return size, len(keys)


class KeyIndex:
    """Numbers keys 0, 1, 2... in order of first appearance."""

    def __init__(self, keys: np.ndarray | None = None) -> None:
        self._fill(np.empty(0, np.int64) if keys is None else keys)

    def make_room(self, more: int) -> None:
        """For a kernel to add this many keys."""
        if 2 * (self.size + more) >= len(self.table):
            self._fill(self.keys(), more)

    def _fill(self, keys: np.ndarray, more: int = 0) -> None:
        # Rows are (key, id + 1), so that zeroed memory is an empty table.
        self.table = np.zeros((1 << (2 * (len(keys) + more) + 16).bit_length(), 2), np.int64)
        self.size, _ = _add(self.table, 0, keys, np.empty(len(keys), np.int32), 0)

    def keys(self) -> np.ndarray:
        """The keys, in order of id."""
        keys = np.empty(self.size + 1, np.int64)
        keys[self.table[:, 1]] = self.table[:, 0]
        return keys[1:]

    def find(self, keys: np.ndarray) -> np.ndarray:
        """Each key's id, or -1."""
        return _find(self.table, keys)

    def add(self, keys: np.ndarray) -> np.ndarray:
        """Each key's id. Unknown keys get new ones."""
        ids, done = np.empty(len(keys), np.int32), 0
        while True:
            self.size, done = _add(self.table, self.size, keys, ids, done)
            if done == len(keys):
                return ids
            self._fill(self.keys())
