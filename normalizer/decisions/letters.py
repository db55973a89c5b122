"""Spellings reduced to their letters and digits, with no accents, spaces or punctuation."""

import unicodedata
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from state.jit.kernel import kernel, step, view
from state.text.characters import CLASS_MASK, DIGIT, LETTER, UNSPACED, Characters

_UNACCENTED = np.array([ord(unicodedata.normalize("NFD", chr(point))[0]) for point in range(0x250)], np.uint32)
_UNACCENTED[[ord(letter) for letter in "ıđłø"]] = [ord(letter) for letter in "idlo"]
_SUFFIXES = np.array(
    [int.from_bytes(suffix) for suffix in b"s es d ed r er y ie ly n an ian ing ish ist ite".split()], np.int64
)
UNDERIVED, WITH_SUFFIX, WITH_INITIAL = range(3)


class Letters(NamedTuple):
    """Spelling i is `points[starts[i]:ends[i]]`. One with no letters, such as a comma, stays as it is."""

    points: np.ndarray
    starts: np.ndarray
    ends: np.ndarray

    @classmethod
    def of(cls, texts: Sequence[str]) -> Letters:
        characters = Characters.of(texts)
        return cls.of_spans(characters, characters.offsets[:-1], characters.offsets[1:])

    @classmethod
    def of_spans(cls, characters: Characters, starts: np.ndarray, ends: np.ndarray) -> Letters:
        points, offsets = _letters(characters.folded, characters.classes, starts, ends)
        return cls(points, offsets[:-1], offsets[1:])

    @property
    def lengths(self) -> np.ndarray:
        return self.ends - self.starts

    def select(self, rows: np.ndarray) -> Letters:
        return Letters(self.points, self.starts[rows], self.ends[rows])

    def strings(self) -> list[str]:
        text = self.points.tobytes().decode("utf-32-le", "replace")
        return [text[start:end] for start, end in zip(self.starts.tolist(), self.ends.tolist(), strict=True)]


@view
def letters_at(letters: Letters, row: int) -> np.ndarray:
    return letters.points[letters.starts[row] : letters.ends[row]]


@kernel
def _letters(
    text: np.ndarray, classes: np.ndarray, starts: np.ndarray, ends: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    points, offsets, size = np.empty((ends - starts).sum(), np.uint32), np.zeros(len(starts) + 1, np.int64), 0
    for span in range(len(starts)):
        for takes_all in (False, True):
            for at in range(starts[span], ends[span] if size == offsets[span] else 0):
                kind = classes[at] & CLASS_MASK
                if takes_all or kind in (LETTER, DIGIT, UNSPACED):
                    points[size] = _UNACCENTED[text[at]] if text[at] < len(_UNACCENTED) else text[at]
                    size += 1
        offsets[span + 1] = size
    return points[:size], offsets


@step
def _holds(word: np.ndarray, at: int, part: np.ndarray) -> bool:
    matched = 0
    while matched < len(part) and at + matched < len(word) and word[at + matched] == part[matched]:
        matched += 1
    return matched == len(part)


@kernel
def begin_with(words: Letters, stems: Letters) -> np.ndarray:
    """Row by row."""
    found = np.empty(len(words.starts), np.bool_)
    for row in range(len(found)):
        found[row] = _holds(letters_at(words, row), 0, letters_at(stems, row))
    return found


@kernel
def derivations(words: Letters, stems: Letters) -> np.ndarray:
    """Row by row, whether the word is the whole stem with a suffix after it or an initial before it."""
    found = np.zeros(len(words.starts), np.int8)
    for row in range(len(found)):
        word, stem = letters_at(words, row), letters_at(stems, row)
        if not len(stem) < len(word) <= len(stem) + 3:
            continue
        if _holds(word, 0, stem):
            suffix = 0
            for point in word[len(stem) :]:
                suffix = suffix << 8 | min(point, 255)
            is_doubling = suffix == stem[-1] and suffix != ord("s")
            found[row] = WITH_SUFFIX * (suffix in _SUFFIXES and not is_doubling)
        elif word[0] != stem[0] and _holds(word, len(word) - len(stem), stem):
            found[row] = WITH_INITIAL
    return found
