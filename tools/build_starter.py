"""Builds the starter model and the label-free ranker from models that `tmrw learn --from-scratch` made."""

import shutil
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from normalizer import english, publishing
from normalizer.labels import Pairs, Post
from normalizer.language_model import LanguageModel
from normalizer.training import fit
from normalizer.training.fit import Setting
from normalizer.words.dictionary import Dictionary
from state import archive, refresh
from state.model import Model
from state.snapshot import Snapshot
from state.spaces.vectors import Vectors
from state.storage.manifest import STARTER_ID, Manifest
from state.word2vec import kernels

# Rarer words could point to a person or a post, and would not fit.
MIN_COUNT = 10
MIN_PAIR_COUNT = 2
_LEVELS = 15
_COMPRESSION = 19


def build_label_free_ranker(models: Sequence[Model], posts: Sequence[Post]) -> None:
    """Fitted on streams of several sizes, and once without the word list, since it must serve any new model."""
    snapshots = [model.snapshot() for model in models]
    settings = [Setting(snapshot, is_english=True, knows_labels=False) for snapshot in snapshots]
    ranker = fit.train_in([*settings, Setting(snapshots[0], is_english=False, knows_labels=False)], posts)
    english.LABEL_FREE_RANKER.write_bytes(archive.pack(ranker.to_arrays(), _COMPRESSION))


def build_starter(model: Model, posts: Sequence[Post], folder: Path) -> None:
    manifest, full = model.manifest(), model.snapshot()
    counts = full.counts.most_frequent(len(full.counts.keys), MIN_COUNT)
    clusters, svd = refresh.analyse(counts, manifest.settings, full, manifest.posts, refresh.Stopwatch())
    inputs, targets = (
        Vectors.of(model.vectors(counts.keys, side), _LEVELS) for side in (kernels.INPUT, kernels.OUTPUT)
    )
    snapshot = Snapshot.of(
        counts.without_pairs_below(MIN_PAIR_COUNT), clusters, inputs, Vectors.of(svd[:], _LEVELS), _COMPRESSION
    )
    snapshot.parts["targets"] = archive.pack(targets.to_arrays(), _COMPRESSION)

    ranker = fit.train(snapshot, posts)
    common = Dictionary(snapshot, LanguageModel.of(snapshot), Pairs(), Pairs(), is_english=True)
    ranker = replace(ranker, labelled=_common_only(ranker.labelled, common))
    publishing.add_lexicon(snapshot, ranker, _COMPRESSION)

    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir()
    with Model(folder).change() as change:
        version = change.stage_version(snapshot, manifest.posts, 0, manifest.settings)
        change.create(Manifest(id=STARTER_ID, posts=manifest.posts, tokens=manifest.tokens, versions=[version]))


def _common_only(pairs: Pairs, common: Dictionary) -> Pairs:
    """Labels of rare words, handles and links are left out."""
    ids = common.find([word for word, _ in pairs])
    is_common = (common.facts["count"][ids] > 0) | (common.facts["tier"][ids] <= 50)
    return Pairs({pair: pairs[pair] for pair, keep in zip(pairs, np.asarray(is_common).tolist(), strict=True) if keep})
