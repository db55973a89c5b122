"""The bundled English data: a word list, labelled lists, and the starter model."""

from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path

import numpy as np

from state import archive
from state.archive import Arrays
from state.text.keys import KeyIndex, keys_of

FOLDER = Path(__file__).parent
WORD_LIST = FOLDER / "words.tmrw"
LABEL_FREE_RANKER = FOLDER / "label-free-ranker.tmrw"
NEVER_WRITE = FOLDER / "never-write.txt"
PROFANITY = FOLDER / "profanity.txt"
MODEL_LABELLED = FOLDER / "model-labelled.tsv"
ACRONYMS = FOLDER / "acronyms.tsv"
STARTER = FOLDER / "starter"

DIGIT_SOUNDS = str.maketrans({"0": "o", "1": "one", "2": "to", "3": "e", "4": "for", "8": "ate"})
# A hyphen stands for the stem.
AFFIXES = (
    *("-'s", "-s", "-es", "-ed", "-ing", "-er", "-ers", "-est", "-ly", "-y", "-ie", "-ies", "-ish", "-able"),
    *("-ness", "-less", "-ful", "-ist", "-ists", "-ism", "-ize", "-ise", "-'d", "-'ll", "-'ve", "-'re"),
    *("un-", "re-", "de-", "non-", "pre-", "mis-", "dis-", "sub-", "anti-", "over-", "under-", "out-"),
)
# SCOWL's tiers run from 10, for the commonest words, to 95.
EVERYDAY, DICTIONARY, LARGE_DICTIONARY, UNLISTED = 10, 50, 60, 100
_ENGLISH_SHARE = 0.7


@dataclass(frozen=True)
class WordList:
    words: list[str]
    keys: np.ndarray
    tiers: np.ndarray  # (words, 3): as a common word, as a name, as an abbreviation.
    zipf: np.ndarray  # (words, languages): tenths of log10 uses per billion words. English is first.
    capitals: dict[str, str]  # The names that have a capital after their first letter, such as McDonald's.
    rare: Arrays  # Words that are too rare to list, by a hash of each, with their frequencies.

    def is_language_of(self, keys: np.ndarray, frequency: np.ndarray) -> bool:
        """Whether text that uses these words this often is English."""
        rows = KeyIndex(self.keys).find(keys)
        zipf = self.zipf[rows].astype(int)
        english = frequency[(rows >= 0) & (zipf[:, 0] + 10 >= zipf.max(axis=1))].sum()
        return bool(english >= _ENGLISH_SHARE * (frequency[rows >= 0].sum() + frequency[rows < 0].sum() / 3))

    def rare_zipf(self, keys: np.ndarray) -> np.ndarray:
        """(2, words): their Zipf values in English and in the other language that uses each most, or 0."""
        hashes = short_hashes(keys)
        rows = np.minimum(self._rare_hashes.searchsorted(hashes), len(self._rare_hashes) - 1)
        return self.rare["zipf"][:, rows] * (self._rare_hashes[rows] == hashes) / 10

    @cached_property
    def _rare_hashes(self) -> np.ndarray:
        return self.rare["gaps"].cumsum(dtype=np.uint32)


def short_hashes(keys: np.ndarray) -> np.ndarray:
    return (keys & 0x3FFFFFFF).astype(np.uint32)


@cache
def word_list() -> WordList:
    arrays = archive.unpack(WORD_LIST.read_bytes())
    words, capitals = archive.to_lines(arrays["words"]), archive.to_lines(arrays["capitals"])
    return WordList(
        words,
        keys_of(words),
        arrays["tiers"].T,
        arrays["zipf"].T,
        {name.lower(): name for name in capitals},
        archive.section("rare", arrays),
    )
