"""The normalizer's peer. As a script, it corrects the lines of a file."""

import sys
from collections.abc import Iterable
from functools import cache
from importlib.resources import files
from pathlib import Path

from symspellpy import SymSpell, Verbosity


class WordByWord:
    """symspellpy at distance 2, which looks each distinct word up once."""

    def __init__(self) -> None:
        self._speller = SymSpell(max_dictionary_edit_distance=2)
        self._speller.load_dictionary(str(files("symspellpy") / "frequency_dictionary_en_82_765.txt"), 0, 1)
        self.correct = cache(self._correct)

    def _correct(self, word: str) -> str:
        return (
            self._speller.lookup(word.lower(), Verbosity.TOP, 2, include_unknown=True)[0].term
            if word.isalnum()
            else word
        )

    def normalize(self, posts: Iterable[str]) -> list[str]:
        return [" ".join(map(self.correct, post.split())) for post in posts]


if __name__ == "__main__":
    print("\n".join(WordByWord().normalize(Path(sys.argv[1]).read_text().splitlines())))
