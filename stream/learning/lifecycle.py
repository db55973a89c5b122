"""A model's life outside the learner's loop: its making, training, rolling back and copying."""

import secrets
from collections.abc import Sequence

import numpy as np
from msgspec.structs import replace

from normalizer import english, publishing
from normalizer.labels import Post
from state.drift import Epoch
from state.errors import Superseded, TmrwError
from state.model import Model
from state.refresh import Stopwatch
from state.settings import Changes
from state.snapshot import Snapshot
from state.spaces.vectors import Vectors
from state.storage.manifest import EpochEntry, Manifest
from stream.learning.refresher import refresh_once


def prepare(model: Model, from_scratch: bool, **settings: object) -> Manifest:
    """Make the model if there is none, and apply any settings that are given."""
    if not model.exists():
        _create(model, from_scratch)
    elif from_scratch and model.manifest().prior:
        raise TmrwError(
            f"the model at {model.store.location} began from the starter: give a new --model to start from scratch"
        )

    def apply(manifest: Manifest) -> None:
        old = manifest.settings
        manifest.settings = Changes(settings).applied_to(old)
        if not manifest.settings.lsa:
            manifest.bags = []
        if manifest.settings.window.unit != old.window.unit:
            # Posts and seconds do not convert, so what is held counts as just arrived.
            for part in manifest.slices:
                part.start = manifest.present_bucket()
        manifest.expire()

    return model.update(apply)


def _create(model: Model, from_scratch: bool) -> None:
    manifest = Manifest(id=secrets.token_hex(6))
    with model.change() as change:
        if not from_scratch:
            starter = Model(english.STARTER).snapshot()
            counts, targets = starter.counts, Vectors.from_arrays(starter.part("targets"))
            del starter.parts["targets"]  # The output vectors go into the checkpoint. No version needs them.
            weights = np.stack([starter.skipgram[:], targets[:]], axis=1).astype(np.float16)
            checkpoint = {
                "keys": counts.keys,
                "weights": weights,
                "counted": counts.keys,
                "frequency": counts.frequency,
            }
            manifest.checkpoint = change.stage("checkpoint", checkpoint)
            manifest.prior = change.stage("prior", counts.by_key().to_arrays())
            version = change.stage_version(starter, posts=0, commits=0, settings=manifest.settings)
            version.number = manifest.last_number = 1
            manifest.versions = [version]
            manifest.history = [
                EpochEntry(version.published, 0, change.stage("epoch", Epoch.of(starter, None).to_arrays()))
            ]
            publishing.stage_words(change, starter)
        change.create(manifest)  # If another learner was quicker, its model serves as well.


def train(model: Model, posts: Sequence[Post]) -> int:
    """Fit the ranker to these labels alone, and publish it. Returns the new version's number."""
    from normalizer.training import fit

    if model.manifest().current is None:
        refresh_once(model, model.manifest(), Stopwatch())
    ranker = fit.train(model.snapshot(), posts)
    while True:
        snapshot = model.snapshot()
        publishing.add_lexicon(snapshot, ranker)
        assert snapshot.version
        try:
            return _republish(model, snapshot, snapshot.version.commits)
        except Superseded:
            continue  # A refresh came between, and its words need ranking too.


def roll_back(model: Model, number: int | None) -> tuple[int, int]:
    """Publish an earlier version again. Returns its old and its new number."""
    manifest = model.manifest()
    earlier = {version.number: version for version in manifest.versions[:-1]}
    if not earlier or (number is not None and number not in earlier):
        kept = ", ".join(map(str, earlier)) or "none"
        raise TmrwError(f"there is no such earlier version at {model.store.location}. Those kept are: {kept}")
    version = earlier[number or max(earlier)]
    snapshot = Snapshot(model.snapshot_of(version).parts, manifest.current)
    # It counts as up to date, so that it is served until new posts arrive.
    return version.number, _republish(model, snapshot, manifest.commits, version.posts)


def _republish(model: Model, snapshot: Snapshot, commits: int, posts: int | None = None) -> int:
    replaces = snapshot.version
    assert replaces
    snapshot.verify()
    with model.change() as change:
        version = change.stage_version(snapshot, replaces.posts if posts is None else posts, commits, replaces.settings)
        version.seconds = replaces.seconds
        publishing.stage_words(change, snapshot)
        return change.publish(version, replaces).last_number


def copy(source: Model, target: Model) -> None:
    """All of a model, with its window and positions, so that learning can go on from the copy."""

    def transfer(manifest: Manifest) -> None:
        with target.change() as change:
            for blob in manifest.blobs():
                change.stage_as(blob, source.read_checked(blob))
            if manifest.current:
                publishing.stage_words(change, source.snapshot_of(manifest.current))
            if not change.create(replace(manifest, lease=None, learners={})):
                raise occupied

    occupied = TmrwError(f"there is a model at {target.store.location} already: copy to a new place")
    source.manifest()
    with target.store.writing():
        if target.exists():
            raise occupied
        source.consistently(transfer)
