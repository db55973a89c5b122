"""Notices the words and variants that each new version brings."""

import time

import numpy as np
from msgspec import Struct

from normalizer import Normalizer, Variant, english
from state.text.keys import KeyIndex

_KEPT = 60
_MIN_NEW_USES = 20  # And at least as many as before, so that a known word at the edge of a threshold is no news.


class Discovery(Struct):
    """A word that was new to the model while this server ran. `evidence` is null until its meaning is known."""

    word: str
    count: int
    noticed: float
    evidence: Variant | None


class Discoveries:
    def __init__(self) -> None:
        self.latest: list[Discovery] = []
        self._first: tuple[KeyIndex, np.ndarray] | None = None  # The words and counts of the first version served.
        self._standard = KeyIndex(english.word_list().keys[english.word_list().tiers.min(axis=1) <= 60])

    def note(self, normalizer: Normalizer) -> None:
        counts = normalizer.snapshot.counts
        if self._first is None:
            self._first = (counts.index, np.append(counts.frequency, 0))
            return
        before = self._first[1][self._first[0].find(counts.keys)]
        risen = np.flatnonzero(counts.frequency - before >= np.maximum(_MIN_NEW_USES, before))
        noticed, now, found = {discovery.word: discovery.noticed for discovery in self.latest}, time.time(), []
        for word_id in risen[self._standard.find(counts.keys[risen]) < 0][: 10 * _KEPT].tolist():
            word = counts.words[word_id]
            meanings = normalizer.standard_forms(word)
            if word.isalnum() and not word.isdigit() and not any(meaning.labelled for meaning in meanings):
                found.append(
                    Discovery(word, int(counts.frequency[word_id]), noticed.get(word, now), next(iter(meanings), None))
                )
        # The words most in use are kept, and shown newest first.
        self.latest = sorted(found[:_KEPT], key=lambda discovery: -discovery.noticed)
