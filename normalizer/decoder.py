"""Runs both stages over a batch of posts, and chooses the edits."""

from collections.abc import Iterator, Set
from functools import cache, partial

import numpy as np

from normalizer.context import rules
from normalizer.context.joins import find_merges, whole_words
from normalizer.context.language_id import FOREIGN
from normalizer.context.reader import Reader, Reading
from normalizer.editing import Choice
from normalizer.language_model import LanguageModel
from normalizer.never_write import NeverWrite
from normalizer.ranker import Ranker
from normalizer.results import Variant
from normalizer.words import lexicon
from normalizer.words.lexicon import Lexicon
from normalizer.words.shortlists import Shortlists
from normalizer.words.variants import variants_by_standard
from state.snapshot import Snapshot
from state.text.tokenizer import Tokens


class Decoder:
    def __init__(self, snapshot: Snapshot, never_write: NeverWrite) -> None:
        self.snapshot, self._never_write = snapshot, never_write
        self._ranker, self._model = Ranker.of(snapshot), LanguageModel.of(snapshot)
        self._lexicon = Lexicon.from_arrays(snapshot.part("lexicon"))
        self._whole_words = whole_words(snapshot.counts)
        # No part refers back to the decoder, or a replaced version would wait for the garbage collector.
        ranker = self._ranker
        describer = cache(partial(ranker.describer, snapshot, self._model))
        shortlists = Shortlists(
            snapshot.counts, self._lexicon, lambda words: lexicon.mine(words, describer(), ranker.word_forest)
        )
        self._reader = Reader(snapshot, self._model, shortlists, self._ranker.is_english)

    def choose(self, tokens: Tokens, threshold: float, kinds: Set[str], alternatives: int) -> list[Choice]:
        """In order of token."""
        if "spelling" not in kinds:
            return []
        reading = self._reader.read(tokens)
        choices = self._replacements(reading, threshold, alternatives) if len(reading.token) else {}
        choices |= {choice.first: choice for choice in self._merges(tokens, reading, threshold)}
        return [choices[at] for at in sorted(choices)]

    def variants_by_standard(self) -> dict[str, list[Variant]]:
        return variants_by_standard(self.snapshot, self._lexicon, self._never_write)

    def _replacements(self, reading: Reading, threshold: float, alternatives: int) -> dict[int, Choice]:
        confidence = rules.among_rivals(self._ranker.confidence(reading.columns), reading.token, reading.columns)
        is_wanted = confidence >= (0 if alternatives else threshold)
        rows = np.flatnonzero(is_wanted & (reading.columns["foreignness"] <= FOREIGN))
        rows = rows[np.lexsort((-confidence[rows], reading.token[rows]))]
        barred = {form for form in set(reading.forms[rows].tolist()) if form in self._never_write}
        rows = rows[[form not in barred for form in reading.forms[rows].tolist()]]
        tokens, firsts, sizes = np.unique(reading.token[rows], return_index=True, return_counts=True)
        options = list(zip(reading.forms[rows].tolist(), confidence[rows].tolist(), strict=True))
        ends = firsts + np.minimum(sizes, 1 + min(alternatives, lexicon.SHORTLIST))
        return {
            token: Choice(token, token, options[first][0], options[first][1], "spelling", options[first + 1 : end])
            for token, first, end in zip(tokens.tolist(), firsts.tolist(), ends.tolist(), strict=True)
            if options[first][1] >= threshold
        }

    def _merges(self, tokens: Tokens, reading: Reading, threshold: float) -> Iterator[Choice]:
        counts = self.snapshot.counts
        spans = (tokens.characters.folded, tokens.starts, tokens.ends)
        found = find_merges(
            self._model, self._whole_words, counts.frequency, self._reader.edge, reading.passage, *spans
        )
        for first, whole, chance in zip(*(column.tolist() for column in found), strict=True):
            if chance >= threshold and counts.words[whole] not in self._never_write:
                yield Choice(first, first + 1, counts.words[whole], chance, "spelling", ())
