"""Finds the pairs of tokens that would make one common word, such as "some thing". The two stages then judge them."""

import numpy as np

from state.counting.counts import Counts
from state.jit.kernel import kernel
from state.text.keys import KEY_SEED, KeyIndex, extend_key, find_key, keys_of, mix, span_key
from state.text.tokenizer import WORD, Tokens

_MIN_COUNT = 50


def whole_words(counts: Counts) -> np.ndarray:
    """A `KeyIndex.table` of the words that a merge may make, as they are spelled with no apostrophe."""
    words = counts.words[: np.count_nonzero(counts.frequency >= _MIN_COUNT)].tolist()
    return KeyIndex(keys_of([word.replace("'", "") for word in words if len(word) > 2])).table


def joinable_pairs(table: np.ndarray, tokens: Tokens) -> tuple[np.ndarray, np.ndarray]:
    """Each pair's first token, and the key of the pair with its space."""
    return _joinable_pairs(table, tokens.characters.folded, tokens.offsets, tokens.kinds, tokens.starts, tokens.ends)


@kernel
def _joinable_pairs(
    table: np.ndarray, text: np.ndarray, offsets: np.ndarray, kinds: np.ndarray, starts: np.ndarray, ends: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    firsts, keys, count = np.empty(len(kinds), np.int64), np.empty(len(kinds), np.int64), 0
    for post in range(len(offsets) - 1):
        for a in range(offsets[post], offsets[post + 1] - 1):
            if kinds[a] == WORD and kinds[a + 1] == WORD and starts[a + 1] == ends[a] + 1 and text[ends[a]] == ord(" "):
                key = KEY_SEED
                for i in range(starts[a], ends[a + 1]):
                    key = key if i == ends[a] or text[i] == ord("'") else extend_key(key, text[i])
                if find_key(table, mix(key)) >= 0:
                    firsts[count], keys[count] = a, span_key(text, starts[a], ends[a + 1])
                    count += 1
    return firsts[:count], keys[:count]
