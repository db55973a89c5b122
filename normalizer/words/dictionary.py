"""Every word that the normalizer knows of, from the stream, the labels and the language's word list, in one table."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from normalizer.labels import LabelCounts
from normalizer.language import Language
from normalizer.language_id import keeps_foreign_company
from normalizer.language_model import LanguageModel
from normalizer.spelling.forms import sounds_of
from normalizer.spelling.letter_model import letter_costs
from normalizer.word_list import DICTIONARY, LARGE_DICTIONARY, UNLISTED
from normalizer.words.features import FACTS, FACTS_RECORD
from state.arrivals import Arrivals
from state.counting.counts import OPENING, SHOUTED, TITLED
from state.counting.table import Table, table_of
from state.snapshot import Snapshot
from state.text.characters import CLASS_MASK, LETTER, Characters
from state.text.keys import KeyIndex, keys_of

UNLISTED_FREQUENCY = 1.5  # Taken for a word that is rarer in general use, or unknown to it.
NAME_SHARE = 0.6  # A word that has a capital this often within a sentence is a name.
MIN_TARGET_USES = 15  # A word that no dictionary has can be a standard form once the stream has used it this often.
_LATELY, _ENOUGH_TOKENS = 0.8, 2_000_000  # The most that the window weighs, and the size at which it weighs half that.
_SHORT, _EVERYDAY_ZIPF = 2, 5.0
_LATIN = 0x250  # Code points.

Entries = tuple[np.ndarray, np.ndarray, np.ndarray]  # A dictionary's table of keys, `is_standard` and `popularity`.


class Dictionary:
    """Entries below `vocabulary` are the snapshot's words, under the same ids.

    Each array of facts has one more item than there are entries, so that id -1 reads as an unknown word.
    """

    def __init__(self, snapshot: Snapshot, model: LanguageModel, labels: LabelCounts, language: Language) -> None:
        self.snapshot, self.model, self.labels, self.language = snapshot, model, labels, language
        self.digit_sounds, word_list = sounds_of(language.digit_sounds), language.word_list
        counts = snapshot.counts
        self.vocabulary, self.tokens = len(counts.keys), max(1, int(counts.frequency.sum()))
        self.index, self.words = KeyIndex(counts.keys), counts.words
        self.word_list_ids = self._add(word_list.words, word_list.keys)
        self.has_word_list = bool(word_list.words)
        pairs = list(labels.labelled | labels.listed)
        variants, standards = (
            self._add(side, keys_of(side)) for side in ([p[0] for p in pairs], [p[1] for p in pairs])
        )
        tables = (labels.labelled, labels.listed, labels.capitalized)
        uses = np.array([[table.get(pair, 0) for pair in pairs] for table in tables], np.float32).T
        changed = variants != standards
        order = np.lexsort((standards[changed], variants[changed]))
        is_acronym = np.array([pair in labels.acronyms for pair in pairs], bool)
        self.pair_variants, self.pair_standards, self.pair_uses, self.pair_is_acronym = (
            column[changed][order] for column in (variants, standards, uses[:, :2], is_acronym)
        )
        self.pair_starts = np.bincount(self.pair_variants + 1, minlength=len(self.words) + 1).cumsum(dtype=np.int32)

        self._columns = np.zeros((len(FACTS), len(self.words) + 1), np.float32)
        self.facts = dict(zip(FACTS, self._columns, strict=True))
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
    def records(self) -> np.ndarray:
        """The facts, with those of one entry side by side."""
        return np.ascontiguousarray(self._columns.T).view(FACTS_RECORD).ravel()

    @cached_property
    def entries(self) -> Entries:
        return self.index.table, self.is_standard, self.popularity

    @cached_property
    def characters(self) -> Characters:
        return Characters.of(self.words.tolist())

    @cached_property
    def lengths(self) -> np.ndarray:
        return np.append(np.diff(self.characters.offsets), 0)

    @cached_property
    def alphabet(self) -> np.ndarray:
        """Whether a word may hold each code point and still be taken for a variant. The last stands for all later."""
        alphabet = np.full(_LATIN + 1, not self.has_word_list)
        alphabet[:128] = [chr(point).isalnum() or chr(point) in "' " for point in range(128)]
        alphabet[[min(ord(letter), _LATIN) for letter in self.language.letters]] = True
        return alphabet

    @cached_property
    def is_foreign(self) -> np.ndarray:
        """The words that no list or label vouches for, and that the stream uses in posts of another language."""
        foreign = np.zeros(len(self.words) + 1, bool)
        ids = np.flatnonzero((~self.is_in_word_list & ~self.is_labelled)[: self.vocabulary])
        foreign[ids] = keeps_foreign_company(self.snapshot.counts, self.language, ids)
        return foreign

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
        standard |= (facts["tier"] <= LARGE_DICTIONARY) & ((facts["count"] > 0) | (facts["general"] >= 1.5))
        standard |= (facts["name_tier"] < UNLISTED) & (facts["general"] >= 2.8)
        if not self.language.has_dictionary:
            # Nearly every short string is in a counted list, as initials or as a slip.
            standard &= (self.lengths > _SHORT) | (facts["general"] >= _EVERYDAY_ZIPF) | (not self.has_word_list)
            standard |= facts["chosen"] > 0
        standard &= facts["kept"] + facts["listed_kept"] >= 0.2 * (facts["seen"] + facts["listed"])
        letters = self.characters
        others = np.flatnonzero((letters.classes & CLASS_MASK != LETTER) & (letters.folded != ord("'")))
        standard[letters.offsets.searchsorted(others, "right") - 1] = False
        lone = np.flatnonzero(standard & (self.lengths == 1))
        standard[lone] = [word in "ai" for word in self.words[lone]]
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
        common, letters = facts["tier"] <= DICTIONARY if self.has_word_list else self.is_standard, self.characters
        others = (facts["name_tier"] < UNLISTED) | (facts["foreign"] > 0) if self.has_word_list else facts["count"] > 0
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
        self.facts["frequency"][known] = 9 + np.log10(self._shares_now(uses))
        for name, shares in (
            ("titled", titled_shares(usage)),
            ("shouted", (usage[:, SHOUTED] + 0.1) / (uses + 1)),
            ("opening", (usage[:, OPENING] + 0.1) / (uses + 1)),
        ):
            self.facts[name][:] = -1
            self.facts[name][known] = shares

    def _shares_now(self, uses: np.ndarray) -> np.ndarray:
        """Each word's share of the posts to come. They will be more like the window's than like the starter's."""
        arrivals, shares = Arrivals.of(self.snapshot), np.maximum(uses, 1) / self.tokens
        lately = np.zeros(len(uses) + 1)
        lately[self.snapshot.counts.index.find(arrivals.keys)] = arrivals.uses
        # One use may be chance, or the very post that is being judged.
        weight = _LATELY / (lately.sum() + _ENOUGH_TOKENS)
        return (1 - weight * lately.sum()) * shares + weight * np.maximum(lately[:-1] - 1, 0)

    def _note_word_list(self) -> None:
        facts, ids, word_list = self.facts, self.word_list_ids, self.language.word_list
        for column, name in enumerate(("tier", "name_tier", "abbreviation_tier")):
            facts[name][:] = UNLISTED if self.has_word_list else 2 * UNLISTED
            facts[name][ids] = word_list.tiers[:, column]
        facts["general"][ids], facts["foreign"][ids] = word_list.general / 10, word_list.foreign / 10
        if self.has_word_list:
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
