"""Fits a ranker to labels.

Every feature that depends on labels is computed out of fold. Otherwise each word would arrive with its own answer,
and the ranker would learn nothing about words that have none.
"""

import logging
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from normalizer import english
from normalizer.context.reader import Reader
from normalizer.forest import Columns, Forest, probability
from normalizer.labels import Pairs, Post, count_pairs, without_merges
from normalizer.language_model import LanguageModel
from normalizer.ranker import Ranker, linear_terms
from normalizer.spelling import channel
from normalizer.training import augmentation
from normalizer.words import lexicon
from normalizer.words.dictionary import Dictionary
from normalizer.words.features import Describer, Evidence
from normalizer.words.shortlists import Shortlists
from state.snapshot import Snapshot
from state.text.characters import fold
from state.text.keys import keys_of
from state.text.tokenizer import tokenize

log = logging.getLogger(__name__)

_FOLDS = 10
_SCORING_GROUPS = 5
_LIST_WEIGHT = 0.5
_MISSPELLING_WEIGHT = 0.3
_TOKENS_PER_MISSPELLING = 12
_PRIOR_SLOPES = np.array([1.0, 0.3, 0.3, 0.0, 0.3, 0.3, 0.5, 0.5])
_WORD_OPTIONS = {
    "num_iterations": 130,
    "learning_rate": 0.1,
    "max_depth": 5,
    "num_leaves": 28,
    "min_data_in_leaf": 15,
    "feature_fraction": 0.35,
    "lambda_l2": 4.0,
    "max_bin": 63,
}
_CONTEXT_OPTIONS = _WORD_OPTIONS | {
    "num_iterations": 100,
    "learning_rate": 0.05,
    "max_depth": 4,
    "feature_fraction": 0.5,
}
_WORD_DIRECTIONS = {
    **dict.fromkeys(
        ("labelled", "labelled_share", "listed_as", "skipgram", "svd", "brown", "fit", "fit_gain", "share"), 1
    ),
    **dict.fromkeys(("plausibility_lead", "overall_lead", "skipgram_lead", "svd_lead", "fit_lead"), 1),
    **dict.fromkeys(("kept", "kept_share", "listed_kept", "channel", "channel_per_letter", "alias_cost"), -1),
}
_CONTEXT_DIRECTIONS = {
    **dict.fromkeys(
        (
            "log_odds",
            "left_lift",
            "right_lift",
            "left_gain",
            "right_gain",
            "far_gain",
            "gain",
            "noise",
            "lift",
            "worse_lift",
            "share",
            "lead",
            "noise_beside",
        ),
        1,
    ),
    **dict.fromkeys(("rivals", "titled_beside", "foreignness"), -1),
}


@dataclass(frozen=True)
class Setting:
    """A state of knowledge to train in. A ranker fitted in several copes with each."""

    snapshot: Snapshot
    is_english: bool
    knows_labels: bool = True


@dataclass(frozen=True)
class _Fold:
    number: int
    setting: Setting
    model: LanguageModel
    posts: list[Post]
    words: list[str]
    evidence: Evidence
    targets: np.ndarray
    weights: np.ndarray


def train(snapshot: Snapshot, posts: Sequence[Post]) -> Ranker:
    forms = Counter(fold(form) for post in posts for _, form in post if form.isalpha())
    is_english = english.word_list().is_language_of(keys_of(list(forms)), np.array(list(forms.values()), np.int64))
    return train_in([Setting(snapshot, is_english)], posts)


def train_in(settings: Sequence[Setting], posts: Sequence[Post]) -> Ranker:
    log.info("gathering evidence for %s labelled tokens", f"{sum(map(len, posts)):,}")
    folds = [part for setting in settings for part in _folds(setting, posts)]
    log.info("fitting the ranker to %s candidates", f"{sum(len(part.targets) for part in folds):,}")
    examples = []
    for group in range(_SCORING_GROUPS):
        forest = _fit_words([part for part in folds if part.number % _SCORING_GROUPS != group])
        examples += [_in_context(part, forest) for part in folds if part.number % _SCORING_GROUPS == group]
    parts, *outcomes = zip(*examples, strict=True)
    columns, (targets, weights) = _joined(parts), map(np.concatenate, outcomes)
    slopes = _fit_slopes(linear_terms(columns), targets, weights)
    start = slopes @ linear_terms(columns)
    context_forest = Forest.fit(columns, targets, weights, start, _CONTEXT_OPTIONS, _CONTEXT_DIRECTIONS)
    labelled, listed = _pairs(posts if settings[0].knows_labels else [])
    return Ranker(
        labelled,
        listed,
        settings[0].is_english,
        _costs(count_pairs(posts)),
        _fit_words(folds),
        slopes,
        context_forest,
        _unknown_log_odds(folds),
    )


def _pairs(posts: Sequence[Post]) -> tuple[Pairs, Pairs]:
    """A post of one token is an entry of a list."""
    return count_pairs(post for post in posts if len(post) > 1), count_pairs(post for post in posts if len(post) == 1)


def _costs(pairs: Pairs) -> np.ndarray:
    # The initials of a phrase are no spelling of it, and would teach that any letter may be dropped.
    spellings = [
        (word, form) for word, form in sorted(pairs) if word != form and (" " not in form or 2 * len(word) > len(form))
    ]
    return channel.learn_costs(spellings)


def _folds(setting: Setting, posts: Sequence[Post]) -> Iterator[_Fold]:
    model = LanguageModel.of(setting.snapshot)
    numbers = np.random.default_rng(0).permutation(len(posts)) % _FOLDS
    all_labelled, all_listed = _pairs(posts)
    for number in range(_FOLDS):
        held = [posts[i] for i in np.flatnonzero(numbers == number).tolist()]
        labelled, listed = _pairs(held)
        rest = (all_labelled - labelled, all_listed - listed)
        known = rest if setting.knows_labels else (Counter(), Counter())
        dictionary = Dictionary(setting.snapshot, model, *known, setting.is_english)
        costs, count = _costs(rest[0] + rest[1]), labelled.total() // _TOKENS_PER_MISSPELLING
        made_up = Counter(
            augmentation.misspellings(dictionary, costs, count, np.random.default_rng(number))
            if setting.is_english
            else ()
        )
        right: defaultdict[tuple[str, str], float] = defaultdict(float)
        uses: defaultdict[str, float] = defaultdict(float)
        for pairs, weight in ((labelled, 1), (listed, _LIST_WEIGHT), (made_up, _MISSPELLING_WEIGHT)):
            for pair, count in pairs.items():
                right[pair] += count * weight
                uses[pair[0]] += count * weight
        # Labelled variants are ranked in every fold, with no weight, for `rehearsal.ambiguous_uses`.
        words = lexicon.open_to_change(sorted({*uses, *(word for word, form in known[0] if word != form)}), dictionary)
        evidence = Describer(dictionary, costs).describe(words)
        rows = [(words[word], form) for word, form in zip(evidence.word.tolist(), evidence.forms, strict=True)]
        totals = np.array([uses[word] for word, _ in rows], float)
        targets = np.array([right[row] for row in rows]) / np.maximum(totals, 1e-9)
        weights = np.minimum(totals, np.sqrt(totals))
        yield _Fold(number, setting, model, [post for post in held if len(post) > 1], words, evidence, targets, weights)


def _joined(parts: Sequence[Columns]) -> Columns:
    return {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}


def _fit_words(folds: Sequence[_Fold]) -> Forest:
    targets, weights = (
        np.concatenate([part.targets for part in folds]),
        np.concatenate([part.weights for part in folds]),
    )
    used = weights > 0
    columns = {name: column[used] for name, column in _joined([part.evidence.columns for part in folds]).items()}
    return Forest.fit(
        columns, targets[used], weights[used], np.full(used.sum(), lexicon.WORD_START), _WORD_OPTIONS, _WORD_DIRECTIONS
    )


def _unknown_log_odds(folds: Sequence[_Fold]) -> float:
    """That a word which no list or label knows is a variant, before anything else is seen of it."""
    variants, words = 1.0, 2.0
    for part in folds:
        columns = part.evidence.columns
        is_real = part.weights != _MISSPELLING_WEIGHT
        weights = part.weights * (is_real & (columns["seen"] + columns["listed"] == 0) & (columns["tier"] > 50))
        variants += weights @ part.targets
        words += weights[np.unique(part.evidence.word, return_index=True)[1]].sum()
    return float(np.log(variants / (words - variants)))


def _in_context(part: _Fold, forest: Forest) -> tuple[Columns, np.ndarray, np.ndarray]:
    """The fold's options as the normalizer would see them, whether each is right, and its weight."""
    snapshot, ranked = part.setting.snapshot, lexicon.shortlist(part.words, part.evidence, forest)
    made_up = augmentation.ambiguous_uses(part.posts, ranked, np.random.default_rng(part.number))
    examples = [*((post, None, 1.0) for post in part.posts), *made_up]
    tokens = tokenize([" ".join(token for token, _ in post) for post, _, _ in examples])
    reader = Reader(snapshot, part.model, Shortlists(snapshot.counts, ranked, None), part.setting.is_english)
    reading, gold = reader.read(tokens), {}
    for (post, only, weight), start in zip(examples, tokens.characters.offsets.tolist(), strict=False):
        for place, (token, form) in enumerate(without_merges(post)):
            if only in (None, place):
                gold[start, start + len(token)] = (fold(form), weight)
            start += len(token) + 1
    spans = zip(tokens.starts[reading.token].tolist(), tokens.ends[reading.token].tolist(), strict=True)
    labels = [gold.get(span, ("", 0.0)) for span in spans]
    targets = np.array([label == form for (label, _), form in zip(labels, reading.forms, strict=True)], float)
    weights = np.array([weight for _, weight in labels], float)
    return (
        {name: column[weights > 0] for name, column in reading.columns.items()},
        targets[weights > 0],
        weights[weights > 0],
    )


def _fit_slopes(terms: np.ndarray, targets: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Logistic regression, drawn towards trusting the word's own score, which is all that few labels allow."""
    from scipy.optimize import minimize

    def loss(slopes: np.ndarray) -> tuple[float, np.ndarray]:
        scores, offset = slopes @ terms, slopes - _PRIOR_SLOPES
        value = weights @ (np.logaddexp(0, scores) - targets * scores) + 5 * offset @ offset
        return value, terms @ (weights * (probability(scores) - targets)) + 10 * offset

    return minimize(loss, _PRIOR_SLOPES, jac=True, method="L-BFGS-B").x.astype(np.float32)
