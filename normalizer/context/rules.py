"""Fixed rules that temper a fitted score, for what labelled posts show too seldom: names, numbers and edited prose.

Amounts are log odds, in nats.
"""

import numpy as np

from normalizer.forest import Columns, probability
from normalizer.words import lexicon
from state.text.tokenizer import LOWER, UPPER

_NAME_PENALTY, _EDITED_NAME_PENALTY = 4.0, 6.0
_SHOUTING = 0.4  # A post with a greater share of its words in capitals is shouted.
_BOUND_SLACK = 2.0  # For the noise in counts.
_EDITED_DOUBT, _OTHER_LETTERS_DOUBT = 1.5, 1.5
_GAIN_TRUST = 0.6  # The largest gains come from the smallest counts.
_RIVAL_TRUST = 0.5
_MOST, _MOST_BY_COUNTS = 0.999, 0.8


def confidence(log_odds: np.ndarray, columns: Columns) -> np.ndarray:
    log_odds = np.maximum(log_odds + lexicon.list_verdict(columns), _log_odds_by_counts(columns))
    return np.minimum(probability(log_odds - _name_penalty(columns)), _bound(columns))


def among_rivals(chances: np.ndarray, token: np.ndarray, columns: Columns) -> np.ndarray:
    """A token's forms exclude each other, so they divide its chance of a change.

    Labels show when to change "ur", but are too few to show whether to "your" or "you're". Where a list gives
    a word several forms, the counts have a say.
    """
    chances = np.clip(chances, 1e-9, _MOST)
    weights = chances / (1 - chances) * np.exp(_RIVAL_TRUST * (columns["listed"] > 1) * columns["gain"].astype(float))
    return np.minimum(np.bincount(token, chances), _MOST)[token] * weights / np.bincount(token, weights)[token]


def _log_odds_by_counts(columns: Columns) -> np.ndarray:
    """For a real word in the wrong place, such as "its" or "no", which labellers overlook and a list may name.

    By Bayes, the chance is the share of its uses that mean the form, times P(context | form) / P(context | word).
    """
    gain = np.minimum(columns["gain"], _GAIN_TRUST * columns["gain"])
    doubt = _OTHER_LETTERS_DOUBT * (columns["letter_distance"] > 0) + _EDITED_DOUBT * columns["edited"]
    applies = lexicon.is_word(columns) & lexicon.is_ambiguous(columns) & (columns["spaces"] + columns["alone"] == 0)
    chance = np.clip(applies * columns["share"] * np.exp(gain - doubt), 1e-9, _MOST_BY_COUNTS)
    return np.log(chance / (1 - chance))


def _name_penalty(columns: Columns) -> np.ndarray:
    """Labelled posts hold few names that resemble a common word, and mending a name is the worst of errors."""
    case, is_usually_titled = columns["case"], columns["titled"] > 0.5
    lacks_only_an_apostrophe = (columns["letter_distance"] == 0) & (columns["spaces"] == 0)
    may_be_name = (case != LOWER) & ~lacks_only_an_apostrophe & (columns["longest_run"] < 3)
    is_known_in_lower_case = (columns["count"] > 0) & ~is_usually_titled
    is_explained = np.where(
        case == UPPER, columns["upper_share"] > _SHOUTING, (columns["opens"] > 0) & is_known_in_lower_case
    )
    is_explained |= is_known_in_lower_case & (np.maximum(columns["titled"], columns["shouted"]) < 0.25)
    is_vouched_for = columns["labelled"] + columns["listed_as"] > is_usually_titled
    # In edited prose, capitals are meant, whatever the word means in lower case: "300 BC", "Angkor Wat".
    is_marked = _has_inner_capitals(columns) & (columns["titled_share"] < 0.5)
    return may_be_name * (
        _NAME_PENALTY * ~(is_explained | is_vouched_for) + _EDITED_NAME_PENALTY * is_marked * columns["edited"]
    )


def _bound(columns: Columns) -> np.ndarray:
    """By Bayes, the chance is at most P(context | form) / P(context | word).

    That protects numbers, a real word which the labels have seen only as a variant, and a word whose capitals may mark
    another than the labels have seen. Beside other slang the bound fails for words, since slang attracts slang.
    """
    gain, is_only_suspect = columns["gain"], columns["noise"] * (columns["words"] + 2) < 0.7
    is_real_word = (columns["tier"] <= 50) & (columns["length"] > 2) & (columns["letter_distance"] > 0)
    is_real_word &= is_only_suspect | (columns["edited"] > 0.5)
    # The counts are of posts, where "cause" mostly means "because". In edited prose an everyday word means itself.
    doubt = _EDITED_DOUBT * columns["edited"] * (1 + 0.5 * (columns["tier"] <= 20))
    for_word = np.minimum(gain - doubt, columns["lift"]) + _BOUND_SLACK
    # A digit is so common that its counts are sure, and either neighbour may rule a word out: "table 4".
    for_number = np.minimum(gain, np.minimum(columns["left_gain"], columns["right_gain"]) + 0.5)
    bound = np.where(_has_inner_capitals(columns) & (columns["length"] > 1), gain + _BOUND_SLACK, 0)
    bound = np.where(columns["digits"] == columns["length"], for_number, np.where(is_real_word, for_word, bound))
    # Nobody writes "laughing out loud" in full, so a phrase's counts say little.
    return np.exp(np.minimum(0, bound * (columns["spaces"] == 0)))


def _has_inner_capitals(columns: Columns) -> np.ndarray:
    """Capitals in the middle of a sentence, in a post that is not shouted."""
    case = columns["case"]
    return np.where(case == UPPER, columns["upper_share"] <= _SHOUTING, case != LOWER) & (columns["opens"] == 0)
