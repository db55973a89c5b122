"""All of a model's decisions together, applied to the choices for a post and to the lexicon."""

from collections.abc import Iterable, Mapping, Sequence, Set
from itertools import chain

import numpy as np

from normalizer.decisions.forgotten import ForgottenWords
from normalizer.decisions.phrases import POSSESSIVE, canonical
from normalizer.decisions.rules import Rules
from normalizer.decisions.sightings import candidates, uses_of
from normalizer.decisions.watching import Watcher, compile_kernels
from normalizer.editing import Choice
from normalizer.results import Variant
from normalizer.spelling.forms import WRITTEN, Forms, edit_distance, form, forms_of
from state.decisions import Decision
from state.jit.kernel import kernel
from state.snapshot import Snapshot
from state.text.characters import fold
from state.text.keys import keys_of
from state.text.tokenizer import Tokens, tokenize

Spellings = dict[str, list[Variant]]  # By standard form, in lower case.
_LISTED = 0.4  # The confidence that a misspelling of a name needs to be in the lexicon.


class DecisionLayer:
    def __init__(self, snapshot: Snapshot, decisions: Sequence[Decision], before: DecisionLayer | None = None) -> None:
        """`before` is an earlier layer over the same snapshot, whose index of names may still serve."""
        self._snapshot, self._rules = snapshot, Rules.of_decisions(decisions)
        self._forgotten = ForgottenWords(decisions)
        self.has_pins = bool(self._rules.pins)
        self.watched = list({canonical(d.word): d.word for d in decisions if d.action == "watch"}.values())
        self._watcher: Watcher | None = None
        if self.watched:
            is_same = before is not None and before.watched == self.watched
            self._watcher = before._watcher if before and is_same else Watcher(snapshot, self.watched)

    def apply(self, tokens: Tokens, choices: list[Choice], threshold: float, kinds: Set[str]) -> list[Choice]:
        found = self._watcher.find(tokens, threshold) if self._watcher and "spelling" in kinds else []
        return self._forgotten.apply(tokens, self._rules.apply(tokens, choices, [choice for choice, _ in found]))

    def warm_up(self) -> None:
        compile_kernels()
        if self._watcher:
            self._watcher.warm_up()

    def open_questions(self, variants: Iterable[Variant]) -> list[Variant]:
        """The mappings that no decision has settled."""
        return self._remembered([v for v in variants if self._rules.leaves(v.variant, v.standard)])

    def mendings(self, texts: list[str], threshold: float) -> dict[tuple[str, str], float]:
        """Those that are, as a whole, misspellings of watched names: each with its name, and the confidence."""
        if not self._watcher:
            return {}
        tokens, mended = tokenize(texts), {}
        for choice, name in self._watcher.find(tokens, threshold):
            at = int(tokens.offsets.searchsorted(choice.first, "right")) - 1
            is_whole = (choice.first, choice.last + 1) == (tokens.offsets[at], tokens.offsets[at + 1])
            if is_whole and self._rules.leaves(texts[at], choice.form):
                is_possessive = choice.form.endswith(POSSESSIVE) and not self.watched[name].endswith(POSSESSIVE)
                mended[texts[at].removesuffix(POSSESSIVE * is_possessive), self.watched[name]] = choice.confidence
        return mended

    def lexicon(self, learned: Spellings) -> Spellings:
        if self._watcher:
            mended = self.mendings(list(candidates(self._watcher, self._snapshot.counts)), _LISTED)
            overruled = {variant for variant, _ in mended}
            kept = [v for v in chain.from_iterable(learned.values()) if v.variant not in overruled]
            learned = _by_standard(kept + described(self._snapshot, mended, labelled=False))
        if len(self._forgotten.keys):
            learned = _by_standard(self._remembered(list(chain.from_iterable(learned.values()))))
        return under_rules(learned, self._rules, self._snapshot)

    def _remembered(self, variants: list[Variant]) -> list[Variant]:
        barred = self._forgotten.among([text for v in variants for text in (v.variant, v.standard)])
        return [v for v in variants if v.variant not in barred and v.standard not in barred]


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
    uses, distances = uses_of(variants, snapshot.counts), _distances(forms_of(variants + standards, {}))
    return [
        Variant(
            variant=variant,
            standard=standard,
            confidence=round(confidence, 3),
            count=uses[variant],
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
