"""Words that the normalizer must never produce."""

from collections.abc import Iterable
from functools import cache

from normalizer import english
from normalizer.word_files import read_words
from state.text.characters import fold


class NeverWrite:
    """Holds a form if any word of it is listed, as it stands or as a plural or possessive."""

    def __init__(self, words: Iterable[str]) -> None:
        self._words = {
            fold(word) + ending for word in words for ending in ("", "s", "'s", "es" if word[-1:] in "sxzoh" else "")
        }

    def __contains__(self, form: str) -> bool:
        return not self._words.isdisjoint(form.split())


@cache
def built_in() -> NeverWrite:
    return NeverWrite(read_words(english.NEVER_WRITE))


@cache
def profanity() -> NeverWrite:
    """Words that a learned mapping may write only where the author's letters spell them."""
    return NeverWrite(read_words(english.PROFANITY))
