"""Words that the normalizer must never produce."""

import re
from collections.abc import Iterable
from functools import cache
from pathlib import Path

from normalizer import english
from normalizer.labels import fold
from state.errors import TmrwError


def read_word_file(path: Path) -> list[str]:
    """Words, one a line or separated by commas, semicolons or spaces. A line that starts with "# " is a comment."""
    try:
        lines = path.read_text(encoding="utf-8-sig").splitlines()
    except UnicodeDecodeError:
        raise TmrwError(f"{path} is not UTF-8: save it as UTF-8") from None
    return [word for line in lines if not line.startswith("# ") for word in re.findall(r'[^\s,;"]+', line)]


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
    return NeverWrite(read_word_file(english.NEVER_WRITE))
