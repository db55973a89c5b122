"""Every word that the normalizer knows of, from the stream, the labels and the English word list, in one table."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from normalizer import english
from normalizer.english import DICTIONARY, LARGE_DICTIONARY, UNLISTED
from normalizer.labels import LabelCounts
from normalizer.language_model import LanguageModel
from normalizer.spelling.letter_model import letter_costs
from normalizer.words.features import FACTS
from state.counting.counts import OPENING, SHOUTED, TITLED
from state.counting.table import Table, table_of
from state.snapshot import Snapshot
from state.text.characters import Characters
from state.text.keys import KeyIndex, keys_of

UNLISTED_FREQUENCY = 1.5  # Taken for a word that is rarer in general English, or unknown to it.
NAME_SHARE = 0.6  # A word that has a capital this often within a sentence is a name.
MIN_TARGET_USES = 15  # A word that no dictionary has can be a standard form once the stream has used it this often.


class Dictionary:
    """Entries below `vocabulary` are the snapshot's words, under the same ids.

    Each array of facts has one more item than there are entries, so that id -1 reads as an unknown word.
    """

    def __init__(self, snapshot: Snapshot, model: LanguageModel, labels: LabelCounts, is_english: bool) -> None:
        self.snapshot, self.model, self.labels, self.is_english = snapshot, model, labels, is_english
        self.digit_sounds = english.DIGIT_SOUNDS if is_english else {}
        counts = snapshot.counts
        self.vocabulary, self.tokens = len(counts.keys), max(1, int(counts.frequency.sum()))
        self.index, self.words = KeyIndex(counts.keys), counts.words
        self.word_list_ids = self._add(english.word_list().words, english.word_list().keys) if is_english else None
        pairs = list(labels.labelled | labels.listed)
        variants, standards = (
            self._add(side, keys_of(side)) for side in ([p[0] for p in pairs], [p[1] for p in pairs])
        )
        tables = (labels.labelled, labels.listed, labels.capitalized)
        uses = np.array([[table.get(pair, 0) for pair in pairs] for table in tables], np.float32).T
        changed = variants != standards
        order = np.lexsort((standards[changed], variants[changed]))
        self.pair_variants, self.pair_standards, self.pair_uses = (
            column[changed][order] for column in (variants, standards, uses[:, :2])
        )

        self.facts = {name: np.zeros(len(self.words) + 1, np.float32) for name in FACTS}
        self._note_stream(counts.usage)
        self._note_word_list()
        np.add.at(self.facts["chosen"], standards, uses[:, 0])
        names = (("seen", "kept"), ("listed", "listed_kept"), ("seen_capitalized", "kept_capitalized"))
        for (seen, kept), amounts in zip(names, uses.T, strict=True):
            np.add.at(self.facts[seen], variants, amounts)
            np.add.at(self.facts[kept], variants, amounts * ~changed)

    def find(self, words: Sequence[str]) -> np.ndarray:
        return self.index.find(keys_of(words))

    def in_vocabulary(self, ids: np.ndarray) -> np.ndarray:
        return np.where(ids < self.vocabulary, ids, -1).astype(np.int32)

    @cached_property
    def is_labelled(self) -> np.ndarray:
        return self.facts["seen"] + self.facts["listed"] > 0

    @cached_property
    def is_in_word_list(self) -> np.ndarray:
        """As a common word or a name."""
        return np.minimum(self.facts["tier"], self.facts["name_tier"]) <= DICTIONARY

    @cached_property
    def is_standard(self) -> np.ndarray:
        """The entries that a word may be normalized to."""
        facts = self.facts
        standard = facts["count"] >= np.log1p(MIN_TARGET_USES)
        if self.is_english:
            standard |= (facts["tier"] <= LARGE_DICTIONARY) & ((facts["count"] > 0) | (facts["general"] >= 1.5))
            standard |= (facts["name_tier"] < UNLISTED) & (facts["general"] >= 2.8)
        else:
            standard |= facts["chosen"] > 0
        standard &= facts["kept"] + facts["listed_kept"] >= 0.2 * (facts["seen"] + facts["listed"])
        ids = np.flatnonzero(standard)
        standard[ids] = [
            word.replace("'", "").isalpha() and (len(word) > 1 or word in "ai") for word in self.words[ids]
        ]
        standard[self.pair_standards] = True
        return standard

    @cached_property
    def popularity(self) -> np.ndarray:
        facts = self.facts
        return np.max([facts["frequency"], facts["general"] - 0.3, 1.5 + np.log10(1 + facts["chosen"])], axis=0)

    @cached_property
    def ends(self) -> np.ndarray:
        """The first and last word of each entry, which differ for a phrase."""
        ends = np.repeat(np.append(np.arange(len(self.words)), -1)[:, None], 2, axis=1).astype(np.int32)
        phrases = np.unique(self.pair_standards)
        ends[phrases] = self.ends_of(self.words[phrases].tolist())
        return ends

    def ends_of(self, phrases: Sequence[str]) -> np.ndarray:
        return phrase_ends(self.index, phrases)

    @cached_property
    def letter_models(self) -> tuple[np.ndarray, np.ndarray]:
        """Of common words, and of names and foreign words. With no word list, of standard words and of the rest."""
        facts, ids = self.facts, np.arange(len(self.words))
        common = facts["tier"] <= DICTIONARY if self.is_english else self.is_standard
        others = (facts["name_tier"] < UNLISTED) | (facts["foreign"] > 0) if self.is_english else facts["count"] > 0
        letters = Characters.of(self.words.tolist())
        usual, unusual = (
            letter_costs(letters.folded, letters.offsets, ids[chosen[:-1]]) for chosen in (common, others & ~common)
        )
        return usual, unusual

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
        self.facts["frequency"][known] = 9 + np.log10(np.maximum(uses, 1) / self.tokens)
        for name, shares in (
            ("titled", titled_shares(usage)),
            ("shouted", (usage[:, SHOUTED] + 0.1) / (uses + 1)),
            ("opening", (usage[:, OPENING] + 0.1) / (uses + 1)),
        ):
            self.facts[name][:] = -1
            self.facts[name][known] = shares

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
            facts["surplus"] = np.where(
                facts["count"] > 0, facts["frequency"] - np.maximum(facts["general"], UNLISTED_FREQUENCY), -3
            )


def titled_shares(usage: np.ndarray) -> np.ndarray:
    """Of each word's uses within a sentence, the share that have a capital. A name's is high."""
    return ((usage[:, TITLED] + 0.1) / (usage[:, 0] - usage[:, OPENING] + 1)).astype(np.float32)


def phrase_ends(index: KeyIndex, phrases: Sequence[str]) -> np.ndarray:
    """(phrases, 2): the ids of each one's first and last word."""
    ends = np.repeat(index.find(keys_of(phrases))[:, None], 2, axis=1)
    if several := [row for row, phrase in enumerate(phrases) if " " in phrase]:
        words = [word for row in several for word in (phrases[row].partition(" ")[0], phrases[row].rpartition(" ")[2])]
        ends[several] = index.find(keys_of(words)).reshape(-1, 2)
    return ends
