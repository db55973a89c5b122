"""Builds the languages' word lists and the language identifier, from wordfreq and, for English, SCOWL."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from functools import cache
from itertools import filterfalse, groupby, islice
from pathlib import Path

import numpy as np
import wordfreq
from wordfreq.numbers import has_digit_sequence

from normalizer import language as languages
from normalizer.language import ENGLISH, Language
from normalizer.language_id import UNLISTED_ZIPF
from normalizer.spelling.forms import unaccented
from normalizer.word_files import read_lines
from normalizer.word_list import DICTIONARY, LARGE_DICTIONARY, UNLISTED, short_hashes
from state import archive
from state.archive import Arrays
from state.errors import TmrwError
from state.text.keys import keys_of

# The languages in Latin script that are commonest on social media.
_COMMON = ("en", "es", "pt", "fr", "de", "it", "nl", "id", "fil", "tr", "pl", "sv", "da", "sh", "ro", "fi")
_HINGLISH = "hi-Latn"
_OWN_WORDS, _FOREIGN_WORDS = 120_000, 4000
_RARE_FOREIGN_WORDS = 25_000  # Of each other language, in English's list. In the others' lists, of English alone.
_RAREST = 1.6  # A list that is only counted has too many typos below this Zipf value.
_TELLING_WORDS, _TELLING_ENGLISH_WORDS = 5000, 20_000
_SHADOW = 4  # A spelling is taken for a slip when its accented or unstretched twin is this many times as frequent.
_COLUMNS = {"words": 0, "contractions": 0, "upper": 1, "proper-names": 1, "abbreviations": 2}
_SPELLINGS = ("english", "american", "british", "british_z", "variant_1", "british_variant_1")
_LAST_TIER = 70
_INNER_CAPITAL = re.compile(r"(?<![#@\w])[A-Za-z]*[a-z][A-Z][a-z]+(?:'s)?\b")
_MIN_NAME_USES = 20

Tiers = defaultdict[str, list[int]]


def english_word_list(scowl: Path, posts: Iterable[str]) -> bytes:
    """The posts show which names have a capital inside them."""
    tiers, others = _scowl_tiers(scowl), _COMMON[1:]
    listed = set(tiers) | _commonest([ENGLISH], _OWN_WORDS) | _commonest(others, _FOREIGN_WORDS)
    rare = filter(str.isascii, _commonest([ENGLISH], None) | _commonest(others, _RARE_FOREIGN_WORDS))
    capitals = [name for name in _names_with_inner_capitals(posts) if name.lower() in listed]
    return archive.pack(_arrays(ENGLISH, tiers, listed, rare, capitals), level=19)


def counted_word_list(language: Language) -> bytes:
    """From wordfreq alone."""
    name, takes_english = language.frequencies, language.is_often_mixed or language.code == ENGLISH
    frequencies, others = _frequencies(name), [other for other in _COMMON if other != name]
    listed, tiers = _commonest([name], _OWN_WORDS), Tiers(lambda: [UNLISTED] * 3)
    twins = defaultdict(list)
    for word in listed:
        twins["".join(letter for letter, _ in groupby(unaccented(word)))].append(word)
    for words in twins.values():
        for word in words:
            slips_of = (twin for twin in words if unaccented(twin) == word != twin or re.search(r"(.)\1\1", word))
            is_slip = any(frequencies[twin] > _SHADOW * frequencies[word] for twin in slips_of)
            if not is_slip and (takes_english or _frequencies(ENGLISH).get(word, 0) < _SHADOW * frequencies[word]):
                tiers[word][0] = DICTIONARY if frequencies[word] >= 1e-6 else LARGE_DICTIONARY
    rare = {word for word in _commonest([name], None) if frequencies[word] >= 10 ** (_RAREST - 9)}
    rare |= _commonest([ENGLISH], _RARE_FOREIGN_WORDS) | _commonest(others, _FOREIGN_WORDS // 2)
    return archive.pack(_arrays(name, tiers, listed, rare, []), level=19)


def identifier() -> bytes:
    names = list(dict.fromkeys([*_COMMON, *(language.frequencies for language in Language.bundled()), _HINGLISH]))
    words = sorted(_commonest(names, _TELLING_WORDS) | _commonest([ENGLISH], _TELLING_ENGLISH_WORDS))
    zipf = np.maximum(_zipf(words, names) // 2 * 2, UNLISTED_ZIPF)
    arrays = {"names": archive.from_lines(names), "words": archive.from_lines(words), "zipf": zipf}
    return archive.pack(arrays, level=19)


@cache
def _frequencies(name: str) -> dict[str, float]:
    """Commonest first."""
    if name == _HINGLISH:
        rows = [line.split() for line in read_lines(languages.FOLDER / "hinglish.txt") if line[:1].isdigit()]
        return {word: 10 ** (float(zipf) - 9) for zipf, *words in rows for word in words}
    frequencies = wordfreq.get_frequency_dict(name)
    for language in Language.bundled():
        for pattern, spelling in language.respellings.items() if language.frequencies == name else ():
            frequencies = {re.sub(pattern, spelling, word): frequency for word, frequency in frequencies.items()}
    return frequencies


def _commonest(names: Iterable[str], count: int | None) -> set[str]:
    lists = (islice(filterfalse(has_digit_sequence, _frequencies(name)), count) for name in names)
    return {word for words in lists for word in words if word.replace("'", "").isalpha()}


def _zipf(words: Sequence[str], names: Sequence[str]) -> np.ndarray:
    per_billion = [[frequencies.get(word, 0) * 1e9 for word in words] for frequencies in map(_frequencies, names)]
    return np.rint(10 * np.log10(np.maximum(per_billion, 1))).astype(np.uint8)


def _own_and_foreign(words: Sequence[str], name: str) -> np.ndarray:
    zipf = _zipf(words, [name, *(other for other in _COMMON if other != name)])
    return np.array([zipf[0], zipf[1:].max(axis=0)])


def _arrays(name: str, tiers: Tiers, listed: set[str], rare: Iterable[str], capitals: list[str]) -> Arrays:
    words, rare_words = sorted(listed), sorted(set(rare) - listed)
    zipf = _own_and_foreign(words, name)
    zipf[1, zipf[1] < 30] = 0
    hashes, rows = np.unique(short_hashes(keys_of(rare_words)), return_index=True)
    return {
        "words": archive.from_lines(words),
        "tiers": np.array([tiers[word] for word in words], np.uint8).T,
        "zipf": zipf,
        "capitals": archive.from_lines(capitals),
        "rare.gaps": (gaps := np.diff(hashes, prepend=0)).astype(np.min_scalar_type(gaps.max())),
        "rare.zipf": _own_and_foreign(rare_words, name)[:, rows] // 3 * 3,
    }


def _scowl_tiers(scowl: Path) -> Tiers:
    tiers = Tiers(lambda: [UNLISTED] * 3)
    for spelling in _SPELLINGS:
        for path in scowl.glob(f"{spelling}-*"):
            column, tier = _COLUMNS[path.stem.partition("-")[2]], int(path.suffix[1:])
            for word in path.read_text().lower().split() if tier <= _LAST_TIER else ():
                if not word.endswith("'s") or "contractions" in path.stem or wordfreq.zipf_frequency(word, "en") > 3:
                    tiers[word][column] = min(tiers[word][column], tier)
    if not tiers:
        raise TmrwError(f"there are no SCOWL lists in {scowl}: install Debian's scowl package")
    return tiers


def _names_with_inner_capitals(posts: Iterable[str]) -> list[str]:
    """Those that are written so at least a third of the time."""
    text = "\n".join(posts).replace("’", "'")
    written = Counter(_INNER_CAPITAL.findall(text))
    names = {name.lower(): name for name, uses in reversed(written.most_common()) if uses >= _MIN_NAME_USES}
    uses = Counter(word for word in re.findall(r"[a-z]+(?:'s)?", text.lower()) if word in names)
    return sorted(name for word, name in names.items() if 3 * written[name] >= uses[word])
