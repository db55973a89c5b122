"""Matches acronyms with the phrases that spell them."""

from collections.abc import Sequence

import numpy as np

from state.text.keys import KeyIndex

# Letters are the digits of a number that wraps at 64 bits. The base has no pattern, or unlike words would share one.
_BASE = 0x2545F4914F6CDD1D
_SOUNDS = {"you": "u", "your": "u", "are": "r", "see": "c", "why": "y", "to": "2", "too": "2", "for": "4"}
_SHORTEST_PART = 3


def compounds(words: Sequence[str]) -> dict[int, str]:
    """The places of the words that join two of the others, each with its parts' initials: birthday has bd."""
    known = set(words)
    return {
        place: word[0] + word[cut]
        for place, word in enumerate(words)
        for cut in range(_SHORTEST_PART, len(word) - _SHORTEST_PART + 1)
        if word[:cut] in known and word[cut:] in known
    }


def matches(
    acronyms: Sequence[str], phrases: np.ndarray, words: Sequence[str], joined: dict[int, str]
) -> tuple[np.ndarray, np.ndarray]:
    """Each match's acronym and phrase, in order of acronym. A phrase is a row of places in `words`, and then -1.

    Each word gives its first letter, or each that sounds like a letter gives that (hbu). In a phrase of one or two
    words, one may give two letters, if it is a compound (hbd) or has only two (ofc).
    """
    initials = _numbers([word[0] for word in words] + [""])
    sounds = _numbers([_SOUNDS.get(word, word[0]) for word in words] + [""])
    doubles = _numbers([joined.get(i, word if len(word) == 2 else "") for i, word in enumerate(words)] + [""])
    everything, short = np.arange(len(phrases)), np.flatnonzero(phrases[:, 2] < 0)
    first, second = phrases[short, 0], phrases[short, 1]
    written, spoken = _spelled(initials[phrases]), _spelled(sounds[phrases])
    spellings = [
        (everything, written, phrases[:, 1] >= 0),
        (everything, spoken, (spoken != written) & (phrases[:, 1] >= 0)),
        (short, _spelled(np.stack([doubles[first], initials[second]], axis=1)), doubles[first] != 0),
        (short, initials[first] * _BASE * _BASE + doubles[second], doubles[second] != 0),
    ]
    rows = np.concatenate([rows[is_valid] for rows, _, is_valid in spellings])
    numbers = np.concatenate([numbers[is_valid] for _, numbers, is_valid in spellings])
    owners = KeyIndex(_scattered(_numbers(acronyms))).find(_scattered(numbers))
    pairs = np.sort((owners.astype(np.int64) << 32 | rows)[owners >= 0])
    pairs = pairs[np.diff(pairs, prepend=-1) != 0]
    return pairs >> 32, pairs & 0xFFFFFFFF


def _numbers(texts: Sequence[str]) -> np.ndarray:
    points = np.array(texts, str)
    return _spelled(points.view(np.uint32).reshape(len(texts), points.itemsize // 4).astype(np.int64))


def _spelled(digits: np.ndarray) -> np.ndarray:
    """Each row as one number. Zeros are skipped."""
    numbers = np.zeros(len(digits), np.int64)
    for column in digits.T:
        numbers = np.where(column != 0, numbers * _BASE + column, numbers)
    return numbers


def _scattered(numbers: np.ndarray) -> np.ndarray:
    """A hash table takes a key's low bits, which in a product depend only on the low bits of the letters."""
    return numbers ^ (numbers >> 32 & 0xFFFFFFFF)
