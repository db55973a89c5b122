"""Builds the starter model and the label-free ranker. Slow steps keep their results in a work folder."""

import shutil
import subprocess
import sys
from collections.abc import Sequence, Set
from dataclasses import replace
from pathlib import Path

from normalizer import english, publishing
from normalizer.context.network import ContextNetwork
from normalizer.labels import LabelCounts, Labels
from normalizer.language import ENGLISH, UNDETERMINED, Language
from normalizer.language_model import LanguageModel
from normalizer.ranker import Ranker
from normalizer.training import fit
from normalizer.training.cross_fitting import Condition, hold_out
from normalizer.training.examples import folds_of
from normalizer.training.network import PASSES, train_network
from normalizer.word_list import DICTIONARY
from normalizer.words.dictionary import Dictionary
from state import archive, refresh
from state.model import Model
from state.snapshot import Snapshot
from state.spaces.vectors import Vectors
from state.storage.manifest import STARTER_ID, Manifest
from state.word2vec import kernels
from tools.corpus import Corpus

# Rarer words could point to a person or a post, and would not fit.
MIN_COUNT = 10
MIN_PAIR_COUNT = 2
THRESHOLD, LABEL_FREE_THRESHOLD = 0.78, 0.6  # Changing what someone meant is worse than leaving a typo.
_LEVELS = 11
COMPRESSION = 19
_SAMPLE_STEPS = (10, 150)  # The label-free ranker also sees streams this many times smaller.
_LABEL_FREE_STEP = 3  # It is fitted in several conditions, so a third of the labelled posts is enough.


def learned(posts: Sequence[str], folder: Path) -> Model:
    """A model of these posts alone, with a window that holds them all."""
    if not folder.exists():
        options = ["--from-scratch", "--threads", "1", "--window", "10000000", "--max-cells", "100000000"]
        command = [sys.executable, "-m", "stream", "learn", "-", "--model", str(folder), "--refresh-every", "1000"]
        subprocess.run([*command, *options, "--format", "text"], input="\n".join(posts).encode(), check=True)
    return Model(folder)


def build_starter(corpus: Corpus, work: Path, folder: Path, passes: int = PASSES) -> None:
    posts = corpus.posts()
    model = learned(posts, work / "all")
    snapshot, labels = Snapshot(unlabelled_parts(model, posts, work / "parts", passes)), corpus.labels()
    language = Language.of(ENGLISH)
    if corpus.without:  # The lists were drawn from every source, so they lose the words that only this one brought.
        labels = replace(labels, counts=_common_only(labels.counts, model.snapshot()))
    conditions = [Condition(snapshot, language), Condition(snapshot, language, meets_new_words=True)]
    folds, network = folds_of(labels, snapshot.counts, language), ContextNetwork(snapshot.parts["context"])
    ranker = fit.train_anew(hold_out(conditions, folds), language, network, fit.LARGE, THRESHOLD)
    known = _common_only(fit.all_counts(folds, labels), snapshot, {word for word, _ in labels.counts.listed})
    write_starter(snapshot, replace(ranker, labels=known), model.manifest(), folder)


def write_starter(snapshot: Snapshot, ranker: Ranker, manifest: Manifest, folder: Path) -> None:
    publishing.add_lexicon(snapshot, ranker, set(), COMPRESSION)
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir()
    with Model(folder).change() as change:
        version = change.stage_version(snapshot, manifest.posts, 0, manifest.settings)
        change.create(Manifest(id=STARTER_ID, posts=manifest.posts, tokens=manifest.tokens, versions=[version]))
    for lock in folder.glob("*.lock"):
        lock.unlink()


def build_label_free_ranker(corpus: Corpus, work: Path) -> None:
    """It must serve any new model: a large or a small one, in English or not, and with a list of its owner's."""
    posts, labels = corpus.posts(), corpus.labels()
    large = learned(posts, work / "all").snapshot()
    middling, small = (learned(posts[::step], work / f"every-{step}").snapshot() for step in _SAMPLE_STEPS)
    language, fewer = Language.of(ENGLISH), set(sorted({word for word, _ in labels.counts.listed})[::2])
    conditions = [Condition(snapshot, language, knows_labels=False) for snapshot in (large, middling, small)]
    folds = folds_of(Labels(labels.posts[::_LABEL_FREE_STEP], labels.counts.without(fewer)), large.counts, language)
    held_out = hold_out([*conditions, Condition(small, language)], folds)
    held_out += hold_out([Condition(middling, Language.of(UNDETERMINED), knows_labels=False)], folds)
    ranker = fit.train_anew(held_out, language, ContextNetwork.untrained(), fit.MODEST, LABEL_FREE_THRESHOLD)
    english.LABEL_FREE_RANKER.write_bytes(archive.pack(ranker.to_arrays(), COMPRESSION))


def pruned(model: Model) -> Snapshot:
    """Its common words and pairs, with coarse vectors. It has the output vectors too, for a new model to go on from."""
    manifest, full = model.manifest(), model.snapshot()
    counts = full.counts.most_frequent(len(full.counts.keys), MIN_COUNT)
    clusters, svd = refresh.analyse(counts, manifest.settings, full, manifest.posts, refresh.Stopwatch())
    inputs, targets = (
        Vectors.of(model.vectors(counts.keys, side), _LEVELS) for side in (kernels.INPUT, kernels.OUTPUT)
    )
    common = counts.without_pairs_below(MIN_PAIR_COUNT)
    snapshot = Snapshot.of(common, clusters, inputs, Vectors.of(svd[:], _LEVELS), COMPRESSION)
    snapshot.parts["targets"] = archive.pack(targets.to_arrays(), COMPRESSION)
    return snapshot


def unlabelled_parts(model: Model, posts: Sequence[str], folder: Path, passes: int) -> dict[str, bytes]:
    """All of the starter that no label bears on."""
    if not folder.exists():
        snapshot = pruned(model)
        parts = snapshot.parts | {"context": train_network(posts, snapshot.counts, passes).blob}
        folder.mkdir()
        for name, blob in parts.items():
            (folder / name).write_bytes(blob)
    return {path.name: path.read_bytes() for path in sorted(folder.iterdir())}


def _common_only(labels: LabelCounts, snapshot: Snapshot, also: Set[str] = frozenset()) -> LabelCounts:
    """Without the labels of rare words, which could point to a post."""
    common = Dictionary(snapshot, LanguageModel.of(snapshot), LabelCounts(), Language.of(ENGLISH))
    words = sorted({word for word, _ in (*labels.labelled, *labels.listed)} - also)
    ends = common.ends_of(words)
    is_common = ((common.facts["count"][ends] > 0) | (common.facts["tier"][ends] <= DICTIONARY)).all(axis=1)
    return labels.without({word for word, keep in zip(words, is_common.tolist(), strict=True) if not keep})
