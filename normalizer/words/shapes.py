"""The features that spellings alone decide."""

from typing import Any

import numpy as np

from normalizer.spelling.channel import channel_cost
from normalizer.spelling.forms import (
    LETTERS,
    SKELETON,
    SQUEEZED,
    WRITTEN,
    Forms,
    accents_in,
    common_prefix,
    edit_distance,
    form,
    is_subsequence,
    longest_run,
)
from normalizer.words.dictionary import Entries
from state.jit.kernel import step
from state.text.keys import KEY_SEED, extend_key, find_key, mix, span_key

_MIN_PART = 3  # Letters, in a stem or in half of a compound.
_IS_VOWEL = np.array([chr(point) in "aeiou" for point in range(128)])


@step
def _popularity(entries: Entries, points: np.ndarray, added: int) -> float:
    """Of the standard word that is spelled so, with one more letter unless that is 0."""
    table, is_standard, popularity = entries
    key = KEY_SEED
    for point in points:
        key = extend_key(key, point)
    entry = find_key(table, mix(extend_key(key, added) if added else key))
    return popularity[entry] if is_standard[entry] else 0.0


@step
def _stem_popularity(entries: Entries, written: np.ndarray, affix: np.ndarray) -> float:
    size, rest = len(affix) - 1, len(written) - len(affix) + 1
    if rest < _MIN_PART:
        return 0.0
    if affix[0] != ord("-"):
        return _popularity(entries, written[size:], 0) if common_prefix(written, affix) >= size else 0.0
    if common_prefix(written[rest:], affix[1:]) < size:
        return 0.0
    best = _popularity(entries, written[:rest], 0)
    if affix[1] in (ord("a"), ord("e"), ord("i"), ord("y")):  # Before a vowel, an e is lost or a consonant doubled.
        best = max(best, _popularity(entries, written[:rest], ord("e")))
        if written[rest - 1] == written[rest - 2]:
            best = max(best, _popularity(entries, written[: rest - 1], 0))
    return best


@step
def describe_shape(row: Any, written: np.ndarray, affixes: Forms, entries: Entries) -> None:
    """`row` starts with zeros."""
    table, is_standard, popularity = entries
    row.length, row.longest_run, row.pieces, row.affix = len(written), longest_run(written), 1, -1
    row.last_letter, row.accents = written[-1], accents_in(written)
    for point in written:
        row.digits += ord("0") <= point <= ord("9")
        row.pieces += point == ord(" ")
        row.marks += ord(" ") < point < ord("0")
        row.vowels += (point < 128 and _IS_VOWEL[point]) / len(written)
    for affix in range(len(affixes.bounds)):
        stem = _stem_popularity(entries, written, form(affixes, affix, WRITTEN))
        if stem > row.stem:
            row.stem, row.affix = stem, affix
    for cut in range(_MIN_PART, len(written) - _MIN_PART + 1):
        head = find_key(table, span_key(written, 0, cut))
        if is_standard[head]:
            row.compound = max(row.compound, min(popularity[head], _popularity(entries, written[cut:], 0)))


@step
def _is_initials(written: np.ndarray, phrase: np.ndarray, words: int) -> bool:
    """A contraction may add a letter, as in "idk", and u stands for "you"."""
    at = 0
    for i in range(len(phrase)):
        if i == 0 or phrase[i - 1] == ord(" "):
            while at < len(written) and written[at] != phrase[i] and (written[at], phrase[i]) != (ord("u"), ord("y")):
                at += 1
            at += 1
    return words > 1 and at <= len(written) <= min(words + 1, len(phrase) // 2)


@step
def compare_spellings(
    row: Any, words: Forms, word: int, forms: Forms, i: int, costs: np.ndarray, table: np.ndarray
) -> None:
    """For one word and form `i`. `table` is the channel's scratch space."""
    written, meant = form(words, word, WRITTEN), form(forms, i, WRITTEN)
    row.form_length, balance = len(meant), 0
    for point in meant:
        row.spaces += point == ord(" ")
        row.apostrophes += point == ord("'")
        balance += mix(point) >> 8
    for point in written:
        balance -= mix(point) >> 8
    row.letters_moved, row.initials = balance == 0, _is_initials(written, meant, int(row.spaces) + 1)
    row.channel, row.distance = channel_cost(costs, written, meant, table), edit_distance(written, meant)
    row.letter_distance = edit_distance(form(words, word, LETTERS), form(forms, i, LETTERS))
    row.skeleton_distance = edit_distance(form(words, word, SKELETON), form(forms, i, SKELETON))
    short, full = form(words, word, SQUEEZED), form(forms, i, SQUEEZED)
    row.squeezed_distance = edit_distance(short, full)
    row.abbreviates, row.extends = is_subsequence(short, full), is_subsequence(meant, written)
    shared = common_prefix(written, meant)
    row.prefix, row.suffix = shared / len(written), common_prefix(written[::-1], meant[::-1]) / len(written)
    row.is_possessive = row.distance == 1 and shared == len(meant) - 2 and meant[-2] == ord("'")
    # The ending that one has and the other lacks, by its last letter: -s, -d and -g each behave in their own way.
    row.added_ending = written[-1] if shared == len(meant) else 0
    row.lost_ending = meant[-1] if shared == len(written) else 0
    row.written_instead = written[shared] if shared < len(written) else 0
    row.meant_instead = meant[shared] if shared < len(meant) else 0
    row.length_gain = len(meant) - len(written)
    row.unshared = min(len(written), len(meant)) - shared
    row.channel_per_edit, row.channel_per_letter = row.channel / max(1.0, row.distance), row.channel / len(meant)
    row.same_first, row.same_last = written[0] == meant[0], written[-1] == meant[-1]
    row.accents_gained = accents_in(meant) - row.accents
