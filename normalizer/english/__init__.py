"""What tmrw knows of English before it reads a post. A model of another language leaves it all aside."""

from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np

from state import archive
from state.text.keys import KeyIndex, keys_of

FOLDER = Path(__file__).parent
WORD_LIST = FOLDER / "words.tmrw"
LABEL_FREE_RANKER = FOLDER / "label-free-ranker.tmrw"
NEVER_WRITE = FOLDER / "never-write.txt"
MODEL_LABELLED = FOLDER / "model-labelled.tsv"
STARTER = FOLDER / "starter"

DIGIT_SOUNDS = str.maketrans({"0": "o", "1": "one", "2": "to", "3": "e", "4": "for", "8": "ate"})
UNLISTED = 100  # The tier of a word that a list lacks. SCOWL's tiers run from 10, the commonest, to 95.
_ENGLISH_SHARE = 0.7


@dataclass(frozen=True)
class WordList:
    words: list[str]
    keys: np.ndarray
    tiers: np.ndarray  # (words, 3): as a common word, as a name, as an abbreviation.
    zipf: np.ndarray  # (words, languages): tenths of log10 uses per billion words. English is first.

    def is_language_of(self, keys: np.ndarray, frequency: np.ndarray) -> bool:
        """Whether text that uses these words this often is English."""
        rows = KeyIndex(self.keys).find(keys)
        zipf = self.zipf[rows].astype(int)
        english = frequency[(rows >= 0) & (zipf[:, 0] + 10 >= zipf.max(axis=1))].sum()
        return bool(english >= _ENGLISH_SHARE * (frequency[rows >= 0].sum() + frequency[rows < 0].sum() / 3))


@cache
def word_list() -> WordList:
    arrays = archive.unpack(WORD_LIST.read_bytes())
    words = archive.to_lines(arrays["words"])
    return WordList(words, keys_of(words), arrays["tiers"].T, arrays["zipf"].T)
