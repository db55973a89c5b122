"""Each unknown acronym's likeliest phrases, with their confidence and evidence."""

import re
from collections.abc import Sequence

import numpy as np
from msgspec import Struct

from normalizer.acronyms.features import Proposals, propose
from normalizer.acronyms.scorer import Scorer
from state.snapshot import Snapshot
from state.text.keys import keys_of

SURE = 0.9  # From this confidence on, an expansion may be served with no person's consent.
LIKELY = 0.2  # From this on, it is worth a person's look.
_MAX_FOREIGN_CONFIDENCE = 0.5  # The confidence was fitted on English alone.
# These are used just as their phrases are, so no count could tell that people take them for words of their own.
_OWN_WORDS = re.compile(r"lol|lmf?[ab]o|rot?fl(mf?ao)?|omf?g|yolo|fomo")


class Expansion(Struct, frozen=True):
    acronym: str
    phrase: str
    confidence: float
    uses: int  # Of the acronym.
    phrase_uses: int  # An estimate.
    overlap: float  # Of their neighbours, from 0 to 1: the Bhattacharyya coefficient, averaged over both sides.
    skipgram: float  # The acronym's mean cosine with the phrase's words.
    svd: float


def candidates(snapshot: Snapshot, words: Sequence[str] | None = None) -> Proposals:
    """For these words, or else for the whole vocabulary."""
    counts = snapshot.counts
    ids = np.arange(len(counts.keys)) if words is None else counts.index.find(keys_of(words))
    ids = ids[ids >= 0]
    return propose(snapshot, ids[np.array([not _OWN_WORDS.fullmatch(word) for word in counts.words[ids]], bool)])


def expansions(
    snapshot: Snapshot, words: Sequence[str] | None = None, min_confidence: float = LIKELY, scorer: Scorer | None = None
) -> dict[str, list[Expansion]]:
    """Up to three phrases for each word that has any, best first.

    Words that are rare, long or ordinary English have none. Nor has any in a snapshot with no counts of phrases.
    """
    if "phrases" not in snapshot.parts:
        return {}
    proposals, counts = candidates(snapshot, words), snapshot.counts
    rows, confidences = (scorer or Scorer.built_in()).best(proposals)
    if not proposals.has_dictionary:
        confidences *= _MAX_FOREIGN_CONFIDENCE
    column, found = proposals.of_phrase, dict[str, list[Expansion]]()
    for row, confidence in zip(rows.tolist(), confidences.tolist(), strict=True):
        if confidence >= min_confidence:
            word = proposals.acronyms[row]
            expansion = Expansion(
                acronym=counts.words[word],
                phrase=proposals.spell(row, counts),
                confidence=round(confidence, 3),
                uses=int(counts.frequency[word]),
                phrase_uses=int(proposals.uses[row]),
                overlap=round(float(column["left_overlap"][row] + column["right_overlap"][row]) / 2, 2),
                skipgram=round(float(column["skipgram_mean"][row]), 2),
                svd=round(float(column["svd_mean"][row]), 2),
            )
            found.setdefault(expansion.acronym, []).append(expansion)
    return found
