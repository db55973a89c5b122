"""The words, spellings and acronyms that the stream has brought to a model."""

import time
from collections.abc import Sequence, Set
from datetime import timedelta
from typing import Literal

import numpy as np
from msgspec import Struct

from normalizer.decisions.phrases import canonical
from normalizer.language import language_in
from normalizer.results import Variant
from state.arrivals import Arrivals
from state.decisions import Decision
from state.errors import TmrwError
from state.snapshot import MIN_COUNT, Snapshot
from state.text.keys import KeyIndex, keys_of
from state.window import Window

Kind = Literal["word", "spelling", "acronym"]

_MIN_WORD_USES = 20  # For a word of which nothing else is known.
_KNOWN_TIER = 60


class InvalidDuration(TmrwError, ValueError):
    """Text that names no length of time."""


class Discovery(Struct, frozen=True):
    """A new spelling or acronym with what it stands for, or a new word that stands for itself."""

    word: str
    kind: Kind
    standard: str | None
    # A served mapping is made, and a served word is left alone. A mapping that is not served waits for a person to
    # accept it, and such a word is only known to be in use.
    served: bool
    count: int  # Its uses in the window.
    first_seen: float  # Seconds since 1970, when the model first took note of it.
    evidence: Variant | None


def discoveries(
    snapshot: Snapshot,
    learned: Sequence[Variant],
    allowed: Sequence[Variant],
    established: Set[str],
    decisions: Sequence[Decision],
) -> list[Discovery]:
    """Newest first, and then commonest first.

    `learned` holds all of a version's mappings, served or not, and `allowed` those that decisions leave or add.
    """
    arrivals = Arrivals.of(snapshot)
    index, is_new = KeyIndex(arrivals.keys), np.append(arrivals.is_new, False)
    labelled = {variant.variant for variant in learned if variant.labelled}
    mappings = [variant for variant in allowed if variant.variant not in labelled]

    def discovery(word: str, row: int, kind: Kind, served: bool, variant: Variant | None = None) -> Discovery:
        uses, first_seen = int(arrivals.uses[row]), float(arrivals.first_seen[row])
        return Discovery(word, kind, variant.standard if variant else None, served, uses, first_seen, variant)

    rows = index.find(keys_of([variant.variant for variant in mappings]))
    targets = index.find(keys_of([variant.standard for variant in mappings]))
    found = [
        discovery(variant.variant, row, _kind_of(variant), variant.served, variant)
        for variant, row, target in zip(mappings, rows.tolist(), targets.tolist(), strict=True)
        # The starter has no phrases, so an acronym that no label gives is the stream's work even if the word is old.
        if row >= 0 and (is_new[row] or is_new[target] or variant.kind == "acronym")
        if variant.served or arrivals.uses[row] >= MIN_COUNT
    ]

    protected = {canonical(decision.word) for decision in decisions if decision.action in ("protect", "watch")}
    left_alone, mapped = protected | established, {variant.variant for variant in (*learned, *mappings)} - protected
    words = _new_words(snapshot, arrivals, left_alone)
    found += [discovery(word, row, "word", word in left_alone) for word, row in words if word not in mapped]
    return sorted(found, key=lambda one: (-one.first_seen, -one.count, one.word))


def _kind_of(variant: Variant) -> Kind:
    return "acronym" if variant.kind == "acronym" else "spelling"


def _new_words(snapshot: Snapshot, arrivals: Arrivals, left_alone: Set[str]) -> list[tuple[str, int]]:
    """Those that no dictionary has, each with its row in `arrivals`."""
    counts, word_list = snapshot.counts, language_in(snapshot.part("ranker")).word_list
    is_notable = (arrivals.uses >= _MIN_WORD_USES) | np.isin(arrivals.keys, keys_of(list(left_alone)))
    is_known = np.isin(arrivals.keys, word_list.keys[word_list.tiers.min(axis=1) <= _KNOWN_TIER])
    ids = counts.index.find(arrivals.keys)
    rows = np.flatnonzero(arrivals.is_new & is_notable & ~is_known & (ids >= 0))
    pairs = zip(counts.words[ids[rows]].tolist(), rows.tolist(), strict=True)
    return [(word, row) for word, row in pairs if word.isalnum() and not word.isdigit() and len(word) > 1]


def within(found: Sequence[Discovery], since: str | timedelta | None) -> list[Discovery]:
    """Those first seen no longer ago than a duration such as "7d"."""
    if since is None:
        return list(found)
    earliest = int(time.time() - (since if isinstance(since, timedelta) else _duration(since)).total_seconds())
    return [one for one in found if one.first_seen >= earliest]


def _duration(text: str) -> timedelta:
    try:
        window = Window.parse(text)
    except TmrwError:
        window = None
    if window is None or window.unit != "seconds":
        raise InvalidDuration(f"{text!r} is not a duration: give one such as 90m, 12h or 7d")
    return timedelta(seconds=min(window.size, 10**12))
