"""Reads a batch of posts into options: spans of tokens, each with a form and all the evidence for it."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from normalizer import english
from normalizer.context import joins, language_id
from normalizer.context.features import CONTEXT_RECORD
from normalizer.context.network import WORDS, ContextNetwork
from normalizer.context.options import ENTRY, FIRST, LAST, Background, Passage, count_options, list_options
from normalizer.english import DICTIONARY
from normalizer.language_model import LanguageModel
from normalizer.words.dictionary import titled_shares
from normalizer.words.lexicon import Lexicon
from normalizer.words.shortlists import Found, Shortlists
from state.snapshot import Snapshot
from state.text.keys import keys_of
from state.text.tokenizer import EDGE, MARKUP, NUMBER, Tokens

Rank = Callable[[list[str]], Lexicon]  # Makes the shortlists of words that the lexicon lacks.


@dataclass(frozen=True, slots=True)
class Reading:
    """One row for each option, in order of token."""

    first: np.ndarray  # The span's tokens.
    last: np.ndarray
    forms: np.ndarray
    kinds: np.ndarray
    rows: np.ndarray  # Of `CONTEXT_RECORD`.


class Reader:
    def __init__(
        self, snapshot: Snapshot, model: LanguageModel, network: ContextNetwork, lexicon: Lexicon, is_english: bool
    ) -> None:
        counts, self._background = snapshot.counts, _background(snapshot, model, network, is_english)
        self._shortlists, self._whole_words = Shortlists(counts, lexicon), joins.whole_words(counts)
        self._is_english = is_english

    def read(self, tokens: Tokens, rank: Rank) -> Reading:
        is_read = tokens.kinds != MARKUP
        places = None if is_read.all() else np.flatnonzero(is_read)
        passage, found = self._passage(tokens if places is None else tokens.where(is_read), rank)
        rows = np.empty(count_options(passage, found.entries), CONTEXT_RECORD)
        options = list_options(self._background, passage, found.entries, rows)
        first, last = (options[:, end] if places is None else places[options[:, end]] for end in (FIRST, LAST))
        entries = options[:, ENTRY]
        return Reading(first, last, found.forms[entries], found.entries.kinds[entries], rows[: len(options)])

    def _passage(self, tokens: Tokens, rank: Rank) -> tuple[Passage, Found]:
        (pairs, pair_keys), size = joins.joinable_pairs(self._whole_words, tokens), len(tokens.keys)

        def rank_places(places: np.ndarray) -> Lexicon:
            singles, firsts = places[places < size], pairs[places[places >= size] - size]
            ends = tokens.ends[np.append(singles, firsts + 1)]
            return rank(tokens.characters.spell(tokens.starts[np.append(singles, firsts)], ends))

        is_wanted = np.concatenate([tokens.kinds <= NUMBER, np.ones(len(pairs), bool)])
        found = self._shortlists.find(np.concatenate([tokens.keys, pair_keys]), is_wanted, rank_places)
        ids, pair_ids = found.ids[:size], np.full(size, -1, np.int32)
        pair_ids[pairs] = found.ids[size:]
        foreignness = (
            language_id.foreignness(tokens, ids, found.entries)
            if self._is_english
            else np.zeros(len(tokens.offsets) - 1, np.float32)
        )
        spans = (tokens.offsets, tokens.starts, tokens.ends, tokens.kinds, tokens.cases)
        return Passage(tokens.characters.folded, *spans, ids, pair_ids, foreignness), found


def _background(snapshot: Snapshot, model: LanguageModel, network: ContextNetwork, is_english: bool) -> Background:
    counts, vectors, edge = snapshot.counts, snapshot.skipgram, snapshot.find(EDGE)
    weights, formality = network.weights_for(counts.keys), np.zeros(len(counts.keys) + 1, np.float32)
    inflected = np.zeros(len(counts.keys), np.int32)
    if is_english:
        word_list = english.word_list()
        ids = counts.index.find(word_list.keys)
        in_stream = 9 + np.log10((np.append(counts.frequency, 0)[ids] + 1) / (counts.frequency.sum() + 1))
        formality[ids] = np.clip(word_list.zipf[:, 0] / 10 - in_stream, -1, 1)
        ordinary = ids[(ids >= 0) & (ids < WORDS) & (word_list.tiers[:, 0] <= DICTIONARY)]
        inflected[ordinary] = weights.ids[counts.index.find(keys_of((counts.words[ordinary] + "s").tolist()))]
    return Background(
        model,
        weights,
        titled_shares(counts.usage),
        formality,
        inflected,
        vectors.codes,
        vectors.inverse_norms,
        -1 if edge is None else edge,
    )
