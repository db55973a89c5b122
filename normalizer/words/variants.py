"""The lexicon as people read it: mappings from a spelling to a standard form, with their evidence."""

from collections.abc import Iterable

import numpy as np

from normalizer.forest import probability
from normalizer.labels import LabelCounts
from normalizer.never_write import NeverWrite
from normalizer.results import KINDS, Variant
from normalizer.word_list import DICTIONARY
from normalizer.words.evidence import is_attested
from normalizer.words.lexicon import Lexicon
from normalizer.words.mining import SERVED, SUGGESTED, Mined
from state.counting.counts import Counts
from state.text.keys import keys_of

_LABELLED_SERVED = 0.4
_WELL_LABELLED = 10
_STANDS_ALONE = 0.75


def served(mined: Mined, counts: Counts, labels: LabelCounts) -> list[Variant]:
    return _described(mined.shortlists.where(_is_served(mined.shortlists)), counts, labels, is_served=True)


def suggested(mined: Mined, counts: Counts, labels: LabelCounts) -> list[Variant]:
    """Those that usage alone supports, and spellings for which the evidence is too weak to serve."""
    shortlists = mined.shortlists
    settled = set(shortlists.where(_is_served(shortlists) | is_attested(shortlists.rows)).variants)
    is_open = np.array([variant not in settled for variant in shortlists.variants], bool)
    weak = shortlists.where(is_open & (probability(shortlists.rows["log_odds"]) >= SUGGESTED))
    return _described(Lexicon.joined([weak, mined.by_usage]), counts, labels, is_served=False)


def by_standard(variants: Iterable[Variant], never_write: NeverWrite) -> dict[str, list[Variant]]:
    grouped: dict[str, list[Variant]] = {}
    for variant in variants:
        if variant.standard not in never_write:
            grouped.setdefault(variant.standard, []).append(variant)
    return grouped


def _is_served(shortlists: Lexicon) -> np.ndarray:
    rows = shortlists.rows
    is_sure = probability(rows["log_odds"]) >= np.where(is_attested(rows), _LABELLED_SERVED, SERVED)
    # Labels were sought where the ranker was in doubt, so they overstate how often "affect" stands for "effect".
    is_usual = (rows["labelled_share"] >= 0.6) & (rows["share"] >= 0.25) & (rows["labelled"] >= _WELL_LABELLED)
    is_usual |= rows["labelled_share"] >= 0.9
    return is_sure & (is_usual | (rows["tier"] > DICTIONARY))


def _described(lexicon: Lexicon, counts: Counts, labels: LabelCounts, is_served: bool) -> list[Variant]:
    """The commonest variants come first."""
    rows, confidence = lexicon.rows, probability(lexicon.rows["log_odds"])
    uses = np.append(counts.frequency, 0)[counts.index.find(keys_of(lexicon.variants))]
    is_word = (np.minimum(rows["tier"], rows["name_tier"]) <= DICTIONARY) & (rows["labelled_share"] < 0.98)
    needs_context = is_word | (rows["listed_kept"] > 0) | (confidence - rows["rivals"] < _STANDS_ALONE)
    return [
        Variant(
            variant=lexicon.variants[row],
            standard=lexicon.forms[row],
            confidence=round(float(confidence[row]), 3),
            count=int(uses[row]),
            labelled=(lexicon.variants[row], lexicon.forms[row]) in labels,
            skipgram=round(float(rows["skipgram"][row]), 2),
            svd=round(float(rows["svd"][row]), 2),
            same_cluster=bool(rows["brown"][row] == 1),
            edit_distance=int(rows["distance"][row]),
            kind=KINDS[lexicon.kinds[row]],
            served=is_served,
            needs_context=bool(needs_context[row]),
        )
        for row in np.argsort(-uses, kind="stable").tolist()
    ]
