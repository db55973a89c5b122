"""Builds the starters of the languages other than English, and the label-free ranker that they go on from."""

from dataclasses import replace
from pathlib import Path

import msgspec

from normalizer.context.network import ContextNetwork
from normalizer.labels import Labels, Span, read_labels
from normalizer.language import ENGLISH, Language
from normalizer.ranker import MULTILINGUAL
from normalizer.training import fit
from normalizer.training.cross_fitting import Condition, hold_out
from normalizer.training.examples import folds_of
from normalizer.word_list import WordList
from state import archive
from state.refresh import empty_snapshot
from state.storage.manifest import Manifest
from tools.build_starter import COMPRESSION, LABEL_FREE_THRESHOLD, learned, write_starter
from tools.build_words import counted_word_list
from tools.corpus import Corpus

THRESHOLD = 0.7  # Changing what someone meant is worse than leaving a typo.
# These have no dev set and are scored by cross-validation, so the shared ranker must not have seen their labels.
_LEFT_OUT = ("es", "it", "tr")
_POSTS_EACH = 1500
_STREAM_STEPS = (10, 60)  # English streams this many times smaller than the starter's.
_SPAN_STEP = 3


def labels_of(language: Language, data: Path) -> Path:
    """MultiLexNorm names its Indonesian set for the English that is mixed in."""
    return data / "normalization/multilexnorm" / (language.code + ENGLISH * language.is_often_mixed) / "train.norm"


def build_word_list(language: Language) -> None:
    (language.folder / "words.tmrw").write_bytes(counted_word_list(language))


def build_language(language: Language, labels: Labels) -> None:
    """Its starter has labels and a word list, and has read no posts."""
    snapshot = empty_snapshot()
    ranker = replace(fit.train(snapshot, _with_spaces(labels), language), threshold=THRESHOLD)
    write_starter(snapshot, ranker, Manifest(id=""), language.starter)


def _with_spaces(labels: Labels) -> Labels:
    """The Spanish set joins a form's words with underscores, which no reader wants in a post."""

    def spaced(span: Span, text: str) -> Span:
        is_its_own = "_" in text[span.start : span.end]
        return span if is_its_own else span._replace(forms=tuple(form.replace("_", " ") for form in span.forms))

    posts = [post._replace(spans=[spaced(span, post.text) for span in post.spans]) for post in labels.posts]
    return replace(labels, posts=posts)


def build_multilingual_ranker(corpus: Corpus, work: Path) -> None:
    """The languages teach it to use a counted word list. English, with such a list, teaches it to use a stream."""
    nothing, held_out = empty_snapshot(), []
    for language in Language.bundled():
        if language.code not in (ENGLISH, *_LEFT_OUT):
            labels = Labels(read_labels([labels_of(language, corpus.data)]).posts[:_POSTS_EACH])
            conditions = [Condition(nothing, language), Condition(nothing, language, knows_labels=False)]
            held_out += hold_out(conditions, folds_of(labels, nothing.counts, language))
    english, posts = msgspec.structs.replace(Language.of(ENGLISH), has_dictionary=False), corpus.posts()
    vars(english)["word_list"] = WordList.from_arrays(archive.unpack(counted_word_list(english)))
    large, small = (learned(posts[::step], work / f"every-{step}").snapshot() for step in _STREAM_STEPS)
    conditions = [Condition(snapshot, english) for snapshot in (large, small, nothing)]
    conditions.append(Condition(large, english, knows_labels=False))
    labels = Labels(corpus.labels().posts[::_SPAN_STEP]) + read_labels([labels_of(english, corpus.data)])
    held_out += hold_out(conditions, folds_of(labels, large.counts, english))
    ranker = fit.train_anew(held_out, english, ContextNetwork.untrained(), fit.MODEST, LABEL_FREE_THRESHOLD)
    MULTILINGUAL.write_bytes(archive.pack(ranker.to_arrays(), COMPRESSION))
