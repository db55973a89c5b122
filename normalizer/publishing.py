"""Completes a snapshot with a ranker and its lexicon, and publishes it."""

from collections.abc import Iterator

import msgspec

from normalizer import never_write
from normalizer.decisions.layer import DecisionLayer
from normalizer.language_model import LanguageModel
from normalizer.ranker import Ranker
from normalizer.words import lexicon
from normalizer.words.lexicon import Lexicon
from normalizer.words.variants import variants_by_standard
from state import archive
from state.decisions import Log
from state.model import Change
from state.snapshot import Snapshot
from state.storage.manifest import Manifest


def add_lexicon(snapshot: Snapshot, ranker: Ranker, level: int = 1) -> None:
    """Rank every word of the vocabulary, and every labelled variant."""
    ranker = ranker.suited_to(snapshot)
    describer = ranker.describer(snapshot, LanguageModel.of(snapshot))
    dictionary = describer.dictionary
    words = [
        *snapshot.counts.words,
        *dictionary.words[sorted({i for i in dictionary.pair_variants if i >= dictionary.vocabulary})],
    ]
    snapshot.parts["lexicon"] = archive.pack(lexicon.mine(words, describer, ranker.word_forest).to_arrays(), level)
    snapshot.parts["ranker"] = archive.pack(ranker.to_arrays(), level)


def stage_words(change: Change, snapshot: Snapshot) -> None:
    """Lay out the tables in which any Redis client can look a word up."""
    change.stage_words({"vectors": snapshot.vector_entries(), "clusters": snapshot.path_entries()})
    stage_variants(change, snapshot)


def stage_variants(change: Change, snapshot: Snapshot) -> None:
    """The one table that people's decisions change."""

    def entries(manifest: Manifest) -> Iterator[tuple[str, bytes]]:
        learned = variants_by_standard(snapshot, Lexicon.from_arrays(snapshot.part("lexicon")), never_write.built_in())
        layer = DecisionLayer(snapshot, Log.read(change.model, manifest).in_force())
        yield from ((word, msgspec.json.encode(spellings)) for word, spellings in layer.lexicon(learned).items())

    change.stage_decided_words(lambda manifest: {"variants": entries(manifest)})
