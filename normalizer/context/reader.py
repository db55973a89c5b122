"""Reads a batch of posts into options: each token's candidates, with all the evidence for them."""

from dataclasses import dataclass

import numpy as np

from normalizer.context import features, language_id
from normalizer.forest import probability
from normalizer.language_model import LanguageModel
from normalizer.words.features import is_attested
from normalizer.words.shortlists import Shortlists
from state.snapshot import Snapshot
from state.text.tokenizer import EDGE, Tokens


@dataclass(frozen=True, slots=True)
class Reading:
    passage: features.Passage
    token: np.ndarray  # One row for each option, in order of token.
    forms: np.ndarray
    columns: dict[str, np.ndarray]


class Reader:
    def __init__(self, snapshot: Snapshot, model: LanguageModel, shortlists: Shortlists, is_english: bool) -> None:
        self._model, self._shortlists, self._is_english = model, shortlists, is_english
        edge = snapshot.find(EDGE)
        self.edge = -1 if edge is None else edge

    def read(self, tokens: Tokens) -> Reading:
        found = self._shortlists.find(tokens)
        columns = found.columns
        if self._is_english:
            is_known_variant = np.zeros(len(tokens.keys), bool)
            is_known_variant[found.token[is_attested(columns)]] = True
            foreignness = language_id.foreignness(tokens, is_known_variant)
        else:
            foreignness = np.zeros(len(tokens.offsets) - 1, np.float32)
        passage = features.Passage(tokens.offsets, tokens.kinds, tokens.cases, found.vocabulary_ids, foreignness)
        options = features.Options(found.token, found.ends[0], found.ends[1], probability(columns["log_odds"]))
        columns |= features.describe(self._model, self.edge, passage, options)
        return Reading(passage, found.token, found.forms, columns)
