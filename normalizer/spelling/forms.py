"""Reduced forms of a spelling, and the plain edit distance between spellings."""

import unicodedata
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from state.jit.kernel import kernel, step, view
from state.text.characters import Characters

MAX_LENGTH = 48  # Longer spellings are cut short.
# Columns of `Forms.bounds`. LETTERS drops spaces, punctuation and accents. SQUEEZED also drops repeats.
# SKELETON keeps only the consonants' sounds, and the first letter.
WRITTEN, LETTERS, SQUEEZED, SKELETON = range(4)

_UNACCENTED = np.array([ord(unicodedata.normalize("NFD", chr(point))[0]) for point in range(0x250)], np.uint32)
_UNACCENTED[[ord(letter) for letter in "ıđłøæß"]] = [ord(letter) for letter in "idloas"]
_UNACCENTED[[point for point in range(128) if not chr(point).isalnum()]] = 0
_SOUNDS = np.arange(128, dtype=np.uint32)
for _letters in ("kcqx", "sz", "td", "fv", "gj", "aeiouy"):
    _SOUNDS[[ord(letter) for letter in _letters]] = ord(_letters[0])


class Forms(NamedTuple):
    """Form f of word i is `points[bounds[i, f]:bounds[i, f + 1]]`."""

    points: np.ndarray
    bounds: np.ndarray


def unaccented(word: str) -> str:
    return "".join(chr(_UNACCENTED[ord(c)]) if 127 < ord(c) < len(_UNACCENTED) else c for c in word)


def sounds_of(digit_sounds: Mapping[str, str]) -> np.ndarray:
    """The letters that each digit is read as, filled out with zeros."""
    sounds = [digit_sounds.get(digit, digit) for digit in "0123456789"]
    return np.array(sounds, f"U{max(map(len, sounds))}").view(np.uint32).reshape(10, -1)


def forms_of(words: Sequence[str], digit_sounds: Mapping[str, str]) -> Forms:
    written = Characters.of(words)
    return Forms(*forms_of_spans(written.folded, spans_between(written.offsets), sounds_of(digit_sounds)))


def spans_between(offsets: np.ndarray) -> np.ndarray:
    return np.column_stack([offsets[:-1], offsets[1:]])


@view
def form(forms: Forms, word: int, kind: int) -> np.ndarray:
    return forms.points[forms.bounds[word, kind] : forms.bounds[word, kind + 1]]


@view
def room_for(words: int) -> Forms:
    """Pages that are never written cost nothing."""
    return Forms(np.empty(4 * MAX_LENGTH * words, np.uint32), np.empty((words, SKELETON + 2), np.int64))


@kernel
def forms_of_spans(text: np.ndarray, spans: np.ndarray, sounds: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The arrays of `Forms`, for spans whose first two columns are a start and an end."""
    forms, size = room_for(len(spans)), 0
    for word in range(len(spans)):
        size = add_forms(forms, word, size, text[spans[word, 0] : spans[word, 1]], sounds)
    return forms.points[:size], forms.bounds


@step
def add_forms(forms: Forms, word: int, size: int, written: np.ndarray, sounds: np.ndarray) -> int:
    """Write one word's forms after the first `size` points. Returns the new size."""
    points, bounds = forms.points, forms.bounds[word]
    bounds[WRITTEN] = size
    for i in range(min(len(written), MAX_LENGTH)):
        points[size] = written[i]
        size += 1
    bounds[LETTERS] = size
    for i in range(bounds[WRITTEN], bounds[LETTERS]):
        is_digit = ord("0") <= points[i] <= ord("9")
        for at in range(sounds.shape[1] if is_digit else 1):
            letter = sounds[points[i] - ord("0"), at] if is_digit else points[i]
            letter = _UNACCENTED[letter] if letter < len(_UNACCENTED) else letter
            if letter and size < bounds[LETTERS] + MAX_LENGTH:
                points[size] = letter
                size += 1
    bounds[SQUEEZED] = size
    for i in range(bounds[LETTERS], bounds[SQUEEZED]):
        if i == bounds[LETTERS] or points[i] != points[i - 1]:
            points[size] = points[i]
            size += 1
    bounds[SKELETON] = size
    for i in range(bounds[SQUEEZED], bounds[SKELETON]):
        sound = _SOUNDS[points[i]] if points[i] < 128 else points[i]
        is_weak = sound == ord("a") or sound == ord("h") or sound == ord("w")
        if size == bounds[SKELETON] or not (is_weak or sound == points[size - 1]):
            points[size] = sound
            size += 1
    bounds[SKELETON + 1] = size
    return size


@step
def accents_in(points: np.ndarray) -> int:
    count = 0
    for i in range(len(points)):
        count += (points[i] >= 0xDF) & (points[i] < len(_UNACCENTED))
    return count


@step
def edit_distance(a: np.ndarray, b: np.ndarray) -> int:
    """Insertions, deletions, substitutions and swaps of neighbours, by Hyyrö's (2003) bit-parallel method."""
    if len(a) == 0:
        return len(b)
    distance, last = len(a), 1 << (len(a) - 1)
    rises, falls, diagonal, earlier_matches = 2 * last - 1, 0, 0, 0
    for j in range(len(b)):
        matches = 0
        for i in range(len(a)):
            matches |= (a[i] == b[j]) << i
        swaps = ((~diagonal & matches) << 1) & earlier_matches
        diagonal = (((matches & rises) + rises) ^ rises) | matches | falls | swaps
        ups, downs = falls | ~(diagonal | rises), diagonal & rises
        distance += (ups & last != 0) - (downs & last != 0)
        ups = ups << 1 | 1
        rises, falls, earlier_matches = (downs << 1 | ~(diagonal | ups)) & (2 * last - 1), ups & diagonal, matches
    return distance


@step
def common_prefix(a: np.ndarray, b: np.ndarray) -> int:
    size = 0
    while size < min(len(a), len(b)) and a[size] == b[size]:
        size += 1
    return size


@step
def is_subsequence(part: np.ndarray, whole: np.ndarray) -> bool:
    matched = 0
    for i in range(len(whole)):
        matched += matched < len(part) and part[matched] == whole[i]
    return matched == len(part)


@step
def longest_run(points: np.ndarray) -> int:
    longest = run = 1
    for i in range(1, len(points)):
        run = run + 1 if points[i] == points[i - 1] else 1
        longest = max(longest, run)
    return longest
