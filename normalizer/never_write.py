"""Words that the normalizer must never produce."""

from collections.abc import Iterable

from state.text.characters import fold


class NeverWrite:
    """Holds a form if any word of it is listed, as it stands or as a plural or possessive."""

    def __init__(self, words: Iterable[str]) -> None:
        self.words = {
            fold(word) + ending for word in words for ending in ("", "s", "'s", "es" if word[-1:] in "sxzoh" else "")
        }

    def __contains__(self, form: str) -> bool:
        return not self.words.isdisjoint(form.split())
