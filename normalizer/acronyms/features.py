"""Proposes phrases for acronyms, and describes how well each would stand in its acronym's places."""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array, hstack, vstack

from normalizer.acronyms import initials
from normalizer.language import ENGLISH, Language
from normalizer.language_id import language_of
from normalizer.word_list import UNLISTED
from state.counting.counts import OPENING, SHOUTED, TITLED, Counts
from state.counting.phrases import CONTEXTS, MAX_WORDS
from state.counting.table import Table, table_of
from state.jit.kernel import kernel
from state.snapshot import Snapshot
from state.text.keys import KeyIndex, keys_of

Columns = dict[str, np.ndarray]

MIN_USES = 20
_PHRASES_EACH = 60  # The commonest with its initials.
_COMPOUND_WORDS = 6000
_ORDINARY_TIER, _STANDARD_TIER = 50, 55
_SMOOTHING = 5.0  # Imagined uses that pull a phrase's neighbours towards those of all words.
_FIRST_PERSON = ("i", "i'm", "i'll", "i've", "i'd")  # Their capital is no sign of a name.
_FITS = ("left_lift", "right_lift", "left_overlap", "right_overlap", "left_gap", "right_gap")
_DETERMINERS = ("the", "a", "an", "my", "your", "his", "their", "our")
_PREPOSITIONS = ("of", "in", "to", "for", "on", "with", "at", "from", "by")
_CONJUNCTIONS = ("but", "so", "because", "and", "if")


@dataclass(frozen=True)
class Proposals:
    """One row for each acronym and phrase. An acronym's rows are adjacent."""

    acronyms: np.ndarray  # Word ids.
    phrases: np.ndarray  # (rows, MAX_WORDS): word ids, filled out with -1.
    uses: np.ndarray  # Of the phrase.
    of_phrase: Columns  # These tell an acronym's phrases apart,
    of_word: Columns  # and these tell acronyms from other words.
    has_dictionary: bool  # Without one, ordinary short words pass for acronyms.

    def rows(self, chosen: np.ndarray) -> Proposals:
        of_phrase, of_word = ({name: part[name][chosen] for name in part} for part in (self.of_phrase, self.of_word))
        return Proposals(
            self.acronyms[chosen], self.phrases[chosen], self.uses[chosen], of_phrase, of_word, self.has_dictionary
        )

    def spell(self, row: int, counts: Counts) -> str:
        return " ".join(counts.words[word] for word in self.phrases[row] if word >= 0)


def ordinary_words() -> np.ndarray:
    """The keys of the English words that are too well known to be examined as acronyms."""
    word_list = Language.of(ENGLISH).word_list
    rows = np.flatnonzero(word_list.tiers[:, 0] <= _ORDINARY_TIER)
    return word_list.keys[[row for row in rows.tolist() if len(word_list.words[row]) <= MAX_WORDS]]


def propose(snapshot: Snapshot, ids: np.ndarray) -> Proposals:
    """For those of these words that are frequent, short and not ordinary."""
    language = language_of(snapshot.counts.keys, snapshot.counts.frequency)
    counts, word_list = snapshot.counts, language.word_list
    listed = KeyIndex(word_list.keys).find(counts.keys)
    tiers = np.vstack([word_list.tiers, [UNLISTED] * 3])[
        listed if language.has_dictionary else np.full_like(listed, -1)
    ]
    ids = np.unique(ids[(counts.frequency[ids] >= MIN_USES) & (tiers[ids, 0] > _ORDINARY_TIER)])
    is_short = [1 < len(word) <= MAX_WORDS and word.isalnum() and not word.isdigit() for word in counts.words[ids]]
    ids = ids[np.array(is_short, bool)]

    is_standard = _is_standard(counts, tiers) if language.has_dictionary else np.ones(len(tiers), bool)
    joined = initials.compounds(counts.words[:_COMPOUND_WORDS].tolist())
    lone_words = np.array(list(joined), np.int64)
    phrases, neighbours = _phrases(snapshot, lone_words)
    owner, row = initials.matches(counts.words[ids].tolist(), phrases, counts.words.tolist(), joined)
    uses = neighbours.sum(axis=1) // 2
    is_fit = np.append(is_standard, True)[phrases].all(axis=1)[row] & (phrases[row] != ids[owner, None]).all(axis=1)
    owner, row = owner[is_fit], row[is_fit]
    row = row[np.argsort((owner << 40) - uses[row], kind="stable")]
    ranks = np.arange(len(owner)) - np.searchsorted(owner, owner)
    matched, owner = np.unique(owner[ranks < _PHRASES_EACH], return_inverse=True)
    ids, row = ids[matched], row[ranks < _PHRASES_EACH]

    background = np.bincount(counts.keys & (CONTEXTS - 1), counts.frequency, CONTEXTS) + 1.0
    background = np.tile(background / background.sum(), 2)
    seen = _neighbours(counts, ids).toarray().astype(np.float64)
    shares = seen / np.maximum(seen.sum(axis=1, keepdims=True) / 2, 1)
    fits = _fits(owner, row, shares, table_of(neighbours), background)
    of_phrase = dict(zip(_FITS, fits, strict=True))
    of_phrase |= _describe_phrases(snapshot, ids[owner], phrases[row], uses[row])
    of_word = _describe_words(counts, ids, seen, background)
    general, foreign = (np.append(zipf, 0)[listed[ids]] / 10 for zipf in (word_list.general, word_list.foreign))
    of_word |= {
        "is_word": tiers[ids, 0] <= 70,
        "is_name": tiers[ids, 1] <= 70,
        "is_foreign": np.maximum(0, foreign - general),
    }
    of_word = {name: column[owner] for name, column in of_word.items()}
    return Proposals(ids[owner], phrases[row], uses[row], of_phrase, of_word, language.has_dictionary)


def _is_standard(counts: Counts, tiers: np.ndarray) -> np.ndarray:
    """The words that a phrase may hold, since it is written in place of its acronym."""
    lengths = np.fromiter(map(len, counts.words), int, len(tiers))
    is_standard = (tiers[:, 0] <= _STANDARD_TIER) & (lengths > 1) | (tiers[:, 1] <= _STANDARD_TIER) & (lengths > 3)
    return is_standard | np.isin(counts.keys, keys_of(["a", *_FIRST_PERSON]))


def _neighbours(counts: Counts, ids: np.ndarray) -> csr_array:
    """Of single words, laid out as those of phrases are."""
    size = len(counts.keys)
    cells = (
        np.ones(size, np.int32),
        (counts.keys & (CONTEXTS - 1)).astype(np.int32),
        np.arange(size + 1, dtype=np.int32),
    )
    contexts = csr_array(cells, shape=(size, CONTEXTS))
    return hstack([counts.near[:, ids].T.tocsr() @ contexts, counts.near[ids] @ contexts], format="csr")


def _phrases(snapshot: Snapshot, lone_words: np.ndarray) -> tuple[np.ndarray, csr_array]:
    """The counted phrases as word ids, and then compounds as phrases of one word, with the neighbours of all."""
    counted = snapshot.phrases.made_of(snapshot.counts.keys)
    phrases = np.full((len(counted.keys) + len(lone_words), MAX_WORDS), -1, np.int32)
    phrases[: len(counted.keys)] = snapshot.counts.index.find(counted.words.ravel()).reshape(-1, MAX_WORDS)
    phrases[len(counted.keys) :, 0] = lone_words
    return phrases, vstack([counted.neighbours, _neighbours(snapshot.counts, lone_words)], format="csr")


def _describe_phrases(snapshot: Snapshot, acronyms: np.ndarray, phrases: np.ndarray, uses: np.ndarray) -> Columns:
    counts, is_there = snapshot.counts, phrases >= 0
    total, lengths = max(counts.frequency.sum(), 1), is_there.sum(axis=1)
    log_shares = np.where(is_there, np.log(np.maximum(counts.frequency, 1) / total)[phrases], 0)
    columns = {
        "uses": np.log(np.maximum(uses, 1) / total),
        "few_uses": 1 / np.sqrt(np.maximum(uses, 1)),
        "cohesion": (np.log(np.maximum(uses, 1) / total) - log_shares.sum(axis=1)) / np.maximum(lengths - 1, 1),
        "rarest_word": log_shares.min(axis=1),
        "words": lengths,
        "is_compound": lengths == 1,
    }
    pairs = np.repeat(acronyms, lengths).astype(np.int32), phrases[is_there]
    for space in ("skipgram", "svd"):
        cosines = np.zeros(phrases.shape, np.float32)
        cosines[is_there] = snapshot.pair_similarities(*pairs, by=space)
        columns[f"{space}_mean"], columns[f"{space}_best"] = cosines.sum(axis=1) / lengths, cosines.max(axis=1)
    titled = _titled(counts)
    titled[counts.index.find(keys_of(_FIRST_PERSON))] = 0
    columns["phrase_titled"] = np.where(is_there, titled[phrases], 0).sum(axis=1) / lengths
    return columns


def _titled(counts: Counts) -> np.ndarray:
    """With one more item, for id -1."""
    return np.append(counts.usage[:, TITLED] / (counts.frequency - counts.usage[:, OPENING] + 1), 0)


def _describe_words(counts: Counts, ids: np.ndarray, seen: np.ndarray, background: np.ndarray) -> Columns:
    uses, words = counts.frequency[ids], counts.words[ids].tolist()
    total = np.maximum(seen.sum(axis=1, keepdims=True) / 2, 1)
    # How well a word's other uses predict each one is the mark that a phrase has to reach.
    own_lifts = seen / total * np.log((np.maximum(seen - 1, 0) / background + _SMOOTHING) / (total - 1 + _SMOOTHING))
    columns = {
        "word_uses": np.log(uses),
        "letters": np.array([len(word) for word in words]),
        "two_letters": np.array([len(word) == 2 for word in words]),
        "vowels": np.array([sum(map(word.count, "aeou")) / len(word) for word in words]),
        "titled": _titled(counts)[ids],
        "shouted": counts.usage[ids, SHOUTED] / uses,
        "opening": counts.usage[ids, OPENING] / uses,
        "own_left_lift": own_lifts[:, :CONTEXTS].sum(axis=1),
        "own_right_lift": own_lifts[:, CONTEXTS:].sum(axis=1),
    }
    for name, group in (("determiner", _DETERMINERS), ("preposition", _PREPOSITIONS), ("conjunction", _CONJUNCTIONS)):
        found = counts.index.find(keys_of(group))
        columns[f"after_{name}"] = np.sqrt(counts.near[found[found >= 0]].sum(axis=0)[ids] / uses)
    return columns


@kernel
def _fits(
    owner: np.ndarray, row: np.ndarray, shares: np.ndarray, neighbours: Table, background: np.ndarray
) -> np.ndarray:
    """On each side, three comparisons of a phrase's smoothed neighbours with its acronym's `shares`.

    They are the mean log lift that the phrase gives to the acronym's neighbours, the Bhattacharyya coefficient, and
    the share of the phrase's uses by which it exceeds the acronym in any context (the total variation).
    """
    starts, columns, counts = neighbours
    fits, prior = np.zeros((6, len(row))), _SMOOTHING * background
    for i in range(len(row)):
        own, cells = shares[owner[i]], range(starts[row[i]], starts[row[i] + 1])
        if i == 0 or owner[i] != owner[i - 1]:
            unseen = np.sqrt(own * prior).reshape(2, CONTEXTS).sum(axis=1)
        uses = counts[starts[row[i]] : starts[row[i] + 1]].sum() / 2
        for cell in cells:
            context, count = columns[cell], counts[cell]
            side = context // CONTEXTS
            if own[context] > 0:
                fits[side, i] += own[context] * np.log(1 + count / prior[context])
                fits[2 + side, i] += np.sqrt(own[context]) * (np.sqrt(count + prior[context]) - np.sqrt(prior[context]))
            fits[4 + side, i] += max(0.0, count / uses - own[context])
        for side in range(2):
            fits[side, i] += np.log(_SMOOTHING / (uses + _SMOOTHING))
            fits[2 + side, i] = (fits[2 + side, i] + unseen[side]) / np.sqrt(uses + _SMOOTHING)
    return fits
