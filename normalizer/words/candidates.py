"""For each word, the few standard forms that it might stand for: by label, by spelling, by meaning, or in two parts."""

from functools import cached_property
from typing import NamedTuple

import numpy as np

from normalizer.spelling.channel import table_shape
from normalizer.spelling.forms import WRITTEN, Forms, form
from normalizer.words.dictionary import Dictionary
from normalizer.words.spelling_index import (
    BY_SPELLING,
    FAR,
    MARGIN,
    MAX_KEYS,
    MAX_TRIED,
    SpellingIndex,
    gather,
    insert_ranked,
    rank,
    spelling_keys,
)
from state.jit.kernel import kernel, step
from state.text.keys import KEY_SEED, extend_key, find_key, mix, span_key

BY_MEANING = 3
_MEANING_TARGETS = 6000
_MEANING_MIN_COUNT = 8
POSSESSIVE = -2  # As a tail, it stands for an added "'s".
_SPLITS = 2

Entries = tuple[np.ndarray, np.ndarray, np.ndarray]  # A dictionary's table of keys, `is_standard` and `popularity`.


class Candidates(NamedTuple):
    """Rows in order of word. The form is entry `head`, followed by entry `tail` unless that is negative."""

    word: np.ndarray
    head: np.ndarray
    tail: np.ndarray
    alias_cost: np.ndarray  # The channel cost from the nearest labelled variant of this form.
    meaning_rank: np.ndarray


class Proposer:
    def __init__(self, dictionary: Dictionary, costs: np.ndarray) -> None:
        self._dictionary, self._costs = dictionary, costs
        self._index = SpellingIndex.of(dictionary)
        self.entries: Entries = (dictionary.index.table, dictionary.is_standard, dictionary.popularity)

    def propose(self, ids: np.ndarray, forms: Forms) -> Candidates:
        dictionary = self._dictionary
        labelled = np.stack(
            [np.searchsorted(dictionary.pair_variants, ids, side) for side in ("left", "right")], axis=1
        )
        labels = (labelled, dictionary.pair_standards)
        rows, alias_costs = _propose(forms, ids, self._index, self.entries, labels, self._by_meaning(ids), self._costs)
        word, head, tail, meaning_rank = np.ascontiguousarray(rows.T)
        return Candidates(word, head, tail, alias_costs, meaning_rank)

    @cached_property
    def _meaning_targets(self) -> tuple[np.ndarray, np.ndarray]:
        dictionary = self._dictionary
        ids = np.flatnonzero(dictionary.is_standard[: dictionary.vocabulary])[:_MEANING_TARGETS]
        return ids, self._meanings(ids)

    def _meanings(self, ids: np.ndarray) -> np.ndarray:
        snapshot = self._dictionary.snapshot
        return np.hstack([snapshot.skipgram.unit(ids), snapshot.svd.unit(ids)])

    def _by_meaning(self, ids: np.ndarray) -> np.ndarray:
        """The nearest standard words by skip-gram and SVD together, or -1. Known words need none."""
        nearest = np.full((len(ids), BY_MEANING), -1, np.int32)
        dictionary = self._dictionary
        is_new = ~dictionary.is_labelled[ids] & ~dictionary.is_in_word_list[ids]
        known = np.flatnonzero(is_new & (dictionary.facts["count"][ids] >= np.log(_MEANING_MIN_COUNT)))
        for start in range(0, len(known), 256):
            chunk = known[start : start + 256]
            targets, meanings = self._meaning_targets
            nearest[chunk] = _nearest(self._meanings(ids[chunk]) @ meanings.T, ids[chunk], targets)
        return nearest


@kernel
def _nearest(cosines: np.ndarray, words: np.ndarray, targets: np.ndarray) -> np.ndarray:
    nearest, best = np.full((len(words), BY_MEANING), -1, np.int32), np.empty(BY_MEANING, np.float32)
    for row in range(len(words)):
        best[:] = 0
        for column in range(len(targets)):
            if cosines[row, column] > best[-1] and targets[column] != words[row]:
                insert_ranked(best, nearest[row], cosines[row, column], targets[column])
    return nearest


@step
def _offer(rows: np.ndarray, first: int, count: int, word: int, head: int, tail: int) -> int:
    """The row of this candidate, which is `count` if it is new."""
    for row in range(first, count):
        if rows[row, 1] == head and rows[row, 2] == tail:
            return row
    rows[count, 0], rows[count, 1], rows[count, 2], rows[count, 3] = word, head, tail, BY_MEANING
    return count


@step
def _best_cuts(written: np.ndarray, entries: Entries, scores: np.ndarray, cuts: np.ndarray) -> None:
    """Fill `cuts` with the best places to cut a spelling into two words, or a number and a word, or with 0."""
    table, is_standard, popularity = entries
    for place in range(len(cuts)):
        scores[place], cuts[place] = 7.0, 0
    is_number = True
    for cut in range(1, len(written)):
        is_number &= ord("0") <= written[cut - 1] <= ord("9")
        head = find_key(table, span_key(written, 0, cut))
        if is_standard[head] or (is_number and head >= 0):
            tail = find_key(table, span_key(written, cut, len(written)))
            score = popularity[head] + popularity[tail] + 0.5 * min(cut, len(written) - cut, 3)
            if is_standard[tail] and score > scores[-1]:
                insert_ranked(scores, cuts, score, cut)


@step
def _entry_with(written: np.ndarray, cut: int, mark: int, table: np.ndarray) -> int:
    """The entry that has this character inserted before `written[cut]`, or -1."""
    key = KEY_SEED
    for i in range(len(written)):
        key = extend_key(extend_key(key, mark) if i == cut else key, written[i])
    return find_key(table, mix(key))


@step
def _split_at(written: np.ndarray, cut: int, entries: Entries) -> tuple[int, int]:
    table, is_standard, _ = entries
    phrase = _entry_with(written, cut, ord(" "), table)
    if is_standard[phrase]:
        return phrase, -1
    return find_key(table, span_key(written, 0, cut)), find_key(table, span_key(written, cut, len(written)))


@step
def _possessive(written: np.ndarray, entries: Entries) -> tuple[int, int]:
    table, is_standard, _ = entries
    if len(written) < 3 or written[-1] != ord("s") or written[-2] == ord("'"):
        return -1, -1
    whole = _entry_with(written, len(written) - 1, ord("'"), table)
    owner = find_key(table, span_key(written, 0, len(written) - 1))
    return (whole, -1) if is_standard[whole] else (owner if is_standard[owner] else -1, POSSESSIVE)


@kernel
def _propose(
    forms: Forms,
    ids: np.ndarray,
    index: SpellingIndex,
    entries: Entries,
    labels: tuple[np.ndarray, np.ndarray],
    by_meaning: np.ndarray,
    costs: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    spans, label_standards = labels
    most = 0
    for word in range(len(ids)):
        most += BY_SPELLING + BY_MEANING + _SPLITS + 2 + spans[word, 1] - spans[word, 0]
    rows, alias_costs, count = np.empty((most, 4), np.int32), np.empty(most, np.float32), 0
    keys, table = np.empty(MAX_KEYS, np.int64), np.empty(table_shape(), np.float32)
    tried, tried_for = np.empty(MAX_TRIED, np.int32), np.full(len(index.spellings), -1, np.int32)
    scores, best = np.empty(BY_SPELLING, np.float32), np.empty(BY_SPELLING, np.int32)
    aliases = np.empty(len(tried), np.float32), np.empty(len(tried), np.int32)
    for word in range(len(ids)):
        written, first = form(forms, word, WRITTEN), count
        attempts = gather(index, keys[: spelling_keys(forms, word, True, keys)], word, tried_for, tried)
        near_aliases = rank(index, tried[:attempts], written, ids[word], (costs, table), (scores, best), aliases)
        for label in range(spans[word, 0], spans[word, 1]):
            count = max(count, 1 + _offer(rows, first, count, word, label_standards[label], -1))
        for place in range(BY_SPELLING):
            if best[place] >= 0 and scores[place] > scores[0] - MARGIN:
                count = max(count, 1 + _offer(rows, first, count, word, best[place], -1))
        for place in range(BY_MEANING):
            if by_meaning[word, place] >= 0:
                row = _offer(rows, first, count, word, by_meaning[word, place], -1)
                rows[row, 3], count = place, max(count, row + 1)
        _best_cuts(written, entries, scores[:_SPLITS], best[:_SPLITS])
        for place in range(_SPLITS):
            if best[place] > 0:
                head, tail = _split_at(written, best[place], entries)
                count = max(count, 1 + _offer(rows, first, count, word, head, tail))
        head, tail = _possessive(written, entries)
        if head >= 0:
            count = max(count, 1 + _offer(rows, first, count, word, head, tail))
        for row in range(first, count):
            alias_costs[row] = FAR
            for alias in range(near_aliases if rows[row, 2] == -1 else 0):
                if aliases[1][alias] == rows[row, 1]:
                    alias_costs[row] = min(alias_costs[row], aliases[0][alias])
    return rows[:count], alias_costs[:count]
