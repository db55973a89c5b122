"""Mines a snapshot: the shortlists of its words, the words that it has established, and suggestions for people."""

from collections.abc import Set
from dataclasses import dataclass

import numpy as np

from normalizer.acronyms.expansions import SURE, expansions
from normalizer.forest import Forest, probability
from normalizer.labels import LabelCounts, Pairs
from normalizer.language import Language
from normalizer.results import KINDS
from normalizer.word_list import UNLISTED
from normalizer.words.candidates import BY_MEANING
from normalizer.words.dictionary import NAME_SHARE
from normalizer.words.evidence import Evidence, is_attested
from normalizer.words.features import SHORTLIST_RECORD
from normalizer.words.lexicon import Lexicon, Ranked
from normalizer.words.ranking import UNLABELLED_START, WordRanker, word_start
from state import archive
from state.archive import Arrays
from state.snapshot import Snapshot

SERVED = 0.8  # The chance at which a mined mapping counts as served,
SUGGESTED = 0.3  # and at which one is worth a person's look.
USAGE_MIN_COUNT = 20  # With fewer uses, a word's company says too little.
_ESTABLISHED_COUNT, _ESTABLISHED_CHANCE = 50, 0.1


@dataclass(frozen=True)
class Mined:
    shortlists: Lexicon
    by_usage: Lexicon  # Mappings that rest on usage, and acronyms that are not sure. They are only suggested.
    established: list[str]  # Frequent words that no dictionary has, and that are no variant of another.

    def to_arrays(self) -> Arrays:
        return {
            **archive.nest("shortlists", self.shortlists.to_arrays()),
            **archive.nest("by_usage", self.by_usage.to_arrays()),
            "established": archive.from_lines(self.established),
        }

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> Mined:
        shortlists, by_usage = (
            Lexicon.from_arrays(archive.section(name, arrays)) for name in ("shortlists", "by_usage")
        )
        return cls(shortlists, by_usage, archive.to_lines(arrays["established"]))


def new_acronyms(
    snapshot: Snapshot, language: Language, labels: LabelCounts, established: Set[str]
) -> tuple[LabelCounts, Lexicon]:
    """The expansions that the stream supports: the sure ones as if a list gave them, and the rest as suggestions."""
    labelled = {word for word, _ in (*labels.labelled, *labels.listed)}
    found = [phrases[0] for word, phrases in expansions(snapshot).items() if word not in labelled]
    rows = np.zeros(len(found), SHORTLIST_RECORD)
    rows["tier"] = rows["name_tier"] = UNLISTED
    for row, expansion in zip(rows, found, strict=True):
        chance = min(expansion.confidence, 0.999)
        row["log_odds"], row["distance"] = np.log(chance / (1 - chance)), len(expansion.phrase) - len(expansion.acronym)
        row["skipgram"], row["svd"] = expansion.skipgram, expansion.svd
    kinds = np.full(len(found), KINDS.index("acronym"), np.uint8)
    suggestions = Lexicon([each.acronym for each in found], [each.phrase for each in found], kinds, rows)
    sure = Pairs(
        (each.acronym, each.phrase)
        for each in found
        if each.confidence >= SURE and each.acronym not in established and each.phrase not in language.profanity
    )
    return LabelCounts(listed=sure, acronyms=sure), suggestions


def mine(
    ranker: WordRanker, word_forest: Forest, usage_forest: Forest, acronyms: Lexicon, established: Set[str]
) -> Mined:
    """Rank every word of the vocabulary, and every labelled variant. `acronyms` are further suggestions.

    A word that was `established` in the last version stays so, whatever company later posts give it. That is what
    keeps spam from turning a name into a misspelling.
    """
    dictionary = ranker.describer.dictionary
    labelled = np.unique(dictionary.pair_variants)
    native = np.flatnonzero(~dictionary.is_foreign[: dictionary.vocabulary])
    words = dictionary.words[np.append(native, labelled[labelled >= dictionary.vocabulary])].tolist()
    shortlists, by_usage = [], [acronyms]
    for chunk, evidence in ranker.evidence_for(words):
        shortlists.append(ranker.shortlist(evidence, word_forest).of(chunk))
        by_usage.append(_by_usage(evidence, usage_forest, ranker).of(chunk))
    found = Lexicon.joined(shortlists)
    found = found.where(is_attested(found.rows) | ~_among(found.variants, established))
    found = _without_chains(found, sure_variants(found))
    doubtful = set(found.where(probability(found.rows["log_odds"]) >= _ESTABLISHED_CHANCE).variants)
    doubtful |= set(acronyms.variants) - established
    is_frequent = dictionary.facts["count"] >= np.log1p(_ESTABLISHED_COUNT)
    frequent = dictionary.words[
        np.flatnonzero(is_frequent & ~dictionary.is_in_word_list & ~dictionary.is_foreign)
    ].tolist()
    own_words = [word for word in ranker.open_to_change(frequent) if word not in doubtful]
    suggested, served = Lexicon.joined(by_usage), sure_variants(found)
    return Mined(
        found.where(is_attested(found.rows) | ~_among(found.variants, set(own_words))),
        suggested.where(~_among(suggested.variants, served) & ~_among(suggested.forms, served)),
        own_words,
    )


def sure_variants(shortlists: Lexicon) -> set[str]:
    return set(shortlists.where(probability(shortlists.rows["log_odds"]) >= SERVED).variants)


def _without_chains(shortlists: Lexicon, variants: Set[str]) -> Lexicon:
    """A common misspelling is frequent enough to pass for a word, but nothing should be mended to it."""
    return shortlists.where(is_attested(shortlists.rows) | ~_among(shortlists.forms, variants))


def rests_on_usage(rows: np.ndarray) -> np.ndarray:
    """The rows that the usage forest scores: a frequent unlabelled word, with one of its nearest standard words."""
    return (rows["meaning_rank"] < BY_MEANING) & (rows["count"] >= np.log1p(USAGE_MIN_COUNT))


def _by_usage(evidence: Evidence, forest: Forest, ranker: WordRanker) -> Ranked:
    # Every name is used like other names, which makes it no spelling of one.
    chosen = (
        rests_on_usage(evidence.rows) & np.isinf(word_start(evidence.rows)) & (evidence.rows["titled"] < NAME_SHARE)
    )
    log_odds = forest.log_odds(evidence.rows, np.where(chosen, UNLABELLED_START, -np.inf))
    return ranker.best(evidence, log_odds, SUGGESTED, 1)


def _among(words: list[str], chosen: Set[str]) -> np.ndarray:
    return np.array([word in chosen for word in words], bool)
