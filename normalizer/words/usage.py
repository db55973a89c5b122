"""How alike the stream uses a word and a form: by each kind of vector, by Brown class, and by the counts themselves."""

import numpy as np

from normalizer.forest import lead
from normalizer.language_model import context_fits, possible_shares
from normalizer.words.dictionary import Dictionary
from state.jit.kernel import kernel

_SHARE_MIN_COUNT = 40


def describe(dictionary: Dictionary, ids: np.ndarray, candidates: np.ndarray, rows: np.ndarray) -> None:
    """Fill in the features of usage, for the rows whose word and form are both in the vocabulary."""
    snapshot, word, head, tail = dictionary.snapshot, candidates["word"].copy(), candidates["head"], candidates["tail"]
    sides = (ids[word], dictionary.ends[head, 0], dictionary.ends[np.where(tail >= 0, tail, head), 1])
    in_vocabulary = np.array([dictionary.in_vocabulary(side) for side in sides])
    if not len(known := np.flatnonzero(in_vocabulary.min(axis=0) >= 0)):
        return
    words, first, last = np.ascontiguousarray(in_vocabulary[:, known])
    for name, vectors in (("skipgram", snapshot.skipgram), ("svd", snapshot.svd)):
        rows[name][known] = (vectors.pair_cosines(words, first) + vectors.pair_cosines(words, last)) / 2
    classes, counted = snapshot.clusters.classes, (dictionary.model, dictionary.words_before)
    rows["brown"][known] = snapshot.clusters.kinship[classes[words], classes[last]]
    fits, (distinct, places) = context_fits(*counted, words, first, last), np.unique(words, return_inverse=True)
    rows["fit"][known], rows["worse_fit"][known] = fits.sum(axis=1), fits.min(axis=1)
    rows["fit_gain"][known] = (
        fits.sum(axis=1) - context_fits(*counted, distinct, distinct, distinct).sum(axis=1)[places]
    )
    rows["overall_lead"] = leads(word, rows["plausibility"] + 4 * (rows["skipgram"] + rows["svd"]))
    for name in ("skipgram", "svd", "fit"):
        rows[f"{name}_lead"] = leads(word, rows[name].copy())

    # A share is slow to measure, so hopeless forms get none.
    is_hopeful = (rows["plausibility_lead"] > -4) | (candidates["label"] >= 0)
    chosen = (is_hopeful & (rows["count"] >= np.log(_SHARE_MIN_COUNT)))[known]
    rows["share"][known[chosen]] = possible_shares(*counted, words[chosen], first[chosen], last[chosen])


@kernel
def leads(groups: np.ndarray, scores: np.ndarray) -> np.ndarray:
    """Each score less the best of the others in its group. A group's rows are adjacent."""
    margins, start = np.empty(len(scores), np.float32), 0
    for end in range(1, len(scores) + 1):
        if end == len(scores) or groups[end] != groups[start]:
            for row in range(start, end):
                margins[row] = lead(scores, start, end, row)
            start = end
    return margins
