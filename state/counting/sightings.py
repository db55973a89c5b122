"""Approximate counts of any number of keys in a table of fixed size.

A slot holds 16 bits of a key and a count. As in Misra and Gries (1982), another key wears the count down before it
takes the slot, so common keys stay and rare ones are forgotten. A count is almost never too high.
"""

import numpy as np

from state.jit.kernel import step
from state.jit.simd import prefetch_item

SLOTS = 1 << 22
MOST = 0xFFFF  # A count that would pass this is halved.


def new_table() -> np.ndarray:
    return np.zeros(SLOTS, np.uint32)


def halve(table: np.ndarray) -> None:
    table -= ((table & MOST) + 1) >> 1


@step
def prefetch_slot(table: np.ndarray, key: int) -> None:
    prefetch_item(table, key & (SLOTS - 1))


@step
def sight(table: np.ndarray, key: int, limit: float) -> int:
    """The key's count with this sighting, which is recorded unless that is over the limit."""
    slot, mark = key & (SLOTS - 1), key >> 32 & 0xFFFF0000
    count = int(np.int64(table[slot] & MOST))
    if table[slot] - count != mark:
        table[slot] = table[slot] - 1 if count > 1 else mark | 1
        return 1
    count = count + 1 if count < MOST else (MOST + 1) // 2
    if count <= limit:
        table[slot] = mark | count
    return count
