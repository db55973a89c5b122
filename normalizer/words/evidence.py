"""Gathers the evidence for each candidate of a word, apart from any one post."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from normalizer import english
from normalizer.forest import as_matrix, record_of
from normalizer.language_model import context_fits, near_lifts, pair_counts, possible_shares
from normalizer.spelling.forms import Forms, forms_of
from normalizer.spelling.letter_model import spelling_costs
from normalizer.words.candidates import POSSESSIVE, Candidates, Proposer
from normalizer.words.dictionary import Dictionary
from normalizer.words.features import FACTS, FORM_FACTS, SHAPE, WORD_RECORD
from normalizer.words.shapes import compare_spellings, describe_shapes, leads
from state.text.keys import keys_of

_OWN_RECORD = record_of({**FACTS, **SHAPE})  # A word's own features, with which `WORD_RECORD` begins.
_NO_VECTOR = -1.0
_SHARE_MIN_COUNT = 40
_LIST_LINE = 2  # A line of a list counts as this many labelled uses.


@dataclass(frozen=True)
class Evidence:
    """One row for each candidate, in order of word."""

    words: Sequence[str]
    word: np.ndarray  # Each row's place in `words`.
    forms: np.ndarray  # Of str.
    rows: np.ndarray  # Of `WORD_RECORD`.


def is_attested(rows: np.ndarray) -> np.ndarray:
    """Whether some label gives each row's form for its word."""
    return rows["labelled"] + rows["listed_as"] > 0


class Describer:
    """A "word" may also be two tokens with a space between them, whose candidates are those tokens joined."""

    def __init__(self, dictionary: Dictionary, costs: np.ndarray) -> None:
        self.dictionary, self._costs = dictionary, costs
        self._proposer = Proposer(dictionary, costs)
        self._affixes = forms_of(english.AFFIXES if dictionary.is_english else (), {})
        pairs = dictionary.pair_variants.astype(np.int64) << 32 | dictionary.pair_standards
        self._labelled_pairs = np.append(pairs, 1 << 62)

    def describe(self, words: Sequence[str]) -> Evidence:
        dictionary, keys = self.dictionary, keys_of(words)
        ids, spellings = dictionary.index.find(keys), forms_of(words, dictionary.digit_sounds)
        own = self._describe_words(words, keys, ids, spellings)
        candidates = self._proposer.propose(ids, spellings)
        word, head, tail = candidates.word, candidates.head, candidates.tail
        forms = dictionary.words[head]
        forms[tail >= 0] += " " + dictionary.words[tail[tail >= 0]]
        forms[tail == POSSESSIVE] += "'s"

        rows, form_spellings = np.zeros(len(word), WORD_RECORD), forms_of(forms.tolist(), dictionary.digit_sounds)
        as_matrix(rows)[:, : len(FACTS) + len(SHAPE)] = as_matrix(own)[word]
        compare_spellings(spellings, word, form_spellings, self._costs, rows)
        first, last = dictionary.ends[head, 0], dictionary.ends[np.where(tail >= 0, tail, head), 1]
        self._describe_forms(rows, first, last, tail == POSSESSIVE)
        self._describe_labels(rows, ids[word], candidates)
        in_vocabulary = [dictionary.in_vocabulary(side) for side in (ids[word], first, last)]
        self._describe_usage(rows, *in_vocabulary)

        word_cost = rows["surprise"] * (rows["length"] + 1)
        rows["surprise_gain"] = word_cost - spelling_costs(dictionary.letter_models[0], form_spellings)
        rows["alias_cost"], rows["meaning_rank"] = candidates.alias_cost, candidates.meaning_rank
        plausibility = 1.5 * rows["popularity"] - np.minimum(rows["channel"], candidates.alias_cost + 2.5)
        rows["plausibility"], rows["plausibility_lead"] = plausibility, leads(word, plausibility)
        rows["slip_odds"] = np.log(10) * (rows["popularity"] - 9) - rows["channel"] + word_cost
        rows["overall_lead"] = leads(word, plausibility + 4 * (rows["skipgram"] + rows["svd"]))
        for name in ("skipgram", "svd", "fit"):
            rows[f"{name}_lead"] = leads(word, rows[name].copy())
        self._describe_shares(rows, in_vocabulary)
        return Evidence(words, word, forms, rows)

    def _describe_words(self, words: Sequence[str], keys: np.ndarray, ids: np.ndarray, spellings: Forms) -> np.ndarray:
        dictionary, own = self.dictionary, np.zeros(len(words), _OWN_RECORD)
        for name, facts in dictionary.facts.items():
            own[name] = facts[ids]
        describe_shapes(spellings, self._affixes, self._proposer.entries, own)
        usual, unusual = (spelling_costs(costs, spellings) for costs in dictionary.letter_models)
        own["surprise"], own["name_likeness"] = usual / (own["length"] + 1), usual - unusual
        if dictionary.is_english:
            for name, zipf in zip(("general", "foreign"), english.word_list().rare_zipf(keys), strict=True):
                own[name] = np.maximum(own[name], zipf)
        pairs = np.flatnonzero(own["pieces"] > 1)
        if len(pairs):
            ends = dictionary.ends_of([words[row] for row in pairs.tolist()]).T
            uses = pair_counts(dictionary.model.near, *(dictionary.in_vocabulary(side.copy()) for side in ends))
            own["count"][pairs] = np.log1p(uses)
            own["frequency"][pairs] = 9 + np.log10((uses + 0.5) / dictionary.tokens)
            own["tier"][pairs] = dictionary.facts["tier"][ends].max(axis=0)
            own["general"][pairs] = dictionary.facts["general"][ends].min(axis=0)
        return own

    def _describe_forms(self, rows: np.ndarray, first: np.ndarray, last: np.ndarray, is_owner: np.ndarray) -> None:
        dictionary, popularity, is_phrase = self.dictionary, self.dictionary.popularity, rows["spaces"] > 0
        rarer = np.where(popularity[first] < popularity[last], first, last)
        for name in FORM_FACTS:
            rows[f"form_{name}"] = dictionary.facts[name][rarer]
        heads = dictionary.in_vocabulary(np.where(is_phrase, first, -1))
        rows["phrase_lift"] = near_lifts(dictionary.model, heads, dictionary.in_vocabulary(last), len(rows))
        together = popularity[first] + popularity[last] - 9 + rows["phrase_lift"] / np.log(10)
        # About one use of a noun in thirty is a possessive.
        rows["popularity"] = np.where(is_phrase, together, popularity[first] - 1.5 * is_owner)
        rows["frequency_gain"] = rows["form_frequency"] - rows["frequency"]
        rows["general_gain"] = rows["form_general"] - rows["general"]
        rows["titled_gain"] = np.where(rows["titled"] >= 0, rows["form_titled"] - rows["titled"], 0)

    def _describe_labels(self, rows: np.ndarray, word_ids: np.ndarray, candidates: Candidates) -> None:
        asked = word_ids.astype(np.int64) << 32 | candidates.head
        places = np.searchsorted(self._labelled_pairs, asked)
        found = (self._labelled_pairs[places] == asked) & (candidates.tail == -1)
        rows["labelled"][found], rows["listed_as"][found] = self.dictionary.pair_uses[places[found]].T
        labels = rows["seen"] + _LIST_LINE * rows["listed"] + 0.5
        rows["labelled_share"] = (rows["labelled"] + _LIST_LINE * rows["listed_as"] + 0.05) / labels
        rows["kept_share"] = (rows["kept"] + _LIST_LINE * rows["listed_kept"] + 0.25) / labels

    def _describe_usage(self, rows: np.ndarray, words: np.ndarray, first: np.ndarray, last: np.ndarray) -> None:
        """How alike the stream uses the two: by each kind of vector, by Brown class, and by the counts themselves."""
        dictionary, snapshot = self.dictionary, self.dictionary.snapshot
        rows["skipgram"] = rows["svd"] = rows["brown"] = _NO_VECTOR
        known = np.flatnonzero((words >= 0) & (first >= 0) & (last >= 0))
        if len(known):
            words, first, last = words[known], first[known], last[known]
            for name, vectors in (("skipgram", snapshot.skipgram), ("svd", snapshot.svd)):
                rows[name][known] = (vectors.pair_cosines(words, first) + vectors.pair_cosines(words, last)) / 2
            classes = snapshot.clusters.classes
            rows["brown"][known] = snapshot.clusters.kinship[classes[words], classes[last]]
            fits = context_fits(dictionary.model, dictionary.words_before, words, first, last)
            distinct, places = np.unique(words, return_inverse=True)
            own = context_fits(dictionary.model, dictionary.words_before, distinct, distinct, distinct)
            rows["fit"][known], rows["worse_fit"][known] = fits.sum(axis=1), fits.min(axis=1)
            rows["fit_gain"][known] = fits.sum(axis=1) - own.sum(axis=1)[places]

    def _describe_shares(self, rows: np.ndarray, ids: list[np.ndarray]) -> None:
        """A share is slow to measure, so hopeless forms get none."""
        is_measurable = (rows["count"] >= np.log(_SHARE_MIN_COUNT)) & (np.min(ids, axis=0) >= 0)
        chosen = np.flatnonzero(is_measurable & ((rows["plausibility_lead"] > -4) | is_attested(rows)))
        rows["share"] = -1
        if len(chosen):
            model, before = self.dictionary.model, self.dictionary.words_before
            rows["share"][chosen] = possible_shares(model, before, *(side[chosen] for side in ids))
