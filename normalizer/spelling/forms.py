"""Reduced forms of a spelling, and the plain edit distance between spellings."""

import unicodedata
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from state.jit.kernel import kernel, step, view
from state.text.characters import Characters

MAX_LENGTH = 48  # Longer spellings are cut short.
# Columns of `Forms.bounds`. LETTERS drops spaces, punctuation and accents. SQUEEZED also drops repeats.
# SKELETON keeps only the consonants' sounds, and the first letter.
WRITTEN, LETTERS, SQUEEZED, SKELETON = range(4)

_UNACCENTED = np.array([ord(unicodedata.normalize("NFD", chr(point))[0]) for point in range(0x250)], np.uint32)
_UNACCENTED[[ord(letter) for letter in "ıđłø"]] = [ord(letter) for letter in "idlo"]
_UNACCENTED[[point for point in range(128) if not chr(point).isalnum()]] = 0
_SOUNDS = np.arange(128, dtype=np.uint32)
for _letters in ("kcqx", "sz", "td", "fv", "gj", "aeiouy"):
    _SOUNDS[[ord(letter) for letter in _letters]] = ord(_letters[0])


class Forms(NamedTuple):
    """Form f of word i is `points[bounds[i, f]:bounds[i, f + 1]]`."""

    points: np.ndarray
    bounds: np.ndarray


def forms_of(words: Sequence[str], digit_sounds: dict[int, str]) -> Forms:
    written = Characters.of(words)
    spoken = Characters.of([word if word.isalpha() else word.translate(digit_sounds) for word in words])
    return Forms(*_forms(written.folded, written.offsets, spoken.folded, spoken.offsets))


@view
def form(forms: Forms, word: int, kind: int) -> np.ndarray:
    return forms.points[forms.bounds[word, kind] : forms.bounds[word, kind + 1]]


@kernel
def _forms(
    written: np.ndarray, offsets: np.ndarray, spoken: np.ndarray, spoken_offsets: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    points, bounds = np.empty(len(written) + 3 * len(spoken), np.uint32), np.empty((len(offsets) - 1, 5), np.int64)
    size = 0
    for word in range(len(bounds)):
        bounds[word, WRITTEN] = size
        for i in range(offsets[word], min(offsets[word + 1], offsets[word] + MAX_LENGTH)):
            points[size] = written[i]
            size += 1
        bounds[word, LETTERS] = size
        for i in range(spoken_offsets[word], min(spoken_offsets[word + 1], spoken_offsets[word] + MAX_LENGTH)):
            letter = _UNACCENTED[spoken[i]] if spoken[i] < len(_UNACCENTED) else spoken[i]
            if letter:
                points[size] = letter
                size += 1
        bounds[word, SQUEEZED] = size
        for i in range(bounds[word, LETTERS], bounds[word, SQUEEZED]):
            if i == bounds[word, LETTERS] or points[i] != points[i - 1]:
                points[size] = points[i]
                size += 1
        bounds[word, SKELETON] = size
        for i in range(bounds[word, SQUEEZED], bounds[word, SKELETON]):
            sound = _SOUNDS[points[i]] if points[i] < 128 else points[i]
            is_weak = sound == ord("a") or sound == ord("h") or sound == ord("w")
            if size == bounds[word, SKELETON] or not (is_weak or sound == points[size - 1]):
                points[size] = sound
                size += 1
        bounds[word, SKELETON + 1] = size
    return points[:size], bounds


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
