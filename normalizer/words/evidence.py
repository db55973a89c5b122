"""Gathers the evidence for each candidate of a word, apart from any one post."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from normalizer.forest import lead
from normalizer.language_model import LanguageModel, pair_count, pair_lift
from normalizer.spelling.channel import table_shape
from normalizer.spelling.forms import WRITTEN, Forms, form, forms_of, forms_of_spans, spans_between
from normalizer.spelling.letter_model import spelling_cost
from normalizer.spelling.rewriter import UNREACHABLE, Rewriter, action_scores, best_rewrites, rewrite_odds
from normalizer.word_list import COLUMN_BITS, HASH_BITS
from normalizer.words import usage
from normalizer.words.candidates import NO_REWRITES, POSSESSIVE, Candidates, Proposer
from normalizer.words.dictionary import Dictionary, Entries
from normalizer.words.features import FACTS, SHAPE, WORD_FEATURES, WORD_RECORD
from normalizer.words.shapes import compare_spellings, describe_shape
from state.counting.table import Table
from state.jit.kernel import kernel, step
from state.jit.simd import prefetch_item
from state.text.characters import Characters
from state.text.keys import find_key, keys_in, span_key

_OWN = len(FACTS) + len(SHAPE)  # A word's own features, with which `WORD_RECORD` begins.
_WIDTH = len(WORD_FEATURES)
_LIST_LINE = 2  # A line of a list counts as this many labelled uses.


class Evidence(NamedTuple):
    """One row for each candidate, in order of word."""

    words: Forms
    candidates: Candidates
    rows: np.ndarray  # Of `WORD_RECORD`.

    @property
    def word(self) -> np.ndarray:
        """Each row's place among the words that were described."""
        return self.candidates.rows["word"]


def is_attested(rows: np.ndarray) -> np.ndarray:
    """Whether some label gives each row's form for its word."""
    return rows["labelled"] + rows["listed_as"] > 0


class _Knowledge(NamedTuple):
    """The dictionary, as `_describe` takes it."""

    entries: Entries
    facts: np.ndarray  # Of `FACTS_RECORD`.
    ends: np.ndarray
    pair_uses: np.ndarray
    rare: Table
    affixes: Forms
    letter_models: tuple[np.ndarray, np.ndarray]
    costs: np.ndarray
    model: LanguageModel
    tokens: int


class Describer:
    """A "word" may also be two tokens with a space between them, whose candidates are those tokens joined."""

    def __init__(self, dictionary: Dictionary, costs: np.ndarray, rewriter: Rewriter | None) -> None:
        self.dictionary, self._rewriter, self._proposer = dictionary, rewriter, Proposer(dictionary, costs)
        self._knowledge = _Knowledge(
            dictionary.entries,
            dictionary.records,
            dictionary.ends,
            dictionary.pair_uses,
            dictionary.language.word_list.rare_table,
            forms_of(dictionary.language.affixes, {}),
            dictionary.letter_models,
            costs,
            dictionary.model,
            dictionary.tokens,
        )

    def describe(self, words: Sequence[str]) -> Evidence:
        written = Characters.of(words)
        ids = self.dictionary.index.find(keys_in(written))
        return self.describe_spans(written.folded, spans_between(written.offsets), ids, may_be_used=True)

    def describe_spans(self, text: np.ndarray, spans: np.ndarray, ids: np.ndarray, may_be_used: bool) -> Evidence:
        """`ids` are the spans' entries. It is quicker if they are known to be outside the vocabulary."""
        words, rewriter = Forms(*forms_of_spans(text, spans, self.dictionary.digit_sounds)), self._rewriter
        scores = action_scores(rewriter, words) if rewriter else np.zeros(0)
        rewrites = best_rewrites(rewriter, words, scores) if rewriter else NO_REWRITES
        candidates = self._proposer.propose(ids, words, rewrites, may_be_used)
        evidence = Evidence(words, candidates, _describe(self._knowledge, words, ids, *candidates))
        if rewriter:
            word = evidence.word.copy()
            evidence.rows["rewrite_odds"] = odds = rewrite_odds(rewriter, words, scores, word, candidates.forms)
            evidence.rows["rewrite_lead"] = usage.leads(word, odds)
        if may_be_used:
            usage.describe(self.dictionary, ids, candidates.rows, evidence.rows)
        return evidence

    def spell(self, evidence: Evidence, rows: np.ndarray | None = None) -> list[str]:
        """The forms of these rows, or of all."""
        return self._proposer.spell(evidence.candidates, np.arange(len(evidence.rows)) if rows is None else rows)


@step
def _rare_zipf(rare: Table, letters: np.ndarray) -> tuple[float, float]:
    short = span_key(letters, 0, len(letters)) & (1 << HASH_BITS) - 1
    both = pair_count(rare, short >> COLUMN_BITS, short & (1 << COLUMN_BITS) - 1)
    return (both >> 8) / 10, (both & 255) / 10


@step
def _together(model: LanguageModel, left: Any, right: Any) -> int:
    return pair_count(model.near, left, right) if min(left, right) >= 0 and max(left, right) < len(model.shares) else -1


@step
def _describe_pair(row: Any, known: _Knowledge, written: np.ndarray) -> None:
    """Two tokens are as frequent as they are together, and as well known as the less known of them."""
    space = 0
    while written[space] != ord(" "):
        space += 1
    left = find_key(known.entries[0], span_key(written, 0, space))
    right = find_key(known.entries[0], span_key(written, space + 1, len(written)))
    uses = max(0, _together(known.model, left, right))
    row.count, row.frequency = np.log1p(uses), 9 + np.log10((uses + 0.5) / known.tokens)
    row.tier = max(known.facts[left].tier, known.facts[right].tier)
    row.general = min(known.facts[left].general, known.facts[right].general)


@step
def _describe_form(row: Any, known: _Knowledge, candidate: Any, meant: np.ndarray) -> None:
    popularity, last = known.entries[2], candidate.tail if candidate.tail >= 0 else candidate.head
    first, last = np.int64(known.ends[candidate.head, 0]), np.int64(known.ends[last, 1])
    facts = known.facts[first if popularity[first] < popularity[last] else last]
    row.form_frequency, row.form_titled, row.form_tier = facts.frequency, facts.titled, facts.tier
    row.form_name_tier, row.form_general, row.form_surplus = facts.name_tier, facts.general, facts.surplus
    row.form_chosen, row.form_listed_kept = facts.chosen, facts.listed_kept
    # About one use of a noun in thirty is a possessive.
    row.popularity = popularity[first] - 1.5 * (candidate.tail == POSSESSIVE)
    if candidate.head < 0:
        row.form_general = _rare_zipf(known.rare, meant)[0]
    if row.spaces:
        uses = _together(known.model, first, last)
        row.phrase_lift = pair_lift(known.model, first, last, np.float32(uses)) if uses >= 0 else 0
        row.popularity = popularity[first] + popularity[last] - 9 + row.phrase_lift / np.log(10.0)
    row.frequency_gain, row.general_gain = row.form_frequency - row.frequency, row.form_general - row.general
    row.titled_gain = row.form_titled - row.titled if row.titled >= 0 else 0


@step
def _describe_labels(row: Any, pair_uses: np.ndarray, label: int) -> None:
    if label >= 0:
        row.labelled, row.listed_as = pair_uses[label, 0], pair_uses[label, 1]
    labels = row.seen + _LIST_LINE * row.listed + 0.5
    row.labelled_share = (row.labelled + _LIST_LINE * row.listed_as + 0.05) / labels
    row.kept_share = (row.kept + _LIST_LINE * row.listed_kept + 0.25) / labels


@kernel
def _describe(known: _Knowledge, words: Forms, ids: np.ndarray, candidates: np.ndarray, forms: Forms) -> np.ndarray:
    """Every feature, with those of usage as they are for a word that the stream has not used."""
    rows, table = np.empty(len(candidates), WORD_RECORD), np.empty(table_shape(), np.float32)
    values, facts = rows.view(np.float32), known.facts.view(np.float32)
    plausibilities, start = np.empty(len(rows), np.float32), 0
    for i in range(len(rows)):
        row, candidate, word = rows[i], candidates[i], candidates[i].word
        written, meant = form(words, word, WRITTEN), form(forms, i, WRITTEN)
        prefetch_item(known.facts, candidates[min(i + 4, len(rows) - 1)].head)
        for column in range(_WIDTH):
            values[i * _WIDTH + column] = 0
        for column in range(_OWN if i > start else 0):
            values[i * _WIDTH + column] = values[start * _WIDTH + column]
        if i == start:
            own = facts[(ids[word] if ids[word] >= 0 else len(known.facts) - 1) * known.facts.itemsize // 4 :]
            for column in range(known.facts.itemsize // 4):
                values[i * _WIDTH + column] = own[column]
            describe_shape(row, written, known.affixes, known.entries)
            usual = spelling_cost(known.letter_models[0], written)
            row.surprise = usual / (row.length + 1)
            row.name_likeness = usual - spelling_cost(known.letter_models[1], written)
            general, foreign = _rare_zipf(known.rare, written)
            row.general, row.foreign = max(row.general, general), max(row.foreign, foreign)
            if row.pieces > 1:
                _describe_pair(row, known, written)
        compare_spellings(row, words, word, forms, i, known.costs, table)
        _describe_form(row, known, candidate, meant)
        _describe_labels(row, known.pair_uses, candidate.label)
        word_cost = row.surprise * (row.length + 1)
        row.surprise_gain = word_cost - spelling_cost(known.letter_models[0], meant)
        row.alias_cost, row.meaning_rank, row.rewrite_odds = candidate.alias_cost, candidate.meaning_rank, UNREACHABLE
        row.plausibility = plausibilities[i] = 1.5 * row.popularity - min(row.channel, row.alias_cost + 2.5)
        row.slip_odds = np.log(10.0) * (row.popularity - 9) - row.channel + word_cost
        row.skipgram = row.svd = row.brown = row.share = -1
        if i + 1 == len(rows) or candidates[i + 1].word != word:
            for rival in range(start, i + 1):
                row = rows[rival]
                row.plausibility_lead = row.overall_lead = lead(plausibilities, start, i + 1, rival)
                row.skipgram_lead = row.svd_lead = row.fit_lead = 20 * (i == start)
            start = i + 1
    return rows
