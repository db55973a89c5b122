"""Text as arrays of code points, with each code point's class and lower-case form."""

from collections.abc import Sequence
from itertools import accumulate
from typing import NamedTuple

import numpy as np
import regex

from state.jit.kernel import kernel

SPACE, LETTER, DIGIT, MARK, UNSPACED, EMOJI, FLAG_HALF, EMOJI_SUFFIX, JOINER, SYMBOL = range(1, 11)
CAPITAL = 16  # Added to the class of an upper-case letter.
CLASS_MASK = 15

# Group n matches class n. The lookaheads settle characters that would fall in two classes.
_CLASSES = regex.compile(
    r"([\s\x00-\x1f\u200b\ufeff])"
    r"|((?![\p{Han}\p{Hiragana}\p{Katakana}\p{Line_Break=SA}\p{Extended_Pictographic}])\p{L})"
    r"|(\d)"
    r"|((?![\ufe0e\ufe0f\u20e3])[\p{M}\u200c\xad])"
    r"|((?!\p{Extended_Pictographic})\p{L})"
    r"|(\p{Extended_Pictographic})"
    r"|(\p{Regional_Indicator})"
    r"|([\p{Emoji_Modifier}\ufe0e\ufe0f\u20e3\U000e0020-\U000e007f])"
    r"|(\u200d)"
)
_APOSTROPHES = "’‘ʼ´`"

# Filled as characters are first met: describing all of Unicode would add seconds to start-up.
_descriptions = np.zeros(0x110000, np.uint32)


class Characters(NamedTuple):
    """Texts laid end to end. Text i is `folded[offsets[i]:offsets[i + 1]]`."""

    folded: np.ndarray  # uint32: lower-cased, with one kind of apostrophe
    classes: np.ndarray  # uint8
    offsets: np.ndarray

    @classmethod
    def of(cls, texts: Sequence[str]) -> Characters:
        points = np.frombuffer("".join(texts).encode("utf-32-le", "surrogatepass"), np.uint32)
        offsets = np.fromiter(accumulate(map(len, texts), initial=0), np.int64, len(texts) + 1)
        folded, classes = np.empty(len(points), np.uint32), np.empty(len(points), np.uint8)
        if not _look_up(points, _descriptions, folded, classes):
            for point in set(points[classes == 0].tolist()):
                _descriptions[point] = _describe(chr(point))
            _look_up(points, _descriptions, folded, classes)
        return cls(folded, classes, offsets)


def spell(folded: np.ndarray, starts: np.ndarray, ends: np.ndarray) -> list[str]:
    """The text of spans that hold no line break."""
    return _gather_lines(folded, starts, ends).tobytes().decode("utf-32-le", "replace").split("\n")[:-1]


def fold(text: str) -> str:
    """The one case folding, as words are stored: letter by letter, so that lengths and offsets never change."""
    return text.lower().replace("`", "'") if text.isascii() else "".join(map(_fold_character, text))


def _fold_character(character: str) -> str:
    return "'" if character in _APOSTROPHES else character.lower()[0]


def _describe(character: str) -> int:
    match = _CLASSES.match(character)
    kind = match.lastindex if match and match.lastindex else SYMBOL
    lower = _fold_character(character)
    if character in _APOSTROPHES:
        kind = SYMBOL
    elif kind == LETTER and lower != character:
        kind += CAPITAL
    return ord(lower) << 8 | kind


@kernel
def _look_up(points: np.ndarray, descriptions: np.ndarray, folded: np.ndarray, classes: np.ndarray) -> bool:
    all_known = True
    for i in range(len(points)):
        description = descriptions[points[i]]
        folded[i] = description >> 8
        classes[i] = description & 255
        all_known &= description != 0
    return all_known


@kernel
def _gather_lines(folded: np.ndarray, starts: np.ndarray, ends: np.ndarray) -> np.ndarray:
    size = 0
    for span in range(len(starts)):
        size += ends[span] - starts[span] + 1
    lines = np.empty(size, np.uint32)
    at = 0
    for span in range(len(starts)):
        for i in range(starts[span], ends[span]):
            lines[at] = folded[i]
            at += 1
        lines[at] = ord("\n")
        at += 1
    return lines
