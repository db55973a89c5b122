"""The best ways to cut a tag into words, by beam search under a log-linear model of words and their pairs."""

from typing import Any, NamedTuple

import numpy as np

from normalizer.language_model import LanguageModel, pair_count, pair_lift
from normalizer.spelling.letter_model import spelling_cost
from normalizer.word_list import DICTIONARY, UNLISTED, short_hashes
from normalizer.words.dictionary import Dictionary
from normalizer.words.spelling_index import insert_ranked
from state.jit.kernel import kernel, step
from state.text.characters import CAPITAL, DIGIT, LETTER, MARK, Characters
from state.text.keys import KeyIndex, find_key, span_key

BEAM = 10
_MAX_PIECE = 24  # The whole tag is tried as one word, however long.

# A split's features are sums over its pieces. The first eight are those of `Vocabulary.features`.
FEATURES = {
    "known": "Pieces that the stream or the word list has",
    "rarity": "Their rarity, which is 9 less the Zipf value",
    "rarity_squared": "The square of its distance from 5",
    "stream_only": "Those with no frequency in general English",
    "list_only": "Those that the stream lacks",
    "dictionary": "Dictionary words",
    "name": "Listed names",
    "titled": "The share of each one's uses that have a capital",
    "rare": "Words too rare for the word list",
    "rare_zipf": "Their Zipf values",
    "plural": "Known words with an added s",
    "plural_rarity": "Their stems' rarity",
    "unknown": "Pieces that nothing knows",
    "unknown_surprise": "Their cost under the letter model",
    "unknown_length": "Their letters",
    "number": "Numbers",
    "stray_letter": "Single letters other than a and I",
    "two_letters": "Pieces of two letters that are not common words",
    "three_letters": "The same, of three",
    "whole": "Whether the tag is uncut",
    "whole_unknown": "And unknown",
    "whole_in_capitals": "And in capitals",
    "initialism": "And short, and outside the word list",
    "cut_at_capital": "Cuts as in good|Day",
    "cut_after_capitals": "As in NASA|Day",
    "cut_in_camel_case": "As in Pray|forParis",
    "cut_in_capitals": "As in NASA|TVshow",
    "cut_in_title": "As in Good|day",
    "cut_at_digit": "As in top|10",
    "cut_before_small": "As in NASA|day",
    "pair_lift": "The log lift of each pair of neighbours",
    "pair_seen": "Pairs that the stream has",
    "known_across_capital": "Capitals inside known words",
    "small_initial": "Known words such as iPhone",
    "mixed_digits": "Known words such as PS4",
    "name_across_capital": "Capitals inside known words, weighted by the words' frequency",
    "glued": "Words outside the dictionary that the stream more often writes as two",
    "glued_margin": "By how much, in log10",
}
_RECORD = np.dtype([(name, np.float32) for name in FEATURES])
_KNOWN, _RARITY, _AT_CAPITAL, _PAIR_LIFT, _PAIR_SEEN = map(
    list(FEATURES).index, ("known", "rarity", "cut_at_capital", "pair_lift", "pair_seen")
)
_AFTER_CAPITALS, _IN_CAMEL_CASE, _IN_CAPITALS, _IN_TITLE, _AT_DIGIT, _BEFORE_SMALL = range(_AT_CAPITAL + 1, _PAIR_LIFT)
_SHORT_HASH = int(short_hashes(np.array([-1]))[0])  # The bits of a key that the list of rare words keeps.
_UPPER = LETTER + CAPITAL


class Vocabulary(NamedTuple):
    table: np.ndarray
    features: np.ndarray  # (entries, 8)
    rare_table: np.ndarray  # Of the short hashes of words that are too rare for the word list.
    rare_zipf: np.ndarray
    letter_costs: np.ndarray
    model: LanguageModel
    tokens: int

    @classmethod
    def of(cls, dictionary: Dictionary) -> Vocabulary:
        facts = dictionary.facts
        in_stream, is_listed = facts["count"] > 0, np.minimum(facts["tier"], facts["name_tier"]) < UNLISTED
        # A small stream overstates the frequency of a word that it has seen once or twice.
        own = np.where(in_stream, np.minimum(facts["frequency"], 2.5 + facts["count"]), 0)
        general = np.maximum(np.maximum(facts["general"], facts["foreign"] - 2), is_listed)
        rarity = 9 - np.log10(0.7 * 10**own + 0.3 * 10**general)
        is_known = in_stream | (general > 0)
        columns = (
            *(is_known, rarity, (rarity - 5) ** 2, in_stream & (facts["general"] == 0), ~in_stream),
            *(facts["tier"] <= DICTIONARY, facts["name_tier"] < UNLISTED, np.maximum(facts["titled"], 0)),
        )
        word_list = dictionary.language.word_list
        zipf = np.maximum(word_list.rare_frequencies[0] / 10, word_list.rare_frequencies[1] / 10 - 1.5)
        return cls(
            dictionary.index.table,
            (np.stack(columns, axis=1) * is_known[:, None]).astype(np.float32),
            KeyIndex(word_list.rare_hashes.astype(np.int64)).table,
            zipf.astype(np.float32),
            np.minimum(*dictionary.letter_models) if dictionary.has_word_list else dictionary.letter_models[0],
            dictionary.model,
            dictionary.tokens,
        )


class Splits(NamedTuple):
    """Each tag's `BEAM` best splits, best first. Those that it lacks score minus infinity."""

    scores: np.ndarray  # (tags, BEAM)
    cuts: np.ndarray  # (BEAM, characters): whether a word starts at each character, other than a tag's first.
    features: np.ndarray  # (tags, BEAM, FEATURES)


def best_splits(tags: Characters, vocabulary: Vocabulary, weights: np.ndarray) -> Splits:
    return Splits(*_search(tags.folded, tags.classes, tags.offsets, vocabulary, weights))


@step
def _cut_feature(classes: np.ndarray, at: int) -> int:
    """What the capitals and digits say of a cut before `at`, or -1 if they say nothing."""
    before, after = classes[at - 1], classes[at]
    if before == DIGIT or after == DIGIT:
        return _AT_DIGIT
    capitals = small = 0
    for i in range(len(classes)):
        capitals += classes[i] == _UPPER
        small += classes[i] == LETTER
    if capitals == 0 or small == 0:
        return -1
    if after == _UPPER:
        if before != _UPPER:
            return _AT_CAPITAL
        return _AFTER_CAPITALS if at + 1 < len(classes) and classes[at + 1] == LETTER else _IN_CAPITALS
    if before == _UPPER and at > 1 and classes[at - 2] == _UPPER:
        return _BEFORE_SMALL
    return _IN_TITLE if capitals == 1 and classes[0] == _UPPER else _IN_CAMEL_CASE


@step
def _most_uses_apart(piece: np.ndarray, words: Vocabulary) -> int:
    most, size = 0, len(words.model.shares)
    for cut in range(1, len(piece)):
        left = find_key(words.table, span_key(piece, 0, cut))
        right = find_key(words.table, span_key(piece, cut, len(piece))) if 0 <= left < size else -1
        if 0 <= right < size:
            most = max(most, pair_count(words.model.near, left, right))
    return most


@step
def _describe_unlisted(piece: np.ndarray, key: int, words: Vocabulary, row: Any) -> None:
    rare, is_plural = find_key(words.rare_table, key & _SHORT_HASH), len(piece) > 3 and piece[-1] == ord("s")
    stem = find_key(words.table, span_key(piece, 0, len(piece) - 1)) if is_plural else -1
    if words.features[stem, _KNOWN]:
        row.plural, row.plural_rarity = 1, words.features[stem, _RARITY]
    elif rare >= 0:
        row.rare, row.rare_zipf = 1, words.rare_zipf[rare]
    else:
        row.unknown, row.unknown_length, row.unknown_surprise = 1, len(piece), spelling_cost(words.letter_costs, piece)


@step
def _describe(
    text: np.ndarray, classes: np.ndarray, start: int, end: int, words: Vocabulary, values: np.ndarray, row: Any
) -> int:
    """Fill in a piece's features, of which `values` and `row` are two views. Gives its id in the stream, or -1."""
    for feature in range(len(values)):
        values[feature] = 0
    key, length, digits, capitals, inner_capitals = span_key(text, start, end), end - start, 0, 0, 0
    for i in range(start, end):
        digits += classes[i] == DIGIT
        capitals += classes[i] == _UPPER
        inner_capitals += i > start and classes[i] == _UPPER and classes[i - 1] == LETTER
    entry = find_key(words.table, key)
    if digits == length:
        row.number = 1
    elif words.features[entry, _KNOWN]:
        for feature in range(words.features.shape[1]):
            values[feature] = words.features[entry, feature]
        row.known_across_capital, row.name_across_capital = inner_capitals, inner_capitals * max(0, 6.5 - row.rarity)
        row.small_initial = length > 2 and classes[start] == LETTER and classes[start + 1] == _UPPER
        row.mixed_digits = digits > 0
        if length > 3 and not row.dictionary:
            margin = row.rarity + np.log10((_most_uses_apart(text[start:end], words) + 1e-3) / words.tokens)
            row.glued, row.glued_margin = margin > 0, max(margin, 0)
    else:
        _describe_unlisted(text[start:end], key, words, row)
    is_odd = digits < length and not (row.dictionary and row.rarity < 4.5)
    row.stray_letter = digits < length == 1 and text[start] != ord("a") and text[start] != ord("i")
    row.two_letters, row.three_letters = is_odd and length == 2, is_odd and length == 3
    if length == len(text):
        row.whole, row.whole_unknown, row.whole_in_capitals = 1, row.unknown, capitals == length
        row.initialism = length <= 5 and not row.known
    hint = _cut_feature(classes, start) if start else -1
    if hint >= 0:
        values[hint] = 1
    return entry if entry < len(words.model.shares) else -1


@step
def _pair(model: LanguageModel, left: int, right: int) -> tuple[float, float]:
    if left < 0 or right < 0:
        return 0.0, 0.0
    count = pair_count(model.near, left, right)
    return pair_lift(model, left, right, count), 1.0 * (count > 0)


@kernel
def _search(
    points: np.ndarray, all_classes: np.ndarray, offsets: np.ndarray, words: Vocabulary, weights: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    tags, named = len(offsets) - 1, np.empty(1, _RECORD)
    row = named.view(np.float32)
    best, cuts = np.empty((tags, BEAM), np.float32), np.zeros((BEAM, len(points)), np.bool_)
    features = np.zeros((tags, BEAM, len(weights)), np.float32)
    for tag in range(tags):
        text, classes = points[offsets[tag] : offsets[tag + 1]], all_classes[offsets[tag] : offsets[tag + 1]]
        size = len(text)
        # A link is the start of a path's last piece, times BEAM, plus the rank of the path that ends there.
        scores, links = np.full((size + 1, BEAM), -np.inf, np.float32), np.zeros((size + 1, BEAM), np.int32)
        ids = np.full((size + 1, size + 1), -1, np.int32)
        scores[0, 0] = 0
        for end in range(1, size + 1):
            if end < size and (classes[end] == MARK or classes[end - 1] == classes[end] == DIGIT):
                continue
            for start in range(end):
                if scores[start, 0] == -np.inf or (end - start > _MAX_PIECE and end - start < size):
                    continue
                word = ids[start, end] = _describe(text, classes, start, end, words, row, named[0])
                own = 0.0
                for feature in range(len(row)):
                    own += row[feature] * weights[feature]
                for rank in range(BEAM):
                    if scores[start, rank] == -np.inf:
                        break
                    lift, seen = _pair(words.model, ids[links[start, rank] // BEAM, start], word)
                    score = scores[start, rank] + own + lift * weights[_PAIR_LIFT] + seen * weights[_PAIR_SEEN]
                    if score > scores[end, -1]:
                        insert_ranked(scores[end], links[end], score, start * BEAM + rank)
        for place in range(BEAM):
            best[tag, place], end, rank = scores[size, place], size, place
            while end and best[tag, place] > -np.inf:
                start, rank = divmod(links[end, rank], BEAM)
                word = _describe(text, classes, start, end, words, row, named[0])
                row[_PAIR_LIFT], row[_PAIR_SEEN] = _pair(words.model, ids[links[start, rank] // BEAM, start], word)
                for feature in range(len(row)):
                    features[tag, place, feature] += row[feature]
                cuts[place, offsets[tag] + start], end = start > 0, start
    return best, cuts, features
