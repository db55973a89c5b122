"""Builds the English word list from SCOWL and wordfreq."""

from collections import defaultdict
from pathlib import Path

import numpy as np
import wordfreq

from normalizer.english import UNLISTED
from state import archive
from state.errors import TmrwError

# English, then the languages in Latin script that are commonest on social media.
_LANGUAGES = ("en", "es", "pt", "fr", "de", "it", "nl", "id", "fil", "tr", "pl", "sv", "da", "sh", "ro", "fi")
_ENGLISH_WORDS, _FOREIGN_WORDS = 120_000, 4000
_COLUMNS = {"words": 0, "contractions": 0, "upper": 1, "proper-names": 1, "abbreviations": 2}
_LAST_TIER = 70


def build_word_list(scowl: Path) -> bytes:
    tiers: defaultdict[str, list[int]] = defaultdict(lambda: [UNLISTED] * 3)
    for spelling in ("english", "american", "british", "variant_1"):
        for path in scowl.glob(f"{spelling}-*"):
            column, tier = _COLUMNS[path.stem.partition("-")[2]], int(path.suffix[1:])
            for word in path.read_text().lower().split() if tier <= _LAST_TIER else ():
                if not word.endswith("'s") or "contractions" in path.stem or wordfreq.zipf_frequency(word, "en") > 3:
                    tiers[word][column] = min(tiers[word][column], tier)
    if not tiers:
        raise TmrwError(f"there are no SCOWL lists in {scowl}: install Debian's scowl package")
    listed = set(tiers)
    for language in _LANGUAGES:
        common = wordfreq.top_n_list(language, _ENGLISH_WORDS if language == "en" else _FOREIGN_WORDS)
        listed.update(word for word in common if word.replace("'", "").isalpha())
    words = sorted(listed)
    zipf = np.zeros((len(_LANGUAGES), len(words)), np.uint8)
    for row, language in enumerate(_LANGUAGES):
        frequencies = wordfreq.get_frequency_dict(language)
        zipf[row] = np.rint(10 * np.log10([max(frequencies.get(word, 0) * 1e9, 1) for word in words]))
    zipf[1:][zipf[1:] < 35] = 0
    arrays = {
        "words": archive.from_lines(words),
        "tiers": np.array([tiers[w] for w in words], np.uint8).T,
        "zipf": zipf,
    }
    return archive.pack(arrays, level=19)
