"""Reads a batch of posts into options: spans of tokens, each with a form and all the evidence for it."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from normalizer.context.joins import WholeWords, is_joinable
from normalizer.context.network import WORDS, ContextNetwork
from normalizer.context.options import FIRST, LAST, Background, Passage, list_options
from normalizer.language import Language
from normalizer.language_id import Identifier
from normalizer.language_model import LanguageModel
from normalizer.word_list import DICTIONARY
from normalizer.words.dictionary import titled_shares
from normalizer.words.lexicon import Lexicon, Ranked
from normalizer.words.ranking import END, KEY, KIND, START
from normalizer.words.shortlists import NONE_RANKED, Shortlists
from state.jit.kernel import kernel
from state.snapshot import Snapshot
from state.text.keys import add_key, expect_key, find_key, keys_of, span_key
from state.text.tokenizer import EDGE, MARKUP, NUMBER, WORD, Tokens

Rank = Callable[[np.ndarray, np.ndarray], Ranked | None]  # Makes the shortlists of spans of a text that are unseen.
_MAX_UNSEEN = 200_000  # Remembered words. Past this, all are forgotten.
# To a large vocabulary, a post is in no known language if it has this many unseen long words, and four in five are.
_LARGE_VOCABULARY, _LONG_WORD, _MANY_UNSEEN = 30_000, 4, 4


class Reading(NamedTuple):
    """One row for each option, in order of token."""

    options: np.ndarray  # Each has its first and last token, and its row in `shortlists`.
    rows: np.ndarray  # Of `CONTEXT_RECORD`.
    shortlists: Shortlists


class Reader:
    """Safe to share between threads. No lock is held while words are ranked."""

    def __init__(
        self, snapshot: Snapshot, model: LanguageModel, network: ContextNetwork, lexicon: Lexicon, language: Language
    ) -> None:
        self._counts, self._lexicon = snapshot.counts, lexicon
        self._background = _background(snapshot, model, network, language)
        self._shortlists, self._whole_words = Shortlists(self._counts, lexicon), WholeWords.of(self._counts, language)
        knows_most_words = language.has_dictionary and len(self._counts.keys) >= _LARGE_VOCABULARY
        self._familiar = self._shortlists.known if knows_most_words else 0

    def read(self, tokens: Tokens, rank: Rank) -> Reading:
        if MARKUP not in tokens.kinds.tobytes():
            return self._read(tokens, rank)
        reading = self._read(tokens.where(is_read := tokens.kinds != MARKUP), rank)
        reading.options[:, [FIRST, LAST]] = np.flatnonzero(is_read)[reading.options[:, [FIRST, LAST]]]
        return reading

    def _read(self, tokens: Tokens, rank: Rank) -> Reading:
        shortlists = self._shortlists
        if shortlists.index.size - shortlists.known > _MAX_UNSEEN:
            shortlists = self._shortlists = Shortlists(self._counts, self._lexicon)
        text = tokens.characters.folded
        spans = (text, tokens.offsets, tokens.starts, tokens.ends, tokens.keys, tokens.kinds)
        with shortlists.lock:
            ids, unseen = _look_up(shortlists.index.table, self._familiar, self._whole_words, *spans)
        if len(unseen):
            ranked = rank(text, unseen) or NONE_RANKED
            with shortlists.lock:
                shortlists.add(unseen, ranked, ids)
        return Reading(*list_options(self._background, Passage(*spans, tokens.cases, ids), shortlists.rows), shortlists)


@kernel
def _look_up(
    table: np.ndarray,
    familiar: int,
    whole: WholeWords,
    text: np.ndarray,
    offsets: np.ndarray,
    starts: np.ndarray,
    ends: np.ndarray,
    keys: np.ndarray,
    kinds: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    """Returns `Passage.ids`, and the distinct spans that have no shortlist yet. The nth of them has the id -2 - n.

    The ids below `familiar` tell whether a post is in a known language at all. With 0, every post is taken to be.
    """
    ids, unseen, count = np.empty((2, len(keys)), np.int32), np.empty((2 * len(keys), 4), np.int64), 0
    for post in range(len(offsets) - 1):
        before, long_words, strange = count, 0, 0
        for token in range(offsets[post], offsets[post + 1]):
            expect_key(table, keys, token)
            is_pair = token + 1 < offsets[post + 1] and is_joinable(whole, text, starts, ends, keys, kinds, token)
            ids[1, token] = -1
            for more in range(1 + is_pair):
                key = span_key(text, starts[token], ends[token + 1]) if more else keys[token]
                ids[more, token] = find_key(table, key)
                if ids[more, token] < 0 and kinds[token] <= NUMBER:
                    unseen[count, START], unseen[count, END] = starts[token], ends[token + more]
                    unseen[count, KEY], unseen[count, KIND] = key, 2 * token + more
                    count += 1
            is_long = kinds[token] == WORD and ends[token] - starts[token] >= _LONG_WORD
            long_words, strange = long_words + is_long, strange + (is_long and not 0 <= ids[0, token] < familiar)
        if familiar and strange >= _MANY_UNSEEN and 5 * strange >= 4 * long_words:
            count = before
            for token in range(offsets[post], offsets[post + 1]):
                ids[0, token] = ids[1, token] = -1
    slots, distinct = 1, 0
    while slots <= 2 * count:
        slots *= 2
    met = np.zeros((slots, 2), np.int64)
    for row in range(count):
        place, token, more = add_key(met, distinct, unseen[row, KEY]), unseen[row, KIND] >> 1, unseen[row, KIND] & 1
        ids[more, token] = -2 - place
        for column in range(4):
            unseen[distinct, column] = kinds[token] if column == KIND else unseen[row, column]
        distinct += place == distinct
    return ids, unseen[:distinct]


def _background(snapshot: Snapshot, model: LanguageModel, network: ContextNetwork, language: Language) -> Background:
    counts, vectors, edge, word_list = snapshot.counts, snapshot.skipgram, snapshot.find(EDGE), language.word_list
    weights, formality = network.weights_for(counts.keys), np.zeros(len(counts.keys) + 1, np.float32)
    ids, inflected = counts.index.find(word_list.keys), np.zeros(len(counts.keys), np.int32)
    in_stream = 9 + np.log10((np.append(counts.frequency, 0)[ids] + 1) / (counts.frequency.sum() + 1))
    formality[ids] = np.clip(word_list.general / 10 - in_stream, -1, 1)
    ordinary = ids[(ids >= 0) & (ids < WORDS) & (word_list.tiers[:, 0] <= DICTIONARY)]
    inflected[ordinary] = weights.ids[counts.index.find(keys_of((counts.words[ordinary] + "s").tolist()))]
    return Background(
        model,
        weights,
        Identifier.of(language),
        titled_shares(counts.usage),
        formality,
        inflected,
        vectors.codes,
        vectors.inverse_norms,
        -1 if edge is None else edge,
    )
