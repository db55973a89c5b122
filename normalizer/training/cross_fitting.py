"""Makes the rows that the forests are fitted to, one fold of the labels at a time.

Every feature that depends on labels is computed out of fold. Otherwise each word would arrive with its own answer,
and the ranker would learn nothing about words that have none. Stage two likewise trains on the scores of word forests
that have not seen its posts.
"""

import logging
from collections import Counter
from collections.abc import Sequence, Set
from dataclasses import dataclass
from functools import partial
from itertools import compress
from typing import NamedTuple

import numpy as np

from normalizer.context.joins import WholeWords
from normalizer.context.network import ContextNetwork
from normalizer.context.options import ENTRY, FIRST, LAST
from normalizer.context.reader import Reader
from normalizer.forest import Forest, probability, rows_where
from normalizer.labels import LabelCounts
from normalizer.language import Language
from normalizer.language_model import LanguageModel
from normalizer.spelling import channel
from normalizer.spelling.forms import unaccented
from normalizer.spelling.rewriter import Rewriter
from normalizer.training import augmentation
from normalizer.training.examples import Fold, Use, judge, right_shares
from normalizer.word_list import DICTIONARY, LARGE_DICTIONARY
from normalizer.words.dictionary import Dictionary
from normalizer.words.evidence import Describer
from normalizer.words.features import WORD_RECORD
from normalizer.words.ranking import WordRanker
from state.snapshot import Snapshot
from state.text.characters import fold as fold_case

log = logging.getLogger(__name__)

_USES_PER_MISSPELLING, _POSTS_PER_INNOCENT_USE = 12, 5
_OPTIONAL_WEIGHT, _MADE_UP_WEIGHT = 0.4, 0.5
_COMMON_WORDS = 20_000  # The variants among these are planted in posts.
_LISTED_WORDS, _LISTED_WEIGHT = 30_000, 0.3  # The rewriter learns where accents go from the word list.


@dataclass(frozen=True)
class Condition:
    """A state of knowledge to train in. A ranker that is fitted in several copes with each."""

    snapshot: Snapshot
    language: Language
    knows_labels: bool = True
    # Whether the stream's own words are taken for new slang, which no label and no word list has yet.
    meets_new_words: bool = False


class Examples(NamedTuple):
    rows: np.ndarray
    targets: np.ndarray
    weights: np.ndarray

    @classmethod
    def joined(cls, parts: Sequence[Examples]) -> Examples:
        return cls(*map(np.concatenate, zip(*parts, strict=True)))

    def where(self, chosen: np.ndarray) -> Examples:
        return Examples(rows_where(self.rows, chosen), self.targets[chosen], self.weights[chosen])


class HeldOut(NamedTuple):
    """One fold in one condition, as a ranker that knew only the other folds would see it."""

    number: int
    fold: Fold
    ranker: WordRanker
    candidates: Examples


def channel_costs(folds: Sequence[Fold], language: Language) -> np.ndarray:
    pairs = {(use.word, use.forms[0]) for fold in folds for use in fold.uses}
    # The initials of a phrase are no spelling of it, and would teach that any letter may be dropped.
    spellings = [
        (word, form) for word, form in pairs if word != form and (" " not in form or 2 * len(word) > len(form))
    ]
    return channel.learn_costs(sorted(spellings), language)


def rewriter_for(folds: Sequence[Fold], language: Language) -> Rewriter | None:
    """A language with a dictionary needs none, and is quicker without."""
    if language.has_dictionary:
        return None
    uses, listed = Counter[tuple[str, str]](), language.word_list
    for use in (use for fold in folds for use in fold.uses):
        uses.update({(use.word, use.forms[0]): use.weight})
    pairs = {pair: min(count**0.5, 2) for pair, count in uses.items()}
    standard = np.flatnonzero(listed.tiers[:, 0] <= DICTIONARY)
    for row in standard[np.argsort(listed.general[standard], kind="stable")[-_LISTED_WORDS:]].tolist():
        word = listed.words[row]
        pairs.setdefault((word, word), _LISTED_WEIGHT)
        pairs.setdefault((unaccented(word), word), _LISTED_WEIGHT)
    return Rewriter.fit(pairs)


def hold_out(conditions: Sequence[Condition], folds: Sequence[Fold]) -> list[HeldOut]:
    """The conditions share a language."""
    log.info("gathering evidence for %s labels", f"{sum(len(fold.uses) for fold in folds):,}")
    held_out, models = [], [LanguageModel.of(condition.snapshot) for condition in conditions]
    for number, whole in enumerate(folds):
        others, language = [other for other in folds if other is not whole], conditions[0].language
        costs, known = channel_costs(others, language), sum((other.counts for other in others), LabelCounts())
        fitted = rewriter_for(others, language) if any(condition.knows_labels for condition in conditions) else None
        for condition, model in zip(conditions, models, strict=True):
            labels, rewriter = (known, fitted) if condition.knows_labels else (LabelCounts(), None)
            if condition.meets_new_words:
                new = _slang_among(whole, Dictionary(condition.snapshot, model, LabelCounts(), language))
                fold, dictionary = (
                    _only(new, whole),
                    Dictionary(condition.snapshot, model, labels.without(new), language),
                )
                describer: Describer = augmentation.NewWordDescriber(dictionary, costs, rewriter, new)
            else:
                fold, dictionary = whole, Dictionary(condition.snapshot, model, labels, language)
                describer = Describer(dictionary, costs, rewriter)
            made_up = fold.counts.labelled.total() // _USES_PER_MISSPELLING * (fold is whole)
            uses = fold.uses + augmentation.misspellings(dictionary, costs, made_up, np.random.default_rng(number))
            ranker = WordRanker(describer)
            held_out.append(HeldOut(number, fold, ranker, _candidates(uses, ranker)))
    return held_out


def _slang_among(fold: Fold, unlabelled: Dictionary) -> set[str]:
    """Labelled variants are old enough to be in every list, so a ranker would take any word that is not for a name."""
    words, facts = sorted({use.word for use in fold.uses if len(use.word) > 2}), unlabelled.facts
    is_slang = (facts["count"] > 0) & (facts["tier"] > LARGE_DICTIONARY) & ~unlabelled.is_in_word_list
    return set(compress(words, is_slang[unlabelled.find(words)]))


def _only(words: Set[str], fold: Fold) -> Fold:
    posts = [
        post._replace(spans=spans)
        for post in fold.posts
        if (spans := [span for span in post.spans if fold_case(post.text[span.start : span.end]) in words])
    ]
    return fold._replace(posts=posts, uses=[use for use in fold.uses if use.word in words])


def _candidates(uses: Sequence[Use], ranker: WordRanker) -> Examples:
    parts = [Examples(np.zeros(0, WORD_RECORD), np.zeros(0), np.zeros(0))]
    for chunk, evidence in ranker.evidence_for(sorted({use.word for use in uses})):
        words = [chunk[word] for word in evidence.word.tolist()]
        parts.append(Examples(evidence.rows, *right_shares(uses, words, ranker.describer.spell(evidence))))
    return Examples.joined(parts)


def in_context(part: HeldOut, forest: Forest, network: ContextNetwork, plants_variants: bool) -> Examples:
    """The fold's judged options as the normalizer would see them. Made-up innocent uses may be planted among them."""
    ranker, posts, made_up = part.ranker, part.fold.posts, []
    dictionary = ranker.describer.dictionary
    snapshot = dictionary.snapshot
    if plants_variants:
        common = ranker.shortlists(list(snapshot.counts.words[:_COMMON_WORDS]), forest)
        variants, texts = common.where(probability(common.rows["log_odds"]) > 0.2), [post.text for post in posts]
        count, random = len(posts) // _POSTS_PER_INNOCENT_USE, np.random.default_rng(part.number)
        made_up = augmentation.innocent_uses(texts, variants, dictionary, count, random)
    tokens, judgements = judge(posts + made_up, WholeWords.of(snapshot.counts, dictionary.language))
    shortlists = ranker.shortlists(sorted(set(tokens.spell(np.arange(len(tokens.keys))))), forest)
    reader = Reader(snapshot, dictionary.model, network, shortlists, dictionary.language)
    options, rows, found = reader.read(tokens, partial(ranker.shortlists_of_unseen, forest=forest))
    targets, weights = np.zeros((2, len(rows)))
    for row, (first, last, entry) in enumerate(options[:, [FIRST, LAST, ENTRY]].tolist()):
        if span := judgements.get((first, last)):
            targets[row] = found.forms[entry] in span.forms
            weights[row] = _OPTIONAL_WEIGHT if span.is_optional and targets[row] else 1
    weights[options[:, FIRST] >= tokens.offsets[len(posts)]] *= _MADE_UP_WEIGHT
    return Examples(rows, targets, weights).where(weights > 0)
