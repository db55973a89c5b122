"""Tells languages apart by their words' frequencies: for a stream, for a word's company, and for part of a post."""

from functools import cache
from typing import NamedTuple

import numpy as np

from normalizer import language as languages
from normalizer.language import UNDETERMINED, Language
from state import archive
from state.counting.counts import Counts
from state.jit.kernel import step
from state.text.keys import KeyIndex, find_key, keys_of

PATH = languages.FOLDER / "identifier.tmrw"
# Frequencies are tenths of a Zipf value.
UNLISTED_ZIPF = 25
_MAX_ADVANTAGE = 25  # No one word makes a post foreign.
# Slang is full of short strings that some language uses, so each counts for little, and so do all together.
_SHORT_WORD_ADVANTAGE, _MAX_SHORT_WORDS = 6, 4
_OWN_SHARE = 0.6  # A stream is in a language if this share of its words is about as frequent there as anywhere.
_FOREIGN_COMPANY = 2.0
_DOUBT = 4  # Imagined neighbours that are in no language.
TELLING, SHORT, SILENT = range(3)  # How much a token says of its language.


class Identifier(NamedTuple):
    """For one language, as kernels take it."""

    table: np.ndarray  # A `KeyIndex.table` of the words that tell languages apart.
    zipf: np.ndarray  # (words, languages)
    own: int  # The language's column, or -1 if it has none, and then nothing is foreign.
    is_often_mixed: bool

    @staticmethod
    def of(language: Language) -> Identifier:
        names, index, zipf = _frequencies()
        own = names.index(language.frequencies) if language.frequencies else -1
        return Identifier(index.table, zipf, own, language.is_often_mixed)


@cache
def _frequencies() -> tuple[list[str], KeyIndex, np.ndarray]:
    arrays = archive.unpack(PATH.read_bytes())
    index = KeyIndex(keys_of(archive.to_lines(arrays["words"])))
    return archive.to_lines(arrays["names"]), index, np.ascontiguousarray(arrays["zipf"].T)


def language_of(keys: np.ndarray, uses: np.ndarray) -> Language:
    """Of text that uses these words this often."""
    names, index, zipf = _frequencies()
    rows = index.find(keys)
    listed, listed_uses = zipf[rows[rows >= 0]], uses[rows >= 0]
    at_home = listed_uses @ (listed + 10 >= listed.max(axis=1, keepdims=True))
    is_clear = at_home.max() >= _OWN_SHARE * (listed_uses.sum() + uses[rows < 0].sum() / 3)
    fitting = (language for language in Language.bundled() if language.frequencies == names[at_home.argmax()])
    return next(fitting, Language.of(UNDETERMINED)) if is_clear else Language.of(UNDETERMINED)


def keeps_foreign_company(counts: Counts, language: Language, ids: np.ndarray) -> np.ndarray:
    """Whether the neighbours of each of these words are, on the whole, another language's."""
    _, index, zipf = _frequencies()
    if (own := Identifier.of(language).own) < 0:
        return np.zeros(len(ids), bool)
    rows = index.find(counts.keys)
    advantages = np.clip(zipf[rows] - zipf[rows, own, None].astype(np.float32), -_MAX_ADVANTAGE, _MAX_ADVANTAGE)
    advantages[rows < 0] = 0
    # Each different neighbour counts once, so that one set phrase does not decide.
    neighbours = ((counts.near[ids] + counts.near[:, ids].T) > 0).astype(np.float32)
    return (neighbours @ advantages).max(axis=1, initial=0) > _FOREIGN_COMPANY * (neighbours @ (rows >= 0) + 4 * _DOUBT)


@step
def has_own_word(identifier: Identifier, keys: np.ndarray) -> bool:
    """Whether any of these tokens is clearly commonest in the language."""
    found, zipf = False, identifier.zipf
    for token in range(len(keys)):
        row, rivals = find_key(identifier.table, keys[token]), 0
        for language in range(zipf.shape[1] if row >= 0 else 0):
            rivals += zipf[row, language] + _SHORT_WORD_ADVANTAGE > zipf[row, identifier.own]
        found |= rivals == 1
    return found


@step
def foreignness(identifier: Identifier, keys: np.ndarray, says: np.ndarray, advantages: np.ndarray) -> float:
    """How much likelier these tokens are in the best other language, in log10, over √words. `advantages` is scratch."""
    zipf, own, words, short_words = identifier.zipf, identifier.own, 0, 0
    for language in range(len(advantages)):
        advantages[language] = 0
    for token in range(len(keys) if own >= 0 else 0):
        words += says[token] != SILENT
        row = find_key(identifier.table, keys[token]) if says[token] != SILENT else -1
        if row >= 0:
            short_words += says[token] == SHORT
            most = _SHORT_WORD_ADVANTAGE * (short_words <= _MAX_SHORT_WORDS) if says[token] == SHORT else _MAX_ADVANTAGE
            for language in range(len(advantages)):
                advantages[language] += min(most, np.int32(zipf[row, language]) - np.int32(zipf[row, own]))
    best = -(1 << 30)
    for language in range(len(advantages)):
        best = max(best, advantages[language]) if language != own else best
    return best / 10 / np.sqrt(words + 2)
