"""The lexicon as people read it: each standard word with the spellings that usually mean it."""

from collections import defaultdict

import numpy as np

from normalizer.forest import probability
from normalizer.never_write import NeverWrite
from normalizer.results import Variant
from normalizer.words.features import is_attested
from normalizer.words.lexicon import Lexicon, list_verdict
from state.snapshot import Snapshot
from state.text.keys import keys_of

MIN_CONFIDENCE = 0.4


def variants_by_standard(snapshot: Snapshot, lexicon: Lexicon, never_write: NeverWrite) -> dict[str, list[Variant]]:
    """The commonest variant of each word comes first."""
    confidence = probability(lexicon.columns["log_odds"] + list_verdict(lexicon.columns))
    rows = np.flatnonzero(confidence >= MIN_CONFIDENCE)
    ids = snapshot.counts.index.find(keys_of([lexicon.variants[row] for row in rows]))
    uses = np.append(snapshot.counts.frequency, 0)[ids]
    found: defaultdict[str, list[Variant]] = defaultdict(list)
    column, is_labelled = lexicon.columns, is_attested(lexicon.columns)
    for count, row in sorted(zip(uses.tolist(), rows.tolist(), strict=True), key=lambda pair: -pair[0]):
        if lexicon.forms[row] not in never_write:
            variant = Variant(
                variant=lexicon.variants[row],
                standard=lexicon.forms[row],
                confidence=round(float(confidence[row]), 3),
                count=count,
                labelled=bool(is_labelled[row]),
                skipgram=round(float(column["skipgram"][row]), 2),
                svd=round(float(column["svd"][row]), 2),
                same_cluster=bool(column["brown"][row] == 1),
                edit_distance=int(column["distance"][row]),
            )
            found[variant.standard].append(variant)
    return dict(found)
