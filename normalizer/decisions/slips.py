"""Finds the listed terms that a spelling may be a slip for, and how unlikely each slip is.

Names are spelled by ear, so terms are looked up by their sounds, with Garbe's symmetric deletions, and by their
consonants alone. A weighted Damerau-Levenshtein distance then prices each candidate, in nats.
"""

from itertools import product

import numpy as np

from normalizer.decisions.letters import Letters, letters_at
from state.jit.kernel import kernel, step
from state.jit.simd import prefetch_item
from state.text.keys import KEY_SEED, extend_key, mix

MAX_LETTERS = 40  # Longer terms and spellings are never found.
_KEYS_PER_WORD = 2 * MAX_LETTERS + 2
_MIN_SKELETON, _MIN_LOOSE_SKELETON = 3, 6
_VOWELS = "aeiouy"
_KEYBOARD = ("qwertyuiop", "asdfghjkl", "zxcvbnm")
_OTHER = 127  # Stands for every letter beyond ASCII in the tables.

_SWAP, _VOWEL_SWAP, _DOUBLING, _STRETCHING, _DIGRAPH = 5.0, 3.5, 2.0, 0.5, 3.0
_NEARBY_KEY, _FAR_KEY, _NEVER = 6.0, 9.0, 99.0
_FIRST_LETTER, _LAST_VOWEL, _SUFFIX = 3.0, 4.0, 2.0  # Added to a slip in these places.
ONE_SLIP, _BY_EAR, _BY_ACCIDENT = 7.5, 0.5, 2.5  # The cost past one slip is counted at one of these rates.
_LONG_WORD = 12  # Letters.


def _costs() -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Of writing one letter for another, of leaving one out, and of adding one."""
    change, drop, add = np.full((128, 128), _FAR_KEY), np.full(128, 6.0), np.full(128, 7.5)
    places = {
        ord(key): (row, column + row / 3) for row, keys in enumerate(_KEYBOARD) for column, key in enumerate(keys)
    }
    for (a, here), (b, there) in product(places.items(), repeat=2):
        if abs(here[0] - there[0]) <= 1 and abs(here[1] - there[1]) <= 1.1:
            change[a, b] = _NEARBY_KEY
    digits = slice(ord("0"), ord("9") + 1)
    change[digits], change[:, digits], drop[digits], add[digits] = _NEVER, _NEVER, _NEVER, _NEVER
    for cost, groups in (
        (5.5, ("mn", "dt", "bp", "fv", "vw", "gj", "jy", "xs", "0o", "9o", "1i", "1l", "3e", "4a", "5s")),
        (4.0, (_VOWELS, "ckq", "csz", "xz")),
        (3.0, ("iy",)),
    ):
        for a, b in (pair for group in groups for pair in product(group.encode(), repeat=2)):
            change[a, b] = cost
    for letter in f"{_VOWELS}h".encode():
        drop[letter], add[letter] = 4.0, 4.5
    return change.astype(np.float32), drop.astype(np.float32), add.astype(np.float32)


_CHANGE, _DROP, _ADD = _costs()
_IS_VOWEL = np.isin(np.arange(128), list(_VOWELS.encode()))
_SOUND = np.arange(128, dtype=np.uint32)
_SOUND[list(b"cqzyv")] = list(b"kksif")


class SlipIndex:
    def __init__(self, terms: Letters) -> None:
        self._index = (terms, *_build(terms))

    def near(self, spellings: Letters, limits: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """A row for each term within a spelling's limit of cost: the spelling's number, the term's, and the cost."""
        found = _near(*self._index, spellings, limits.astype(np.float64))
        return found[:, 0].astype(np.int64), found[:, 1].astype(np.int64), found[:, 2].copy()


@step
def _symbol(point: int) -> int:
    return min(point, _OTHER)


@step
def _is_a_or_o(point: int) -> bool:
    return point == ord("a") or point == ord("o")


@step
def _is_weak(point: int) -> bool:
    return _IS_VOWEL[_symbol(point)] or point == ord("h")


@step
def _sound_alike(first: int, second: int, single: int) -> bool:
    """Whether two letters can have the sound of one: ph and f, ie and y, ks and x."""
    if single == ord("f"):
        return first == ord("p") and second == ord("h")
    if single == ord("y"):
        return second == ord("e") and (first == ord("i") or first == ord("e"))
    return single == ord("x") and second == ord("s") and (first == ord("k") or first == ord("c"))


@step
def _add_keys(sounds: np.ndarray, size: int, seed: int, is_loose: bool, keys: np.ndarray, count: int) -> int:
    for left_out in range(-1, size if is_loose else 0):
        key = seed
        for i in range(size):
            key = key if i == left_out else extend_key(key, sounds[i])
        keys[count] = mix(key)
        count += 1
    return count


@step
def _keys(word: np.ndarray, sounds: np.ndarray, keys: np.ndarray) -> tuple[int, int]:
    """Fills `keys`. Returns how many there are, and the key of the consonants. `sounds` is room to work in."""
    size = 0
    for i in range(min(len(word), MAX_LETTERS)):
        if word[i] == ord("h") and i and word[i - 1] == ord("p"):
            sounds[size - 1] = ord("f")
            continue
        sound = _SOUND[word[i]] if word[i] < 128 else word[i]
        if size == 0 or sounds[size - 1] != sound:
            sounds[size] = sound
            size += 1
    count, consonants = _add_keys(sounds, size, KEY_SEED, size > 2, keys, 0), min(size, 1)
    for i in range(1, size):
        if not _is_weak(sounds[i]) and sounds[i] != sounds[consonants - 1]:
            sounds[consonants] = sounds[i]
            consonants += 1
    in_all = _add_keys(sounds, consonants, ~KEY_SEED, consonants >= _MIN_LOOSE_SKELETON, keys, count)
    return (count if consonants < _MIN_SKELETON else in_all), keys[count]


@kernel
def _build(terms: Letters) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Where each hash bucket starts; rows of a term with the upper half of its key; and each term's consonants."""
    sounds, keys = np.empty(MAX_LETTERS, np.uint32), np.empty(_KEYS_PER_WORD, np.int64)
    buckets = 64
    while buckets < len(terms.points):
        buckets *= 2
    starts, rows = np.zeros(buckets + 2, np.int32), np.empty((0, 2), np.int32)
    skeletons = np.empty(len(terms.starts), np.int64)
    for is_placing in (False, True):
        for term in range(len(terms.starts)):
            count, skeletons[term] = _keys(letters_at(terms, term), sounds, keys)
            for key in keys[:count]:
                slot = (key & (buckets - 1)) + 2 - is_placing
                if is_placing:
                    rows[starts[slot], 0], rows[starts[slot], 1] = term, key >> 32
                starts[slot] += 1
        if not is_placing:
            for slot in range(1, len(starts)):
                starts[slot] += starts[slot - 1]
            rows = np.empty((starts[-1], 2), np.int32)
    return starts, rows, skeletons


@step
def _gap(word: np.ndarray, at: int, costs: np.ndarray) -> float:
    """The cost of adding or dropping the letter at `at`."""
    letter = word[at]
    cost = costs[_symbol(letter)]
    if cost < _NEVER and at and word[at - 1] == letter:
        return _STRETCHING if at > 1 and word[at - 2] == letter else _DOUBLING
    if (letter == ord("c") and at + 1 < len(word) and word[at + 1] in (ord("k"), ord("h"))) or (
        letter == ord("k") and at and word[at - 1] == ord("c")
    ):
        return _DOUBLING + 1
    return cost + _FIRST_LETTER * (at == 0)


@step
def slip_cost(written: np.ndarray, meant: np.ndarray, table: np.ndarray, limit: float) -> float:
    """Infinity once the cost is sure to pass `limit`."""
    additions = table[-1]
    table[0, 0] = 0
    for j in range(len(written)):
        cost = _gap(written, j, _ADD)
        if j and cost > _NEARBY_KEY and cost < _NEVER:  # A finger that strikes two keys at once.
            beside = _CHANGE[_symbol(written[j]), _symbol(written[min(j + 1, len(written) - 1)])]
            cost = (
                _NEARBY_KEY if _NEARBY_KEY in (beside, _CHANGE[_symbol(written[j]), _symbol(written[j - 1])]) else cost
            )
        # A letter added at the end more often makes a word of its own.
        additions[j] = cost + _SUFFIX * (j == len(written) - 1 and cost > _DOUBLING + 1 and written[j] != ord("e"))
        table[0, j + 1] = table[0, j] + additions[j]
    least_above = 0.0
    for i in range(len(meant)):
        drop = _gap(meant, i, _DROP)
        least = table[i + 1, 0] = table[i, 0] + drop
        for j in range(len(written)):
            change = 0.0
            if meant[i] != written[j]:
                change = _CHANGE[_symbol(meant[i]), _symbol(written[j])]
                change += _FIRST_LETTER * (i == 0 and change >= _NEARBY_KEY)
                # Another last vowel makes another name: Giuliana is not Giuliani.
                change += _LAST_VOWEL * (i == len(meant) - 1 and _is_a_or_o(meant[i]) + _is_a_or_o(written[j]) > 0)
            best = min(table[i, j] + change, table[i, j + 1] + drop, table[i + 1, j] + additions[j])
            if i and j and meant[i] == written[j - 1] and meant[i - 1] == written[j]:
                is_silent = _is_weak(meant[i]) and _is_weak(written[j])
                best = min(best, table[i - 1, j - 1] + (_VOWEL_SWAP if is_silent else _SWAP))
            if j and _sound_alike(written[j - 1], written[j], meant[i]):
                best = min(best, table[i, j - 1] + _DIGRAPH)
            if i and _sound_alike(meant[i - 1], meant[i], written[j]):
                best = min(best, table[i - 1, j] + _DIGRAPH)
            table[i + 1, j + 1] = best
            least = min(least, best)
        if min(least, least_above + _DIGRAPH) > limit:
            return np.inf
        least_above = least
    return table[len(meant), len(written)]


@kernel
def _near(
    terms: Letters,
    starts: np.ndarray,
    rows: np.ndarray,
    skeletons: np.ndarray,
    spellings: Letters,
    limits: np.ndarray,
) -> np.ndarray:
    sounds, keys = np.empty(MAX_LETTERS, np.uint32), np.empty(_KEYS_PER_WORD, np.int64)
    table, tried = np.empty((MAX_LETTERS + 2, MAX_LETTERS + 1), np.float32), np.full(len(terms.starts), -1, np.int32)
    found, size = np.empty((len(limits) + 16, 3)), 0
    for word in range(len(limits)):
        written = letters_at(spellings, word)
        if len(written) > MAX_LETTERS or limits[word] < 0:
            continue
        count, skeleton = _keys(written, sounds, keys)
        for key in keys[:count]:
            prefetch_item(starts, key & (len(starts) - 3))
        for key in keys[: count if limits[word] else 1]:
            slot = key & (len(starts) - 3)
            for row in range(starts[slot], starts[slot + 1]):
                term = rows[row, 0]
                if (
                    rows[row, 1] != key >> 32
                    or tried[term] == word
                    or terms.ends[term] - terms.starts[term] > MAX_LETTERS
                ):
                    continue
                tried[term] = word
                # Whoever spells by ear gets several vowels wrong at once. Two typos in one word are rare, and are
                # more often a pun or another name.
                meant = letters_at(terms, term)
                rate = _BY_EAR if skeleton == skeletons[term] else 1.0 if len(meant) >= _LONG_WORD else _BY_ACCIDENT
                limit = limits[word] if limits[word] <= ONE_SLIP else ONE_SLIP + (limits[word] - ONE_SLIP) / rate
                cost = slip_cost(written, meant, table, limit)
                cost = cost if cost <= ONE_SLIP else ONE_SLIP + (cost - ONE_SLIP) * rate
                if cost <= limits[word]:
                    if size == len(found):
                        found = np.concatenate((found, found))
                    found[size, 0], found[size, 1], found[size, 2] = word, term, cost
                    size += 1
    return found[:size]
