"""Looks up each word's shortlist: in the lexicon, or by ranking an unseen word and remembering the answer."""

import threading
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from normalizer import english
from normalizer.english import DICTIONARY
from normalizer.forest import as_matrix
from normalizer.words.dictionary import NAME_SHARE, phrase_ends
from normalizer.words.features import SHORTLIST_FEATURES
from normalizer.words.lexicon import Lexicon
from state.counting.counts import Counts
from state.text.keys import KeyIndex, keys_of

_MAX_UNSEEN = 200_000  # Remembered words. Past this, all are forgotten.


class Rows(NamedTuple):
    """The rows of all shortlists, as kernels take them. A row never changes once it is written."""

    spans: np.ndarray  # Each word's first row and number of rows.
    values: np.ndarray  # A matrix with the columns of `SHORTLIST_RECORD`.
    ends: np.ndarray  # The vocabulary ids of each form's first and last word.
    kinds: np.ndarray


class Found(NamedTuple):
    ids: np.ndarray  # Of each word in `entries.spans`, or -1. A word of the vocabulary has its own id.
    entries: Rows
    forms: np.ndarray  # Each row's form as it is written, a name with its capitals.


class Shortlists:
    """Safe to share between threads. No lock is held while words are ranked."""

    def __init__(self, vocabulary: Counts, lexicon: Lexicon) -> None:
        self._vocabulary, self._lexicon, self._lock = vocabulary, lexicon, threading.Lock()
        self._memory = _Memory(vocabulary, lexicon)

    def find(self, keys: np.ndarray, is_wanted: np.ndarray, rank: Callable[[np.ndarray], Lexicon]) -> Found:
        """`rank` is given the places in `keys` of the wanted words that are new."""
        with self._lock:
            if self._memory.unseen > _MAX_UNSEEN:
                self._memory = _Memory(self._vocabulary, self._lexicon)
            memory = self._memory
            found = memory.find(keys)
        unseen = np.flatnonzero((found.ids < 0) & is_wanted)
        if not len(unseen):
            return found
        new_keys, firsts = np.unique(keys[unseen], return_index=True)
        ranked = rank(unseen[firsts])
        with self._lock:
            memory.add(ranked, new_keys)
            return memory.find(keys)


class _Memory:
    def __init__(self, vocabulary: Counts, lexicon: Lexicon) -> None:
        self._vocabulary, self._index, self._size, self.unseen = vocabulary.index, KeyIndex(vocabulary.keys), 0, 0
        values = np.zeros((0, len(SHORTLIST_FEATURES)), np.float32)
        self._entries = Rows(np.zeros((0, 2), np.int32), values, np.zeros((0, 2), np.int32), np.zeros(0, np.uint8))
        self._forms = np.empty(0, object)
        self.add(lexicon, np.empty(0, np.int64))

    def find(self, keys: np.ndarray) -> Found:
        return Found(self._index.find(keys), self._entries, self._forms)

    def add(self, lexicon: Lexicon, ranked: np.ndarray) -> None:
        known = self._index.size if self._size else 0
        self.unseen += len(ranked)
        self._index.add(ranked)
        ids, firsts, lengths = np.unique(
            self._index.add(keys_of(lexicon.variants)), return_index=True, return_counts=True
        )
        rows = slice(self._size, self._size + len(lexicon.forms))
        spans, *columns = self._entries
        self._entries = entries = Rows(
            _with_room(spans, self._index.size), *(_with_room(column, rows.stop) for column in columns)
        )
        self._forms, self._size = _with_room(self._forms, rows.stop), rows.stop
        self._forms[rows], entries.values[rows] = _with_capitals(lexicon), as_matrix(lexicon.rows)
        entries.ends[rows], entries.kinds[rows] = phrase_ends(self._vocabulary, lexicon.forms), lexicon.kinds
        is_new = ids >= known  # Another thread may have ranked a word meanwhile, and may be reading its rows.
        entries.spans[ids[is_new]] = np.column_stack([rows.start + firsts, lengths])[is_new]


def _with_capitals(lexicon: Lexicon) -> np.ndarray:
    rows, capitals = lexicon.rows, english.word_list().capitals
    forms = np.array([capitals.get(form, form) for form in lexicon.forms], object)
    is_unseen_name = (
        (rows["form_titled"] < 0) & (rows["form_tier"] > DICTIONARY) & (rows["form_name_tier"] <= DICTIONARY)
    )
    for row in np.flatnonzero(((rows["form_titled"] > NAME_SHARE) | is_unseen_name) & (rows["spaces"] == 0)).tolist():
        if forms[row].islower() and forms[row].partition("'")[0] != "i":  # The pronoun follows its author's habit.
            forms[row] = forms[row].capitalize()
    return forms


def _with_room(array: np.ndarray, rows: int) -> np.ndarray:
    if rows <= len(array):
        return array
    larger = np.zeros((2 * rows, *array.shape[1:]), array.dtype)
    larger[: len(array)] = array
    return larger
