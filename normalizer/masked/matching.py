"""The words that a disguise could hide, by an edit distance in which masks and look-alikes are cheap."""

from string import ascii_lowercase, digits
from typing import NamedTuple

import numpy as np

from normalizer.masked.suspects import MAX_LENGTH
from normalizer.spelling.disguises import LOOK_ALIKES
from normalizer.word_files import read_words
from normalizer.word_list import DICTIONARY
from normalizer.words.dictionary import Dictionary
from normalizer.words.spelling_index import insert_ranked
from state.jit.kernel import kernel, step
from state.text.characters import Characters

MATCHES = 4
_SEPARATORS = " .-_/'"
_STAR = ord("*")
# Costs are rough, in nats. They only find the candidates, which a fitted forest then judges.
_LIMIT, _ORDINARY_LIMIT, _SWAP, _SENSITIVE_BONUS = 9.0, 6.0, 4.0, 5.0
_MIN_POPULARITY = 2.3


def _edit_costs() -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Of writing one character for another, of adding one, and of dropping one."""
    changes, additions, drops = np.full((128, 128), 99.0), np.full(128, 4.0), np.full(128, 4.5)
    sounds = ["aeiouy", "ckq", "gq", "sz", "uv", "il", "sc"]
    for written, meant, cost in (
        (ascii_lowercase, ascii_lowercase, 6.0),
        (digits + "+|-_.", ascii_lowercase, 4.5),
        *((group, group, 4.0) for group in sounds),
        ("x", ascii_lowercase, 4.0),
        ("#%@!$&^?", ascii_lowercase, 2.5),
        ("*", ascii_lowercase, 0.3),
        *((shown, letters, 0.7) for shown, letters in (LOOK_ALIKES | {"6": "gb", "2": "z", "#": "h"}).items()),
    ):
        if written.isascii():
            changes[np.ix_(_points(written), _points(meant))] = cost
    np.fill_diagonal(changes, 0)
    additions[_points(ascii_lowercase + digits + "*")], additions[_points(_SEPARATORS)] = 5.5, 0.5
    drops[_points("aeiou")] = 3.5
    return changes.astype(np.float32), additions.astype(np.float32), drops.astype(np.float32)


def _points(text: str) -> list[int]:
    return list(map(ord, text))


def sensitive_words(dictionary: Dictionary) -> list[str]:
    """The words of the language's lists, and those of their inflections that are in use."""
    stems = {word for path in dictionary.language.folder.glob("*.txt") for word in read_words(path)}
    inflected = {stem + ending for stem in stems for ending in ("s", "es" if stem[-1] in "sxh" else "s")}
    inflected |= {stem.removesuffix("e") + ending for stem in stems for ending in ("ed", "ing") if len(stem) > 3}
    inflected |= {stem[:-1] + "ies" for stem in stems if stem.endswith("y")}
    others = sorted(inflected - stems)
    ids = dictionary.find(others)
    is_used = (dictionary.facts["count"][ids] > 0) | (dictionary.facts["general"][ids] >= 2)
    return sorted(stems) + [word for word, used in zip(others, is_used.tolist(), strict=True) if used]


class Targets(NamedTuple):
    """The words that may be restored. The first `sensitive` of them are those that people have cause to hide."""

    points: np.ndarray
    offsets: np.ndarray
    letter_sets: np.ndarray
    priors: np.ndarray
    sensitive: int
    changes: np.ndarray
    additions: np.ndarray
    drops: np.ndarray


class Matcher:
    def __init__(self, dictionary: Dictionary) -> None:
        sensitive, facts = sensitive_words(dictionary) if dictionary.has_word_list else [], dictionary.facts
        is_word = dictionary.is_standard & (dictionary.popularity >= _MIN_POPULARITY)
        if dictionary.has_word_list:
            is_word &= (facts["tier"] <= DICTIONARY) | (dictionary.popularity >= _MIN_POPULARITY + 1)
        is_word[dictionary.find(sensitive)] = False
        ordinary = [
            word for word in dictionary.words[is_word[:-1]] if len(word) > 2 and word.isascii() and word.isalpha()
        ]
        self.words = np.array(sensitive + ordinary, object)
        self.ids, letters = dictionary.find(self.words.tolist()), Characters.of(self.words.tolist())
        priors = 1.5 * dictionary.popularity[self.ids] + _SENSITIVE_BONUS * (np.arange(len(self.ids)) < len(sensitive))
        sets = _letter_sets(letters.folded, letters.offsets)
        self.targets = Targets(
            letters.folded, letters.offsets, sets, priors.astype(np.float32), len(sensitive), *_edit_costs()
        )

    def match(self, spellings: list[str], may_be_ordinary: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """(spellings, MATCHES): places in `words`, or -1, and their costs. The spellings are ASCII."""
        written = Characters.of(spellings)
        sets = _letter_sets(written.folded, written.offsets)
        found, scores = _match(written.folded, written.offsets, sets, may_be_ordinary, self.targets)
        return found, np.append(self.targets.priors, 0)[found] - scores


@kernel
def _letter_sets(points: np.ndarray, offsets: np.ndarray) -> np.ndarray:
    sets = np.zeros(len(offsets) - 1, np.int32)
    for word in range(len(sets)):
        for point in points[offsets[word] : offsets[word + 1]]:
            if ord("a") <= point <= ord("z"):
                sets[word] |= 1 << (point - ord("a"))
    return sets


@step
def _cost(written: np.ndarray, meant: np.ndarray, targets: Targets, table: np.ndarray, limit: float) -> float:
    """Infinity once it is sure to pass `limit`. `table[j, i]` is the cost of writing `written[:j]` for `meant[:i]`."""
    table[0, 0], least_before = 0, 0.0
    for i in range(len(meant)):
        table[0, i + 1] = table[0, i] + targets.drops[meant[i]] + 1.5
    for j in range(len(written)):
        shown = written[j]
        addition = targets.additions[shown]
        if j and shown == written[j - 1]:
            addition = min(addition, 0.3 if j > 1 and shown == written[j - 2] and shown != _STAR else 2.0)
        least = table[j + 1, 0] = table[j, 0] + addition + 1
        for i in range(len(meant)):
            # People do not count their asterisks, nor their doubled letters.
            drop = 2.5 if shown == _STAR or (i and meant[i] == meant[i - 1]) else targets.drops[meant[i]]
            best = min(
                table[j, i] + targets.changes[shown, meant[i]], table[j, i + 1] + addition, table[j + 1, i] + drop
            )
            if i and j and shown == meant[i - 1] and written[j - 1] == meant[i]:
                best = min(best, table[j - 1, i - 1] + _SWAP)
            table[j + 1, i + 1], least = best, min(least, best)
        if min(least, least_before + _SWAP) > limit:
            return np.inf
        least_before = least
    return table[len(written), len(meant)]


@kernel
def _match(
    points: np.ndarray, offsets: np.ndarray, sets: np.ndarray, may_be_ordinary: np.ndarray, targets: Targets
) -> tuple[np.ndarray, np.ndarray]:
    found, scores = np.full((len(sets), MATCHES), -1, np.int32), np.full((len(sets), MATCHES), -np.inf, np.float32)
    table = np.empty((MAX_LENGTH + 1, MAX_LENGTH + 3), np.float32)
    for word in range(len(sets)):
        written = points[offsets[word] : offsets[word + 1]]
        for target in range(len(targets.priors) if may_be_ordinary[word] else targets.sensitive):
            # A sensitive word may lack two of the written letters, and any other word none.
            strangers, is_sensitive = sets[word] & ~targets.letter_sets[target], target < targets.sensitive
            for _ in range(2 * is_sensitive):
                strangers &= strangers - 1
            if strangers:
                continue
            meant = targets.points[targets.offsets[target] : targets.offsets[target + 1]]
            if len(meant) <= len(written) + 2 * is_sensitive:
                limit = min(_LIMIT if is_sensitive else _ORDINARY_LIMIT, targets.priors[target] - scores[word, -1])
                cost = _cost(written, meant, targets, table, limit)
                if cost <= limit:
                    insert_ranked(scores[word], found[word], targets.priors[target] - cost, target)
    return found, scores
