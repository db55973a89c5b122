"""One version of a model under one set of decisions: what a `Normalizer` answers from."""

from collections.abc import Sequence
from functools import cached_property
from itertools import chain

from normalizer.decisions.layer import DecisionLayer, Spellings, under_rules
from normalizer.decoder import Decoder
from normalizer.discoveries import Discovery, discoveries
from normalizer.editing import apply_choices
from normalizer.preferences import Preferences
from normalizer.results import Result
from state.decisions import Decision
from state.model import Model
from state.snapshot import Snapshot
from state.text.tokenizer import tokenize


class Learned:
    """The costly part, which stays when decisions or options change."""

    def __init__(self, snapshot: Snapshot, never_write: Sequence[str] | None) -> None:
        self.snapshot = snapshot
        self.decoder = Decoder(snapshot, never_write)

    @cached_property
    def lexicon(self) -> Spellings:
        return self.decoder.variants_by_standard()


class Engine:
    """Immutable, so that one call never mixes versions or decisions."""

    def __init__(
        self,
        learned: Learned,
        preferences: Preferences,
        decisions: Sequence[Decision],
        model: Model | None,
        before: Engine | None = None,
    ) -> None:
        self.learned, self.preferences, self.decisions, self.model = learned, preferences, tuple(decisions), model
        self.snapshot = snapshot = learned.snapshot
        self.version = snapshot.version.number if snapshot.version else 0
        self.layer: DecisionLayer = DecisionLayer(snapshot, decisions, before.layer if before else None)

    def threshold(self, preferences: Preferences) -> float:
        return self.learned.decoder.threshold if preferences.threshold is None else preferences.threshold

    def normalize(self, texts: list[str], preferences: Preferences) -> list[Result]:
        tokens = tokenize(texts)
        threshold = self.threshold(preferences)
        found = self.learned.decoder.choose(tokens, threshold, preferences.kinds, preferences.alternatives)
        choices = self.layer.apply(tokens, found, threshold, preferences.kinds)
        for rules in preferences.rules:
            choices = rules.apply(tokens, choices)
        return apply_choices(texts, tokens, choices, self.version, self.learned.decoder.language)

    @cached_property
    def lexicon(self) -> Spellings:
        lexicon = self.layer.lexicon(self.learned.lexicon)
        for rules in self.preferences.rules:
            lexicon = under_rules(lexicon, rules, self.snapshot)
        return lexicon

    @cached_property
    def by_variant(self) -> Spellings:
        by_variant: Spellings = {}
        for variant in chain.from_iterable(self.lexicon.values()):
            by_variant.setdefault(variant.variant, []).append(variant)
        return by_variant

    @cached_property
    def discoveries(self) -> list[Discovery]:
        learned, allowed = (list(chain.from_iterable(part.values())) for part in (self.learned.lexicon, self.lexicon))
        decoder = self.learned.decoder
        suggested = decoder.suggestions()
        allowed += self.layer.open_questions(suggested)
        return discoveries(self.snapshot, learned + suggested, allowed, set(decoder.established()), self.decisions)
