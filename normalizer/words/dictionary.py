"""Every word that the normalizer knows of, from the stream, the labels and the English word list, in one table."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from normalizer import english
from normalizer.english import UNLISTED
from normalizer.labels import Pairs
from normalizer.language_model import LanguageModel
from state.counting.counts import OPENING, SHOUTED, TITLED
from state.counting.table import Table, table_of
from state.snapshot import Snapshot
from state.text.keys import KeyIndex, keys_of

_FACTS = (
    *("count", "frequency", "titled", "shouted", "opening"),  # From the stream.
    *("tier", "name_tier", "abbreviation_tier", "general", "foreign", "surplus"),  # From the word list.
    *("seen", "kept", "chosen", "listed", "listed_kept"),  # From labelled posts, then from labelled lists.
)


class Dictionary:
    """Entries below `vocabulary` are the snapshot's words, under the same ids.

    Each array of facts has one more item than there are entries, so that id -1 reads as an unknown word.
    Frequencies are Zipf values: log10 of uses per billion words.
    """

    def __init__(
        self, snapshot: Snapshot, model: LanguageModel, labelled: Pairs, listed: Pairs, is_english: bool
    ) -> None:
        self.snapshot, self.model, self.is_english = snapshot, model, is_english
        self.digit_sounds = english.DIGIT_SOUNDS if is_english else {}
        counts = snapshot.counts
        self.vocabulary = len(counts.keys)
        self.index, self.words = KeyIndex(counts.keys), counts.words
        self.word_list_ids = self._add(english.word_list().words, english.word_list().keys) if is_english else None
        pairs = sorted(labelled.keys() | listed.keys())
        variants, standards = (
            self._add(side, keys_of(side)) for side in ([p[0] for p in pairs], [p[1] for p in pairs])
        )
        uses = np.array([(labelled[pair], listed[pair]) for pair in pairs], np.float32).reshape(-1, 2)
        changed = variants != standards
        order = np.lexsort((standards[changed], variants[changed]))
        self.pair_variants, self.pair_standards, self.pair_uses = (
            column[changed][order] for column in (variants, standards, uses)
        )

        self.facts = {name: np.zeros(len(self.words) + 1, np.float32) for name in _FACTS}
        self._note_stream(counts.usage)
        self._note_word_list()
        for name, ids, amounts in (
            ("seen", variants, uses[:, 0]),
            ("kept", variants, uses[:, 0] * ~changed),
            ("chosen", standards, uses[:, 0]),
            ("listed", variants, uses[:, 1]),
            ("listed_kept", variants, uses[:, 1] * ~changed),
        ):
            np.add.at(self.facts[name], ids, amounts)

    def find(self, words: Sequence[str]) -> np.ndarray:
        return self.index.find(keys_of(words))

    def in_vocabulary(self, ids: np.ndarray) -> np.ndarray:
        return np.where(ids < self.vocabulary, ids, -1).astype(np.int32)

    @cached_property
    def is_standard(self) -> np.ndarray:
        """The entries that a word may be normalized to."""
        facts = self.facts
        in_use = facts["count"] > 0
        if self.is_english:
            standard = (facts["tier"] <= 50) & (in_use | (facts["general"] >= 2)) | (facts["tier"] <= 60) & in_use
            standard |= (facts["name_tier"] <= 50) & (facts["general"] >= 3.6)
            standard &= facts["kept"] + facts["listed_kept"] >= 0.2 * (facts["seen"] + facts["listed"])
        else:
            standard = (facts["chosen"] > 0) | (facts["count"] >= np.log1p(10))
        ids = np.flatnonzero(standard)
        standard[ids] = [
            word.replace("'", "").isalpha() and (len(word) > 1 or word in "ai") for word in self.words[ids]
        ]
        standard[self.pair_standards] = True
        return standard

    @cached_property
    def popularity(self) -> np.ndarray:
        return np.maximum(
            np.maximum(self.facts["frequency"], self.facts["general"] - 0.3), 2 + np.log10(1 + self.facts["chosen"])
        )

    @cached_property
    def ends(self) -> np.ndarray:
        """The first and last word of each entry, which differ for a phrase."""
        ends = np.repeat(np.append(np.arange(len(self.words)), -1)[:, None], 2, axis=1).astype(np.int32)
        phrases = np.unique(self.pair_standards)
        for side, place in enumerate((0, -1)):
            ends[phrases, side] = self.find([phrase.split()[place] for phrase in self.words[phrases]])
        return ends

    @cached_property
    def words_before(self) -> Table:
        return table_of(self.snapshot.counts.near.T.tocsr())

    def _add(self, words: list[str], keys: np.ndarray) -> np.ndarray:
        ids = self.index.add(keys)
        self.words = np.append(self.words, np.empty(self.index.size - len(self.words), object))
        self.words[ids] = words
        return ids

    def _note_stream(self, usage: np.ndarray) -> None:
        uses, known = usage[:, 0], slice(self.vocabulary)
        self.facts["count"][known] = np.log1p(uses)
        self.facts["frequency"][known] = 9 + np.log10(np.maximum(uses, 1) / max(uses.sum(), 1))
        for name, amount, chances in (
            ("titled", usage[:, TITLED], uses - usage[:, OPENING]),
            ("shouted", usage[:, SHOUTED], uses),
            ("opening", usage[:, OPENING], uses),
        ):
            self.facts[name][:] = -1
            self.facts[name][known] = (amount + 0.1) / (chances + 1)

    def _note_word_list(self) -> None:
        facts, ids = self.facts, self.word_list_ids
        for column, name in enumerate(("tier", "name_tier", "abbreviation_tier")):
            facts[name][:] = UNLISTED if self.is_english else 2 * UNLISTED
            if ids is not None:
                facts[name][ids] = english.word_list().tiers[:, column]
        if ids is not None:
            zipf = english.word_list().zipf
            facts["general"][ids] = zipf[:, 0] / 10
            facts["foreign"][ids] = zipf[:, 1:].max(axis=1) / 10
            facts["surplus"] = np.where(facts["count"] > 0, facts["frequency"] - np.maximum(facts["general"], 1.5), -3)
