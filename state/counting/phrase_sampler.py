"""Picks out, in fixed memory, the phrases that are worth counting because an acronym may stand for them.

A phrase is picked if it has two words, or if its initials spell an unknown word that is in use. It must also have
recurred, and be among the commoner phrases with its initials. The uses of a common phrase are sampled and weighted.
So phrase counts are estimates, unlike those of words and pairs.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.sparse import coo_array

from state.counting import sightings
from state.counting.phrases import CONTEXTS, MAX_WORDS, Phrases
from state.counting.sightings import prefetch_slot, sight
from state.jit.kernel import kernel, step
from state.jit.simd import prefetch_item
from state.text.keys import KEY_SEED, KeyIndex, expect_key, extend_key, find_key, keys_of, mix
from state.text.tokenizer import EDGE, WORD, Tokens

_INITIALS_SLOTS = 1 << 20
_HALF_LIFE = 16_000_000  # Tokens, after which all the sampler's own counts are halved.
_MIN_ACRONYM_USES, _TOKENS_PER_USE = 3, 4_000_000
_PAIR_RIVALS, _RIVALS = 200, 1500  # A phrase must make up one in so many of the phrases with its initials.
# Phrases of two words are the most work and have the most uses, so after these tokens one post in four is enough.
_EARLY_TOKENS, _PAIR_STRIDE = 1_000_000, 4
_UNSAMPLED = 64  # Up to twice this many uses, all are recorded. From then on the rate halves as the uses double.


class Sample(NamedTuple):
    """Uses of phrases in one `Tokens`."""

    keys: np.ndarray
    starts: np.ndarray
    lengths: np.ndarray
    weights: np.ndarray


class PhraseSampler:
    """Belongs to one learner, and starts empty. `ordinary_words` are the keys of words that are no acronyms."""

    def __init__(self, ordinary_words: np.ndarray | Sequence[int] = ()) -> None:
        self._tokens = 0
        self._ordinary = KeyIndex(np.asarray(ordinary_words, np.int64)).table
        # Both are indexed by a word's key, which is also the key of the initials that spell it.
        self._word_uses, self._initials_uses = np.zeros((2, _INITIALS_SLOTS), np.int32)
        self._wanted = np.zeros(_INITIALS_SLOTS // 8, np.uint8)  # One bit for each, so that it stays in the cache.
        self._sightings = sightings.new_table()
        self._random = np.random.default_rng(0)
        self._you = int(keys_of(["you"])[0])

    def sample(self, tokens: Tokens) -> Sample:
        self._tokens += len(tokens.keys)
        if self._tokens > 2 * _HALF_LIFE:
            self._halve()
        min_uses = max(_MIN_ACRONYM_USES, self._tokens // _TOKENS_PER_USE)
        spans = tokens.characters.folded, tokens.starts, tokens.ends
        initials = _note_words(
            *spans, tokens.keys, tokens.kinds, self._ordinary, self._word_uses, self._wanted, min_uses
        )
        stride = _PAIR_STRIDE if self._tokens - len(tokens.keys) > _EARLY_TOKENS else 1
        pair_weights = stride * (self._random.integers(stride, size=len(tokens.offsets) - 1) == 0)
        tables = self._wanted, self._initials_uses, self._sightings
        return Sample(*_sample(tokens.keys, initials, tokens.offsets, pair_weights, self._you, *tables))

    def _halve(self) -> None:
        self._tokens //= 2
        self._word_uses >>= 1
        self._initials_uses >>= 1
        sightings.halve(self._sightings)
        self._wanted[:] = np.packbits(self._word_uses >= self._tokens // _TOKENS_PER_USE, bitorder="little")


class PhraseTally:
    """Collects samples, and counts them when asked."""

    def __init__(self) -> None:
        self._index = KeyIndex()
        self._words: list[np.ndarray] = []
        self._cells: list[np.ndarray] = []

    def add(self, tokens: Tokens, sample: Sample) -> None:
        known, edge = self._index.size, int(keys_of([EDGE])[0])
        ids = self._index.add(sample.keys)
        words, cells = _record(tokens.keys, tokens.offsets, sample, ids, known, self._index.size, edge)
        self._words.append(words)
        self._cells.append(cells)

    def counts(self) -> Phrases:
        if not self._index.size:
            return Phrases.none()
        keys, (ids, contexts, weights) = self._index.keys(), np.concatenate(self._cells, axis=1)
        table = coo_array((weights.astype(np.int64), (ids, contexts)), shape=(len(keys), 2 * CONTEXTS)).tocsr()
        order = np.argsort(keys)
        return Phrases(keys[order], np.concatenate(self._words)[order], table[order])


@kernel
def _note_words(
    text: np.ndarray,
    starts: np.ndarray,
    ends: np.ndarray,
    keys: np.ndarray,
    kinds: np.ndarray,
    ordinary: np.ndarray,
    uses: np.ndarray,
    wanted: np.ndarray,
    min_uses: int,
) -> np.ndarray:
    """Count the words that could be acronyms. Returns each word's initial, and 0 for other tokens."""
    initials = np.zeros(len(keys), np.int32)
    for token in range(len(keys)):
        expect_key(ordinary, keys, token)
        if kinds[token] == WORD:
            initials[token], slot = text[starts[token]], keys[token] & (_INITIALS_SLOTS - 1)
            if ends[token] - starts[token] <= MAX_WORDS and find_key(ordinary, keys[token]) < 0:
                uses[slot] += 1
                wanted[slot >> 3] |= (uses[slot] >= min_uses) << (slot & 7)
    return initials


@step
def _is_wanted(wanted: np.ndarray, initials: int) -> int:
    slot = mix(initials) & (_INITIALS_SLOTS - 1)
    return wanted[slot >> 3] >> (slot & 7) & 1


@kernel
def _sample(
    keys: np.ndarray,
    initials: np.ndarray,
    offsets: np.ndarray,
    pair_weights: np.ndarray,
    you: int,
    wanted: np.ndarray,
    initials_uses: np.ndarray,
    seen: np.ndarray,
) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    # Pages that are never written cost nothing.
    room = (MAX_WORDS - 1) * len(keys) + 1
    phrases, starts = np.empty(room, np.int64), np.empty(room, np.int32)
    lengths, weights = np.empty(room, np.uint8), np.empty(room, np.int32)
    size = 0
    for post in range(len(offsets) - 1):
        # A post's candidates are listed first, so that their slots are fetched together.
        listed = size
        for start in range(offsets[post], offsets[post + 1] - 1):
            if initials[start] == 0:
                continue
            phrase, written = extend_key(KEY_SEED, keys[start]), extend_key(KEY_SEED, initials[start])
            spoken = extend_key(KEY_SEED, ord("u") if keys[start] == you else initials[start])
            for token in range(start + 1, min(start + MAX_WORDS, offsets[post + 1])):
                if initials[token] == 0:
                    break
                phrase, written = extend_key(phrase, keys[token]), extend_key(written, initials[token])
                spoken = extend_key(spoken, ord("u") if keys[token] == you else initials[token])
                # Every candidate is written down, and an unwanted one is overwritten, which spares a branch.
                phrases[listed], starts[listed], lengths[listed] = phrase, start, token + 1 - start
                weights[listed] = mix(written) & (_INITIALS_SLOTS - 1)  # For now, the slot of its initials.
                is_wanted = _is_wanted(wanted, written) | (_is_wanted(wanted, spoken) if spoken != written else 0)
                listed += is_wanted if token > start + 1 else pair_weights[post] > 0
        for i in range(size, listed):
            phrases[i] = mix(phrases[i])
            prefetch_slot(seen, phrases[i])
            prefetch_item(initials_uses, weights[i])
        for i in range(size, listed):
            count, weight = sight(seen, phrases[i], np.inf), 1
            initials_uses[weights[i]] += 1
            if count > 1 and count * (_PAIR_RIVALS if lengths[i] == 2 else _RIVALS) >= initials_uses[weights[i]]:
                while 2 * _UNSAMPLED * weight <= count:
                    weight *= 2
                if count & (weight - 1) == 0:
                    phrases[size], starts[size], lengths[size] = phrases[i], starts[i], lengths[i]
                    weights[size] = weight * (pair_weights[post] if lengths[i] == 2 else 1)
                    size += 1
    return phrases[:size], starts[:size], lengths[:size], weights[:size]


@kernel
def _record(
    keys: np.ndarray, offsets: np.ndarray, sample: Sample, ids: np.ndarray, known: int, size: int, edge: int
) -> tuple[np.ndarray, np.ndarray]:
    """The words of the phrases whose ids are new, and each use as two cells: rows of id, context and weight."""
    words, cells = np.zeros((size - known, MAX_WORDS), np.int64), np.empty((3, 2 * len(ids)), np.int32)
    post = 0
    for i in range(len(ids)):
        start, end = sample.starts[i], sample.starts[i] + sample.lengths[i]
        while offsets[post + 1] <= start:
            post += 1
        if ids[i] >= known:
            for token in range(start, end):
                words[ids[i] - known, token - start] = keys[token]
        before = keys[start - 1] if start > offsets[post] else edge
        after = keys[end] if end < offsets[post + 1] else edge
        for side, neighbour in enumerate((before, after)):
            cell = 2 * i + side
            cells[0, cell], cells[2, cell] = ids[i], sample.weights[i]
            cells[1, cell] = side * CONTEXTS + (neighbour & (CONTEXTS - 1))
    return words, cells
