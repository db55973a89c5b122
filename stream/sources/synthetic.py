"""A synthetic stream for the demo: word salad drawn from the starter's pair counts, in which slang is invented.

The learner is told nothing about the inventions. It has to find them from how they are used.
"""

import logging
import time
from itertools import chain

import numpy as np
from scipy.sparse import csr_array

from normalizer import english
from normalizer.language import ENGLISH, Language
from state.model import Model
from state.text.tokenizer import EDGE, PLACEHOLDERS
from stream.posts import Batch
from stream.sources.base import WAIT, OneWay, Positions, Source

log = logging.getLogger(__name__)

# Only its use shows what a coinage means, so the model suggests it and waits for a person to accept it.
COINAGES = (
    *(("blorf", "because"), ("zibbo", "tomorrow"), ("quaffo", "people"), ("snerk", "really")),
    *(("wumbo", "weekend"), ("florp", "think"), ("grobble", "friends"), ("yaznik", "never")),
    *(("kribble", "money"), ("thwomp", "before"), ("glimmo", "happy"), ("nurble", "music")),
)
# A respelling's letters explain it too, so the model serves it unasked.
RESPELLINGS = (
    *(("birfdai", "birthday"), ("sumfing", "something"), ("thinq", "think"), ("bekoz", "because")),
    *(("evrythng", "everything"), ("wkkend", "weekend"), ("peeple", "people"), ("lurrve", "love")),
    *(("2nyte", "tonight"), ("bewtiful", "beautiful"), ("togevver", "together"), ("probberly", "probably")),
)
_ROUNDS = tuple(zip(COINAGES, RESPELLINGS, strict=True))
_SECONDS_EACH = 25
_POSTS_PER_SECOND = 400
_USES_PER_SECOND = 4  # Of each invention of the two latest rounds.
_MAX_SIDE = 9  # Words on each side of a post's seed.
_SPELLED = dict(
    zip(PLACEHOLDERS, ("@someone", "https://example.com", "someone@example.com", "123456", "...", ""), strict=True)
)


class _Walk:
    """Draws each word's neighbour on one side, in proportion to the counts."""

    def __init__(self, table: csr_array, edge: int) -> None:
        self._table, self._edge, self._bounds = table, edge, np.append(0, table.data.cumsum())

    def from_words(self, words: np.ndarray, random: np.random.Generator) -> np.ndarray:
        steps = []
        for _ in range(_MAX_SIDE):
            low, high = self._bounds[self._table.indptr[words]], self._bounds[self._table.indptr[words + 1]]
            cells = np.searchsorted(self._bounds, low + random.random(len(words)) * (high - low), "right") - 1
            goes_on = (words != self._edge) & (high > low)
            words = np.where(goes_on, self._table.indices[np.minimum(cells, self._table.nnz - 1)], self._edge)
            steps.append(words)
        return np.array(steps).T


class Babbler:
    """Makes posts whose words keep the company that they keep in the starter."""

    def __init__(self, random: np.random.Generator) -> None:
        self._random, self._starter = random, Model(english.STARTER).snapshot()
        counts, edge, slurs = self._starter.counts, self._starter.id_of(EDGE), Language.of(ENGLISH).never_write
        self._left, self._right = _Walk(counts.near.T.tocsr(), edge), _Walk(counts.near, edge)
        self._spellings = np.array(
            ["" if word == EDGE or word in slurs else _SPELLED.get(word, word) for word in counts.words], object
        )

    def posts(self, count: int) -> list[str]:
        frequency = self._starter.counts.frequency
        seeds = self._random.choice(len(frequency), count, p=frequency / frequency.sum())
        return [post for post in self._grown(seeds, self._spellings[seeds]) if post]

    def around(self, word: str, spelling: str, count: int) -> list[str]:
        """Posts that use `word`, but spell it their own way."""
        return self._grown(np.full(count, self._starter.id_of(word)), np.full(count, spelling, object))

    def _grown(self, seeds: np.ndarray, spellings: np.ndarray) -> list[str]:
        left, right = (self._spellings[walk.from_words(seeds, self._random)] for walk in (self._left, self._right))
        return [" ".join(filter(None, words)) for words in np.hstack([left[:, ::-1], spellings[:, None], right])]


class SyntheticSource(Source):
    name = "a synthetic stream"
    is_endless = True

    def __init__(self) -> None:
        self._one_way, self._babbler = OneWay(), Babbler(np.random.default_rng())
        self._started, self._ticks, self._invented = 0.0, 0, 0

    def seek(self, positions: Positions) -> None:
        self._one_way.seek(positions)
        self._started = self._started or time.monotonic()

    def read(self) -> Batch | None:
        self._ticks += 1
        time.sleep(max(0.0, self._started + self._ticks * WAIT - time.monotonic()))
        if self._invented <= min(self._ticks * WAIT // _SECONDS_EACH, len(_ROUNDS) - 1):
            for invention in _ROUNDS[self._invented]:
                log.info('synthetic stream: people begin to write "%s" for "%s"', *invention)
            self._invented += 1
        batch = Batch(self._babbler.posts(int(_POSTS_PER_SECOND * WAIT)))
        for slang, standard in chain.from_iterable(_ROUNDS[: self._invented][-2:]):
            batch.records += self._babbler.around(standard, slang, int(_USES_PER_SECOND * WAIT))
        for origin, text in enumerate(batch.records):
            batch.add(origin, text)
        return self._one_way.mark(batch)
