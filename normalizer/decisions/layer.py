"""All of a model's decisions together, applied to the choices for a post and to the lexicon."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import chain

import numpy as np

from normalizer.decisions.rules import Rules
from normalizer.editing import Choice
from normalizer.results import Variant
from normalizer.spelling.forms import WRITTEN, Forms, edit_distance, form, forms_of
from state.decisions import Decision
from state.jit.kernel import kernel
from state.snapshot import Snapshot
from state.text.characters import fold
from state.text.keys import keys_of
from state.text.tokenizer import Tokens

Spellings = dict[str, list[Variant]]  # By standard form, in lower case.


class DecisionLayer:
    def __init__(self, snapshot: Snapshot, decisions: Sequence[Decision]) -> None:
        self._snapshot, self._rules = snapshot, Rules.of_decisions(decisions)
        self.has_pins = bool(self._rules.pins)

    def apply(self, tokens: Tokens, choices: list[Choice]) -> list[Choice]:
        return self._rules.apply(tokens, choices)

    def open_questions(self, variants: Iterable[Variant]) -> list[Variant]:
        """The mappings that no decision has settled."""
        return [variant for variant in variants if self._rules.leaves(variant.variant, variant.standard)]

    def lexicon(self, learned: Spellings) -> Spellings:
        return under_rules(learned, self._rules, self._snapshot)


def under_rules(lexicon: Spellings, rules: Rules, snapshot: Snapshot) -> Spellings:
    """Without the mappings that the rules bar, and with their pins."""
    if not rules:
        return lexicon
    kept = [v for v in chain.from_iterable(lexicon.values()) if rules.leaves(v.variant, v.standard)]
    return _by_standard(kept + described(snapshot, {pair: 1.0 for pair in rules.pins.items()}, labelled=True))


def described(snapshot: Snapshot, confidences: Mapping[tuple[str, str], float], labelled: bool) -> list[Variant]:
    """Each pair of a variant and its form, with what evidence the snapshot has."""
    if not confidences:
        return []
    variants, standards = ([pair[side] for pair in confidences] for side in (0, 1))
    left, right = (snapshot.counts.index.find(keys_of(words)) for words in (variants, standards))
    are_known = (left >= 0) & (right >= 0)
    skipgram, svd, brown = np.zeros((3, len(left)))
    if are_known.any():
        for column, by in ((skipgram, "skipgram"), (svd, "svd"), (brown, "brown")):
            column[are_known] = snapshot.pair_similarities(left[are_known], right[are_known], by)
    uses, distances = np.append(snapshot.counts.frequency, 0)[left], _distances(forms_of(variants + standards, {}))
    return [
        Variant(
            variant=variant,
            standard=standard,
            confidence=round(confidence, 3),
            count=int(uses[row]),
            labelled=labelled,
            skipgram=round(float(skipgram[row]), 2),
            svd=round(float(svd[row]), 2),
            same_cluster=bool(brown[row] == 1),
            edit_distance=int(distances[row]),
        )
        for row, ((variant, standard), confidence) in enumerate(confidences.items())
    ]


def _by_standard(variants: list[Variant]) -> Spellings:
    lexicon: Spellings = {}
    for variant in sorted(variants, key=lambda variant: -variant.count):
        lexicon.setdefault(fold(variant.standard), []).append(variant)
    return lexicon


@kernel
def _distances(forms: Forms) -> np.ndarray:
    """Between each word of the first half and its like in the second."""
    half = len(forms.bounds) // 2
    distances = np.empty(half, np.int64)
    for word in range(half):
        distances[word] = edit_distance(form(forms, word, WRITTEN), form(forms, half + word, WRITTEN))
    return distances
