"""Finds the runs of tokens that may spell a watched name: word for word, or cut in other places."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from normalizer.decisions.letters import WITH_INITIAL, WITH_SUFFIX, Letters, letters_at
from normalizer.decisions.phrases import POSSESSIVE, breaks_line
from state.jit.kernel import kernel, step
from state.jit.simd import LOOK_AHEAD, prefetch_item
from state.text.keys import KEY_SEED, KeyIndex, extend_key, find_key, mix
from state.text.tokenizer import Tokens

READINGS = 4  # The most words of names that one spelling is tried as.
MAX_WORDS = 8
_SIEVE_BITS = 1 << 20
NO_ENDING, POSSESSIVE_ENDING, PLURAL_ENDING = range(3)
ENDINGS = ("", POSSESSIVE, "s")

# What is remembered of each spelling. It fits one cache line.
SPELLING = np.dtype(
    [
        ("letters_key", np.int64),  # Not yet mixed, so that the next token's letters can be added.
        ("next_letters", np.uint32),  # A bit for each letter, modulo 32, with which a name goes on after its letters.
        ("name", np.int32),  # That it is by itself a slip for, or -1.
        ("confidence", np.float32),
        ("parts", np.int32, READINGS),  # Words of longer names, the nearest first, and then -1.
        ("costs", np.float32, READINGS),
        ("endings", np.int8, READINGS),
        ("derivations", np.int8, READINGS),
        ("ending", np.int8),
        ("opens_words", np.bool_),  # Whether a name begins with one of its parts.
        ("padding", np.int8, 2),
    ]
)


class Trie(NamedTuple):
    """Sequences of numbers, as a hash table of their beginnings."""

    table: np.ndarray
    sieve: np.ndarray  # A bit for each hash in the table. It stays in the cache, and turns most lookups away.
    names: np.ndarray  # For each beginning, the name that it completes, or -1.
    next_items: np.ndarray  # For each beginning, a bit for each number, modulo 32, that can come next.

    @classmethod
    def of(cls, items: np.ndarray, offsets: np.ndarray, names: Sequence[int]) -> Trie:
        index = KeyIndex()
        keys, sieve = _beginnings(items.astype(np.int64), offsets), np.zeros(_SIEVE_BITS, bool)
        nodes, sieve[keys >> 32 & (_SIEVE_BITS - 1)] = index.add(keys), True
        completed = np.full(index.size, -1, np.int32)
        completed[nodes[offsets[1:] - 1]] = names
        next_items, inner = np.zeros(index.size, np.uint32), np.setdiff1d(np.arange(len(items)), offsets[1:] - 1)
        np.bitwise_or.at(next_items, nodes[inner], np.uint32(1) << (items[inner + 1] & 31).astype(np.uint32))
        return cls(index.table, np.packbits(sieve, bitorder="little"), completed, next_items)


def find_spans(
    tokens: Tokens, ids: np.ndarray, spellings: np.ndarray, by_letters: Trie, by_words: Trie, limit: float
) -> np.ndarray:
    """Rows of the first token, the last, the name, the ending and the cost. One that is only cut wrongly costs -1."""
    columns = (tokens.characters.folded, tokens.offsets, tokens.starts, tokens.ends, ids)
    found = np.empty((16 + len(ids) // 16, 5))
    while (size := _find(*columns, spellings, by_letters, by_words, limit, found)) > len(found):
        found = np.empty((size, 5))
    return found[:size]


@kernel
def _beginnings(items: np.ndarray, offsets: np.ndarray) -> np.ndarray:
    keys = np.empty(len(items), np.int64)
    for sequence in range(len(offsets) - 1):
        key = KEY_SEED
        for at in range(offsets[sequence], offsets[sequence + 1]):
            key = extend_key(key, items[at])
            keys[at] = mix(key)
    return keys


@step
def _node(trie: Trie, unmixed: int) -> int:
    key = mix(unmixed)
    bit = key >> 32 & (_SIEVE_BITS - 1)
    return find_key(trie.table, key) if trie.sieve[bit >> 3] >> (bit & 7) & 1 else -1


@kernel
def note_openings(spellings: np.ndarray, letters: Letters, by_letters: Trie, by_words: Trie) -> None:
    for word in range(len(spellings)):
        key, spelling = KEY_SEED, spellings[word]
        for point in letters_at(letters, word):
            key = extend_key(key, point)
        node = _node(by_letters, key)
        spelling.letters_key, spelling.next_letters = key, by_letters.next_items[node] if node >= 0 else 0
        for part in spelling.parts:
            spelling.opens_words |= part >= 0 and _node(by_words, extend_key(KEY_SEED, part)) >= 0


@step
def _note(found: np.ndarray, size: int, first: int, last: int, name: int, ending: int, cost: float) -> int:
    if size < len(found):
        found[size, 0], found[size, 1], found[size, 2], found[size, 3], found[size, 4] = first, last, name, ending, cost
    return size + 1


@step
def _cut_elsewhere(
    text: np.ndarray,
    starts: np.ndarray,
    ends: np.ndarray,
    first: int,
    stop: int,
    key: int,
    trie: Trie,
    found: np.ndarray,
    size: int,
) -> int:
    """Adds letters to `key`, token by token, for as long as a name begins so."""
    for last in range(first + 1, min(stop, first + MAX_WORDS)):
        start, end = starts[last], ends[last]
        if start != ends[last - 1] + 1 or text[start - 1] != ord(" "):
            break
        is_possessive = end - start > 2 and text[end - 2] == ord("'") and text[end - 1] == ord("s")
        for at in range(start, end - 2 * is_possessive):
            key = extend_key(key, text[at])
        node = _node(trie, key)
        if node >= 0 and trie.names[node] >= 0:
            size = _note(found, size, first, last, trie.names[node], POSSESSIVE_ENDING * is_possessive, -1.0)
        if node < 0 or is_possessive:
            break
    return size


@kernel
def _find(
    text: np.ndarray,
    offsets: np.ndarray,
    starts: np.ndarray,
    ends: np.ndarray,
    ids: np.ndarray,
    spellings: np.ndarray,
    by_letters: Trie,
    by_words: Trie,
    limit: float,
    found: np.ndarray,
) -> int:
    size = 0
    places, keys = np.empty(READINGS * MAX_WORDS, np.int64), np.empty(READINGS * MAX_WORDS, np.int64)
    costs = np.empty(READINGS * MAX_WORDS)
    for post in range(len(offsets) - 1):
        stop = offsets[post + 1]
        for first in range(offsets[post], stop):
            prefetch_item(spellings, ids[min(first + LOOK_AHEAD, len(ids) - 1)])
            opening = spellings[ids[first]]
            if opening.name >= 0:
                size = _note(found, size, first, first, opening.name, opening.ending, 0.0)
            if first + 1 == stop:
                break
            following = spellings[ids[first + 1]]
            if opening.next_letters >> (text[starts[first + 1]] & 31) & 1:
                size = _cut_elsewhere(text, starts, ends, first, stop, opening.letters_key, by_letters, found, size)
            if not opening.opens_words or following.parts[0] < 0:
                continue
            # A depth-first search over each token's readings.
            places[0], keys[0], costs[0], depth = first, KEY_SEED, 0.0, 1
            while depth:
                depth -= 1
                at, before, so_far = places[depth], keys[depth], costs[depth]
                spelling = spellings[ids[at]]
                for reading in range(READINGS):
                    if spelling.parts[reading] < 0:
                        break
                    key, cost = extend_key(before, spelling.parts[reading]), so_far + spelling.costs[reading]
                    node = _node(by_words, key) if cost <= limit else -1
                    # Inside a name a stray letter is a slip. At either end it makes another word: "Elon Musky".
                    derivation = spelling.derivations[reading]
                    if node < 0 or (at == first and derivation == WITH_INITIAL):
                        continue
                    ending = spelling.endings[reading]
                    if by_words.names[node] >= 0 and at > first and derivation != WITH_SUFFIX:
                        size = _note(found, size, first, at, by_words.names[node], ending, cost)
                    if ending == NO_ENDING and at + 1 < stop and not breaks_line(text, ends[at], starts[at + 1]):
                        places[depth], keys[depth], costs[depth] = at + 1, key, cost
                        depth += 1
    return size
