"""Remembers each word's shortlist: those of the lexicon, and those of unseen words once they have been ranked."""

import threading
from typing import NamedTuple

import numpy as np

from normalizer.forest import as_matrix
from normalizer.words.dictionary import phrase_ends
from normalizer.words.features import SHORTLIST_FEATURES, SHORTLIST_RECORD
from normalizer.words.lexicon import Lexicon, Ranked
from normalizer.words.ranking import KEY
from state.counting.counts import Counts
from state.jit.kernel import kernel
from state.text.keys import KeyIndex, add_key, keys_of

NONE_RANKED = Ranked(
    np.zeros(0, np.int32), np.zeros((0, 2), np.int32), np.zeros(0, np.uint8), np.zeros(0, SHORTLIST_RECORD), []
)


class Rows(NamedTuple):
    """The rows of all shortlists, as kernels take them. A row never changes once it is written."""

    spans: np.ndarray  # Each word's first row and number of rows. A word of the vocabulary has its own id.
    values: np.ndarray  # A matrix with the columns of `SHORTLIST_RECORD`.
    ends: np.ndarray  # The vocabulary ids of each form's first and last word.
    kinds: np.ndarray


class Shortlists:
    """Hold `lock` to search `index`, or to add. No lock is needed to read the rows of a word that was found."""

    def __init__(self, vocabulary: Counts, lexicon: Lexicon) -> None:
        self.lock, self.index, self.forms = threading.Lock(), KeyIndex(vocabulary.keys), lexicon.forms[:]
        ids, firsts, lengths = np.unique(
            self.index.add(keys_of(lexicon.variants)), return_index=True, return_counts=True
        )
        self.known = self.index.size  # Higher ids are of unseen words.
        spans, ends = np.zeros((self.index.size, 2), np.int32), phrase_ends(vocabulary.index, lexicon.forms)
        spans[ids] = np.column_stack([firsts, lengths])
        self.rows = Rows(spans, as_matrix(lexicon.rows), ends, lexicon.kinds)
        self._make_room(1, 1)

    def add(self, unseen: np.ndarray, ranked: Ranked, ids: np.ndarray) -> None:
        """Enter these spans of text, and put their ids wherever `ids` has -2 less a span's place."""
        index, size = self.index, len(self.forms)
        index.make_room(len(unseen))
        if index.size + len(unseen) > len(self.rows.spans) or size + len(ranked.forms) > len(self.rows.kinds):
            self._make_room(len(unseen), len(ranked.forms))
        index.size = _enter(index.table, index.size, self.rows, size, unseen, *ranked[:-1], ids)
        self.forms += ranked.forms

    def _make_room(self, words: int, rows: int) -> None:
        spans, *columns = self.rows
        self.rows = Rows(
            _with_room(spans, self.index.size + words),
            *(_with_room(column, len(self.forms) + rows) for column in columns),
        )


def _with_room(array: np.ndarray, rows: int) -> np.ndarray:
    if rows <= len(array):
        return array
    larger = np.zeros((2 * rows, *array.shape[1:]), array.dtype)
    larger[: len(array)] = array
    return larger


_WIDTH = len(SHORTLIST_FEATURES)


@kernel
def _enter(
    table: np.ndarray,
    words: int,
    known: Rows,
    size: int,
    unseen: np.ndarray,
    word: np.ndarray,
    ends: np.ndarray,
    kinds: np.ndarray,
    rows: np.ndarray,
    ids: np.ndarray,
) -> int:
    """Returns the new number of words."""
    own, values, row = np.empty(len(unseen), np.int32), rows.view(np.float32), 0
    for place in range(len(unseen)):
        own[place], first = add_key(table, words, unseen[place, KEY]), row
        while row < len(word) and word[row] == place:
            for column in range(_WIDTH):
                known.values[size + row, column] = values[row * _WIDTH + column]
            known.ends[size + row, 0], known.ends[size + row, 1] = ends[row, 0], ends[row, 1]
            known.kinds[size + row] = kinds[row]
            row += 1
        if own[place] == words:  # Otherwise another thread has ranked it meanwhile, and may be reading its rows.
            known.spans[words, 0], known.spans[words, 1] = size + first, row - first
            words += 1
    for side in range(2):
        for token in range(ids.shape[1]):
            if ids[side, token] < -1:
                ids[side, token] = own[-2 - ids[side, token]]
    return words
