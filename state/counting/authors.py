"""Caps one author's say in what is learned about each word, so that a few accounts cannot teach the model.

An author may use a word `cap` times, and a common word a few times as often as everybody does. Any further use is
learned as a placeholder, and the rest of its post is learned as it stands. So a prolific author's ordinary words all
count, while a thousand posts about one name count for little more than `cap`.

Authors are known only by hashes in this process's memory, of which it takes 20 MB.
"""

from collections.abc import Sequence

import numpy as np

from state.counting import sightings
from state.counting.sightings import prefetch_slot, sight
from state.jit.kernel import kernel
from state.text.keys import KeyIndex, extend_key, keys_of, mix
from state.text.tokenizer import CAPPED, CAPPED_WORD, MENTION, OPENS_SENTENCE, Tokens

_AUTHOR_SLOTS = 1 << 20
_TIMES_THE_CROWD = 4.0
_COMMON = 1000  # Uses. Below this a word is easily swayed, so the allowance for its rate fades.
_HALF_LIFE = 32_000_000  # Tokens, which is about the default window.


class AuthorCap:
    """Belongs to one learner, and starts empty."""

    def __init__(self, cap: int) -> None:
        self._cap, self._tokens = cap, 0
        self._uses = sightings.new_table()  # Of each word by each author.
        self._written = np.zeros(_AUTHOR_SLOTS, np.int32)  # Each author's tokens.

    def excess(self, tokens: Tokens, authors: Sequence[str | None], known: np.ndarray, total: float) -> np.ndarray:
        """For each token, whether it is past its author's cap.

        `known` says how often the model has already seen each token's word, among `total` tokens.
        """
        self._tokens += len(tokens.keys)
        if self._tokens > _HALF_LIFE:
            self._tokens = 0
            self._written >>= 1
            sightings.halve(self._uses)
        names = np.where([bool(author) for author in authors], keys_of([author or "" for author in authors]), 0)
        ids = KeyIndex().add(tokens.keys)
        crowd = np.zeros(ids.max(initial=0) + 1)
        crowd[ids] = known
        posts = tokens.offsets, names
        return _excess(
            tokens.keys, tokens.kinds, ids, *posts, crowd, float(total), self._cap, self._uses, self._written
        )


def masked(tokens: Tokens, excess: np.ndarray) -> Tokens:
    """With a placeholder for each token where `excess` is true."""
    keys, kinds, cases = tokens.keys.copy(), tokens.kinds.copy(), tokens.cases.copy()
    keys[excess], kinds[excess] = keys_of([CAPPED_WORD])[0], CAPPED
    cases[excess] &= OPENS_SENTENCE
    return tokens._replace(keys=keys, kinds=kinds, cases=cases)


@kernel
def _excess(
    keys: np.ndarray,
    kinds: np.ndarray,
    ids: np.ndarray,
    offsets: np.ndarray,
    authors: np.ndarray,
    crowd: np.ndarray,
    total: float,
    cap: int,
    uses: np.ndarray,
    written: np.ndarray,
) -> np.ndarray:
    """`crowd[id]` grows with each use that is let through, so that a new model needs no earlier counts."""
    excess = np.zeros(len(keys), np.bool_)
    for post in range(len(authors)):
        start, end, author = offsets[post], offsets[post + 1], authors[post]
        total += end - start
        if author:
            written[author & (_AUTHOR_SLOTS - 1)] += end - start
            for token in range(start, end):
                prefetch_slot(uses, mix(extend_key(author, keys[token])))
        share = written[author & (_AUTHOR_SLOTS - 1)] / max(total, 1.0)
        for token in range(start, end):
            if author and kinds[token] < MENTION:
                by_all = crowd[ids[token]]
                limit = cap + _TIMES_THE_CROWD * share * by_all * by_all / (by_all + _COMMON)
                excess[token] = sight(uses, mix(extend_key(author, keys[token])), limit) > limit
            crowd[ids[token]] += not excess[token]
    return excess
