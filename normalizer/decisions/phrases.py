"""Finds listed words and phrases in posts, in any letter case and with any spacing, whatever symbols they hold."""

from collections.abc import Sequence

import numpy as np

from state.jit.kernel import kernel, step
from state.text.characters import fold
from state.text.keys import KeyIndex, extend_key, find_key, mix, span_key
from state.text.tokenizer import PUNCTUATION, Tokens, tokenize

POSSESSIVE = "'s"


def canonical(phrase: str) -> str:
    """The one way to write all that count as the same phrase."""
    return " ".join(fold(phrase).split())


class PhraseIndex:
    """A trie over tokens, kept as a hash table of each phrase's beginnings."""

    def __init__(self, phrases: Sequence[str]) -> None:
        """Of two phrases that are the same, the later is found."""
        tokens = tokenize(phrases)
        index = KeyIndex()
        nodes = index.add(_beginnings(*_columns(tokens)))
        self._longest = int(np.diff(tokens.offsets).max(initial=1))
        whole = np.flatnonzero(np.diff(tokens.offsets))
        self._table, self._phrases = index.table, np.full(index.size, -1, np.int64)
        self._phrases[nodes[tokens.offsets[whole + 1] - 1]] = whole

    def find(self, tokens: Tokens, touching: np.ndarray | None = None) -> np.ndarray:
        """A row for each match: its first token, its last, and the phrase's number. In order of first, then last.

        `touching` has rows of a first and a last token. If it is given, matches far from all of them may be left out.
        """
        may_begin = np.full(len(tokens.keys), touching is None)
        if touching is not None:
            _mark(may_begin, touching, self._longest - 1)
        found = np.empty((16 + len(tokens.keys) // 4, 3), np.int64)
        while (size := _find(self._table, self._phrases, found, may_begin, *_columns(tokens))) > len(found):
            found = np.empty((size, 3), np.int64)
        return found[:size]


def _columns(tokens: Tokens) -> tuple[np.ndarray, ...]:
    return tokens.characters.folded, tokens.offsets, tokens.starts, tokens.ends, tokens.keys, tokens.kinds


@step
def breaks_line(text: np.ndarray, start: int, end: int) -> bool:
    while start < end and text[start] != ord("\n"):
        start += 1
    return start < end


@step
def _written_key(
    text: np.ndarray, starts: np.ndarray, ends: np.ndarray, keys: np.ndarray, kinds: np.ndarray, at: int
) -> int:
    """Mentions, links and long numbers share one key each, so they are told apart by their text."""
    return keys[at] if kinds[at] < PUNCTUATION else span_key(text, starts[at], ends[at])


@step
def _followed_by(beginning: int, is_spaced: bool, key: int) -> int:
    return mix(extend_key(mix(extend_key(beginning, 1 + is_spaced)), key))


@kernel
def _beginnings(
    text: np.ndarray, offsets: np.ndarray, starts: np.ndarray, ends: np.ndarray, keys: np.ndarray, kinds: np.ndarray
) -> np.ndarray:
    """For each token, the key of its phrase up to and including it."""
    beginnings = np.empty(len(keys), np.int64)
    for phrase in range(len(offsets) - 1):
        for at in range(offsets[phrase], offsets[phrase + 1]):
            key = _written_key(text, starts, ends, keys, kinds, at)
            is_first = at == offsets[phrase]
            beginnings[at] = key if is_first else _followed_by(beginnings[at - 1], starts[at] > ends[at - 1], key)
    return beginnings


@kernel
def _mark(marks: np.ndarray, spans: np.ndarray, reach: int) -> None:
    for span in range(len(spans)):
        marks[max(0, spans[span, 0] - reach) : spans[span, 1] + 1] = True


@kernel
def _find(
    table: np.ndarray,
    phrases: np.ndarray,
    found: np.ndarray,
    may_begin: np.ndarray,
    text: np.ndarray,
    offsets: np.ndarray,
    starts: np.ndarray,
    ends: np.ndarray,
    keys: np.ndarray,
    kinds: np.ndarray,
) -> int:
    """Fills `found` as far as it reaches, and returns the number of matches."""
    size = 0
    for post in range(len(offsets) - 1):
        for first in range(offsets[post], offsets[post + 1]):
            if not may_begin[first]:
                continue
            last, key = first, _written_key(text, starts, ends, keys, kinds, first)
            node = find_key(table, key)
            while node >= 0:
                if phrases[node] >= 0:
                    if size < len(found):
                        found[size, 0], found[size, 1], found[size, 2] = first, last, phrases[node]
                    size += 1
                last += 1
                if last == offsets[post + 1] or breaks_line(text, ends[last - 1], starts[last]):
                    break
                following = _written_key(text, starts, ends, keys, kinds, last)
                key = _followed_by(key, starts[last] > ends[last - 1], following)
                node = find_key(table, key)
    return size
