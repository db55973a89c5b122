"""Finds the pairs of tokens that would make one common word, such as "some thing". The two stages then judge them."""

from itertools import compress
from typing import NamedTuple

import numpy as np

from normalizer.language import Language
from state.counting.counts import Counts
from state.jit.kernel import kernel, step
from state.text.characters import Characters
from state.text.keys import KEY_SEED, KeyIndex, extend_key, find_key, keys_in, mix, span_key
from state.text.tokenizer import WORD, Tokens

_MIN_COUNT, _MIN_ZIPF = 50, 43  # The latter is in tenths.
_FILTER_BITS = 1 << 21


class WholeWords(NamedTuple):
    """The words that a merge may make, as they are spelled with no apostrophe."""

    table: np.ndarray  # Of a `KeyIndex`.
    halves: np.ndarray  # A Bloom filter of the ways to cut them in two, which rules out most pairs by their keys alone.

    @classmethod
    def of(cls, counts: Counts, language: Language) -> WholeWords:
        """A language whose starter has read no posts goes by its list, so that it meets the pairs it was fitted to."""
        if language.is_counted:
            words = list(compress(language.word_list.words, language.word_list.general >= _MIN_ZIPF))
        else:
            words = counts.words[: np.count_nonzero(counts.frequency >= _MIN_COUNT)].tolist()
        letters = Characters.of([word.replace("'", "") for word in words if len(word) > 2])
        return cls(KeyIndex(keys_in(letters)).table, _halves(letters.folded, letters.offsets))


@step
def _bit_of(left: int, right: int) -> int:
    return (left ^ right >> 21) & _FILTER_BITS - 1


@kernel
def _halves(points: np.ndarray, offsets: np.ndarray) -> np.ndarray:
    halves = np.zeros(_FILTER_BITS // 8, np.uint8)
    for word in range(len(offsets) - 1):
        for cut in range(offsets[word] + 1, offsets[word + 1]):
            bit = _bit_of(span_key(points, offsets[word], cut), span_key(points, cut, offsets[word + 1]))
            halves[bit >> 3] |= 1 << (bit & 7)
    return halves


@step
def is_joinable(
    whole: WholeWords,
    text: np.ndarray,
    starts: np.ndarray,
    ends: np.ndarray,
    keys: np.ndarray,
    kinds: np.ndarray,
    a: int,
) -> bool:
    """Whether token `a` and the next, which must be of the same post, would make a whole word."""
    bit, end = _bit_of(keys[a], keys[a + 1]), ends[a + 1]
    has_apostrophe = (text[ends[a] - 2] == ord("'")) | (text[end - 2] == ord("'"))  # Then its key is not a half's.
    if not ((whole.halves[bit >> 3] >> (bit & 7) & 1) | has_apostrophe):
        return False
    if kinds[a] != WORD or kinds[a + 1] != WORD or starts[a + 1] != ends[a] + 1 or text[ends[a]] != ord(" "):
        return False
    key = KEY_SEED
    for i in range(starts[a], end):
        key = key if i == ends[a] or text[i] == ord("'") else extend_key(key, text[i])
    return find_key(whole.table, mix(key)) >= 0


def joinable_pairs(whole: WholeWords, tokens: Tokens) -> np.ndarray:
    """Each pair's first token."""
    text = tokens.characters.folded
    return _joinable_pairs(whole, text, tokens.offsets, tokens.starts, tokens.ends, tokens.keys, tokens.kinds)


@kernel
def _joinable_pairs(
    whole: WholeWords,
    text: np.ndarray,
    offsets: np.ndarray,
    starts: np.ndarray,
    ends: np.ndarray,
    keys: np.ndarray,
    kinds: np.ndarray,
) -> np.ndarray:
    firsts, count = np.empty(len(kinds), np.int64), 0
    for post in range(len(offsets) - 1):
        for a in range(offsets[post], offsets[post + 1] - 1):
            firsts[count] = a
            count += is_joinable(whole, text, starts, ends, keys, kinds, a)
    return firsts[:count]
