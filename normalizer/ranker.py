"""The ranker: all that is fitted to labels. One forest scores a word's candidates, and another their context."""

from collections.abc import Set
from dataclasses import dataclass, replace

import numpy as np

from normalizer import english
from normalizer.context.features import CONTEXT_RECORD
from normalizer.context.network import ContextNetwork
from normalizer.forest import Forest, probability
from normalizer.labels import LabelCounts, Pairs
from normalizer.language_model import LanguageModel
from normalizer.words import mining
from normalizer.words.dictionary import Dictionary
from normalizer.words.evidence import Describer
from normalizer.words.features import WORD_RECORD
from normalizer.words.mining import Mined
from state import archive
from state.archive import Arrays
from state.model import Model
from state.snapshot import Snapshot
from state.storage.manifest import FORMAT

_USES_PER_ENTRY = 10  # An owner knows their own words, so a line counts as much as this many labelled uses.


@dataclass(frozen=True)
class Ranker:
    labels: LabelCounts
    is_english: bool
    costs: np.ndarray  # Of the noisy channel.
    word_forest: Forest
    usage_forest: Forest  # For suggestions.
    context_forest: Forest
    network: ContextNetwork  # The one whose scores the context forest was fitted to.
    threshold: float  # The confidence that an edit needs, unless a caller says otherwise.

    @classmethod
    def of(cls, snapshot: Snapshot) -> "Ranker":
        return cls._from_arrays(snapshot.part("ranker"), ContextNetwork(snapshot.parts["context"]))

    @classmethod
    def of_starter(cls) -> "Ranker":
        return cls.of(Model(english.STARTER).snapshot())

    @classmethod
    def label_free(cls) -> "Ranker":
        """For a model with no labels. It knows no word's answer, only how to weigh spelling against usage."""
        return cls._from_arrays(archive.unpack(english.LABEL_FREE_RANKER.read_bytes()), ContextNetwork.untrained())

    def suited_to(self, snapshot: Snapshot) -> "Ranker":
        """With no labels to tell the language, the stream's own words do."""
        if self.labels:
            return self
        return replace(
            self, is_english=english.word_list().is_language_of(snapshot.counts.keys, snapshot.counts.frequency)
        )

    def describer(self, snapshot: Snapshot, model: LanguageModel) -> Describer:
        return Describer(Dictionary(snapshot, model, self.labels, self.is_english), self.costs)

    def mine(self, snapshot: Snapshot, established: Set[str]) -> Mined:
        sure, suggested = mining.new_acronyms(snapshot, self.labels, established)
        describer = replace(self, labels=self.labels + sure).describer(snapshot, LanguageModel.of(snapshot))
        return mining.mine(describer, self.word_forest, self.usage_forest, suggested, established)

    def with_entries(self, listed: Pairs) -> "Ranker":
        """With the lines of a list in place of all that it knew of their words. No forest changes."""
        uses = Pairs({pair: _USES_PER_ENTRY * lines for pair, lines in listed.items()})
        return replace(
            self, labels=self.labels.without({word for word, _ in listed}) + LabelCounts(uses, listed=listed)
        )

    def confidence(self, rows: np.ndarray) -> np.ndarray:
        """For rows of `CONTEXT_RECORD`: the chance that each form is right in its place."""
        return probability(self.context_forest.log_odds(rows, context_start(rows)))

    def to_arrays(self) -> Arrays:
        """All but the network, which is a part of its own."""
        return {
            "format": np.array([FORMAT]),
            **self.labels.to_arrays(),
            "is_english": np.array([self.is_english]),
            "costs": self.costs,
            **archive.nest("word_forest", self.word_forest.to_arrays()),
            **archive.nest("usage_forest", self.usage_forest.to_arrays()),
            **archive.nest("context_forest", self.context_forest.to_arrays()),
            "threshold": np.array([self.threshold]),
        }

    @classmethod
    def _from_arrays(cls, arrays: Arrays, network: ContextNetwork) -> "Ranker":
        return cls(
            LabelCounts.from_arrays(arrays),
            bool(arrays["is_english"][0]),
            arrays["costs"],
            Forest.from_arrays(archive.section("word_forest", arrays), WORD_RECORD),
            Forest.from_arrays(archive.section("usage_forest", arrays), WORD_RECORD),
            Forest.from_arrays(archive.section("context_forest", arrays), CONTEXT_RECORD),
            network,
            float(arrays["threshold"][0]),
        )


def context_start(rows: np.ndarray) -> np.ndarray:
    """The log odds that the context forest's trees add to. With few labels, stage one's score is most of the answer."""
    gain = np.minimum(rows["gain"] + rows["network_gain"], 4)  # The largest gains come from the smallest counts.
    return 0.6 * np.minimum(rows["log_odds"], 6) + 0.15 * gain
