"""The ranker: all that is fitted to labels. One forest scores a word's candidates, and another their context."""

from collections import Counter
from dataclasses import dataclass, replace

import numpy as np

from normalizer import english
from normalizer.context import rules
from normalizer.forest import Columns, Forest
from normalizer.labels import Pairs
from normalizer.language_model import LanguageModel
from normalizer.words import lexicon
from normalizer.words.dictionary import Dictionary
from normalizer.words.features import Describer
from state import archive
from state.archive import Arrays
from state.snapshot import Snapshot
from state.text.tokenizer import LOWER


@dataclass(frozen=True)
class Ranker:
    labelled: Pairs  # From posts.
    listed: Pairs  # From lists of variants, which have no context.
    is_english: bool
    costs: np.ndarray
    word_forest: Forest
    slopes: np.ndarray  # For `linear_terms`. Unlike trees, they carry on past the evidence seen in training.
    context_forest: Forest
    unknown_log_odds: float  # That an unknown word in a post is a variant.

    @classmethod
    def of(cls, snapshot: Snapshot) -> "Ranker":
        return cls.from_arrays(snapshot.part("ranker"))

    @classmethod
    def label_free(cls) -> "Ranker":
        """For a model with no labels. It knows no word's answer, only how to weigh spelling against usage."""
        return cls.from_arrays(archive.unpack(english.LABEL_FREE_RANKER.read_bytes()))

    def suited_to(self, snapshot: Snapshot) -> "Ranker":
        """With no labels to tell the language, the stream's own words do."""
        if self.labelled or self.listed:
            return self
        return replace(
            self, is_english=english.word_list().is_language_of(snapshot.counts.keys, snapshot.counts.frequency)
        )

    def describer(self, snapshot: Snapshot, model: LanguageModel) -> Describer:
        return Describer(Dictionary(snapshot, model, self.labelled, self.listed, self.is_english), self.costs)

    def confidence(self, columns: Columns) -> np.ndarray:
        # A stored ranker has a slope for each term that there was when it was fitted.
        log_odds = self.slopes @ linear_terms(columns)[: len(self.slopes)] + self.context_forest.log_odds(columns)
        # Someone who sends one unknown word alone suspects it, so its odds start even, and not as low as in a post.
        is_lookup = (
            (columns["alone"] > 0)
            & (columns["case"] == LOWER)
            & (np.minimum(columns["tier"], columns["name_tier"]) > 50)
        )
        shift = -self.unknown_log_odds * (columns["seen"] + columns["listed"] == 0)
        log_odds = np.where(is_lookup, columns["log_odds"] + shift, log_odds)
        # The forest has seen no twins, and would doubt them for their spelling.
        return rules.confidence(np.where(columns["twin"], columns["log_odds"], log_odds), columns)

    def to_arrays(self) -> Arrays:
        return {
            **archive.nest("labelled", _pair_arrays(self.labelled)),
            **archive.nest("listed", _pair_arrays(self.listed)),
            "is_english": np.array([self.is_english]),
            "costs": self.costs,
            **archive.nest("word_forest", self.word_forest.to_arrays()),
            "slopes": self.slopes,
            "unknown_log_odds": np.array([self.unknown_log_odds]),
            **archive.nest("context_forest", self.context_forest.to_arrays()),
        }

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> "Ranker":
        labelled, listed = (_pairs(archive.section(name, arrays)) for name in ("labelled", "listed"))
        word_forest, context_forest = (
            Forest.from_arrays(archive.section(f"{name}_forest", arrays)) for name in ("word", "context")
        )
        return cls(
            labelled,
            listed,
            bool(arrays["is_english"][0]),
            arrays["costs"],
            word_forest,
            arrays["slopes"],
            context_forest,
            float(arrays["unknown_log_odds"][0]),
        )


def linear_terms(columns: Columns) -> np.ndarray:
    gain = columns["gain"]
    is_word = lexicon.is_word(columns)
    as_word = (is_word * np.minimum(columns["lift"], 0), is_word * np.log(10 * columns["noise"]))
    in_company = (np.clip(columns["lead"], -6, 0), is_word * columns["noise_beside"])
    return np.array(
        [columns["log_odds"], np.minimum(gain, 0), np.maximum(gain, 0), np.ones_like(gain), *as_word, *in_company]
    )


def _pair_arrays(pairs: Pairs) -> Arrays:
    ordered = sorted(pairs)
    return {
        "variants": archive.from_lines(variant for variant, _ in ordered),
        "forms": archive.from_lines(form for _, form in ordered),
        "counts": np.array([pairs[pair] for pair in ordered], np.int64),
    }


def _pairs(arrays: Arrays) -> Pairs:
    pairs = zip(archive.to_lines(arrays["variants"]), archive.to_lines(arrays["forms"]), strict=True)
    return Counter(dict(zip(pairs, arrays["counts"].tolist(), strict=True)))
