"""Runs both stages over a batch of posts, and chooses the edits."""

from collections.abc import Set
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from normalizer.context.language_id import FOREIGN
from normalizer.context.reader import Reader, Reading
from normalizer.editing import Choice
from normalizer.language_model import LanguageModel
from normalizer.never_write import NeverWrite
from normalizer.publishing import upgrade
from normalizer.ranker import Ranker
from normalizer.results import KINDS, Variant
from normalizer.spelling import styles
from normalizer.words import lexicon, mining, variants
from normalizer.words.evidence import Describer
from normalizer.words.lexicon import Lexicon
from normalizer.words.mining import Mined
from state.snapshot import Snapshot
from state.text.characters import fold
from state.text.keys import keys_of
from state.text.tokenizer import Tokens

if TYPE_CHECKING:
    from normalizer.hashtags.splitter import Splitter
    from normalizer.masked.unmasker import Unmasker

_MOST = 0.999  # Only a person's decision is certain.
_APOSTROPHE = ord("'")


class Decoder:
    def __init__(self, snapshot: Snapshot, never_write: NeverWrite) -> None:
        upgrade(snapshot)
        self.snapshot, self._never_write = snapshot, never_write
        self._ranker, self._model = ranker, model = Ranker.of(snapshot), LanguageModel.of(snapshot)
        self.threshold = ranker.threshold
        self._mined = Mined.from_arrays(snapshot.part("lexicon"))
        self._reader = Reader(snapshot, model, ranker.network, self._mined.shortlists, ranker.is_english)

    def choose(self, tokens: Tokens, threshold: float, kinds: Set[str], alternatives: int) -> list[Choice]:
        """In order of token, and none overlaps another."""
        encoded = styles.encoded_tokens(tokens)
        words = tokens.spell(encoded) if len(encoded) else []
        if words:
            tokens = replace(tokens, keys=tokens.keys.copy())
            tokens.keys[encoded] = keys_of(list(map(styles.plain, words)))
        reading = self._reader.read(tokens, self._rank_unseen)
        choices = self._best_options(tokens, reading, threshold, kinds, alternatives)
        if words and "spelling" in kinds and threshold <= _MOST:
            choices += [
                Choice(token, token, styles.plain(word), _MOST, "spelling", ())
                for token, word in zip(encoded.tolist(), words, strict=True)
                if "&" not in word and styles.plain(word) not in self._never_write
            ]
        if "masked" in kinds:
            choices = self._unmasker.amend(tokens, choices, threshold, alternatives)
        if "hashtag" in kinds:
            choices += self._splitter.choose(tokens, threshold, alternatives)
        if words or "masked" in kinds or "hashtag" in kinds:
            choices.sort(key=lambda choice: choice.first)
        return _without_overlaps(choices)

    def variants_by_standard(self) -> dict[str, list[Variant]]:
        """The mappings that are served."""
        found = variants.served(self._mined, self.snapshot.counts, self._ranker.labels)
        return variants.by_standard(found, self._never_write)

    def suggestions(self) -> list[Variant]:
        """The mappings that wait for a person to accept them, commonest first."""
        found = variants.suggested(self._mined, self.snapshot.counts, self._ranker.labels)
        return [variant for variant in found if variant.standard not in self._never_write]

    def established(self) -> list[str]:
        """The frequent words that no dictionary has and that are left alone, commonest first."""
        return self._mined.established

    @cached_property
    def _describer(self) -> Describer:
        return self._ranker.describer(self.snapshot, self._model)

    @cached_property
    def _unmasker(self) -> "Unmasker":
        from normalizer.masked.unmasker import Unmasker  # A kind that is off does not even cost its import.

        return Unmasker(self._describer, self._never_write)

    @cached_property
    def _splitter(self) -> "Splitter":
        from normalizer.hashtags.splitter import Splitter

        return Splitter(self._describer.dictionary, self._never_write)

    @cached_property
    def _sure_variants(self) -> set[str]:
        return mining.sure_variants(self._mined.shortlists)

    def _rank_unseen(self, words: list[str]) -> Lexicon:
        found = lexicon.shortlists(list(map(styles.plain, words)), self._describer, self._ranker.word_forest)
        return mining.without_chains(found, self._sure_variants)

    def _best_options(
        self, tokens: Tokens, reading: Reading, threshold: float, kinds: Set[str], alternatives: int
    ) -> list[Choice]:
        """The best form of each span, if it is good enough."""
        confidence = np.minimum(self._ranker.confidence(reading.rows), _MOST)
        rows = np.flatnonzero(
            (confidence >= (0 if alternatives else threshold)) & (reading.rows["foreignness"] <= FOREIGN)
        )
        if not len(rows):
            return []
        rows = rows[np.lexsort((-confidence[rows], reading.first[rows] + reading.last[rows]))]
        forms = reading.forms[rows].tolist()
        barred = {form for form in set(forms) if fold(form) in self._never_write}
        columns = (column[rows].tolist() for column in (reading.first, reading.last, confidence, reading.kinds))
        choices: list[Choice] = []
        span, is_elided = (-1, -1), reading.rows["elided"][rows].tolist()
        for place, (form, first, last, chance, kind) in enumerate(zip(forms, *columns, strict=True)):
            if form in barred:
                continue
            if (first, last) != span:
                # A kind that is not wanted still wins its span, or a worse reading would take its place.
                span, choice = (first, last), Choice(first, last, form, chance, KINDS[kind], ())
                if chance >= threshold and choice.kind in kinds:
                    choices.append(choice)
                    if is_elided[place]:
                        _take_in_apostrophes(choice, tokens, reading.rows[rows[place]])
            elif len(choice.others) < alternatives and KINDS[kind] in kinds:
                choice.others = (*choice.others, (form, chance))
        return choices


def _take_in_apostrophes(choice: Choice, tokens: Tokens, row: np.void) -> None:
    """An apostrophe that stands for dropped letters goes when the form puts them back."""
    text, form = tokens.characters.folded, fold(choice.form)
    choice.first -= bool(row["left_touch"] == _APOSTROPHE and text[tokens.starts[choice.first]] != ord(form[0]))
    choice.last += bool(row["right_touch"] == _APOSTROPHE and text[tokens.ends[choice.last] - 1] != ord(form[-1]))


def _without_overlaps(choices: list[Choice]) -> list[Choice]:
    """Of two that overlap, the surer is kept. Of two for one span, the first is."""
    kept: list[Choice] = []
    for choice in choices:
        if not kept or kept[-1].last < choice.first:
            kept.append(choice)
        elif choice.confidence > kept[-1].confidence and (choice.first, choice.last) != (kept[-1].first, kept[-1].last):
            kept[-1] = choice
    return kept
