"""Fits a ranker to labels."""

import logging
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from normalizer.context.features import CONTEXT_FEATURES
from normalizer.context.network import ContextNetwork
from normalizer.forest import Features, Forest
from normalizer.labels import LabelCounts, Labels
from normalizer.language import ENGLISH, UNDETERMINED, Language
from normalizer.language_id import language_of
from normalizer.ranker import Ranker, context_start
from normalizer.training import rehearsal
from normalizer.training.cross_fitting import (
    Condition,
    Examples,
    HeldOut,
    channel_costs,
    hold_out,
    in_context,
    rewriter_for,
)
from normalizer.training.examples import FOLDS, Fold, folds_of
from normalizer.words import mining
from normalizer.words.features import USAGE_FEATURES, WORD_FEATURES
from normalizer.words.ranking import UNLABELLED_START, word_start
from state.errors import TmrwError
from state.snapshot import Snapshot
from state.text.keys import keys_of

log = logging.getLogger(__name__)

THRESHOLD = 0.45  # For a labelled set's own convention, in which a missed edit costs as much as a wrong one.
_ENOUGH_LABELS = 5000  # To stand alone.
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
_FINE_TUNING = Capacity(_trees(120, 5, 24, 0.12, 0.3), _trees(120, 4, 14, 0.07, 0.4))
_USAGE_OPTIONS = _trees(80, 4, 12, 0.06, 0.5)


def train(snapshot: Snapshot, labels: Labels, language: Language | None = None) -> Ranker:
    """A ranker that knows these labels alone. With no `language`, their words tell it.

    Its forests go on from a bundled ranker's, which hold no word's answer, only how to weigh evidence. Labels that
    come with no posts cannot teach the use of context, so then stage two stays as it is.
    """
    language = language or _language_of(labels, snapshot)
    folds, conditions = folds_of(labels, snapshot.counts, language), [Condition(snapshot, language)]
    if language.is_counted and labels.posts and not len(snapshot.counts.keys):
        conditions.append(Condition(rehearsal.stream_of([post.text for post in labels.posts]), language))
    base = Ranker.of_starter() if language.code == ENGLISH else Ranker.label_free(language)
    held_out = hold_out(conditions, folds)
    capacity = _FINE_TUNING._replace(word_base=base.word_forest, context_base=base.context_forest)
    return replace(
        base,
        labels=all_counts(folds, labels),
        costs=channel_costs(folds, language),
        rewriter=rewriter_for(folds, language),
        word_forest=_fit_words(held_out, capacity),
        context_forest=_fit_context(held_out, base.network, capacity) if labels.posts else base.context_forest,
        threshold=THRESHOLD,
    )


def train_anew(
    held_out: Sequence[HeldOut], language: Language, network: ContextNetwork, capacity: Capacity, threshold: float
) -> Ranker:
    """Every forest, for the bundled rankers. It remembers no label."""
    candidates = Examples.joined([part.candidates for part in held_out])
    by_usage = candidates.where(mining.rests_on_usage(candidates.rows))
    return Ranker(
        LabelCounts(),
        language,
        channel_costs([part.fold for part in held_out], language),
        None,
        _fit_words(held_out, capacity),
        _fit(by_usage, USAGE_FEATURES, UNLABELLED_START, _USAGE_OPTIONS),
        _fit_context(held_out, network, capacity),
        network,
        threshold,
    )


def retrained(snapshot: Snapshot, ranker: Ranker, labels: Labels, language: str | None, is_forced: bool) -> Ranker:
    """Lists alone add to what the ranker knows. Labelled posts replace its labels, unless they are too few."""
    if not labels.posts:
        return ranker.with_entries(labels.counts.listed)
    if not is_forced and len(labels) < min(_ENOUGH_LABELS, len(ranker.labels) // 2):
        raise TmrwError(
            f"these {len(labels):,} labels are too few to replace the model's {len(ranker.labels):,}. To add words, "
            "give them as a .tsv list. To replace all the labels anyway, give --force"
        )
    return train(snapshot, labels, Language.of(language) if language else None)


def all_counts(folds: Sequence[Fold], labels: Labels) -> LabelCounts:
    return sum((fold.counts for fold in folds), LabelCounts(acronyms=labels.counts.acronyms))


def _language_of(labels: Labels, snapshot: Snapshot) -> Language:
    folds = folds_of(labels, snapshot.counts, Language.of(UNDETERMINED))
    forms = Counter(use.forms[0] for fold in folds for use in fold.uses if use.forms[0].isalpha())
    return language_of(keys_of(list(forms)), np.array(list(forms.values()), np.int64))


def _fit(
    examples: Examples,
    features: Features,
    start: np.ndarray | float,
    options: dict[str, Any],
    base: Forest | None = None,
) -> Forest:
    return Forest.fit(examples.rows, features, examples.targets, examples.weights, start, options, base)


def _fit_words(held_out: Sequence[HeldOut], capacity: Capacity) -> Forest:
    candidates = Examples.joined([part.candidates for part in held_out])
    candidates = candidates.where(np.isfinite(word_start(candidates.rows)))
    return _fit(
        candidates,
        WORD_FEATURES,
        word_start(candidates.rows),
        capacity.words,
        capacity.word_base,
    )


def _fit_context(held_out: Sequence[HeldOut], network: ContextNetwork, capacity: Capacity) -> Forest:
    parts, plants_variants = [], capacity.context_base is None  # A base has learned from them already.
    for number in range(FOLDS):
        log.info("fitting the ranker: fold %d of %d", number + 1, FOLDS)
        forest = _fit_words([part for part in held_out if part.number != number], capacity)
        parts += [in_context(part, forest, network, plants_variants) for part in held_out if part.number == number]
    examples = Examples.joined(parts)
    return _fit(
        examples,
        CONTEXT_FEATURES,
        context_start(examples.rows),
        capacity.context,
        capacity.context_base,
    )
