"""The noisy channel: how unlikely it is that someone who means one word writes another.

Each edit's cost is learned from labelled pairs by Viterbi training, and depends on the letters beside it.
"""

from collections.abc import Sequence
from itertools import permutations

import numpy as np

from normalizer.language import Language
from normalizer.spelling.forms import MAX_LENGTH, WRITTEN, Forms, form, forms_of, unaccented
from state.jit.kernel import kernel, step

# Costs have the shape (edit, place, symbol, symbol). A letter may be dropped after a meant or a written letter.
_CHANGE, _DROP_AFTER_MEANT, _DROP_AFTER_WRITTEN, _ADD = range(4)
_FIRST, _MIDDLE, _LAST = range(3)
_SYMBOLS = 64
_SWAP_COST = 5.0
_ROUNDS = 3
_NEAR_SLIP, _FAR_SLIP, _LOST_ACCENT, _WRONG_ACCENT = 0.004, 0.0003, 0.3, 0.01


@step
def _symbol(point: int) -> int:
    """ASCII letters, digits, the space and the apostrophe have their own symbols. The rest share."""
    if ord("a") <= point <= ord("z"):
        return point - ord("a") + 1
    if ord("0") <= point <= ord("9"):
        return point - ord("0") + 27
    return 37 if point == ord(" ") else 38 if point == ord("'") else 39 + point % 25


@step
def _before(points: np.ndarray, at: int) -> int:
    return _symbol(points[at - 1]) if at else 0


@step
def _place(at: int, length: int) -> int:
    return _FIRST if at == 0 else _LAST if at == length - 1 else _MIDDLE


@step
def channel_cost(costs: np.ndarray, written: np.ndarray, meant: np.ndarray, table: np.ndarray) -> float:
    """In nats. Leaves in `table[i, j]` the cost of writing `written[:j]` for `meant[:i]`."""
    prepare(costs, written, table)
    return prepared_cost(costs, written, meant, table, np.inf)


@step
def prepare(costs: np.ndarray, written: np.ndarray, table: np.ndarray) -> None:
    """The table's last row gets the written symbols, and the row before it the costs of adding them."""
    symbols, additions = table[-1].view(np.int32), table[-2]
    table[0, 0] = symbols[0] = 0
    for j in range(len(written)):
        symbols[j + 1] = _symbol(written[j])
        repeats = j > 1 and written[j] == written[j - 1] == written[j - 2]
        additions[j] = 0.3 if repeats else costs[_ADD, _place(j, len(written)), symbols[j], symbols[j + 1]]
        table[0, j + 1] = table[0, j] + additions[j]


@step
def prepared_cost(costs: np.ndarray, written: np.ndarray, meant: np.ndarray, table: np.ndarray, limit: float) -> float:
    """`channel_cost` with a table that `prepare` has filled, or infinity once the cost is sure to pass `limit`."""
    symbols, additions = table[-1].view(np.int32), table[-2]
    least_above = np.float32(0)
    for i in range(len(meant)):
        letter, place = _symbol(meant[i]), _place(i, len(meant))
        changes, drops = costs[_CHANGE, place, letter], costs[_DROP_AFTER_WRITTEN, place]
        drop = costs[_DROP_AFTER_MEANT, place, _before(meant, i), letter]
        above, row = table[i], table[i + 1]
        least = best = row[0] = above[0] + drop
        point, point_before, matches = meant[i], meant[i - 1] if i else 0, False
        for j in range(len(written)):
            # A product and `&`, since branches on letters cannot be predicted.
            is_swap, matches = matches & (point_before == written[j]), point == written[j]
            symbol = np.uint32(symbols[j + 1])
            changed = above[j] + changes[symbol] * np.float32(not matches)
            other = min(changed, above[j + 1] + min(drop, drops[symbol, letter]))
            if is_swap:
                other = min(other, table[i - 1, j - 1] + np.float32(_SWAP_COST))
            best = row[j + 1] = min(other, best + additions[j])
            least = min(least, best)
        # A swap skips this row, and costs at least this much more than the row before it.
        if min(least, least_above + _SWAP_COST) > limit:
            return np.inf
        least_above = least
    return table[len(meant), len(written)]


@step
def table_shape() -> tuple[int, int]:
    return MAX_LENGTH + 3, MAX_LENGTH + 1


@kernel
def _count_edits(costs: np.ndarray, variants: Forms, standards: Forms) -> tuple[np.ndarray, np.ndarray]:
    """The edits of each pair's cheapest alignment, and the chances that there were to make them."""
    edits, chances = np.zeros(costs.shape), np.zeros(costs.shape)
    table = np.empty(table_shape(), np.float32)
    for pair in range(len(variants.bounds)):
        written, meant = form(variants, pair, WRITTEN), form(standards, pair, WRITTEN)
        channel_cost(costs, written, meant, table)
        i, j = len(meant), len(written)
        while i or j:
            if j and abs(table[i, j - 1] + table[-2, j - 1] - table[i, j]) < 1e-4:
                j -= 1
                edits[_ADD, _place(j, len(written)), _before(written, j), _symbol(written[j])] += table[-2, j] > 0.31
                continue
            i -= 1
            letter, place = _symbol(meant[i]), _place(i, len(meant))
            drop = costs[_DROP_AFTER_MEANT, place, _before(meant, i), letter]
            if j:
                drop = min(drop, costs[_DROP_AFTER_WRITTEN, place, _before(written, j), letter])
            dropped = j == 0 or abs(table[i, j] + drop - table[i + 1, j]) < 1e-4
            if not dropped:
                j -= 1
                if i and j and abs(table[i - 1, j - 1] + _SWAP_COST - table[i + 1, j + 1]) < 1e-4:
                    i, j = i - 1, j - 1
                    continue
                edits[_CHANGE, place, letter, _symbol(written[j])] += meant[i] != written[j]
            for symbol in range(_SYMBOLS):
                chances[_CHANGE, place, letter, symbol] += 1
            for edit, before in ((_DROP_AFTER_MEANT, _before(meant, i)), (_DROP_AFTER_WRITTEN, _before(written, j))):
                edits[edit, place, before, letter] += dropped
                chances[edit, place, before, letter] += 1
        for j in range(len(written)):
            for symbol in range(_SYMBOLS):
                chances[_ADD, _place(j, len(written)), _before(written, j), symbol] += 1
    return edits, chances


def learn_costs(pairs: Sequence[tuple[str, str]], language: Language) -> np.ndarray:
    """From (variant, standard) pairs. With none, the costs are those of `_prior` and `_slips`."""
    variants, standards = (forms_of([pair[side] for pair in pairs], {}) for side in (0, 1))
    prior, slips = _prior(), _slips(language)
    costs = -np.log(prior).astype(np.float32)
    for _ in range(_ROUNDS):
        edits, chances = _count_edits(costs, variants, standards)
        # Each estimate leans on a coarser one: the edit after any letter, then anywhere in the word.
        rates = prior.copy()
        drops = slice(_DROP_AFTER_MEANT, _DROP_AFTER_WRITTEN + 1)
        rates[drops] = _smoothed(edits[drops], chances[drops], rates[drops], (1, 2), 20)
        rates = _smoothed(edits, chances, rates, (1,), 20)
        rates = _smoothed(edits, chances, rates, (), 20)
        costs = np.maximum(-np.log(rates + slips), 0.5).astype(np.float32)
    return costs


def in_language(costs: np.ndarray, language: Language) -> np.ndarray:
    """Costs that were learned in other languages, with this one's own slips."""
    return np.maximum(-np.log(np.exp(-costs) + _slips(language)), 0.5).astype(np.float32)


def _smoothed(
    edits: np.ndarray, chances: np.ndarray, prior: np.ndarray, pooled: tuple[int, ...], weight: int
) -> np.ndarray:
    return (edits.sum(pooled, keepdims=True) + weight * prior) / (chances.sum(pooled, keepdims=True) + weight)


def _prior() -> np.ndarray:
    rates = np.full((4, 3, _SYMBOLS, _SYMBOLS), 0.004)
    rates[_DROP_AFTER_MEANT] = rates[_DROP_AFTER_WRITTEN] = 0.03
    same = np.arange(_SYMBOLS)
    rates[_ADD, :, same, same] = rates[_DROP_AFTER_MEANT, :, same, same] = 0.1
    return rates


def _slips(language: Language) -> np.ndarray:
    """The rates at which a finger hits another key, or two, or leaves an accent off. Labels hold too few of each."""
    symbol, rates = _symbol.py_func, np.zeros((4, 3, _SYMBOLS, _SYMBOLS))  # type: ignore[attr-defined]
    places = {key: (row, at + 0.4 * row) for row, keys in enumerate(language.keyboard) for at, key in enumerate(keys)}
    for (meant, here), (written, there) in permutations(places.items(), 2):
        is_adjacent = max(abs(here[0] - there[0]), abs(here[1] - there[1])) <= 1
        rates[[_CHANGE, _ADD], :, symbol(ord(meant)), symbol(ord(written))] = _NEAR_SLIP if is_adjacent else _FAR_SLIP
    for meant, written in permutations({*language.letters, *unaccented(language.letters)}, 2):
        if unaccented(meant) == unaccented(written):
            rate = _LOST_ACCENT if written.isascii() else _WRONG_ACCENT
            rates[_CHANGE, :, symbol(ord(meant)), symbol(ord(written))] = rate
    return rates


def misspell(word: str, rates: np.ndarray, random: np.random.Generator) -> str:
    """One random way to write a word of ASCII letters. `rates` is exp(-costs)."""
    letters = [ord(letter) - ord("a") + 1 for letter in word]
    written: list[int] = []
    for i, letter in enumerate(letters):
        place = _FIRST if i == 0 else _LAST if i == len(letters) - 1 else _MIDDLE
        if random.random() >= rates[_DROP_AFTER_MEANT, place, letters[i - 1] if i else 0, letter]:
            written.append(_drawn(rates[_CHANGE, place, letter], random) or letter)
        if written and (added := _drawn(rates[_ADD, max(place, _MIDDLE), written[-1]], random)):
            written += [added] * (random.geometric(0.4) if added == written[-1] else 1)
    if written == letters:
        swapped = int(random.integers(1, len(written) - 1))
        written[swapped : swapped + 2] = written[swapped + 1], written[swapped]
    return "".join(chr(ord("a") + symbol - 1) for symbol in written)


def _drawn(rates: np.ndarray, random: np.random.Generator) -> int:
    """A letter's symbol, or 0 for none."""
    return (int(np.searchsorted(rates[1:27].cumsum(), random.random())) + 1) % 27
