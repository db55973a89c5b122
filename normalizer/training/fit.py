"""Fits a ranker to labels.

Every feature that depends on labels is computed out of fold. Otherwise each word would arrive with its own answer,
and the ranker would learn nothing about words that have none. Stage two likewise trains on the scores of word forests
that have not seen its posts.
"""

import logging
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import compress
from typing import Any, NamedTuple

import numpy as np

from normalizer import english
from normalizer.context import joins
from normalizer.context.features import CONTEXT_FEATURES
from normalizer.context.network import ContextNetwork
from normalizer.context.reader import Reader
from normalizer.english import LARGE_DICTIONARY
from normalizer.forest import Features, Forest, probability, rows_where
from normalizer.labels import LabelCounts, Labels
from normalizer.language_model import LanguageModel
from normalizer.ranker import Ranker, context_start
from normalizer.spelling import channel
from normalizer.training import augmentation
from normalizer.training.examples import FOLDS, Fold, Use, folds_of, judge, right_shares
from normalizer.words import lexicon, mining
from normalizer.words.dictionary import Dictionary
from normalizer.words.evidence import Describer
from normalizer.words.features import USAGE_FEATURES, WORD_FEATURES, WORD_RECORD
from normalizer.words.lexicon import Lexicon
from state.errors import TmrwError
from state.snapshot import Snapshot
from state.text.characters import fold as fold_case
from state.text.keys import keys_of

log = logging.getLogger(__name__)

THRESHOLD = 0.45  # For a labelled set's own convention, in which a missed edit costs as much as a wrong one.
_USES_PER_MISSPELLING, _POSTS_PER_INNOCENT_USE = 12, 5
_ENOUGH_LABELS = 5000  # To stand alone.
_OPTIONAL_WEIGHT, _MADE_UP_WEIGHT = 0.4, 0.5
_COMMON_WORDS = 20_000  # The variants among these are planted in posts.
_SHARED_OPTIONS = {"min_data_in_leaf": 15, "lambda_l2": 5.0, "max_bin": 63}


class Capacity(NamedTuple):
    """LightGBM's options for each stage, and the forests that they go on from."""

    words: dict[str, Any]
    context: dict[str, Any]
    word_base: Forest | None = None
    context_base: Forest | None = None


def _trees(count: int, depth: int, leaves: int, rate: float, feature_share: float, **more: Any) -> dict[str, Any]:
    shape = {"num_iterations": count, "max_depth": depth, "num_leaves": leaves, "learning_rate": rate}
    return _SHARED_OPTIONS | shape | {"feature_fraction": feature_share} | more


# Features' fixed directions steady a forest that has few labels, or that must serve any stream. With many, they cost.
MODEST = Capacity(_trees(180, 5, 28, 0.06, 0.3), _trees(120, 4, 14, 0.04, 0.4))
LARGE = Capacity(
    _trees(300, 7, 56, 0.06, 0.2, monotone_constraints=[]), _trees(300, 6, 40, 0.05, 0.2, monotone_constraints=[])
)
_FINE_TUNING = Capacity(_trees(100, 5, 20, 0.05, 0.3), _trees(100, 4, 14, 0.05, 0.4))
_USAGE_OPTIONS = _trees(80, 4, 12, 0.06, 0.5)


@dataclass(frozen=True)
class Condition:
    """A state of knowledge to train in. A ranker that is fitted in several copes with each."""

    snapshot: Snapshot
    is_english: bool
    knows_labels: bool = True
    # Whether the stream's own words are taken for new slang, which no label and no word list has yet.
    meets_new_words: bool = False


class Examples(NamedTuple):
    rows: np.ndarray
    targets: np.ndarray
    weights: np.ndarray

    @classmethod
    def joined(cls, parts: Sequence["Examples"]) -> "Examples":
        return cls(*map(np.concatenate, zip(*parts, strict=True)))

    def where(self, chosen: np.ndarray) -> "Examples":
        return Examples(rows_where(self.rows, chosen), self.targets[chosen], self.weights[chosen])


class _HeldOut(NamedTuple):
    """One fold in one condition, as a ranker that knew only the other folds would see it."""

    number: int
    fold: Fold
    describer: Describer
    candidates: Examples


def train(snapshot: Snapshot, labels: Labels) -> Ranker:
    """A ranker that knows these labels alone.

    Its forests go on from a bundled ranker's, which hold no word's answer, only how to weigh evidence. Labels that
    come with no posts cannot teach the use of context, so then stage two stays as it is.
    """
    folds = folds_of(labels, snapshot.counts)
    forms = Counter(use.forms[0] for fold in folds for use in fold.uses if use.forms[0].isalpha())
    is_english = english.word_list().is_language_of(keys_of(list(forms)), np.array(list(forms.values()), np.int64))
    base = Ranker.of_starter() if is_english else Ranker.label_free()
    held_out, capacity = (
        _hold_out([Condition(snapshot, is_english)], folds),
        _FINE_TUNING._replace(word_base=base.word_forest, context_base=base.context_forest),
    )
    return replace(
        base,
        labels=_all_counts(folds, labels),
        is_english=is_english,
        costs=_costs(folds),
        word_forest=_fit_words(held_out, capacity),
        context_forest=_fit_context(held_out, base.network, capacity) if labels.posts else base.context_forest,
        threshold=THRESHOLD,
    )


def train_anew(
    conditions: Sequence[Condition], labels: Labels, network: ContextNetwork, capacity: Capacity, threshold: float
) -> Ranker:
    """Every forest, for the bundled rankers."""
    first, folds = conditions[0], folds_of(labels, conditions[0].snapshot.counts)
    held_out = _hold_out(conditions, folds)
    candidates = Examples.joined([part.candidates for part in held_out])
    by_usage = candidates.where(mining.rests_on_usage(candidates.rows))
    return Ranker(
        _all_counts(folds, labels) if first.knows_labels else LabelCounts(),
        first.is_english,
        _costs(folds),
        _fit_words(held_out, capacity),
        _fit(by_usage, USAGE_FEATURES, lexicon.UNLABELLED_START, _USAGE_OPTIONS),
        _fit_context(held_out, network, capacity),
        network,
        threshold,
    )


def retrained(snapshot: Snapshot, ranker: Ranker, labels: Labels, is_forced: bool) -> Ranker:
    """Lists alone add to what the ranker knows. Labelled posts replace its labels, unless they are too few."""
    if not labels.posts:
        return ranker.suited_to(snapshot).with_entries(labels.counts.listed)
    if not is_forced and len(labels) < min(_ENOUGH_LABELS, len(ranker.labels) // 2):
        raise TmrwError(
            f"these {len(labels):,} labels are too few to replace the model's {len(ranker.labels):,}. To add words, "
            "give them as a .tsv list. To replace all the labels anyway, give --force"
        )
    return train(snapshot, labels)


def _all_counts(folds: Sequence[Fold], labels: Labels) -> LabelCounts:
    return sum((fold.counts for fold in folds), LabelCounts(acronyms=labels.counts.acronyms))


def _costs(folds: Sequence[Fold]) -> np.ndarray:
    pairs = {(use.word, use.forms[0]) for fold in folds for use in fold.uses}
    # The initials of a phrase are no spelling of it, and would teach that any letter may be dropped.
    spellings = [
        (word, form) for word, form in pairs if word != form and (" " not in form or 2 * len(word) > len(form))
    ]
    return channel.learn_costs(sorted(spellings))


def _hold_out(conditions: Sequence[Condition], folds: Sequence[Fold]) -> list[_HeldOut]:
    log.info("gathering evidence for %s labels", f"{sum(len(fold.uses) for fold in folds):,}")
    held_out, models = [], [LanguageModel.of(condition.snapshot) for condition in conditions]
    for number, fold in enumerate(folds):
        others = [other for other in folds if other is not fold]
        costs, known = _costs(others), sum((other.counts for other in others), LabelCounts())
        for condition, model in zip(conditions, models, strict=True):
            labels = known if condition.knows_labels else LabelCounts()
            if condition.meets_new_words:
                held_out.append(_among_new_words(number, fold, condition, model, known, costs))
                continue
            describer = Describer(Dictionary(condition.snapshot, model, labels, condition.is_english), costs)
            made_up = fold.counts.labelled.total() // _USES_PER_MISSPELLING
            uses = fold.uses + augmentation.misspellings(
                describer.dictionary, costs, made_up, np.random.default_rng(number)
            )
            held_out.append(_HeldOut(number, fold, describer, _candidates(uses, describer)))
    return held_out


def _among_new_words(
    number: int, fold: Fold, condition: Condition, model: LanguageModel, known: LabelCounts, costs: np.ndarray
) -> _HeldOut:
    """Labelled variants are old enough to be in every list, so a ranker would take any word that is not for a name."""
    unlabelled = Dictionary(condition.snapshot, model, LabelCounts(), condition.is_english)
    words = sorted({use.word for use in fold.uses if len(use.word) > 2})
    ids = unlabelled.find(words)
    new = set(
        compress(
            words,
            (unlabelled.facts["count"][ids] > 0)
            & (unlabelled.facts["tier"][ids] > LARGE_DICTIONARY)
            & ~unlabelled.is_in_word_list[ids],
        )
    )
    describer = augmentation.NewWordDescriber(
        Dictionary(condition.snapshot, model, known.without(new), condition.is_english), costs, new
    )
    posts = [
        post._replace(spans=spans)
        for post in fold.posts
        if (spans := [span for span in post.spans if fold_case(post.text[span.start : span.end]) in new])
    ]
    uses = [use for use in fold.uses if use.word in new]
    return _HeldOut(number, fold._replace(posts=posts), describer, _candidates(uses, describer))


def _candidates(uses: Sequence[Use], describer: Describer) -> Examples:
    parts = [Examples(np.zeros(0, WORD_RECORD), np.zeros(0), np.zeros(0))]
    for evidence in lexicon.evidence_for(sorted({use.word for use in uses}), describer):
        words = [evidence.words[word] for word in evidence.word.tolist()]
        parts.append(Examples(evidence.rows, *right_shares(uses, words, evidence.forms.tolist())))
    return Examples.joined(parts)


def _fit(
    examples: Examples,
    features: Features,
    start: np.ndarray | float,
    options: dict[str, Any],
    base: Forest | None = None,
) -> Forest:
    return Forest.fit(examples.rows, features, examples.targets, examples.weights, start, options, base)


def _fit_words(held_out: Sequence[_HeldOut], capacity: Capacity) -> Forest:
    candidates = Examples.joined([part.candidates for part in held_out])
    candidates = candidates.where(lexicon.is_explained(candidates.rows))
    return _fit(
        candidates,
        WORD_FEATURES,
        lexicon.word_start(candidates.rows),
        capacity.words,
        capacity.word_base,
    )


def _fit_context(held_out: Sequence[_HeldOut], network: ContextNetwork, capacity: Capacity) -> Forest:
    parts = []
    for number in range(FOLDS):
        log.info("fitting the ranker: fold %d of %d", number + 1, FOLDS)
        forest = _fit_words([part for part in held_out if part.number != number], capacity)
        parts += [_in_context(part, forest, network) for part in held_out if part.number == number]
    examples = Examples.joined(parts)
    return _fit(
        examples,
        CONTEXT_FEATURES,
        context_start(examples.rows),
        capacity.context,
        capacity.context_base,
    )


def _in_context(part: _HeldOut, forest: Forest, network: ContextNetwork) -> Examples:
    """The fold's judged options as the normalizer would see them."""
    dictionary, posts = part.describer.dictionary, part.fold.posts

    def rank(words: list[str]) -> Lexicon:
        return lexicon.shortlists(words, part.describer, forest)

    snapshot, count = dictionary.snapshot, sum(len(post.spans) for post in posts)
    ranked = rank(list(snapshot.counts.words[:_COMMON_WORDS]))
    variants = ranked.where(probability(ranked.rows["log_odds"]) > 0.2)
    made_up = augmentation.innocent_uses(
        [post.text for post in posts],
        variants,
        dictionary,
        min(count, len(posts)) // _POSTS_PER_INNOCENT_USE,
        np.random.default_rng(part.number),
    )
    tokens, judgements = judge(posts + made_up, joins.whole_words(snapshot.counts))
    used = set(tokens.spell(np.arange(len(tokens.keys)))).difference(snapshot.counts.words[:_COMMON_WORDS])
    reader = Reader(
        snapshot, dictionary.model, network, Lexicon.joined([ranked, rank(sorted(used))]), dictionary.is_english
    )
    reading = reader.read(tokens, lambda words: rank([word for word in words if " " in word]))
    targets, weights = np.zeros((2, len(reading.rows)))
    for row, place in enumerate(zip(reading.first.tolist(), reading.last.tolist(), strict=True)):
        if span := judgements.get(place):
            targets[row] = fold_case(reading.forms[row]) in span.forms
            weights[row] = _OPTIONAL_WEIGHT if span.is_optional and targets[row] else 1
    weights[reading.first >= tokens.offsets[len(posts)]] *= _MADE_UP_WEIGHT
    return Examples(reading.rows, targets, weights).where(weights > 0)
