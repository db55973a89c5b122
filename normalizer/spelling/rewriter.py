"""The rewriter: a model of what each letter of a word becomes, given the letters around it.

It is a multinomial logistic regression over hashed letter n-grams. Unlike the noisy channel, it needs no list of
standard words, so it can restore the accents or the ending of a word that no list has.
"""

from collections import Counter, defaultdict
from collections.abc import Mapping
from difflib import SequenceMatcher
from typing import Any, NamedTuple

import numpy as np

from normalizer.spelling.forms import MAX_LENGTH, WRITTEN, Forms, common_prefix, form, forms_of
from state.archive import Arrays
from state.jit.kernel import Real, kernel, step
from state.text.keys import KEY_SEED, extend_key, mix

REWRITES = 4  # Proposed for each word.
UNREACHABLE = -16.0  # The log odds of a form that no actions give.
_ACTIONS, _MAX_OUTPUT = 16, 5  # For each letter. Action 0 keeps it.
_LETTERS = 0x250
_ROWS = 1 << 17
# How many letters each n-gram takes in before and after the one that is rewritten.
_NGRAMS = np.array([(before, after) for before in range(5) for after in range(5) if before + after <= 5])
_PASSES, _RATE, _DECAY = 4, 0.25, 0.003
_WEIGHT_STEP = 1 / 8  # Weights are stored as multiples of this.
_LEAST_PROPOSED = -6.0
_REPEAT = 1  # In an output, this code point stands for all of the word before the letter: apa2 is apa-apa.


class Rewriter(NamedTuple):
    outputs: np.ndarray  # (letters, actions, 1 + _MAX_OUTPUT): how many letters each action writes, or -1, then those.
    weights: np.ndarray  # (rows, actions)

    @classmethod
    def fit(cls, pairs: Mapping[tuple[str, str], float]) -> Rewriter:
        """From words and their forms, each with a weight. A word that is kept is its own form."""
        aligned = {pair: outputs for pair in pairs if (outputs := _aligned(*pair))}
        seen: defaultdict[str, Counter[str]] = defaultdict(Counter)
        for (word, meant), outputs in aligned.items():
            for letter, output in zip(word, outputs, strict=True) if word != meant else ():
                seen[letter][output] += output != letter
        table, actions = np.full((_LETTERS, _ACTIONS, 1 + _MAX_OUTPUT), -1, np.int32), {}
        for letter in map(chr, range(_LETTERS)):
            usual = [output for output, count in seen[letter].most_common(_ACTIONS - 1) if count > 1]
            for action, output in enumerate([letter, *usual]):
                table[ord(letter), action, : 1 + len(output)] = [len(output), *map(ord, output)]
                actions[letter, output] = action
        right = [
            actions.get(change, -1)
            for (word, _), outputs in aligned.items()
            for change in zip(word, outputs, strict=True)
        ]
        words, amounts = forms_of([word for word, _ in aligned], {}), np.array([pairs[pair] for pair in aligned], "f4")
        random, starts = np.random.default_rng(0), np.cumsum([0, *(len(word) for word, _ in aligned)])
        order = np.concatenate([random.permutation(len(aligned)) for _ in range(_PASSES)])
        weights = _descend(table, words, np.array(right, np.int64), starts, amounts, order)
        return cls(table, np.clip(np.rint(weights / _WEIGHT_STEP), -127, 127).astype(np.int8))

    def to_arrays(self) -> Arrays:
        return {"outputs": self.outputs, "weights": np.ascontiguousarray(self.weights.T)}

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> Rewriter:
        return cls(arrays["outputs"], np.ascontiguousarray(arrays["weights"].T))


def _aligned(word: str, meant: str) -> list[str] | None:
    """What each letter becomes. Added letters go with the one before. None if the two are no spellings of one word."""
    if len(word) > MAX_LENGTH or max(word + meant) >= chr(_LETTERS):
        return None
    outputs, (stem, hyphen, rest) = list(word), meant.partition("-")
    if hyphen and len(stem) > 1 and rest.startswith(stem) and word.startswith(stem) and "-" not in word:
        meant = f"{stem}-{chr(_REPEAT)}{rest.removeprefix(stem)}"
    if len(word) == len(meant) and 2 * sum(map(str.__ne__, word, meant, strict=False)) <= len(word):
        return list(meant)
    matcher, prefix = SequenceMatcher(None, word, meant, autojunk=False), ""
    for change, start, end, first, last in matcher.get_opcodes():
        written = meant[first:last]
        if change == "insert" and not start:
            prefix = written
        elif change == "insert":
            outputs[start - 1] += written
        elif change != "equal":
            outputs[start:end] = [*(written[at : at + 1] for at in range(end - start - 1)), written[end - start - 1 :]]
    outputs[0] = prefix + outputs[0]
    return outputs if matcher.ratio() >= 0.5 and max(map(len, outputs)) <= _MAX_OUTPUT else None


@step
def _ngram_row(letters: np.ndarray, at: int, ngram: int) -> int:
    key = extend_key(KEY_SEED, ngram)
    for i in range(at - _NGRAMS[ngram, 0], at + _NGRAMS[ngram, 1] + 1):
        key = extend_key(key, np.int64(letters[i]) if 0 <= i < len(letters) else 0)
    return mix(key) & _ROWS - 1


@step
def _score_actions(
    outputs: np.ndarray, weights: np.ndarray, letters: np.ndarray, at: int, scale: Real, scores: np.ndarray
) -> None:
    """Fill in the log odds of each action on one letter, against keeping it."""
    for action in range(_ACTIONS):
        scores[action] = 0
    for ngram in range(len(_NGRAMS)):
        row = weights[_ngram_row(letters, at, ngram)]
        for action in range(_ACTIONS):
            scores[action] += scale * row[action]
    for action in range(1, _ACTIONS):
        is_possible = letters[at] < _LETTERS and outputs[letters[at], action, 0] >= 0
        scores[action] = scores[action] - 3 if is_possible else -np.inf


@step
def _write(outputs: np.ndarray, letters: np.ndarray, at: int, action: int, written: np.ndarray, size: Any) -> int:
    """Add what an action makes of one letter to the first `size` of `written`. Returns the new size."""
    output = outputs[min(letters[at], _LETTERS - 1), action]
    for i in range(1, 1 + output[0]):
        for repeated in range(at if output[i] == _REPEAT else 1):
            if size < len(written):
                written[size] = letters[repeated] if output[i] == _REPEAT else output[i] if action else letters[at]
                size += 1
    return size


@kernel
def _descend(
    outputs: np.ndarray, words: Forms, right: np.ndarray, starts: np.ndarray, amounts: np.ndarray, order: np.ndarray
) -> np.ndarray:
    """By AdaGrad, with weight decay. Letter i of word w takes action `right[starts[w] + i]`, unless that is -1."""
    weights, squares = np.zeros((_ROWS, _ACTIONS), np.float32), np.ones((_ROWS, _ACTIONS), np.float32)
    errors = np.empty(_ACTIONS, np.float32)
    for word in order:
        letters = form(words, word, WRITTEN)
        for at in range(len(letters)):
            if right[starts[word] + at] < 0:
                continue
            _score_actions(outputs, weights, letters, at, np.float32(1), errors)
            total = np.float32(0)
            for action in range(_ACTIONS):
                errors[action] = np.exp(min(errors[action], np.float32(30)))
                total += errors[action]
            if errors[right[starts[word] + at]] > 0.999 * total:
                continue
            for action in range(_ACTIONS):
                errors[action] = amounts[word] * (errors[action] / total - (action == right[starts[word] + at]))
            errors[0] = 0
            for ngram in range(len(_NGRAMS)):
                row = _ngram_row(letters, at, ngram)
                for action in range(_ACTIONS):
                    gradient = errors[action] + np.float32(_DECAY) * weights[row, action] * (errors[action] != 0)
                    squares[row, action] += gradient * gradient
                    weights[row, action] -= np.float32(_RATE) * gradient / np.sqrt(squares[row, action])
    return weights


@kernel
def action_scores(rewriter: Rewriter, words: Forms) -> np.ndarray:
    """For each of `words.points` that is a written letter, the log odds of each action."""
    scores = np.empty((len(words.points), _ACTIONS), np.float32)
    for word in range(len(words.bounds)):
        letters, start = form(words, word, WRITTEN), words.bounds[word, WRITTEN]
        for at in range(len(letters)):
            _score_actions(
                rewriter.outputs, rewriter.weights, letters, at, np.float32(_WEIGHT_STEP), scores[start + at]
            )
    return scores


@kernel
def best_rewrites(rewriter: Rewriter, words: Forms, scores: np.ndarray) -> np.ndarray:
    """(words, REWRITES, 1 + MAX_LENGTH): the length, or 0, and the letters of each word's likeliest other spellings."""
    rewrites = np.zeros((len(words.bounds), REWRITES, 1 + MAX_LENGTH), np.uint32)
    paths, odds = np.empty((REWRITES + 1, MAX_LENGTH), np.int64), np.empty(REWRITES + 1, np.float32)
    for word in range(len(rewrites)):
        letters, own = form(words, word, WRITTEN), scores[words.bounds[word, WRITTEN] :]
        odds[0] = 0
        for at in range(len(letters)):
            paths[0, at] = own[at].argmax()
            odds[0] += own[at, paths[0, at]]
        # Letters are independent, so the next best path differs in one letter from a path already found.
        found = 1
        while found <= REWRITES:
            odds[found], source, place, taken = _LEAST_PROPOSED, -1, 0, 0
            for path in range(found):
                for at in range(len(letters)):
                    for action in range(_ACTIONS):
                        total = odds[path] - own[at, paths[path, at]] + own[at, action]
                        if odds[found] < total < odds[found - 1] - 1e-3:
                            odds[found], source, place, taken = total, path, at, action
            if source < 0:
                break
            for at in range(len(letters)):
                paths[found, at] = taken if at == place else paths[source, at]
            found += 1
        count = 0
        for path in range(found):
            if count < REWRITES and paths[path, : len(letters)].any():
                spelled, size = rewrites[word, count], 1
                for at in range(len(letters)):
                    size = _write(rewriter.outputs, letters, at, paths[path, at], spelled, size)
                spelled[0] = size - 1
                count += 1
    return rewrites


@kernel
def rewrite_odds(rewriter: Rewriter, words: Forms, scores: np.ndarray, word_of: np.ndarray, forms: Forms) -> np.ndarray:
    """For each form: the log odds of the best actions that give it, against keeping its word."""
    odds, best = np.empty(len(word_of), np.float32), np.empty((MAX_LENGTH + 1, MAX_LENGTH + 1), np.float32)
    output = np.empty(MAX_LENGTH, np.uint32)
    for row in range(len(odds)):
        letters, meant = form(words, word_of[row], WRITTEN), form(forms, row, WRITTEN)
        best[: len(letters) + 1, : len(meant) + 1] = -np.inf
        best[0, 0] = 0
        for at in range(len(letters)):
            own = scores[words.bounds[word_of[row], WRITTEN] + at]
            for action in range(_ACTIONS):
                size = _write(rewriter.outputs, letters, at, action, output, np.int64(0))
                for done in range(len(meant) + 1 - size if own[action] > -np.inf else 0):
                    if best[at, done] > -np.inf and common_prefix(output[:size], meant[done:]) == size:
                        best[at + 1, done + size] = max(best[at + 1, done + size], best[at, done] + own[action])
        odds[row] = max(best[len(letters), len(meant)], UNREACHABLE)
    return odds
