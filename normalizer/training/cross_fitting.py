"""Makes the rows that the forests are fitted to, one fold of the labels at a time.

Every feature that depends on labels is computed out of fold. Otherwise each word would arrive with its own answer,
and the ranker would learn nothing about words that have none. Stage two likewise trains on the scores of word forests
that have not seen its posts.
"""

import logging
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import compress
from typing import NamedTuple

import numpy as np

from normalizer.context import joins
from normalizer.context.network import ContextNetwork
from normalizer.context.reader import Reader
from normalizer.english import LARGE_DICTIONARY
from normalizer.forest import Forest, probability, rows_where
from normalizer.labels import LabelCounts
from normalizer.language_model import LanguageModel
from normalizer.spelling import channel
from normalizer.training import augmentation
from normalizer.training.examples import Fold, Use, judge, right_shares
from normalizer.words import lexicon
from normalizer.words.dictionary import Dictionary
from normalizer.words.evidence import Describer
from normalizer.words.features import WORD_RECORD
from normalizer.words.lexicon import Lexicon
from state.snapshot import Snapshot
from state.text.characters import fold as fold_case

log = logging.getLogger(__name__)

_USES_PER_MISSPELLING, _POSTS_PER_INNOCENT_USE = 12, 5
_OPTIONAL_WEIGHT, _MADE_UP_WEIGHT = 0.4, 0.5
_COMMON_WORDS = 20_000  # The variants among these are planted in posts.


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


class HeldOut(NamedTuple):
    """One fold in one condition, as a ranker that knew only the other folds would see it."""

    number: int
    fold: Fold
    describer: Describer
    candidates: Examples


def channel_costs(folds: Sequence[Fold]) -> np.ndarray:
    pairs = {(use.word, use.forms[0]) for fold in folds for use in fold.uses}
    # The initials of a phrase are no spelling of it, and would teach that any letter may be dropped.
    spellings = [
        (word, form) for word, form in pairs if word != form and (" " not in form or 2 * len(word) > len(form))
    ]
    return channel.learn_costs(sorted(spellings))


def hold_out(conditions: Sequence[Condition], folds: Sequence[Fold]) -> list[HeldOut]:
    log.info("gathering evidence for %s labels", f"{sum(len(fold.uses) for fold in folds):,}")
    held_out, models = [], [LanguageModel.of(condition.snapshot) for condition in conditions]
    for number, fold in enumerate(folds):
        others = [other for other in folds if other is not fold]
        costs, known = channel_costs(others), sum((other.counts for other in others), LabelCounts())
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
            held_out.append(HeldOut(number, fold, describer, _candidates(uses, describer)))
    return held_out


def _among_new_words(
    number: int, fold: Fold, condition: Condition, model: LanguageModel, known: LabelCounts, costs: np.ndarray
) -> HeldOut:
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
    return HeldOut(number, fold._replace(posts=posts), describer, _candidates(uses, describer))


def _candidates(uses: Sequence[Use], describer: Describer) -> Examples:
    parts = [Examples(np.zeros(0, WORD_RECORD), np.zeros(0), np.zeros(0))]
    for evidence in lexicon.evidence_for(sorted({use.word for use in uses}), describer):
        words = [evidence.words[word] for word in evidence.word.tolist()]
        parts.append(Examples(evidence.rows, *right_shares(uses, words, evidence.forms.tolist())))
    return Examples.joined(parts)


def in_context(part: HeldOut, forest: Forest, network: ContextNetwork, plants_variants: bool) -> Examples:
    """The fold's judged options as the normalizer would see them. Made-up innocent uses may be planted among them."""
    dictionary, posts, made_up = part.describer.dictionary, part.fold.posts, []
    snapshot = dictionary.snapshot

    def rank(words: list[str]) -> Lexicon:
        return lexicon.shortlists(words, part.describer, forest)

    if plants_variants:
        common = rank(list(snapshot.counts.words[:_COMMON_WORDS]))
        variants, texts = common.where(probability(common.rows["log_odds"]) > 0.2), [post.text for post in posts]
        count, random = len(posts) // _POSTS_PER_INNOCENT_USE, np.random.default_rng(part.number)
        made_up = augmentation.innocent_uses(texts, variants, dictionary, count, random)
    tokens, judgements = judge(posts + made_up, joins.whole_words(snapshot.counts))
    shortlists = rank(sorted(set(tokens.spell(np.arange(len(tokens.keys))))))
    reader = Reader(snapshot, dictionary.model, network, shortlists, dictionary.is_english)
    reading = reader.read(tokens, lambda words: rank([word for word in words if " " in word]))
    targets, weights = np.zeros((2, len(reading.rows)))
    for row, place in enumerate(zip(reading.first.tolist(), reading.last.tolist(), strict=True)):
        if span := judgements.get(place):
            targets[row] = fold_case(reading.forms[row]) in span.forms
            weights[row] = _OPTIONAL_WEIGHT if span.is_optional and targets[row] else 1
    weights[reading.first >= tokens.offsets[len(posts)]] *= _MADE_UP_WEIGHT
    return Examples(reading.rows, targets, weights).where(weights > 0)
