"""Completes a snapshot with a ranker and its lexicon, and publishes it."""

from collections.abc import Iterator, Sequence, Set

import msgspec

from normalizer import migration
from normalizer.decisions.layer import DecisionLayer, Spellings
from normalizer.language import Language
from normalizer.language_id import language_of
from normalizer.ranker import Ranker
from normalizer.words import variants
from normalizer.words.mining import Mined
from state import archive
from state.counting.counts import Counts
from state.decisions import Decision, Log
from state.model import Change
from state.snapshot import Snapshot
from state.storage.manifest import Manifest

PARTS = ("lexicon", "ranker", "context")  # Those that `add_lexicon` gives a snapshot.


def add_lexicon(snapshot: Snapshot, ranker: Ranker, established: Set[str] | None = None, level: int = 1) -> None:
    """`established` holds the last version's established words. By default they are the snapshot's own."""
    mined = ranker.mine(snapshot, established_words(snapshot) if established is None else established)
    snapshot.parts["lexicon"] = archive.pack(mined.to_arrays(), level)
    snapshot.parts["ranker"], snapshot.parts["context"] = archive.pack(ranker.to_arrays(), level), ranker.network.blob


def established_words(snapshot: Snapshot | None) -> set[str]:
    if snapshot is None or "lexicon" not in snapshot.parts or migration.is_format_1(snapshot):
        return set()
    return set(archive.to_lines(snapshot.part("lexicon")["established"]))


def ranker_of(snapshot: Snapshot) -> Ranker:
    return migration.ranker_for(snapshot) if migration.is_format_1(snapshot) else Ranker.of(snapshot)


def next_ranker(previous: Snapshot | None, counts: Counts, language: str | None) -> Ranker:
    """The one that a version inherits. With no labels and no `language` named, the stream's own words tell it."""
    if previous and (ranker := ranker_of(previous)).labels:
        return ranker
    return Ranker.label_free(Language.of(language) if language else language_of(counts.keys, counts.frequency))


def upgrade(snapshot: Snapshot) -> None:
    """Give a snapshot of an earlier format today's ranker and lexicon, in memory."""
    if migration.is_format_1(snapshot):
        add_lexicon(snapshot, ranker_of(snapshot))


def stage_words(change: Change, snapshot: Snapshot) -> None:
    """Lay out the tables in which any Redis client can look a word up."""
    change.stage_words({"vectors": snapshot.vector_entries(), "clusters": snapshot.path_entries()})
    stage_variants(change, snapshot)


def stage_variants(change: Change, snapshot: Snapshot) -> None:
    """The one table that people's decisions change."""
    model = change.model  # The change keeps `entries`, so a reference back to it would keep the snapshot in memory.

    def entries(manifest: Manifest) -> Iterator[tuple[str, bytes]]:
        upgrade(snapshot)
        served = _served(snapshot, Log.read(model, manifest).in_force())
        yield from ((word, msgspec.json.encode(spellings)) for word, spellings in served.items())

    change.stage_decided_words(lambda manifest: {"variants": entries(manifest)})


def standard_forms(snapshot: Snapshot, decisions: Sequence[Decision]) -> dict[str, str]:
    """The served mappings that need no context, by variant."""
    served = _served(snapshot, decisions).values()
    return {one.variant: one.standard for spellings in served for one in spellings if not one.needs_context}


def _served(snapshot: Snapshot, decisions: Sequence[Decision]) -> Spellings:
    ranker = Ranker.of(snapshot)
    served = variants.served(Mined.from_arrays(snapshot.part("lexicon")), snapshot.counts, ranker.labels)
    return DecisionLayer(snapshot, decisions).lexicon(variants.by_standard(served, ranker.language.never_write))
