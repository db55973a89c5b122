"""Finds words that were typed in two pieces, such as "some thing". Labels hold too few to learn from."""

import numpy as np

from normalizer.context.features import Passage
from normalizer.context.language_id import FOREIGN
from normalizer.language_model import LanguageModel, near_lift, pair_count
from state.counting.counts import Counts
from state.jit.kernel import kernel
from state.text.keys import KEY_SEED, KeyIndex, extend_key, find_key, mix
from state.text.tokenizer import CASE_MASK, LOWER, UPPER, WORD

_MIN_RATIO = 25  # The whole word must be this many times commoner than the pair,
_MIN_COUNT = 50  # and common enough for that to be known.
_MARGIN = 5.0  # Nats by which it must also suit the sentence better. Most pairs are meant as written.


def whole_words(counts: Counts) -> np.ndarray:
    """A `KeyIndex.table` of the words that a merge may make. They come first in a snapshot, so keep their ids."""
    return KeyIndex(counts.keys[: np.count_nonzero(counts.frequency >= _MIN_COUNT)]).table


@kernel
def find_merges(
    model: LanguageModel,
    table: np.ndarray,
    frequency: np.ndarray,
    edge: int,
    passage: Passage,
    text: np.ndarray,
    starts: np.ndarray,
    ends: np.ndarray,
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each merge's first token, the id of the whole word, and the confidence."""
    ids, count = passage.ids, 0
    firsts, wholes, chances = np.empty(len(ids), np.int64), np.empty(len(ids), np.int64), np.empty(len(ids), np.float32)
    for post in range(len(passage.offsets) - 1):
        start, end = passage.offsets[post], passage.offsets[post + 1]
        for a in range(start, end - 1 if passage.foreignness[post] <= FOREIGN else start):
            b = a + 1
            if passage.kinds[a] != WORD or passage.kinds[b] != WORD or ids[a] < 0 or starts[b] != ends[a] + 1:
                continue
            same_case = passage.cases[b] == (UPPER if passage.cases[a] & CASE_MASK == UPPER else LOWER)
            if text[ends[a]] != ord(" ") or min(ends[a] - starts[a], ends[b] - starts[b]) < 2 or not same_case:
                continue
            key = KEY_SEED
            for i in range(starts[a], ends[b]):
                key = key if i == ends[a] else extend_key(key, text[i])
            whole = find_key(table, mix(key))
            if whole < 0:
                continue
            apart = pair_count(model.near, ids[a], ids[b]) if ids[b] >= 0 else 0
            ratio = frequency[whole] / (apart + 1)
            if ratio < _MIN_RATIO:
                continue
            left, right = ids[a - 1] if a > start else edge, ids[b + 1] if b + 1 < end else edge
            fit = near_lift(model, left, whole) + near_lift(model, whole, right)
            fit_apart = near_lift(model, left, ids[a]) + near_lift(model, ids[b], right)
            evidence = np.log(ratio) + fit - fit_apart
            if fit > 0.5 and evidence > _MARGIN:
                firsts[count], wholes[count], chances[count] = a, whole, 1 / (1 + np.exp(_MARGIN - evidence))
                count += 1
    return firsts[:count], wholes[:count], chances[:count]
