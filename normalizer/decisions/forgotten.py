"""Keeps forgotten words out of what is served, from the moment of the decision."""

from collections.abc import Iterable, Sequence

import numpy as np
from msgspec.structs import replace

from normalizer.decisions.phrases import POSSESSIVE, canonical
from normalizer.editing import Choice
from state.decisions import Decision
from state.text.keys import KeyIndex, keys_of
from state.text.tokenizer import Tokens, tokenize


def keys_to_forget(word: str) -> tuple[str, ...]:
    """The word's own, its possessive's and its hashtag's, as a decision holds them."""
    word = canonical(word)
    return tuple(f"{key:016x}" for key in keys_of([word, word + POSSESSIVE, f"#{word}"]).view(np.uint64).tolist())


class ForgottenWords:
    def __init__(self, decisions: Iterable[Decision]) -> None:
        keys = [int(key, 16) for decision in decisions for key in decision.keys]
        self.keys = np.unique(np.array(keys, np.uint64).view(np.int64))
        self._index = KeyIndex(self.keys) if keys else None

    def among(self, texts: Sequence[str]) -> set[str]:
        """The texts that hold a forgotten word."""
        if not self._index:
            return set()
        tokens = tokenize(texts)
        holders = tokens.offsets.searchsorted(np.flatnonzero(self._index.find(tokens.keys) >= 0), "right") - 1
        return {texts[at] for at in holders.tolist()}

    def apply(self, tokens: Tokens, choices: list[Choice]) -> list[Choice]:
        """Without the choices that read or write a forgotten word."""
        if not self._index or not choices:
            return choices
        is_forgotten = (self._index.find(tokens.keys) >= 0).tobytes()
        barred = self.among([*{c.form for c in choices}, *{form for c in choices for form, _ in c.others}])
        return [
            replace(c, others=[other for other in c.others if other[0] not in barred]) if c.others else c
            for c in choices
            if c.form not in barred and 1 not in is_forgotten[c.first : c.last + 1]
        ]
