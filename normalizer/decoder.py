"""Runs both stages over a batch of posts, and chooses the edits."""

import math
from collections.abc import Sequence, Set
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from normalizer.context.reader import Reader, Reading
from normalizer.editing import Choice
from normalizer.language_model import LanguageModel
from normalizer.never_write import NeverWrite
from normalizer.publishing import upgrade
from normalizer.ranker import Ranker
from normalizer.results import KINDS, Variant
from normalizer.spelling import styles
from normalizer.spelling.forms import spans_between
from normalizer.words import mining, variants
from normalizer.words.lexicon import Ranked
from normalizer.words.mining import Mined
from normalizer.words.ranking import END, KEY, START, WordRanker
from state.snapshot import Snapshot
from state.text.characters import Characters, fold, spell
from state.text.keys import keys_of
from state.text.tokenizer import Tokens

if TYPE_CHECKING:
    from normalizer.hashtags.splitter import Splitter
    from normalizer.masked.unmasker import Unmasker

_MOST = 0.999  # Only a person's decision is certain.
_APOSTROPHE = ord("'")


class Decoder:
    def __init__(self, snapshot: Snapshot, never_write: Sequence[str] | None) -> None:
        upgrade(snapshot)
        self._ranker, self._model = ranker, model = Ranker.of(snapshot), LanguageModel.of(snapshot)
        self.snapshot, self.threshold, self.language = snapshot, ranker.threshold, ranker.language
        self._never_write = ranker.language.never_write if never_write is None else NeverWrite(never_write)
        self._mined = Mined.from_arrays(snapshot.part("lexicon"))
        self._reader = Reader(snapshot, model, ranker.network, self._mined.shortlists, ranker.language)

    def choose(self, tokens: Tokens, threshold: float, kinds: Set[str], alternatives: int) -> list[Choice]:
        """In order of token, and none overlaps another."""
        encoded = styles.encoded_tokens(tokens)
        words = tokens.spell(encoded) if len(encoded) else []
        if words:
            tokens = tokens._replace(keys=tokens.keys.copy())
            tokens.keys[encoded] = keys_of(list(map(styles.plain, words)))
        reading = self._reader.read(tokens, self._rank_as_plain if words else self._rank)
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
        return _without_overlaps(choices) if len(choices) > 1 else choices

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
    def _word_ranker(self) -> WordRanker:
        return self._ranker.word_ranker(self.snapshot, self._model, mining.sure_variants(self._mined.shortlists))

    @cached_property
    def _unmasker(self) -> Unmasker:
        from normalizer.masked.unmasker import Unmasker  # A kind that is off does not even cost its import.

        return Unmasker(self._word_ranker.describer, self._never_write)

    @cached_property
    def _splitter(self) -> Splitter:
        from normalizer.hashtags.splitter import Splitter

        return Splitter(self._word_ranker.describer.dictionary, self._never_write)

    def _rank(self, text: np.ndarray, spans: np.ndarray) -> Ranked | None:
        return self._word_ranker.shortlists_of_unseen(text, spans, self._ranker.word_forest)

    def _rank_as_plain(self, text: np.ndarray, spans: np.ndarray) -> Ranked | None:
        """For posts in which an encoded word has been given the key of its plain spelling."""
        written = spell(text, spans[:, START].copy(), spans[:, END].copy())
        is_plain = (keys_of(written) == spans[:, KEY]).tolist()
        plain = Characters.of([word if is_plain[at] else styles.plain(word) for at, word in enumerate(written)])
        return self._rank(plain.folded, np.column_stack([spans_between(plain.offsets), spans[:, KEY:]]))

    def _best_options(
        self, tokens: Tokens, reading: Reading, threshold: float, kinds: Set[str], alternatives: int
    ) -> list[Choice]:
        """The best form of each span, if it is good enough."""
        if not len(reading.rows) or threshold > _MOST:
            return []
        log_odds = self._ranker.log_odds(reading.rows)
        least = math.log(threshold / (1 - threshold)) if threshold and not alternatives else -math.inf
        if not len(rows := (log_odds >= least).nonzero()[0]):
            return []
        found = list(zip(reading.options[rows].tolist(), log_odds[rows].tolist(), rows.tolist(), strict=True))
        found.sort(key=lambda option: (option[0][0] + option[0][1], -option[1]))
        choices: list[Choice] = []
        span, forms = (-1, -1), reading.shortlists.forms
        for (first, last, entry, kind, is_name, is_elided), odds, row in found:
            if forms[entry] in self._never_write:
                continue
            form, chance = self._with_capitals(forms[entry], is_name), min(0.5 + 0.5 * math.tanh(0.5 * odds), _MOST)
            if (first, last) != span:
                # A kind that is not wanted still wins its span, or a worse reading would take its place.
                span, choice = (first, last), Choice(first, last, form, chance, KINDS[kind], ())
                if chance >= threshold and choice.kind in kinds:
                    choices.append(choice)
                    if is_elided:
                        _take_in_apostrophes(choice, tokens, reading.rows[row])
            elif len(choice.others) < alternatives and KINDS[kind] in kinds:
                choice.others = (*choice.others, (form, chance))
        return choices

    def _with_capitals(self, form: str, is_name: bool) -> str:
        if written := self.language.word_list.capitals.get(form):
            return written
        # The pronoun follows its author's habit.
        return self.language.with_capital(form) if is_name and form.partition("'")[0] != "i" else form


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
