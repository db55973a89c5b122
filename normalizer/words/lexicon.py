"""The lexicon: each word's shortlist of standard forms, ranked once so that a query has only the context to score."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from normalizer.forest import Columns, Forest, probability
from normalizer.words.dictionary import Dictionary
from normalizer.words.features import Describer, Evidence, is_attested
from state import archive
from state.archive import Arrays
from state.text.tokenizer import NUMBER, WORD, tokenize

SHORTLIST = 3
WORD_START = -3.0  # The log odds that the word forest's sum is added to.
_MIN_PROBABILITY = 0.015  # For a form that no label gives. A quarter of it will do for one that a label does.
_LIST_TRUST = 1.5  # Log odds.
_TWIN_MIN_COUNT = 60
_CHUNK = 10_000
# What a shortlist keeps of the evidence, for the context's ranker and for people to read.
_KEPT = (
    *("length", "digits", "count", "titled", "shouted", "tier", "name_tier", "foreign", "general", "longest_run"),
    *("seen", "listed", "labelled", "labelled_share", "listed_as", "spaces", "channel", "distance", "letter_distance"),
    *("skipgram", "svd", "brown", "fit_gain", "frequency_gain", "share", "twin"),
)


@dataclass(frozen=True)
class Lexicon:
    """One row for each variant and standard form. A variant's rows are adjacent, the likeliest first."""

    variants: list[str]
    forms: list[str]
    columns: dict[str, np.ndarray]

    def to_arrays(self) -> Arrays:
        columns = {name: column.astype(np.float16) for name, column in self.columns.items()}
        return {
            "variants": archive.from_lines(self.variants),
            "forms": archive.from_lines(self.forms),
            **archive.nest("column", columns),
        }

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> "Lexicon":
        columns = {name: column.astype(np.float32) for name, column in archive.section("column", arrays).items()}
        return cls(archive.to_lines(arrays["variants"]), archive.to_lines(arrays["forms"]), columns)


def is_word(columns: Columns) -> np.ndarray:
    """The rows whose variant is also a word, a letter or a digit in its own right."""
    return (columns["tier"] <= 50) | (columns["length"] == 1)


def is_ambiguous(columns: Columns) -> np.ndarray:
    """The rows whose form is one of several that a list gives, and in use by the counts. The context must choose."""
    return (columns["listed"] > columns["listed_as"]) & (columns["listed_as"] > 0) & (columns["share"] >= 0.01)


def list_verdict(columns: Columns) -> np.ndarray:
    """Log odds to add to a fitted score. A list names a word once, so out of fold a forest trusts it too little."""
    verdict = np.where(columns["listed_as"] == columns["listed"], _LIST_TRUST, -_LIST_TRUST * ~is_attested(columns))
    return (columns["listed"] > 0) * verdict / (1 + columns["seen"])


def open_to_change(words: Sequence[str], dictionary: Dictionary) -> list[str]:
    """The words worth ranking: single tokens that are labelled as variants, or that could be one."""
    tokens, ids, facts = tokenize(words), dictionary.find(words), dictionary.facts
    kinds = np.where(np.diff(tokens.offsets) == 1, np.append(tokens.kinds, 0)[tokens.offsets[:-1]], -1)
    lengths = np.diff(tokens.characters.offsets)
    is_labelled = (facts["seen"] + facts["listed"] > facts["kept"] + facts["listed_kept"])[ids]
    is_settled = (facts["tier"][ids] <= 10) | (np.minimum(facts["tier"], facts["name_tier"])[ids] <= 50) & (lengths > 4)
    is_plain = np.array(
        [word.replace("'", "").isalnum() and (word.isascii() or not dictionary.is_english) for word in words], bool
    )
    chosen = np.isin(kinds, (WORD, NUMBER)) & is_labelled | (kinds == WORD) & is_plain & ~is_settled
    return [word for word, is_chosen in zip(words, chosen.tolist(), strict=True) if is_chosen]


def mine(words: Sequence[str], describer: Describer, forest: Forest) -> Lexicon:
    words = open_to_change(words, describer.dictionary)
    parts = []
    for start in range(0, max(len(words), 1), _CHUNK):
        chunk = words[start : start + _CHUNK]
        evidence = describer.describe(chunk)
        parts.append(shortlist(chunk, evidence, forest))
    columns = {name: np.concatenate([part.columns[name] for part in parts]) for name in parts[0].columns}
    return Lexicon(
        [word for part in parts for word in part.variants], [form for part in parts for form in part.forms], columns
    )


def shortlist(words: Sequence[str], evidence: Evidence, forest: Forest) -> Lexicon:
    by_labels, as_twin = WORD_START + forest.log_odds(evidence.columns), _twin_log_odds(evidence.columns)
    log_odds = np.max([by_labels, as_twin, _least_log_odds(evidence.columns)], axis=0)
    known = evidence.columns | {"twin": as_twin > by_labels}
    order = np.lexsort((-log_odds, evidence.word))
    ranks = np.arange(len(order)) - np.searchsorted(evidence.word, evidence.word)
    chances = probability(log_odds)
    is_likely = chances * (1 + 3 * is_attested(known)) >= _MIN_PROBABILITY
    rows = order[(ranks < SHORTLIST) & is_likely[order]]
    columns = {name: known[name][rows].astype(np.float32) for name in _KEPT}
    columns["log_odds"] = log_odds[rows].astype(np.float32)
    columns["rivals"] = (np.bincount(evidence.word, chances)[evidence.word] - chances)[rows].astype(np.float32)
    return Lexicon(
        [words[i] for i in evidence.word[rows].tolist()], [evidence.forms[row] for row in rows.tolist()], columns
    )


def _least_log_odds(columns: Columns) -> np.ndarray:
    """Where labels and counts both say that a share of a word's uses mean this form, the context gets to decide."""
    is_possible = is_attested(columns) & (columns["share"] >= 0.1) | is_ambiguous(columns)
    share = np.clip(np.minimum(columns["labelled_share"], columns["share"]), 0.01, 0.25)
    return np.where(is_possible, np.log(share / (1 - share)), -np.inf)


def _twin_log_odds(columns: Columns) -> np.ndarray:
    """A new word that is used exactly as one common word is, whatever its spelling. Labels hold no such pairs.

    The common word's counts must predict the new word's contexts as well as its own counts do, and clearly better
    than any rival's. Names are told by their capitals, on either side.
    """
    is_new = (columns["tier"] > 70) & (columns["name_tier"] > 70) & (columns["general"] < 2.5)
    is_new &= (
        (columns["seen"] + columns["listed"] == 0)
        & (columns["marks"] == 0)
        & (columns["digits"] < columns["length"] / 4)
    )
    is_no_name = (columns["titled"] < 0.35) & (columns["candidate_titled"] < 0.35) & (columns["shouted"] < 0.35)
    is_alike = (
        (columns["skipgram"] >= 0.55) & (columns["svd"] >= 0.4) & (columns["brown"] > 0.75) & (columns["spaces"] == 0)
    )
    # The noise of a mean fit shrinks with the root of the count.
    noise = 1 / np.sqrt(np.exp(columns["count"]))
    is_twin = (
        (columns["fit_gain"] >= -0.05 - 1.5 * noise)
        & (columns["fit_lead"] >= 2.5 * noise)
        & (columns["frequency_gain"] > 0)
    )
    chosen = is_new & is_no_name & is_alike & is_twin & (columns["count"] >= np.log(_TWIN_MIN_COUNT))
    return np.where(chosen, np.minimum(1.5 + 0.2 * columns["fit_lead"] / noise, 4), -np.inf)
