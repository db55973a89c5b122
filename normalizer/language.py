"""All that differs from one language to another. Each is a folder of data, which docs/languages.md describes."""

from functools import cache, cached_property
from pathlib import Path
from typing import TYPE_CHECKING

import msgspec
from msgspec import Struct

from normalizer.never_write import NeverWrite
from normalizer.word_files import read_words
from state.errors import TmrwError

if TYPE_CHECKING:
    from normalizer.word_list import WordList
    from state.archive import Arrays

FOLDER = Path(__file__).parent / "languages"
ENGLISH, UNDETERMINED = "en", "und"
_ENGLISH_FOLDER = FOLDER.with_name("english")


class Language(Struct, frozen=True, dict=True, forbid_unknown_fields=True):
    """The fields are those of its language.toml."""

    code: str
    name: str
    frequencies: str  # The name of its list in wordfreq. Two close languages may share one.
    has_dictionary: bool = False  # Whether editors chose its word list. One that was counted holds slang and typos too.
    is_often_mixed: bool = False  # Whether its posts hold so much English that its labels cover that too.
    keyboard: tuple[str, ...] = ("qwertyuiop", "asdfghjkl", "zxcvbnm")
    letters: str = ""  # Those that it has beside a to z. Writers often leave their accents off.
    digit_sounds: dict[str, str] = {}
    affixes: tuple[str, ...] = ()  # A hyphen stands for the stem.
    capitals: dict[str, str] = {}  # The letters whose capitals are not the usual ones.
    respellings: dict[str, str] = {}  # Patterns and their replacements, for words that wordfreq has altered.

    @staticmethod
    def of(code: str) -> Language:
        """A code such as "pt-BR" or "de_AT" names its language."""
        return _language(code.strip().lower().replace("_", "-").partition("-")[0])

    @staticmethod
    def bundled() -> list[Language]:
        return [_language(code) for code in (ENGLISH, *sorted(path.parent.name for path in FOLDER.glob("*/*.toml")))]

    @property
    def is_counted(self) -> bool:
        """Whether it has a word list that no editor chose."""
        return bool(self.frequencies) and not self.has_dictionary

    @property
    def folder(self) -> Path:
        return _folder(self.code)

    @property
    def starter(self) -> Path:
        return self.folder / "starter"

    @cached_property
    def word_list(self) -> WordList:
        from normalizer.word_list import WordList  # It brings numba, which `tmrw --help` must not wait for.
        from state import archive

        if self.code == UNDETERMINED:
            return WordList.empty()
        return WordList.from_arrays(archive.unpack((self.folder / "words.tmrw").read_bytes()))

    @cached_property
    def never_write(self) -> NeverWrite:
        return NeverWrite(read_words(self.folder / "never-write.txt"))

    @cached_property
    def profanity(self) -> NeverWrite:
        """Words that a learned mapping may write only where the author's letters spell them."""
        return NeverWrite(read_words(self.folder / "profanity.txt"))

    def upper(self, text: str) -> str:
        return (text.translate(self._capitals) if self.capitals else text).upper()

    def with_capital(self, text: str) -> str:
        return self.upper(text[:1]) + text[1:]

    @cached_property
    def _capitals(self) -> dict[int, str]:
        return {ord(letter): capital for letter, capital in self.capitals.items()}


def language_in(ranker: Arrays) -> Language:
    """Of a stored ranker. Before format 3, it was only English or not."""
    if "language" in ranker:
        return Language.of(ranker["language"].tobytes().decode())
    return Language.of(ENGLISH if ranker["is_english"][0] else UNDETERMINED)


def _folder(code: str) -> Path:
    """A language that is not bundled is held to English's never-write list, whose slurs have travelled furthest."""
    return _ENGLISH_FOLDER if code in (ENGLISH, UNDETERMINED) else FOLDER / code


@cache
def _language(code: str) -> Language:
    if code == UNDETERMINED:
        return Language(code, "a language that is not bundled", "")
    path = _folder(code) / "language.toml"
    if not (code.isascii() and code.isalpha() and len(code) <= 8 and path.exists()):
        known = ", ".join(f"{language.code} ({language.name})" for language in Language.bundled())
        raise TmrwError(f"there is no language {code[:20]!r}: choose among {known}")
    return msgspec.toml.decode(path.read_bytes(), type=Language)
