"""Notices the words and variants that each new version brings."""

import time

import numpy as np

from normalizer import Normalizer, english
from state.keys import KeyIndex
from stream.server.messages import Discovery

_KEPT = 60
_MIN_UNKNOWN_COUNT = 20


class Discoveries:
    def __init__(self) -> None:
        self.latest: list[Discovery] = []
        self._known: set[str] | None = None
        self._first_words = KeyIndex()

    def note(self, normalizer: Normalizer) -> None:
        counts = normalizer.snapshot.counts
        variants = {v.variant: v for found in normalizer.lexicon.values() for v in found if not v.labelled and v.count}
        if self._known is None:
            self._known, self._first_words = set(variants), KeyIndex(np.append(counts.keys, english.word_list().keys))
            return
        unknown = np.flatnonzero((self._first_words.find(counts.keys) < 0) & (counts.frequency >= _MIN_UNKNOWN_COUNT))
        words = [word for word in counts.words[unknown[: 4 * _KEPT]] if word.isalnum() and not word.isdigit()]
        noticed = {discovery.word: discovery.noticed for discovery in self.latest}
        found = [
            Discovery(word, int(counts.frequency[word_id]), noticed.get(word, time.time()), variants.get(word))
            for word in {*words, *noticed, *(variants.keys() - self._known)}
            if (word_id := normalizer.snapshot.find(word)) is not None
        ]
        # The words most in use are kept, and shown newest first.
        self.latest = sorted(sorted(found, key=lambda d: -d.count)[:_KEPT], key=lambda d: (-round(d.noticed), -d.count))
        self._known = set(variants)
