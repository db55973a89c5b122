"""The lexicon: each word's shortlist of standard forms, ranked once so that a query has only the context to score."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import compress

import numpy as np

from normalizer import never_write
from normalizer.english import EVERYDAY
from normalizer.forest import Forest, as_matrix, probability, rows_where
from normalizer.results import KINDS
from normalizer.spelling.disguises import is_disguise_of
from normalizer.words.dictionary import Dictionary
from normalizer.words.evidence import Describer, Evidence, is_attested
from normalizer.words.features import SHORTLIST_RECORD, WORD_FEATURES
from state import archive
from state.archive import Arrays
from state.text.tokenizer import NUMBER, WORD, tokenize

SHORTLIST = 5
UNLABELLED_START = -3.0  # The log odds of a form before any evidence.
_MIN_CHANCE = 0.012  # For a form that no label gives.
_CHUNK = 5000
_NAMES = SHORTLIST_RECORD.names or ()
_COPIED = [list(WORD_FEATURES).index(name) for name in _NAMES if name in WORD_FEATURES]


@dataclass(frozen=True)
class Lexicon:
    """One row for each variant and standard form. A variant's rows are adjacent, the likeliest first."""

    variants: list[str]
    forms: list[str]
    kinds: np.ndarray  # Each row's place in `KINDS`.
    rows: np.ndarray  # Of `SHORTLIST_RECORD`.

    @classmethod
    def joined(cls, parts: Sequence["Lexicon"]) -> "Lexicon":
        return cls(
            [variant for part in parts for variant in part.variants],
            [form for part in parts for form in part.forms],
            np.concatenate([np.zeros(0, np.uint8), *(part.kinds for part in parts)]),
            np.concatenate([np.zeros(0, SHORTLIST_RECORD), *(part.rows for part in parts)]),
        )

    def where(self, chosen: np.ndarray) -> "Lexicon":
        flags = chosen.tolist()
        return Lexicon(
            list(compress(self.variants, flags)),
            list(compress(self.forms, flags)),
            self.kinds[chosen],
            rows_where(self.rows, chosen),
        )

    def to_arrays(self) -> Arrays:
        return {
            "variants": archive.from_lines(self.variants),
            "forms": archive.from_lines(self.forms),
            "kinds": self.kinds,
            **{f"column.{name}": self.rows[name].astype(np.float16) for name in _NAMES},
        }

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> "Lexicon":
        rows = np.empty(len(arrays["kinds"]), SHORTLIST_RECORD)
        as_matrix(rows)[:] = np.array([arrays[f"column.{name}"] for name in _NAMES]).T
        return cls(archive.to_lines(arrays["variants"]), archive.to_lines(arrays["forms"]), arrays["kinds"], rows)


def open_to_change(words: Sequence[str], dictionary: Dictionary) -> list[str]:
    """The words worth ranking: those that are labelled as variants, or that could be one, and pairs of words."""
    tokens, ids, facts = tokenize(words), dictionary.find(words), dictionary.facts
    pieces, lengths = np.diff(tokens.offsets), np.diff(tokens.characters.offsets)
    kinds = np.append(tokens.kinds, 0)[tokens.offsets[:-1]]
    is_variant = (facts["seen"] + facts["listed"] > facts["kept"] + facts["listed_kept"])[ids]
    is_settled = (facts["tier"][ids] <= EVERYDAY) | dictionary.is_in_word_list[ids] & (lengths > 4)
    is_plain = np.array(
        [
            word.replace("'", "").replace(" ", "").isalnum() and (word.isascii() or not dictionary.is_english)
            for word in words
        ],
        bool,
    )
    chosen = (kinds <= NUMBER) & is_variant | (kinds == WORD) & is_plain & ~is_settled
    return list(compress(words, (chosen & (pieces == 1 + np.array([" " in word for word in words], bool))).tolist()))


def evidence_for(words: Sequence[str], describer: Describer) -> Iterator[Evidence]:
    words = open_to_change(words, describer.dictionary)
    return (describer.describe(words[start : start + _CHUNK]) for start in range(0, len(words), _CHUNK))


def is_explained(rows: np.ndarray) -> np.ndarray:
    """Whether labels, spelling or sound account for each row. Usage alone proves nothing: spam can forge it."""
    is_close = (rows["squeezed_distance"] <= 1) | (3 * rows["squeezed_distance"] <= rows["length"])
    sounds_alike = (rows["skeleton_distance"] == 0) | (rows["skeleton_distance"] == 1) & (rows["length"] > 4)
    is_clipped = (rows["abbreviates"] > 0) & (rows["same_first"] > 0)
    is_spelled = is_close | sounds_alike | is_clipped | (rows["alias_cost"] < 8)
    return is_attested(rows) | np.where(rows["pieces"] > 1, rows["letter_distance"] + rows["spaces"] == 0, is_spelled)


def word_start(rows: np.ndarray) -> np.ndarray:
    """The log odds that the word forest's trees add to: what the labels alone say of each form."""
    shares = rows["labelled_share"]
    return np.where(is_attested(rows), np.log(shares / (1 - shares)), UNLABELLED_START - np.log1p(rows["seen"]))


def shortlists(words: Sequence[str], describer: Describer, forest: Forest) -> Lexicon:
    return Lexicon.joined([shortlist(found, forest, describer.dictionary) for found in evidence_for(words, describer)])


def shortlist(evidence: Evidence, forest: Forest, dictionary: Dictionary) -> Lexicon:
    explained, log_odds = is_explained(evidence.rows), np.full(len(evidence.rows), -np.inf, np.float32)
    rows = rows_where(evidence.rows, explained)
    log_odds[explained] = forest.log_odds(rows, word_start(rows))
    is_likely = (probability(log_odds) >= _MIN_CHANCE) | is_attested(evidence.rows)
    return ranked(evidence, log_odds, is_likely, SHORTLIST, dictionary)


def ranked(
    evidence: Evidence, log_odds: np.ndarray, is_likely: np.ndarray, most: int, dictionary: Dictionary
) -> Lexicon:
    """The `most` best of each word's likely forms."""
    chosen = np.flatnonzero(is_likely)
    chosen = chosen[~_is_unspelled_insult(evidence.forms[chosen], rows_where(evidence.rows, chosen))]
    chosen = chosen[np.lexsort((-log_odds[chosen], evidence.word[chosen]))]
    words = evidence.word[chosen]
    chosen = chosen[np.arange(len(chosen)) - words.searchsorted(words) < most]
    words, chances = evidence.word[chosen], probability(log_odds[chosen])
    rows = np.empty(len(chosen), SHORTLIST_RECORD)
    as_matrix(rows)[:, : len(_COPIED)] = as_matrix(evidence.rows)[chosen[:, None], _COPIED]
    rows["log_odds"], rows["rivals"] = log_odds[chosen], np.bincount(words, chances)[words] - chances
    variants, forms = [evidence.words[word] for word in words.tolist()], evidence.forms[chosen].tolist()
    return Lexicon(variants, forms, _kinds(variants, forms, rows, dictionary), rows)


def _is_unspelled_insult(forms: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """Only a label, or the author's own letters, may bring an insult into a post."""
    insults = never_write.profanity()
    is_spelled = (rows["squeezed_distance"] == 0) | (rows["letters_moved"] > 0) & (rows["same_first"] > 0)
    is_near = (rows["squeezed_distance"] == 1) & (rows["form_length"] > 5)
    is_spelled |= (is_near | (rows["abbreviates"] > 0) & (rows["skeleton_distance"] == 0)) & (rows["same_first"] > 0)
    is_open = ~is_spelled & ~is_attested(rows)
    is_open[is_open] = [form in insults for form in forms[is_open]]
    return is_open


def _kinds(variants: list[str], forms: list[str], rows: np.ndarray, dictionary: Dictionary) -> np.ndarray:
    kinds, acronyms = np.zeros(len(rows), np.uint8), dictionary.labels.acronyms
    is_listed = np.array([pair in acronyms for pair in zip(variants, forms, strict=True)], bool)
    kinds[is_listed | (rows["initials"] > 0)] = KINDS.index("acronym")
    for row in np.flatnonzero(rows["digits"] > 0).tolist():
        if is_disguise_of(variants[row], forms[row]):
            kinds[row] = KINDS.index("masked")
    return kinds
