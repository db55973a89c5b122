"""The ranker: all that is fitted to labels. One forest scores a word's candidates, and another their context."""

from collections.abc import Iterable, Set
from dataclasses import dataclass, replace

import numpy as np

from normalizer import english
from normalizer import language as languages
from normalizer.context.features import CONTEXT_RECORD
from normalizer.context.network import ContextNetwork
from normalizer.forest import Forest
from normalizer.labels import LabelCounts, Pairs
from normalizer.language import Language, language_in
from normalizer.language_model import LanguageModel
from normalizer.spelling import channel
from normalizer.spelling.rewriter import Rewriter
from normalizer.words import mining
from normalizer.words.dictionary import Dictionary
from normalizer.words.evidence import Describer
from normalizer.words.features import WORD_RECORD
from normalizer.words.mining import Mined
from normalizer.words.ranking import WordRanker
from state import archive
from state.archive import Arrays
from state.jit.kernel import kernel
from state.model import Model
from state.snapshot import Snapshot
from state.storage.manifest import FORMAT

MULTILINGUAL = languages.FOLDER / "label-free-ranker.tmrw"
_USES_PER_ENTRY = 10  # An owner knows their own words, so a line counts as much as this many labelled uses.


@dataclass(frozen=True)
class Ranker:
    labels: LabelCounts
    language: Language
    costs: np.ndarray  # Of the noisy channel.
    rewriter: Rewriter | None
    word_forest: Forest
    usage_forest: Forest  # For suggestions.
    context_forest: Forest
    network: ContextNetwork  # The one whose scores the context forest was fitted to.
    threshold: float  # The confidence that an edit needs, unless a caller says otherwise.

    @classmethod
    def of(cls, snapshot: Snapshot) -> Ranker:
        return cls._from_arrays(snapshot.part("ranker"), ContextNetwork(snapshot.parts["context"]))

    @classmethod
    def of_starter(cls) -> Ranker:
        return cls.of(Model(english.STARTER).snapshot())

    @classmethod
    def label_free(cls, language: Language) -> Ranker:
        """For a model with no labels. It knows no word's answer, only how to weigh spelling against usage."""
        arrays = archive.unpack((MULTILINGUAL if language.is_counted else english.LABEL_FREE_RANKER).read_bytes())
        ranker = replace(cls._from_arrays(arrays, ContextNetwork.untrained()), language=language)
        return replace(ranker, costs=channel.in_language(ranker.costs, language)) if language.is_counted else ranker

    def word_ranker(self, snapshot: Snapshot, model: LanguageModel, variants: Iterable[str] = ()) -> WordRanker:
        dictionary = Dictionary(snapshot, model, self.labels, self.language)
        return WordRanker(Describer(dictionary, self.costs, self.rewriter), variants)

    def mine(self, snapshot: Snapshot, established: Set[str]) -> Mined:
        sure, suggested = mining.new_acronyms(snapshot, self.language, self.labels, established)
        ranker = replace(self, labels=self.labels + sure).word_ranker(snapshot, LanguageModel.of(snapshot))
        return mining.mine(ranker, self.word_forest, self.usage_forest, suggested, established)

    def with_entries(self, listed: Pairs) -> Ranker:
        """With the lines of a list in place of all that it knew of their words. No forest changes."""
        uses = Pairs({pair: _USES_PER_ENTRY * lines for pair, lines in listed.items()})
        return replace(
            self, labels=self.labels.without({word for word, _ in listed}) + LabelCounts(uses, listed=listed)
        )

    def log_odds(self, rows: np.ndarray) -> np.ndarray:
        """For rows of `CONTEXT_RECORD`: that each form is right in its place."""
        return self.context_forest.add_to(context_start(rows), rows)

    def to_arrays(self) -> Arrays:
        """All but the network, which is a part of its own."""
        return {
            "format": np.array([FORMAT]),
            **self.labels.to_arrays(),
            "language": archive.from_lines([self.language.code]),
            "costs": self.costs,
            **archive.nest("rewriter", self.rewriter.to_arrays() if self.rewriter else {}),
            **archive.nest("word_forest", self.word_forest.to_arrays()),
            **archive.nest("usage_forest", self.usage_forest.to_arrays()),
            **archive.nest("context_forest", self.context_forest.to_arrays()),
            "threshold": np.array([self.threshold]),
        }

    @classmethod
    def _from_arrays(cls, arrays: Arrays, network: ContextNetwork) -> Ranker:
        return cls(
            LabelCounts.from_arrays(arrays),
            language_in(arrays),
            arrays["costs"],
            Rewriter.from_arrays(rewriter) if (rewriter := archive.section("rewriter", arrays)) else None,
            Forest.from_arrays(archive.section("word_forest", arrays), WORD_RECORD),
            Forest.from_arrays(archive.section("usage_forest", arrays), WORD_RECORD),
            Forest.from_arrays(archive.section("context_forest", arrays), CONTEXT_RECORD),
            network,
            float(arrays["threshold"][0]),
        )


@kernel
def context_start(rows: np.ndarray) -> np.ndarray:
    """The log odds that the context forest's trees add to. With few labels, stage one's score is most of the answer."""
    start = np.empty(len(rows), np.float32)
    for i in range(len(rows)):
        gain = min(rows[i].gain + rows[i].network_gain, 4)  # The largest gains come from the smallest counts.
        start[i] = 0.6 * min(rows[i].log_odds, 6) + 0.15 * gain
    return start
