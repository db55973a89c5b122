"""Weighs a spelling, or a run of them, as a slip for a watched name. Costs and chances are in nats."""

from typing import NamedTuple

import numpy as np

from normalizer.decisions.letters import UNDERIVED, Letters, derivations
from normalizer.decisions.names import Names
from normalizer.decisions.slips import ONE_SLIP
from normalizer.decisions.spans import NO_ENDING, PLURAL_ENDING, POSSESSIVE_ENDING, READINGS, SPELLING, note_openings
from state.jit.kernel import kernel
from state.text.keys import span_key
from state.text.tokenizer import HASHTAG, MASKED, MENTION, NUMBER, WORD, Tokens

_MIN_LETTERS = 4  # Nearly every slip for a shorter name is something else.
_SHORT_NAME = 7  # Letters. Two slips of any kind turn such a name into another.
_LEAST_LOG_ODDS = -1.5

MAX_PHRASE_COST = 19.0
_MAX_COST, _MAX_PART_COST, _MAX_LISTED_COST, _MAX_JOINED_COST = 11.0, 15.0, 11.5, 3.5
_PLURAL_COST, _CUT_COST = 2.0, 4.0
_RIVAL_SLACK = 4.0  # Another word is a rival even if its slip costs this much more.
_FIRST_SLIP, _LATER_SLIPS = 6.0, 0.55  # Whoever misspells one word of a name often misspells the next.
_COLLOCATION = 2.0  # Words stand side by side more often than chance has it.
_EVERYDAY, _EVERYDAY_COST = np.log(2e-4), 2.0  # So common a word is nearly always meant, even beside a name.


class _Readings(NamedTuple):
    """Each word is read as it stands, and again without an ending. A row is one reading, as one term."""

    word: np.ndarray
    key: np.ndarray
    ending: np.ndarray
    term: np.ndarray
    cost: np.ndarray
    derivation: np.ndarray
    row: np.ndarray  # Among the letters that were tried.

    def where(self, rows: np.ndarray) -> _Readings:
        return _Readings(*(column[rows] for column in self))


def judge_spellings(names: Names, tokens: Tokens, places: np.ndarray) -> np.ndarray:
    """A row of `SPELLING` for each of these tokens."""
    text, starts, ends = tokens.characters.folded, tokens.starts[places], tokens.ends[places]
    keys, kinds, letters = tokens.keys[places], tokens.kinds[places], Letters.of_spans(tokens.characters, starts, ends)
    has_ending = (kinds == WORD) & (letters.lengths > 3) & (text[ends - 1] == ord("s"))
    is_possessive, ended = has_ending & (text[ends - 2] == ord("'")), np.flatnonzero(has_ending)
    stem_keys = span_keys(text, starts, ends - has_ending - is_possessive)
    origin = np.append(np.arange(len(keys)), ended)
    ending = np.append(np.zeros(len(keys), int), np.where(is_possessive[ended], POSSESSIVE_ENDING, PLURAL_ENDING))
    tried = Letters(letters.points, letters.starts[origin], letters.ends[origin] - (ending > 0))
    tried_keys = np.append(keys, stem_keys[ended])

    is_word, is_name = names.rivals.listed_as(tried_keys)
    limits = np.where(is_word | is_name, _MAX_LISTED_COST, _MAX_PART_COST)
    # Punctuation joins two words, or a word and its suffix, and a slip must not swallow either.
    limits[((kinds == WORD) & (ends - starts - letters.lengths > is_possessive))[origin]] = _MAX_JOINED_COST
    limits[((kinds != WORD) & (kinds != MASKED))[origin] | (tried.lengths < 3)] = 0
    limits[(ending == PLURAL_ENDING) & is_word[origin]] = 0  # "Fantasies" is no plural of a slip for "fantasy".
    is_subreddit = text[np.minimum(starts + 1, ends - 1)] == ord("/")
    limits[((kinds == HASHTAG) | (kinds >= MENTION) | (is_subreddit & (kinds == WORD)))[origin]] = -1
    row, term, cost = names.slips.near(tried, limits)
    order = np.lexsort((ending[row], cost + _PLURAL_COST * (ending[row] == PLURAL_ENDING), origin[row]))
    row, term, cost = row[order], term[order], cost[order]
    derivation = derivations(tried.select(row), names.terms.select(term))
    readings = _Readings(origin[row], tried_keys[row], ending[row], term, cost, derivation, row)

    spellings = np.zeros(len(keys), SPELLING)
    spellings["name"], spellings["parts"] = -1, -1
    if len(row):
        _note_parts(spellings, names, readings)
        _note_wholes(spellings, names, readings, tried, keys, np.where(is_possessive, stem_keys, 0))
    note_openings(spellings, letters, names.by_letters, names.by_words)
    spellings["next_letters"][kinds > NUMBER] = 0
    return spellings


@kernel
def span_keys(text: np.ndarray, starts: np.ndarray, ends: np.ndarray) -> np.ndarray:
    return np.array([span_key(text, starts[at], ends[at]) for at in range(len(starts))])


def _note_parts(spellings: np.ndarray, names: Names, readings: _Readings) -> None:
    term = readings.term
    parts = readings.where(names.is_part[term] & ((readings.cost == 0) | (names.term_lengths[term] > 2)))
    ranks = np.arange(len(parts.word)) - parts.word.searchsorted(parts.word)
    parts, ranks = parts.where(ranks < READINGS), ranks[ranks < READINGS]
    columns = {"parts": parts.term, "costs": parts.cost, "endings": parts.ending, "derivations": parts.derivation}
    for field, values in columns.items():
        spellings[field][parts.word, ranks] = values


def _note_wholes(
    spellings: np.ndarray, names: Names, readings: _Readings, tried: Letters, keys: np.ndarray, owners: np.ndarray
) -> None:
    """`owners` has the key of each possessive's stem."""
    rivals, term = names.rivals, readings.term
    is_word, is_name = np.logical_or(rivals.listed_as(readings.key), rivals.listed_as(keys[readings.word]))
    is_open = ~is_word & (~is_name | (readings.cost == 0)) & (names.exact.find(keys)[readings.word] < 0)
    is_near = (readings.cost <= np.where(names.term_lengths[term] > _SHORT_NAME, _MAX_COST, ONE_SLIP)) & (
        readings.derivation == UNDERIVED
    )
    wholes = readings.where(
        is_open & is_near & (names.name_of_term[term] >= 0) & (names.term_lengths[term] >= _MIN_LETTERS)
    )
    name, lengths = names.name_of_term[wholes.term], names.term_lengths[wholes.term]
    seen = np.maximum(rivals.seen(keys[wholes.word]), rivals.seen(wholes.key))
    as_name = names.chances[name] - wholes.cost - _PLURAL_COST * (wholes.ending == PLURAL_ENDING)
    otherwise = np.logaddexp(seen - _habit(lengths), rivals.unseen(lengths))
    otherwise[wholes.cost == 0] = as_name[wholes.cost == 0] - 10  # It differs only in accents or punctuation.
    # "Obama's" has the letters of "Obamas", and is no slip for it.
    drops_apostrophe = (wholes.ending == NO_ENDING) & ~names.is_possessive[name]
    otherwise = np.logaddexp(otherwise, np.where(drops_apostrophe, rivals.seen(owners[wholes.word]), -np.inf))
    # Few readings come this far, so only they are compared with every other word.
    close = np.flatnonzero(as_name - otherwise > _LEAST_LOG_ODDS)
    if not len(close):
        return
    wholes = wholes.where(close)
    limits = np.where(wholes.cost > 0, wholes.cost + _RIVAL_SLACK, -1)
    as_other = rivals.as_other_slip(tried.select(wholes.row), names.terms.select(wholes.term), limits)
    log_odds = as_name[close] - np.logaddexp(otherwise[close], as_other)
    order = np.lexsort((-wholes.ending, log_odds))  # The last to be written stays.
    order = order[log_odds[order] > _LEAST_LOG_ODDS]
    columns = {"name": name[close], "ending": wholes.ending, "confidence": _logistic(log_odds)}
    for field, values in columns.items():
        spellings[field][wholes.word[order]] = values[order]


def judge_phrases(
    names: Names, tokens: Tokens, first: np.ndarray, last: np.ndarray, name: np.ndarray, cost: np.ndarray
) -> np.ndarray:
    """The chance that each run of tokens is a slip for its name, or -1 where it is the name itself.

    A negative cost marks one that is only cut in the wrong place.
    """
    rivals, sizes = names.rivals, last - first + 1
    opens = sizes.cumsum() - sizes
    places = np.repeat(first - opens, sizes) + np.arange(sizes.sum())
    keys, lengths = tokens.keys[places], tokens.ends[places] - tokens.starts[places]
    alone = np.maximum(rivals.seen(keys), rivals.unseen(lengths))
    is_exact = names.has_word(np.repeat(name, sizes), keys)
    alone[is_exact] = np.maximum(alone, np.repeat(names.chances[name], sizes))[is_exact]
    alone += _EVERYDAY_COST * (~is_exact & (alone > _EVERYDAY))
    apart = np.add.reduceat(alone, opens) + _COLLOCATION * (sizes - 1)
    together = np.where(sizes == 2, rivals.seen_together(tokens.keys[first], tokens.keys[last]), -np.inf)
    slips = np.where(cost < 0, _CUT_COST, np.minimum(cost, _FIRST_SLIP + _LATER_SLIPS * (cost - _FIRST_SLIP)))
    otherwise = np.logaddexp(apart, together - _habit(np.add.reduceat(lengths, opens)))
    is_verbatim = np.logical_and.reduceat(is_exact, opens)
    return np.where(cost == 0, np.where(is_verbatim, -1, 1), _logistic(names.chances[name] - slips - otherwise))


def _habit(lengths: np.ndarray) -> np.ndarray:
    """How much of a spelling's use is put down to a habit of misspelling, and not to its being a word of its own.

    Short names have many real words and names one slip away. Long ones have next to none.
    """
    return np.clip(1.2 * (lengths - 5), -2, 6)


def _logistic(log_odds: np.ndarray) -> np.ndarray:
    return (1 + np.tanh(log_odds / 2)) / 2
