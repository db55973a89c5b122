"""Labels the phrases that are proposed for acronyms, so that their scorer can be fitted."""

from collections import defaultdict
from pathlib import Path

import numpy as np

from normalizer.acronyms.expansions import candidates
from normalizer.acronyms.features import Proposals
from state.snapshot import Snapshot

Meanings = dict[str, set[str]]


def read_meanings(path: Path) -> Meanings:
    """From lines of an acronym, a tab and a phrase. A line that maps a word to itself says that it has other senses."""
    meanings: defaultdict[str, set[str]] = defaultdict(set)
    for line in path.read_text(encoding="utf-8").splitlines():
        if "\t" in line:
            acronym, phrase = line.split("\t")[:2]
            meanings[acronym].add(letters_of(phrase))
    return dict(meanings)


def letters_of(phrase: str) -> str:
    """Spaces, hyphens and apostrophes do not make another phrase: good night is goodnight."""
    return "".join(filter(str.isalnum, phrase))


def example(snapshot: Snapshot, meanings: Meanings) -> tuple[Proposals, np.ndarray]:
    """Any word that the list lacks is taken to be no acronym, which errs on the side of low confidence."""
    proposals, counts = candidates(snapshot), snapshot.counts
    is_right = [
        word in meanings and letters_of(proposals.spell(row, counts)) in meanings[word]
        for row, word in enumerate(counts.words[proposals.acronyms])
    ]
    return proposals, np.array(is_right, bool)
