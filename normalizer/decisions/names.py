"""The watch list, indexed."""

from collections.abc import Sequence
from itertools import chain, pairwise

import numpy as np

from normalizer.decisions.letters import Letters
from normalizer.decisions.phrases import POSSESSIVE, canonical
from normalizer.decisions.rivals import Rivals
from normalizer.decisions.slips import SlipIndex
from normalizer.decisions.spans import MAX_WORDS, Trie
from state.snapshot import Snapshot
from state.text.keys import KeyIndex, keys_of
from state.text.tokenizer import Tokens, tokenize

# A watched name counts as common even if no post has used it: it has this share of running text, or more.
# A long list cannot be all of common names, so its names divide the second share among them.
_NAME_SHARE, _LIST_SHARE = 1e-5, 3e-3


class Names:
    """A term is the letters of a whole name, or of one word of a longer name."""

    def __init__(self, snapshot: Snapshot, names: Sequence[str]) -> None:
        self.rivals, self.written = Rivals.of(snapshot), list(names)
        folded, tokens = list(map(canonical, names)), tokenize(names)
        letters, keys = Letters.of(names), keys_of(folded)
        self.folded, self.letters = set(folded), letters.strings()
        self.exact = KeyIndex(np.append(keys, keys_of([name + POSSESSIVE for name in folded])))
        self.is_possessive = np.array([name.endswith(POSSESSIVE) for name in folded])
        # A name that is also a common word is given no capitals, since the author may have meant the word.
        is_word, is_name = self.rivals.listed_as(keys)
        self.forms = [folded[at] if is_plain else names[at] for at, is_plain in enumerate(is_word & ~is_name)]
        pairs = np.flatnonzero(np.diff(tokens.offsets) == 2)
        self.chances = np.maximum(self.rivals.seen(keys), np.log(min(_NAME_SHARE, _LIST_SHARE / len(names))))
        as_pairs = self.rivals.seen_together(*(tokens.keys[tokens.offsets[pairs] + word] for word in (0, 1)))
        self.chances[pairs] = np.maximum(self.chances[pairs], as_pairs)

        terms = {letters: term for term, letters in enumerate(dict.fromkeys(self.letters))}
        phrases = _phrases(tokens)
        self.phrases = [[terms.setdefault(word, len(terms)) for word in words] for _, words in phrases]
        parts = np.array(list(chain.from_iterable(self.phrases)), np.int64)
        self.terms = Letters.of(list(terms))
        self.slips, self.term_lengths = SlipIndex(self.terms), self.terms.lengths
        self.name_of_term = np.full(len(terms), -1)
        self.name_of_term[[terms[letters] for letters in self.letters]] = np.arange(len(names))
        self.is_part = np.bincount(parts, minlength=len(terms)) > 0
        bounds = np.cumsum([0, *(len(words) for _, words in phrases)])
        self.by_words = Trie.of(parts, bounds, [name for name, _ in phrases])
        self.by_letters = Trie.of(letters.points, np.append(0, letters.ends), range(len(names)))
        self._words = KeyIndex(tokens.keys + np.repeat(np.arange(len(names)), np.diff(tokens.offsets)))

    def has_word(self, names: np.ndarray, keys: np.ndarray) -> np.ndarray:
        """Whether each name holds the word with that key."""
        return self._words.find(keys + names) >= 0


def _phrases(names: Tokens) -> list[tuple[int, tuple[str, ...]]]:
    """The letters of each longer name's words. One with punctuation, such as Dr. Pepper, is also listed without it."""
    words = tuple(Letters.of_spans(names.characters, names.starts, names.ends).strings())
    whole = [
        (name, words[start:end])
        for name, (start, end) in enumerate(pairwise(names.offsets.tolist()))
        if end > start + 1
    ]
    bare = ((name, tuple(word for word in parts if word.isalnum())) for name, parts in whole)
    return [(name, parts) for name, parts in dict.fromkeys(chain(bare, whole)) if 1 < len(parts) <= MAX_WORDS]
