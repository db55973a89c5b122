"""Finds the spellings of watched names in counts of words and pairs, which is all that a model keeps of its posts."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

import numpy as np

from normalizer.decisions.watching import Watcher
from state.counting.counts import Counts
from state.text.tokenizer import tokenize

_MAX_RUNS = 2000  # For one name. The commonest are kept.


def candidates(watcher: Watcher, counts: Counts) -> Counter[str]:
    """The words and runs of words that may spell one of the names, with their uses."""
    tokens = tokenize(counts.words.tolist())
    words = np.flatnonzero(np.diff(tokens.offsets) == 1)
    rows, table = watcher.look_up(tokens)
    spellings = table[rows[tokens.offsets[words]]]
    alone = words[spellings["name"] >= 0]
    found = Counter[str](dict(zip(counts.words[alone], counts.frequency[alone].tolist(), strict=True)))
    holders: defaultdict[int, list[int]] = defaultdict(list)
    for row, reading in zip(*np.nonzero(spellings["parts"] >= 0), strict=True):
        holders[spellings["parts"][row, reading]].append(words[row])
    for terms in watcher.names.phrases:
        for run, uses in _runs(counts, [np.unique(holders[term]).astype(np.int64) for term in terms]):
            found[" ".join(counts.words[run])] = uses
    cut = [f"{letters[:at]} {letters[at:]}" for letters in watcher.names.letters for at in range(1, len(letters))]
    return found | uses_of(cut, counts)


def uses_of(phrases: Sequence[str], counts: Counts) -> Counter[str]:
    """Exact for one word or two. For more, the least count of a pair in it, which may be too high."""
    tokens = tokenize(phrases)
    ids, sizes = counts.index.find(tokens.keys), np.diff(tokens.offsets)
    uses = np.append(counts.frequency, 0)[ids]
    owner = np.repeat(np.arange(len(phrases)), sizes)
    for gap, table in ((1, counts.near), (2, counts.far)):
        pairs = np.flatnonzero((owner[gap:] == owner[:-gap]) & (ids[gap:] >= 0) & (ids[:-gap] >= 0))
        if len(pairs):
            uses[pairs] = np.minimum(uses[pairs], table[ids[pairs], ids[pairs + gap]])
    least = np.where(sizes > 0, np.iinfo(np.int64).max, 0)
    np.minimum.at(least, owner, uses)
    return Counter({phrases[at]: int(least[at]) for at in np.flatnonzero(least).tolist()})


def _runs(counts: Counts, places: list[np.ndarray]) -> Iterator[tuple[np.ndarray, int]]:
    """The runs of one word from each place that the counts allow, with their uses as `uses_of` has them."""
    if not all(map(len, places)):
        return
    runs, uses = places[0][:, None], counts.frequency[places[0]]
    for words in places[1:]:
        lefts, rights = np.repeat(np.arange(len(runs)), len(words)), np.tile(words, len(runs))
        uses = np.minimum(uses[lefts], counts.near[runs[lefts, -1], rights])
        if runs.shape[1] > 1:
            uses = np.minimum(uses, counts.far[runs[lefts, -2], rights])
        kept = np.argsort(-uses)[: min(np.count_nonzero(uses), _MAX_RUNS)]
        if not len(kept):
            return
        runs, uses = np.column_stack([runs[lefts[kept]], rights[kept]]), uses[kept]
    yield from zip(runs, uses.tolist(), strict=True)
