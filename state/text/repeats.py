"""Filters retweets and copies, so that one post repeated many times teaches no more than one post."""

import numpy as np

from state.jit.kernel import kernel, step
from state.text.keys import KEY_SEED, extend_key, keys_of, mix
from state.text.tokenizer import LINK, MENTION, WORD, Tokens

_SLOTS = 1 << 22
_NEAR_COPIES = 20  # Posts with the same words, whatever their numbers, hashtags and emoji, pass this many times.
_NEAR_COPY_WORDS = 3


class RepeatFilter:
    """Remembers about the last two million posts in 32 MB. A new post overwrites an old one at random."""

    def __init__(self) -> None:
        self._seen = np.zeros(_SLOTS, np.int64)
        self._retweet, self._colon = keys_of(["rt", ":"]).tolist()

    def fresh(self, tokens: Tokens) -> np.ndarray:
        """For each post, whether to learn it."""
        return _fresh(self._seen, tokens.keys, tokens.kinds, tokens.offsets, self._retweet, self._colon)


@step
def _times_seen(seen: np.ndarray, fingerprint: int) -> int:
    """Count one more sighting. A slot holds a fingerprint, with its count in the low byte."""
    slot, mark = fingerprint & (len(seen) - 1), fingerprint & ~255
    times = min(255, 1 + (seen[slot] & 255)) if seen[slot] & ~255 == mark else 1
    seen[slot] = mark | times
    return times


@kernel
def _fresh(
    seen: np.ndarray, keys: np.ndarray, kinds: np.ndarray, offsets: np.ndarray, retweet: int, colon: int
) -> np.ndarray:
    fresh = np.empty(len(offsets) - 1, np.bool_)
    for post in range(len(fresh)):
        start, end = offsets[post], offsets[post + 1]
        while start < end and (keys[start] in (retweet, colon) or kinds[start] == MENTION):
            start += 1
        whole, words_alone, words = KEY_SEED, ~KEY_SEED, 0
        for token in range(start, end):
            if kinds[token] not in (MENTION, LINK):
                whole = mix(extend_key(whole, keys[token]))
            if kinds[token] == WORD:
                words_alone = mix(extend_key(words_alone, keys[token]))
                words += 1
        fresh[post] = _times_seen(seen, whole) == 1
        if fresh[post] and words >= _NEAR_COPY_WORDS:
            fresh[post] = _times_seen(seen, words_alone) <= _NEAR_COPIES
    return fresh
