"""What else a spelling may be, if not a slip for a watched name: a word of its own, or a slip for another word."""

from functools import cache, cached_property
from weakref import WeakKeyDictionary

import numpy as np

from normalizer.decisions.letters import Letters, begin_with
from normalizer.decisions.slips import SlipIndex
from normalizer.language import Language, language_in
from normalizer.word_list import UNLISTED
from state.snapshot import Snapshot
from state.text.keys import KeyIndex, keys_of

_LEAST_TOKENS = 20e6  # A few uses in a small model must not make a word look established.
_FOREIGN_DISCOUNT = 15  # Tenths of a Zipf unit.
_LEAST_RIVAL = np.log(3e-7)
_NEW_WORD, _NEW_LETTER = 7.0, 1.95  # Nats: a word that no list has is less likely with each letter.


class Rivals:
    """Chances are natural logs of a word's share of running text."""

    def __init__(self, snapshot: Snapshot) -> None:
        self._counts, self._language = snapshot.counts, language_in(snapshot.part("ranker"))
        self._tokens = max(float(self._counts.frequency.sum()), _LEAST_TOKENS)
        self._uses = np.append(self._counts.frequency, 0)

    @staticmethod
    def of(snapshot: Snapshot) -> Rivals:
        """One for each version, however often the watch list changes."""
        return _RIVALS.get(snapshot) or _RIVALS.setdefault(snapshot, Rivals(snapshot))

    def listed_as(self, keys: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Whether the dictionary has each as a common word, and as a name."""
        index, _, tiers = _word_list(self._language.code)
        rows = index.find(keys)
        return tiers[rows, 0] < UNLISTED, tiers[rows, 1] < UNLISTED

    def seen(self, keys: np.ndarray) -> np.ndarray:
        """By the stream or the word list, whichever has more use for the word."""
        index, chances, _ = _word_list(self._language.code)
        return np.maximum(self._by_uses(self._uses[self._counts.index.find(keys)]), chances[index.find(keys)])

    def unseen(self, lengths: np.ndarray) -> np.ndarray:
        return -_NEW_WORD - _NEW_LETTER * lengths

    def seen_together(self, left: np.ndarray, right: np.ndarray) -> np.ndarray:
        """For pairs of keys."""
        a, b = self._counts.index.find(left), self._counts.index.find(right)
        uses, are_known = np.zeros(len(a)), (a >= 0) & (b >= 0)
        if are_known.any():
            uses[are_known] = self._counts.near[a[are_known], b[are_known]]
        return self._by_uses(uses)

    def as_other_slip(self, letters: Letters, names: Letters, limits: np.ndarray) -> np.ndarray:
        """The chance of each spelling as a slip for the likeliest word that is not its name, or made from it."""
        words, chances, index = self._words
        spellings, found, costs = index.near(letters, limits)
        is_other = (costs > 0) & ~begin_with(words.select(found), names.select(spellings))
        best = np.full(len(limits), -np.inf)
        np.maximum.at(best, spellings[is_other], (chances[found] - costs)[is_other])
        return best

    def warm_up(self) -> None:
        _ = self._words

    def _by_uses(self, uses: np.ndarray) -> np.ndarray:
        return np.where(uses > 0, np.log(np.maximum(uses, 1) / self._tokens), -np.inf)

    @cached_property
    def _words(self) -> tuple[Letters, np.ndarray, SlipIndex]:
        listed = np.array(self._language.word_list.words, object)[
            _word_list(self._language.code)[1][:-1] >= _LEAST_RIVAL
        ]
        streamed = self._counts.words[self._by_uses(self._counts.frequency) >= _LEAST_RIVAL]
        words = [word for word in dict.fromkeys([*listed, *streamed]) if word[0].isalpha()]
        letters = Letters.of(words)
        return letters, self.seen(keys_of(words)), SlipIndex(letters)


_RIVALS: WeakKeyDictionary[Snapshot, Rivals] = WeakKeyDictionary()


@cache
def _word_list(code: str) -> tuple[KeyIndex, np.ndarray, np.ndarray]:
    """Its index, chances and tiers. The last row is for a word that it lacks."""
    listed = Language.of(code).word_list
    zipf = np.maximum(listed.general, listed.foreign.astype(int) - _FOREIGN_DISCOUNT) / 10
    chances = np.append(np.where(zipf > 0, (zipf - 9) * np.log(10), -np.inf), -np.inf)
    return KeyIndex(listed.keys), chances, np.vstack([listed.tiers, [UNLISTED] * 3])
