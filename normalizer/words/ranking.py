"""Stage one: scores each word's candidates, and keeps a shortlist of the likeliest."""

from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from itertools import compress
from typing import Any, NamedTuple

import numpy as np

from normalizer.forest import Forest
from normalizer.results import KINDS
from normalizer.spelling.disguises import is_disguise_of
from normalizer.spelling.forms import WRITTEN, Forms, form, spans_between
from normalizer.word_list import EVERYDAY
from normalizer.words.evidence import Describer, Evidence
from normalizer.words.features import SHORTLIST_FEATURES, SHORTLIST_RECORD, WORD_FEATURES
from normalizer.words.lexicon import Lexicon, Ranked
from normalizer.words.spelling_index import insert_ranked
from state.jit.kernel import kernel, step
from state.text.keys import find_key, keys_in
from state.text.tokenizer import NUMBER, WORD, tokenize

SHORTLIST = 5
UNLABELLED_START = -3.0  # The log odds of a form before any evidence.
_MIN_CHANCE = 0.012  # For a form that no label gives.
_LIKELY_REWRITE = -6.0
_CHUNK = 5000
_COPIED = np.array([list(WORD_FEATURES).index(name) for name in SHORTLIST_FEATURES if name in WORD_FEATURES])
_SETTLED, _UNSETTLED, _LABELLED = range(3)  # Whether an entry may be a variant.
_INSULT, _VARIANT = 1, 2  # Flags of an entry, as a form.
_ACRONYM, _MASKED = KINDS.index("acronym"), KINDS.index("masked")
START, END, KEY, KIND = range(4)  # The columns of a span of text that is to be ranked.


class _Limits(NamedTuple):
    """What `_shortlist` needs of the dictionary."""

    flags: np.ndarray
    ends: np.ndarray
    is_acronym: np.ndarray  # For each labelled pair.
    vocabulary: int


class WordRanker:
    def __init__(self, describer: Describer, variants: Iterable[str] = ()) -> None:
        """`variants` are common misspellings. They are frequent enough to pass for words, but are never written."""
        self.describer, dictionary = describer, describer.dictionary
        facts, language = dictionary.facts, dictionary.language
        is_settled = (facts["tier"] <= EVERYDAY) | dictionary.is_in_word_list & (dictionary.lengths > 4)
        is_variant = facts["seen"] + facts["listed"] > facts["kept"] + facts["listed_kept"]
        openness = np.where(is_variant, _LABELLED, np.where(is_settled & language.has_dictionary, _SETTLED, _UNSETTLED))
        self._gate = (dictionary.index.table, openness.astype(np.uint8), dictionary.alphabet)
        self._variants = list(variants)

    def open_to_change(self, words: Sequence[str]) -> list[str]:
        """The words worth ranking: those that are labelled as variants, or that could be one, and pairs of words."""
        tokens = tokenize(words)
        kinds, written = np.append(tokens.kinds, 0)[tokens.offsets[:-1]], tokens.characters
        spans = np.column_stack([spans_between(written.offsets), keys_in(written), kinds])
        chosen = np.zeros(len(words), bool)
        chosen[_open_spans(*self._gate, written.folded, spans)[0][:, -1]] = True
        is_whole = np.diff(tokens.offsets) == 1 + np.array([" " in word for word in words], bool)
        return list(compress(words, (chosen & is_whole).tolist()))

    def evidence_for(self, words: Sequence[str]) -> Iterator[tuple[list[str], Evidence]]:
        """Those that are open to change, some at a time."""
        words = self.open_to_change(words)
        for start in range(0, len(words), _CHUNK):
            yield words[start : start + _CHUNK], self.describer.describe(words[start : start + _CHUNK])

    def shortlists(self, words: Sequence[str], forest: Forest) -> Lexicon:
        parts = (self.shortlist(found, forest).of(chunk) for chunk, found in self.evidence_for(words))
        return Lexicon.joined(list(parts))

    def shortlists_of_unseen(self, text: np.ndarray, spans: np.ndarray, forest: Forest) -> Ranked | None:
        """For spans of whole tokens that are outside the vocabulary. None if no span is open to change."""
        chosen, ids = _open_spans(*self._gate, text, spans)
        if not len(chosen):
            return None
        ranked = self.shortlist(self.describer.describe_spans(text, chosen, ids, may_be_used=False), forest)
        return ranked if len(chosen) == len(spans) else ranked._replace(word=chosen[ranked.word, -1])

    def shortlist(self, evidence: Evidence, forest: Forest) -> Ranked:
        return self.best(evidence, forest.add_to(word_start(evidence.rows), evidence.rows), _MIN_CHANCE, SHORTLIST)

    def best(self, evidence: Evidence, log_odds: np.ndarray, least: float, most: int) -> Ranked:
        """Each word's `most` best forms, of those that a label gives or that have the chance `least`."""
        found = (*evidence.candidates, evidence.words, evidence.rows, log_odds)
        chosen, word, ends, kinds, rows = _shortlist(self._limits, *found, least, most)
        return Ranked(word, ends, kinds, rows, self.describer.spell(evidence, chosen) if len(chosen) else [])

    @cached_property
    def _limits(self) -> _Limits:
        dictionary = self.describer.dictionary
        flags, insults = np.zeros(len(dictionary.words) + 1, np.uint8), dictionary.language.profanity
        labelled = np.unique(dictionary.pair_standards)
        flags[labelled] = [form in insults for form in dictionary.words[labelled]]
        flags[dictionary.find(list(insults.words))] = _INSULT
        flags[dictionary.find(self._variants)] |= _VARIANT
        flags[-1] = 0
        return _Limits(flags, dictionary.ends, dictionary.pair_is_acronym, dictionary.vocabulary)


@kernel
def _open_spans(
    table: np.ndarray, openness: np.ndarray, alphabet: np.ndarray, text: np.ndarray, spans: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The start, end and place of each span that is open to change, and its entry."""
    chosen, ids, count = np.empty((len(spans), 3), np.int64), np.empty(len(spans), np.int32), 0
    for place in range(len(spans)):
        span, entry = spans[place], find_key(table, spans[place, KEY])
        is_plain = span[KIND] == WORD and openness[entry] != _SETTLED
        for at in range(span[START], span[END]):
            is_plain &= alphabet[min(int(text[at]), len(alphabet) - 1)]
        chosen[count, 0], chosen[count, 1], chosen[count, 2], ids[count] = span[START], span[END], place, entry
        count += is_plain or (span[KIND] <= NUMBER and openness[entry] == _LABELLED)
    return chosen[:count], ids[:count]


@step
def _is_attested(row: Any) -> bool:
    return row.labelled + row.listed_as > 0


@step
def _is_explained(row: Any) -> bool:
    """Whether spelling or sound account for a form. Usage alone proves nothing: spam can forge it."""
    if row.pieces > 1:
        return row.letter_distance + row.spaces == 0
    is_close = (row.squeezed_distance <= 1) | (3 * row.squeezed_distance <= row.length)
    sounds_alike = (row.skeleton_distance == 0) | (row.skeleton_distance == 1) & (row.length > 4)
    is_clipped = (row.abbreviates > 0) & (row.same_first > 0)
    return is_close | sounds_alike | is_clipped | (row.alias_cost < 8) | (row.rewrite_odds > _LIKELY_REWRITE)


@kernel
def word_start(rows: np.ndarray) -> np.ndarray:
    """The log odds that the word forest's trees add to: what the labels alone say. -inf if nothing explains a form."""
    start = np.empty(len(rows), np.float32)
    for i in range(len(rows)):
        row = rows[i]
        if _is_attested(row):
            start[i] = np.log(row.labelled_share / (1 - row.labelled_share))
        else:
            start[i] = UNLABELLED_START - np.log1p(row.seen) if _is_explained(row) else -np.inf
    return start


@step
def _is_spelled(row: Any) -> bool:
    """Only a label, or the author's own letters, may bring an insult into a post."""
    is_near = (row.letters_moved > 0) | (row.squeezed_distance == 1) & (row.form_length > 5)
    is_near |= (row.abbreviates > 0) & (row.skeleton_distance == 0)
    return (row.squeezed_distance == 0) | is_near & (row.same_first > 0)


@kernel
def _shortlist(
    limits: _Limits,
    candidates: np.ndarray,
    forms: Forms,
    words: Forms,
    evidence: np.ndarray,
    log_odds: np.ndarray,
    least: float,
    most: int,
) -> tuple[np.ndarray, ...]:
    """The chosen rows' places, and then the arrays of `Ranked`."""
    size, flags, limit = len(evidence), limits.flags, np.log(least / (1 - least))
    chosen, word_of, ends = np.empty(size, np.int32), np.empty(size, np.int32), np.empty((size, 2), np.int32)
    kinds, rows, count = np.empty(size, np.uint8), np.empty(size, SHORTLIST_RECORD), 0
    source, target = evidence.view(np.float32), rows.view(np.float32)
    scores, best, found = np.empty(most, np.float32), np.empty(most, np.int32), 0
    for i in range(size):
        row, head, tail, word = evidence[i], candidates[i].head, max(-1, candidates[i].tail), candidates[i].word
        is_decent = not (flags[head] | flags[tail]) & _INSULT or _is_spelled(row)
        is_likely = log_odds[i] > -np.inf if _is_attested(row) else log_odds[i] >= limit and is_decent
        if is_likely and (found < most or log_odds[i] > scores[most - 1]):
            found = min(found + 1, most)
            insert_ranked(scores[:found], best[:found], log_odds[i], np.int32(i))
        if i + 1 < size and candidates[i + 1].word == word:
            continue
        total = 0.0
        for place in range(found):
            total += 1 / (1 + np.exp(-scores[place]))
        for place in range(found):
            at, row, candidate = best[place], evidence[best[place]], candidates[best[place]]
            if flags[candidate.head] & _VARIANT and candidate.tail == -1 and not _is_attested(row):
                continue
            for column in range(len(_COPIED)):
                target[count * rows.itemsize // 4 + column] = source[at * evidence.itemsize // 4 + _COPIED[column]]
            rows[count].log_odds, rows[count].rivals = scores[place], total - 1 / (1 + np.exp(-scores[place]))
            for side in range(2):
                end = limits.ends[candidate.tail if side and candidate.tail >= 0 else candidate.head, side]
                ends[count, side] = end if end < limits.vocabulary and candidate.tail >= -1 else -1
            is_acronym = row.initials > 0 or (candidate.label >= 0 and limits.is_acronym[candidate.label])
            is_masked = row.digits > 0 and is_disguise_of(form(words, word, WRITTEN), form(forms, at, WRITTEN))
            chosen[count], word_of[count], kinds[count] = at, word, _MASKED if is_masked else _ACRONYM * is_acronym
            count += 1
        found = 0
    return chosen[:count], word_of[:count], ends[:count], kinds[:count], rows[:count]
