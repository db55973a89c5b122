"""Mends the misspellings of watched names.

It is a noisy channel. A spelling is mended when the name, less the cost of the slip, explains it better than its
being a word of its own or a slip for another word does.
"""

import threading
from collections.abc import Sequence
from functools import cache

import numpy as np

from normalizer.decisions.letters import Letters, begin_with, derivations
from normalizer.decisions.names import Names
from normalizer.decisions.slips import SlipIndex
from normalizer.decisions.spans import ENDINGS, SPELLING, Trie, find_spans, note_openings
from normalizer.decisions.verdicts import MAX_PHRASE_COST, judge_phrases, judge_spellings, span_keys
from normalizer.editing import Choice
from state.snapshot import Snapshot
from state.text.characters import spell
from state.text.keys import KeyIndex
from state.text.tokenizer import Tokens, tokenize

_MAX_REMEMBERED = 300_000  # Spellings. Past this, all are forgotten.
_PREJUDGED = 60_000
_ROW = np.dtype((np.void, SPELLING.itemsize))  # numpy copies a record a field at a time, and plain bytes at once.
_MAX_CONFIDENCE = 0.99


class Watcher:
    """Safe to share between threads. No lock is held while spellings are judged."""

    def __init__(self, snapshot: Snapshot, names: Sequence[str]) -> None:
        self.names = Names(snapshot, names)
        self._lock, self._vocabulary, self._is_warm = threading.Lock(), snapshot.counts.words, False
        self._memory = _Memory()

    def warm_up(self) -> None:
        """Judge the model's vocabulary now, so that posts bring only their rare words."""
        if not self._is_warm:
            self._is_warm = True
            self.names.rivals.warm_up()
            self.look_up(tokenize(self._vocabulary[:_PREJUDGED].tolist()))

    def find(self, tokens: Tokens, threshold: float) -> list[tuple[Choice, int]]:
        """Each mending with its name's number, in order of token and with none overlapping."""
        names, (ids, spellings) = self.names, self.look_up(tokens)
        spans = find_spans(tokens, ids, spellings, names.by_letters, names.by_words, MAX_PHRASE_COST)
        if not len(spans):
            return []
        first, last, name, ending = spans[:, :4].astype(np.int64).T
        confidence, phrases = spellings["confidence"][ids[first]].astype(float), np.flatnonzero(last > first)
        if len(phrases):
            confidence[phrases] = judge_phrases(
                names, tokens, first[phrases], last[phrases], name[phrases], spans[phrases, 4]
            )
        rows = np.flatnonzero(confidence >= threshold)
        rows = rows[np.lexsort((ending[rows], -confidence[rows], -last[rows], first[rows]))]
        written = spell(tokens.characters.folded, tokens.starts[first[rows]], tokens.ends[last[rows]])
        found, done = [], -1
        columns = (column[rows].tolist() for column in (first, last, name, ending, confidence))
        for text, start, end, number, suffix, chance in zip(written, *columns, strict=True):
            if start > done:
                done = end
                if not _is_right(" ".join(text.split()).removesuffix(ENDINGS[suffix]), names, number):
                    form = names.forms[number] + ENDINGS[suffix]
                    found.append((Choice(start, end, form, min(chance, _MAX_CONFIDENCE), "spelling", ()), number))
        return found

    def look_up(self, tokens: Tokens) -> tuple[np.ndarray, np.ndarray]:
        """Each token's row in the table of spellings. A spelling is judged when it first comes, and remembered."""
        with self._lock:
            if self._memory.index.size > _MAX_REMEMBERED:
                self._memory = _Memory()
            memory = self._memory
            ids, spellings = memory.index.find(tokens.keys), memory.spellings
        if not len(unseen := np.flatnonzero(ids < 0)):
            return ids, spellings
        keys, firsts = np.unique(tokens.keys[unseen], return_index=True)
        judged = judge_spellings(self.names, tokens, unseen[firsts])
        with self._lock:
            memory.add(keys, judged)
            ids[unseen] = memory.index.find(tokens.keys[unseen])
            return ids, memory.spellings


class _Memory:
    def __init__(self) -> None:
        self.index, self.spellings = KeyIndex(), np.zeros(0, SPELLING)

    def add(self, keys: np.ndarray, judged: np.ndarray) -> None:
        known, ids = self.index.size, self.index.add(keys)
        if self.index.size > len(self.spellings):
            self.spellings = np.append(self.spellings.view(_ROW), np.zeros(self.index.size, _ROW)).view(SPELLING)
        is_new = ids >= known  # Another thread may have judged a spelling meanwhile, and may be reading its row.
        self.spellings.view(_ROW)[ids[is_new]] = judged.view(_ROW)[is_new]


@cache
def compile_kernels() -> None:
    """So that a server's first watched name need not wait for the compiler."""
    tokens, letters, spellings = tokenize(["a"]), Letters.of(["a"]), np.zeros(1, SPELLING)
    SlipIndex(letters).near(letters, np.zeros(1))
    begin_with(letters, letters)
    derivations(letters, letters)
    span_keys(tokens.characters.folded, tokens.starts, tokens.ends)
    trie = Trie.of(tokens.keys, tokens.offsets, [0])
    note_openings(spellings, letters, trie, trie)
    find_spans(tokens, KeyIndex().add(tokens.keys), spellings, trie, trie, 0.0)


def _is_right(text: str, names: Names, number: int) -> bool:
    """Whether it is a watched name already, or this one with accents that the watch list left out."""
    if text in names.folded:
        return True
    return (
        not text.isascii()
        and names.written[number].isascii()
        and Letters.of([text]).strings() == [names.letters[number]]
    )
