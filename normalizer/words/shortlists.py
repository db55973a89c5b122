"""Looks up each token's shortlist: in the lexicon, or by ranking an unseen word and remembering the answer."""

import threading
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from normalizer.words.lexicon import Lexicon
from state.counting.counts import Counts
from state.jit.kernel import kernel
from state.text.keys import KeyIndex, keys_of
from state.text.tokenizer import NUMBER, Tokens

_MAX_UNSEEN = 200_000  # Remembered words. Past this, all are forgotten.


@dataclass(frozen=True, slots=True)
class Found:
    """Rows of shortlists, in order of token."""

    vocabulary_ids: np.ndarray  # Of every token, or -1.
    token: np.ndarray
    forms: np.ndarray
    ends: np.ndarray  # (2, rows): the vocabulary ids of each form's first and last word.
    columns: dict[str, np.ndarray]


class Shortlists:
    """Safe to share between threads."""

    def __init__(
        self, vocabulary: Counts, lexicon: Lexicon, rank_unseen: Callable[[list[str]], Lexicon] | None
    ) -> None:
        self._vocabulary, self._lexicon, self._rank_unseen = vocabulary, lexicon, rank_unseen
        self._names = list(lexicon.columns)
        self._lock = threading.Lock()
        self._reset()

    def find(self, tokens: Tokens) -> Found:
        with self._lock:
            ids = self._index.find(tokens.keys)
            unseen = np.flatnonzero((ids < 0) & (tokens.kinds <= NUMBER))
            if len(unseen) and self._rank_unseen:
                if self._index.size > len(self._vocabulary.keys) + _MAX_UNSEEN:
                    self._reset()
                    unseen = np.flatnonzero((self._index.find(tokens.keys) < 0) & (tokens.kinds <= NUMBER))
                keys, firsts = np.unique(tokens.keys[unseen], return_index=True)
                self._remember(self._rank_unseen(tokens.spell(unseen[firsts])), keys)
                ids = self._index.find(tokens.keys)
            token, rows = _rows(ids, tokens.kinds, self._spans, len(self._vocabulary.keys))
            columns = dict(zip(self._names, self._values[rows].T, strict=True))
            return Found(ids, token, self._forms[rows], np.ascontiguousarray(self._ends[rows].T), columns)

    def _reset(self) -> None:
        self._index, self._size = KeyIndex(self._vocabulary.keys), 0
        self._spans = np.zeros((0, 2), np.int32)  # Each word's first row and number of rows.
        self._forms, self._ends = np.empty(0, object), np.zeros((0, 2), np.int32)
        self._values = np.zeros((0, len(self._names)), np.float32)
        self._remember(self._lexicon, np.empty(0, np.int64))

    def _remember(self, lexicon: Lexicon, ranked: np.ndarray) -> None:
        self._index.add(ranked)
        ids, firsts, lengths = np.unique(
            self._index.add(keys_of(lexicon.variants)), return_index=True, return_counts=True
        )
        rows = slice(self._size, self._size + len(lexicon.forms))
        self._spans = _with_room(self._spans, self._index.size)
        self._forms, self._ends, self._values = (
            _with_room(array, rows.stop) for array in (self._forms, self._ends, self._values)
        )
        self._spans[ids, 0], self._spans[ids, 1] = self._size + firsts, lengths
        self._forms[rows] = lexicon.forms
        self._ends[rows, 0] = self._vocabulary.index.find(keys_of([form.partition(" ")[0] for form in lexicon.forms]))
        self._ends[rows, 1] = self._vocabulary.index.find(keys_of([form.rpartition(" ")[2] for form in lexicon.forms]))
        self._values[rows] = np.array([lexicon.columns[name] for name in self._names]).T
        self._size = rows.stop


def _with_room(array: np.ndarray, rows: int) -> np.ndarray:
    if rows <= len(array):
        return array
    larger = np.zeros((2 * rows, *array.shape[1:]), array.dtype)
    larger[: len(array)] = array
    return larger


@kernel
def _rows(ids: np.ndarray, kinds: np.ndarray, spans: np.ndarray, vocabulary: int) -> tuple[np.ndarray, np.ndarray]:
    """Each token's rows. Afterwards `ids` holds only ids of the vocabulary."""
    size = 0
    for token in range(len(ids)):
        size += spans[ids[token], 1] if ids[token] >= 0 and kinds[token] <= NUMBER else 0
    tokens, rows, size = np.empty(size, np.int64), np.empty(size, np.int64), 0
    for token in range(len(ids)):
        for place in range(spans[ids[token], 1] if ids[token] >= 0 and kinds[token] <= NUMBER else 0):
            tokens[size], rows[size] = token, spans[ids[token], 0] + place
            size += 1
        if ids[token] >= vocabulary:
            ids[token] = -1
    return tokens, rows
