"""Builds the English word list from SCOWL and wordfreq."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable
from pathlib import Path

import numpy as np
import wordfreq

from normalizer.english import UNLISTED, short_hashes
from state import archive
from state.archive import Arrays
from state.errors import TmrwError
from state.text.keys import keys_of

# English, then the languages in Latin script that are commonest on social media.
_LANGUAGES = ("en", "es", "pt", "fr", "de", "it", "nl", "id", "fil", "tr", "pl", "sv", "da", "sh", "ro", "fi")
_ENGLISH_WORDS, _FOREIGN_WORDS, _RARE_FOREIGN_WORDS = 120_000, 4000, 25_000
_COLUMNS = {"words": 0, "contractions": 0, "upper": 1, "proper-names": 1, "abbreviations": 2}
_SPELLINGS = ("english", "american", "british", "british_z", "variant_1", "british_variant_1")
_LAST_TIER = 70
_INNER_CAPITAL = re.compile(r"(?<![#@\w])[A-Za-z]*[a-z][A-Z][a-z]+(?:'s)?\b")
_MIN_NAME_USES = 20


def build_word_list(scowl: Path, posts: Iterable[str]) -> bytes:
    """The posts show which names have a capital inside them."""
    tiers = _tiers(scowl)
    listed = set(tiers)
    for language in _LANGUAGES:
        common = wordfreq.top_n_list(language, _ENGLISH_WORDS if language == "en" else _FOREIGN_WORDS)
        listed.update(word for word in common if word.replace("'", "").isalpha())
    words = sorted(listed)
    zipf = _zipf(words)
    zipf[1:][zipf[1:] < 30] = 0
    arrays = {
        "words": archive.from_lines(words),
        "tiers": np.array([tiers[word] for word in words], np.uint8).T,
        "zipf": zipf,
        "capitals": archive.from_lines(name for name in _names_with_inner_capitals(posts) if name.lower() in listed),
        **archive.nest("rare", _rare_words(listed)),
    }
    return archive.pack(arrays, level=19)


def _tiers(scowl: Path) -> defaultdict[str, list[int]]:
    tiers: defaultdict[str, list[int]] = defaultdict(lambda: [UNLISTED] * 3)
    for spelling in _SPELLINGS:
        for path in scowl.glob(f"{spelling}-*"):
            column, tier = _COLUMNS[path.stem.partition("-")[2]], int(path.suffix[1:])
            for word in path.read_text().lower().split() if tier <= _LAST_TIER else ():
                if not word.endswith("'s") or "contractions" in path.stem or wordfreq.zipf_frequency(word, "en") > 3:
                    tiers[word][column] = min(tiers[word][column], tier)
    if not tiers:
        raise TmrwError(f"there are no SCOWL lists in {scowl}: install Debian's scowl package")
    return tiers


def _zipf(words: list[str]) -> np.ndarray:
    zipf = np.zeros((len(_LANGUAGES), len(words)), np.uint8)
    for row, language in enumerate(_LANGUAGES):
        frequencies = wordfreq.get_frequency_dict(language)
        zipf[row] = np.rint(10 * np.log10([max(frequencies.get(word, 0) * 1e9, 1) for word in words]))
    return zipf


def _rare_words(listed: set[str]) -> Arrays:
    found = set(wordfreq.iter_wordlist("en"))
    found.update(word for language in _LANGUAGES[1:] for word in wordfreq.top_n_list(language, _RARE_FOREIGN_WORDS))
    words = sorted(word for word in found - listed if word.isascii() and word.replace("'", "").isalpha())
    hashes, rows = np.unique(short_hashes(keys_of(words)), return_index=True)
    zipf = _zipf(words)[:, rows] // 3 * 3
    return {"gaps": np.diff(hashes, prepend=0).astype(np.uint16), "zipf": np.array([zipf[0], zipf[1:].max(axis=0)])}


def _names_with_inner_capitals(posts: Iterable[str]) -> list[str]:
    """Those that are written so at least a third of the time."""
    text = "\n".join(posts).replace("’", "'")
    written = Counter(_INNER_CAPITAL.findall(text))
    names = {name.lower(): name for name, uses in reversed(written.most_common()) if uses >= _MIN_NAME_USES}
    uses = Counter(word for word in re.findall(r"[a-z]+(?:'s)?", text.lower()) if word in names)
    return sorted(name for word, name in names.items() if 3 * written[name] >= uses[word])
