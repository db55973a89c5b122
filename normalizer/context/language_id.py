"""Tells posts in another language from English ones, by the frequencies of their words."""

from functools import cache

import numpy as np

from normalizer import english
from normalizer.words.features import SHORTLIST_FEATURES
from normalizer.words.shortlists import Rows
from state.jit.kernel import kernel
from state.text.keys import KeyIndex, expect_key, find_key
from state.text.tokenizer import WORD, Tokens

FOREIGN = 1.3  # A post that scores more is left alone.
_UNLISTED_ZIPF = 25
_LABELLED_SHARE = list(SHORTLIST_FEATURES).index("labelled_share")
# Slang is full of short strings that some language uses, so each counts for little, and so do all together.
_SHORT_WORD_ADVANTAGE, _MAX_SHORT_WORDS = 6, 4


def foreignness(tokens: Tokens, ids: np.ndarray, shortlists: Rows) -> np.ndarray:
    """For each post: how much likelier its words are in the best other language, in log10, over √words."""
    table, zipf = _frequencies()
    return _foreignness(
        table, zipf, tokens.offsets, tokens.keys, tokens.kinds, tokens.ends - tokens.starts, ids, shortlists
    )


@cache
def _frequencies() -> tuple[np.ndarray, np.ndarray]:
    words = english.word_list()
    telling = words.zipf.max(axis=1) > _UNLISTED_ZIPF
    return KeyIndex(words.keys[telling]).table, np.ascontiguousarray(np.maximum(words.zipf[telling], _UNLISTED_ZIPF))


@kernel
def _foreignness(
    table: np.ndarray,
    zipf: np.ndarray,
    offsets: np.ndarray,
    keys: np.ndarray,
    kinds: np.ndarray,
    lengths: np.ndarray,
    ids: np.ndarray,
    shortlists: Rows,
) -> np.ndarray:
    scores, advantages = np.empty(len(offsets) - 1, np.float32), np.empty(zipf.shape[1], np.int32)
    for post in range(len(scores)):
        for language in range(len(advantages)):
            advantages[language] = 0
        words = short_words = 0
        for token in range(offsets[post], offsets[post + 1]):
            expect_key(table, keys, token)
            words += kinds[token] == WORD
            row = find_key(table, keys[token]) if kinds[token] == WORD else -1
            if row >= 0:
                first, size = shortlists.spans[ids[token]]
                is_slang = size > 0 and shortlists.values[first, _LABELLED_SHARE] > 0.3
                is_short = lengths[token] <= 2 or is_slang
                short_words += is_short
                most = _SHORT_WORD_ADVANTAGE * (short_words <= _MAX_SHORT_WORDS) if is_short else 100
                for language in range(len(advantages)):
                    advantages[language] += min(most, np.int32(zipf[row, language]) - np.int32(zipf[row, 0]))
        best = advantages[1]
        for language in range(2, len(advantages)):
            best = max(best, advantages[language])
        scores[post] = best / 10 / np.sqrt(words + 2)
    return scores
