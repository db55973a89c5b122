"""For each word, the few standard forms that it might stand for: by label, spelling, meaning or rewriting, or split."""

from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from normalizer.spelling.channel import table_shape
from normalizer.spelling.forms import MAX_LENGTH, WRITTEN, Forms, add_forms, form, room_for
from normalizer.words.dictionary import Dictionary, Entries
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
_REWRITTEN = -3  # As a tail, this less n stands for the word's nth rewrite, which is no entry.
_SPLITS = 2
_NONE_BY_MEANING, NO_REWRITES = np.zeros((0, BY_MEANING), np.int32), np.zeros((0, 0, 0), np.uint32)

# A form is entry `head`, followed by entry `tail` unless that is negative.
CANDIDATE = np.dtype(
    [
        ("word", "i4"),
        ("head", "i4"),
        ("tail", "i4"),
        ("label", "i4"),  # The place of the word and form among the dictionary's labelled pairs, or -1.
        ("meaning_rank", "i4"),
        ("alias_cost", "f4"),  # The channel's cost from the nearest labelled variant of this form.
    ]
)


class Candidates(NamedTuple):
    rows: np.ndarray  # Of `CANDIDATE`, in order of word.
    forms: Forms


class _Sources(NamedTuple):
    entries: Entries
    spellings: SpellingIndex
    pair_starts: np.ndarray
    pair_standards: np.ndarray
    points: np.ndarray  # Of the entries.
    offsets: np.ndarray
    digit_sounds: np.ndarray
    costs: np.ndarray
    has_possessives: bool


class Proposer:
    def __init__(self, dictionary: Dictionary, costs: np.ndarray) -> None:
        self._dictionary, letters = dictionary, dictionary.characters
        self._sources = _Sources(
            dictionary.entries,
            SpellingIndex.of(dictionary),
            dictionary.pair_starts,
            dictionary.pair_standards,
            letters.folded,
            letters.offsets,
            dictionary.digit_sounds,
            costs,
            "-'s" in dictionary.language.affixes,
        )

    def propose(self, ids: np.ndarray, words: Forms, rewrites: np.ndarray, may_be_used: bool) -> Candidates:
        """Unless the words `may_be_used` in the stream, none has a meaning to go by."""
        by_meaning = self._by_meaning(ids) if may_be_used else _NONE_BY_MEANING
        rows, points, bounds = _propose(self._sources, words, ids, by_meaning, rewrites)
        return Candidates(rows, Forms(points, bounds))

    def spell(self, candidates: Candidates, rows: np.ndarray) -> list[str]:
        words, (points, bounds), spelled = self._dictionary.words, candidates.forms, []
        for row, (_, head, tail, *_) in zip(rows.tolist(), candidates.rows[rows].tolist(), strict=True):
            if tail <= _REWRITTEN:
                spelled.append("".join(map(chr, points[bounds[row, WRITTEN] : bounds[row, WRITTEN + 1]])))
            else:
                spelled.append(words[head] + (f" {words[tail]}" if tail >= 0 else "'s" * (tail == POSSESSIVE)))
        return spelled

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
    nearest, best = np.empty((len(words), BY_MEANING), np.int32), np.empty(BY_MEANING, np.float32)
    for row in range(len(words)):
        for place in range(BY_MEANING):
            best[place], nearest[row, place] = 0, -1
        for column in range(len(targets)):
            if cosines[row, column] > best[-1] and targets[column] != words[row]:
                insert_ranked(best, nearest[row], cosines[row, column], targets[column])
    return nearest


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
                insert_ranked(scores, cuts, np.float32(score), np.int32(cut))


@step
def _entry_with(written: np.ndarray, cut: int, mark: int, table: np.ndarray) -> int:
    """The entry that has this character inserted before `written[cut]`, or -1."""
    key = KEY_SEED
    for i in range(len(written)):
        key = extend_key(extend_key(key, mark) if i == cut else key, written[i])
    return find_key(table, mix(key))


@step
def _split_at(written: np.ndarray, cut: Any, entries: Entries) -> tuple[int, int]:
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


@step
def _as_entries(rewrite: np.ndarray, number: int, table: np.ndarray) -> tuple[int, int]:
    """A rewrite of one word need be no entry. One of two words must be two entries, or else it is (-1, -1)."""
    end = 1 + np.int64(rewrite[0])
    whole = find_key(table, span_key(rewrite, 1, end))
    if whole >= 0 or end == 1:
        return whole, -1
    for at in range(1, end):
        if rewrite[at] == ord(" "):
            head, tail = find_key(table, span_key(rewrite, 1, at)), find_key(table, span_key(rewrite, at + 1, end))
            return (head, tail) if head >= 0 and tail >= 0 else (-1, -1)
    return -1, _REWRITTEN - number


@step
def _append(spelled: np.ndarray, length: int, letters: np.ndarray) -> int:
    for i in range(min(len(letters), MAX_LENGTH - length)):
        spelled[length + i] = letters[i]
    return min(length + len(letters), MAX_LENGTH)


@step
def _spell(points: np.ndarray, offsets: np.ndarray, head: int, tail: int, spelled: np.ndarray) -> int:
    length = _append(spelled, 0, points[offsets[head] : offsets[head + 1]])
    spelled[length], spelled[length + 1] = ord("'") if tail == POSSESSIVE else ord(" "), ord("s")
    if tail >= 0:
        return _append(spelled, length + 1, points[offsets[tail] : offsets[tail + 1]])
    return length + 2 * (tail == POSSESSIVE)


@kernel
def _propose(
    sources: _Sources, words: Forms, ids: np.ndarray, by_meaning: np.ndarray, rewrites: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Returns rows of `CANDIDATE`, and the arrays of their `Forms`."""
    entries, index, pair_starts, pair_standards, points, offsets, digit_sounds, costs, has_possessives = sources
    most = len(ids) * (BY_SPELLING + BY_MEANING + _SPLITS + 1 + rewrites.shape[1])
    for own in ids:
        most += pair_starts[own + 1] - pair_starts[own] if own >= 0 else 0
    rows, forms, count, size = np.empty(most, CANDIDATE), room_for(most), 0, 0
    keys, table = np.empty(MAX_KEYS, np.int64), np.empty(table_shape(), np.float32)
    tried, spelled = np.empty(2 * MAX_TRIED, np.int32), np.empty(MAX_LENGTH + 2, np.uint32)
    scores, best = np.empty(BY_SPELLING, np.float32), np.empty(BY_SPELLING, np.int32)
    cut_scores, cuts = np.empty(_SPLITS, np.float32), np.empty(_SPLITS, np.int32)
    aliases = np.empty(MAX_TRIED, np.float32), np.empty(MAX_TRIED, np.int32)
    for word in range(len(ids)):
        written, first, own = form(words, word, WRITTEN), count, ids[word]
        attempts = gather(index, keys[: spelling_keys(words, word, True, keys)], tried)
        near_aliases = rank(index, tried[:attempts], written, own, (costs, table), (scores, best), aliases)
        _best_cuts(written, entries, cut_scores, cuts)
        # Each source in turn offers its forms: offers below 0 are the labels'.
        labels = pair_starts[own + 1] - pair_starts[own] if own >= 0 else 0
        for offer in range(-labels, BY_SPELLING + BY_MEANING + _SPLITS + 1 + rewrites.shape[1]):
            head, tail, place = -1, -1, offer - BY_SPELLING
            if offer < 0:
                head = pair_standards[pair_starts[own + 1] + offer]
            elif offer < BY_SPELLING:
                head = best[offer] if scores[offer] > scores[0] - MARGIN else -1
            elif place < BY_MEANING:
                head = by_meaning[word, place] if len(by_meaning) else -1
            elif place < BY_MEANING + _SPLITS:
                if cuts[place - BY_MEANING] > 0:
                    head, tail = _split_at(written, np.int64(cuts[place - BY_MEANING]), entries)
            elif place == BY_MEANING + _SPLITS:
                head, tail = _possessive(written, entries) if has_possessives else (-1, -1)
            else:
                number = place - BY_MEANING - _SPLITS - 1
                head, tail = _as_entries(rewrites[word, number], number, entries[0])
            if (head < 0 or (head == own and tail == -1)) and tail > _REWRITTEN:
                continue
            at = first
            while at < count and (rows[at].head != head or rows[at].tail != tail):
                at += 1
            row = rows[at]
            if at == count:
                row.word, row.head, row.tail, row.meaning_rank, row.alias_cost = word, head, tail, BY_MEANING, FAR
                row.label = pair_starts[own + 1] + offer if offer < 0 else -1
                for alias in range(near_aliases if tail == -1 else 0):
                    if aliases[1][alias] == head:
                        row.alias_cost = min(row.alias_cost, aliases[0][alias])
                if head >= 0:
                    length = _spell(points, offsets, head, tail, spelled)
                else:
                    rewrite = rewrites[word, _REWRITTEN - tail]
                    length = _append(spelled, 0, rewrite[1 : 1 + rewrite[0]])
                size, count = add_forms(forms, count, size, spelled[:length], digit_sounds), count + 1
            if 0 <= place < BY_MEANING:
                row.meaning_rank = place
    return rows[:count], forms.points[:size], forms.bounds[:count]
