"""When the stream brought each word. Every version carries this record on from the one before."""

from dataclasses import dataclass, fields

import numpy as np

from state import archive
from state.counting.counts import TOTAL, Counts
from state.model import Model
from state.snapshot import Snapshot
from state.storage.manifest import Manifest
from state.text.keys import KeyIndex, keys_of

PART = "arrivals"
# A word that the starter knows is new only if the stream uses it this many times as often, and its uses come to
# at least this fraction of the starter's.
_RISE = 4


@dataclass(frozen=True)
class Arrivals:
    """The words of a vocabulary that the window holds, as opposed to the starter's counts alone."""

    keys: np.ndarray
    uses: np.ndarray  # In the window.
    is_new: np.ndarray  # Whether the starter lacks it, or it has risen far above the starter's rate.
    first_seen: np.ndarray  # Seconds since 1970, at the refresh that first found it, or first found it new.

    @classmethod
    def of(cls, snapshot: Snapshot | None) -> Arrivals:
        if snapshot is None or PART not in snapshot.parts:
            return cls(np.zeros(0, np.int64), np.zeros(0, np.int64), np.zeros(0, bool), np.zeros(0, np.int64))
        return cls(**snapshot.part(PART))

    def following(self, vocabulary: Counts, prior_uses: np.ndarray, now: float) -> Arrivals:
        """The record for the next version. `prior_uses` is the part of each word's count that is the starter's."""
        uses = vocabulary.frequency - prior_uses
        expected = prior_uses * max(uses.sum() / max(prior_uses.sum(), 1), 1 / _RISE**2)
        rows = KeyIndex(self.keys).find(vocabulary.keys)
        was_new = np.append(self.is_new, False)[rows]
        is_new = was_new | (uses >= _RISE * expected)
        first_seen = np.where((rows < 0) | (is_new != was_new), int(now), np.append(self.first_seen, 0)[rows])
        return Arrivals(*(column[uses > 0] for column in (vocabulary.keys, uses, is_new, first_seen)))

    def add_to(self, snapshot: Snapshot) -> None:
        snapshot.parts[PART] = archive.pack({field.name: getattr(self, field.name) for field in fields(self)})


def prior_uses(model: Model, manifest: Manifest, keys: np.ndarray) -> np.ndarray:
    """How often the starter that the model began from had seen each of these words."""
    if not manifest.prior:
        return np.zeros(len(keys), np.int64)
    prior = model.read(manifest.prior)
    rows = KeyIndex(keys_of(archive.to_lines(prior["words"]))).find(keys)
    return np.append(prior["usage"][:, TOTAL], 0)[rows]
