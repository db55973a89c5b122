"""Format 1 stored a ranker whose features are gone. Its labels remain, and today's ranker is made from them."""

import logging
import zlib

from normalizer.labels import LabelCounts, Labels
from normalizer.language import language_in
from normalizer.ranker import Ranker
from state.snapshot import Snapshot

log = logging.getLogger(__name__)

_STARTER_LABELS = 1154461802  # The CRC-32 of the labels in format 1's starter. Any others are an owner's.


def is_format_1(snapshot: Snapshot) -> bool:
    """Later rankers state their format."""
    return "format" not in snapshot.part("ranker")


def ranker_for(snapshot: Snapshot) -> Ranker:
    """Today's starter's ranker, or the label-free one, or one that is refitted to the owner's labels."""
    from normalizer.training import fit

    log.info("this version was stored in format 1: making today's ranker for it, which tmrw learn will store")
    arrays = snapshot.part("ranker")
    labels = LabelCounts.from_arrays(arrays)
    if not labels:
        return Ranker.label_free(language_in(arrays))
    columns = (f"{table}.{column}" for table in ("labelled", "listed") for column in ("variants", "forms", "counts"))
    if zlib.crc32(b"".join(arrays[name].tobytes() for name in columns)) == _STARTER_LABELS:
        return Ranker.of_starter()
    return fit.train(snapshot, Labels(counts=labels))
