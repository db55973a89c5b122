"""A model's life outside the learner's loop: its making, training, rolling back and copying."""

import logging
import secrets
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import numpy as np
from msgspec.structs import replace

from normalizer import migration, publishing
from normalizer.labels import Labels
from normalizer.language import ENGLISH, Language
from state.drift import Epoch
from state.errors import MissingBlob, Superseded, TmrwError
from state.model import Change, Model
from state.refresh import Stopwatch
from state.settings import Changes, Settings
from state.snapshot import Snapshot
from state.spaces.vectors import Vectors
from state.storage.manifest import EpochEntry, Manifest, Version
from stream.learning.refresher import refresh_once

log = logging.getLogger(__name__)


def prepare(
    model: Model, from_scratch: bool, force: bool = False, language: str | None = None, **settings: object
) -> Manifest:
    """Make the model if there is none, and apply any settings that are given. Those that discard data need `force`."""
    if not model.exists():
        named = Language.of(language or ENGLISH)
        create(model, None if from_scratch else named.starter, named.code if language else None)
    elif from_scratch and model.manifest().prior:
        raise TmrwError(
            f"the model at {model.store.location} began from the starter: give a new --model to start from scratch"
        )

    def apply(manifest: Manifest) -> None:
        old = manifest.settings
        manifest.settings = Changes(settings).applied_to(old)
        if not force and (loss := next(_losses(manifest, old), None)):
            raise TmrwError(f"{loss}, for good: add --force if you mean it")
        if not manifest.settings.lsa:
            manifest.bags = []
        if manifest.settings.window.unit != old.window.unit:
            # Posts and seconds do not convert, so what is held counts as just arrived.
            for part in manifest.slices:
                part.start = manifest.present_bucket()
        manifest.expire()

    model.update(apply)
    return model.consistently(lambda manifest: _migrated(model, manifest))


def _migrated(model: Model, manifest: Manifest) -> Manifest:
    """Store today's ranker in place of format 1's, so that no reader has to fit it again."""
    current = manifest.current
    if current and migration.is_format_1(Snapshot({"ranker": model.store.read(current.parts["ranker"])})):
        with suppress(Superseded):  # Another learner has done it.
            _republish(model, model.snapshot_of(current), current, current)
        return model.manifest()
    return manifest


def _losses(manifest: Manifest, old: Settings) -> Iterator[str]:
    """What the manifest's new settings would discard, now or at the next commits, that the old ones keep."""
    new, held = manifest.settings, sum(part.posts for part in manifest.slices)
    if new.window != old.window:
        horizon = manifest.horizon() if new.window.unit == old.window.unit else -np.inf
        dropped = sum(part.posts for part in manifest.slices if part.start <= horizon)
        if new.window.unit == "posts" and (old.window.unit == "seconds" or new.window.size < old.window.size):
            dropped = max(dropped, held - new.window.size)
        if dropped > 0:
            yield f"a window of {new.window} in place of {old.window} would drop {dropped:,} of {held:,} posts held"
    words, cells = sum(part.words for part in manifest.slices), sum(part.cells for part in manifest.slices)
    if new.max_cells < old.max_cells and (cells > new.max_cells or words > new.max_words):
        yield f"--max-cells {new.max_cells} would drop the rarest of the {cells:,} pair counts and {words:,} words held"
    if manifest.bags and not new.lsa:
        yield "--no-lsa would drop the words of the latest posts"


def create(model: Model, start: Path | None, language: str | None = None) -> None:
    """A new model that begins from the starter in the folder `start`, or from nothing."""
    manifest = Manifest(id=secrets.token_hex(6), language=language)
    with model.change() as change:
        if start:
            starter = Model(start).snapshot()
            if "targets" in starter.parts:  # Otherwise it has labels alone, and has read no posts.
                _stage_prior(change, manifest, starter)
            version = change.stage_version(starter, posts=0, commits=0, settings=manifest.settings)
            version.number = manifest.last_number = 1
            manifest.versions = [version]
            publishing.stage_words(change, starter)
        change.create(manifest)  # If another learner was quicker, its model serves as well.


def _stage_prior(change: Change, manifest: Manifest, starter: Snapshot) -> None:
    counts, targets = starter.counts, Vectors.from_arrays(starter.part("targets"))
    del starter.parts["targets"]  # The output vectors go into the checkpoint. No version needs them.
    weights = np.stack([starter.skipgram[:], targets[:]], axis=1).astype(np.float16)
    checkpoint = {"keys": counts.keys, "weights": weights, "counted": counts.keys, "frequency": counts.frequency}
    manifest.checkpoint = change.stage("checkpoint", checkpoint)
    manifest.prior = change.stage("prior", counts.by_key().to_arrays())
    manifest.history = [EpochEntry(time.time(), 0, change.stage("epoch", Epoch.of(starter, None).to_arrays()))]


def train(model: Model, labels: Labels, is_forced: bool = False) -> int:
    """Teach the ranker these labels, and publish it. Returns the new version's number."""
    from normalizer.training import fit

    if model.manifest().current is None:
        refresh_once(model, model.manifest(), Stopwatch())
    snapshot = model.snapshot()
    ranker = fit.retrained(snapshot, publishing.ranker_of(snapshot), labels, model.manifest().language, is_forced)
    while True:
        snapshot = model.snapshot()
        publishing.add_lexicon(snapshot, ranker)
        assert snapshot.version
        try:
            return _republish(model, snapshot, snapshot.version, replaces=snapshot.version)
        except Superseded:
            continue  # A refresh came between, and its words need ranking too.


def roll_back(model: Model, number: int | None) -> tuple[int, int]:
    """Publish an earlier version again: by default the latest that no rollback has left. Returns both its numbers."""
    while True:
        manifest = model.manifest()
        earlier = {version.number: version for version in manifest.versions[:-1]}
        sound = [version.number for version in earlier.values() if not version.is_withdrawn]
        chosen = earlier.get(max(sound, default=-1) if number is None else number)
        if chosen is None:
            kept = ", ".join(f"{v.number}{' (rolled back)' * v.is_withdrawn}" for v in earlier.values()) or "none"
            raise TmrwError(f"there is no such earlier version at {model.store.location}. Those kept are: {kept}")
        number = chosen.number  # If a refresh comes between, the version meant is still this one.
        # It counts as up to date, so that it is served until new posts arrive.
        like = replace(chosen, commits=manifest.commits, restored_under=manifest.settings)
        try:
            published = _republish(model, model.snapshot_of(chosen), like, manifest.current, restores=number)
        except Superseded, MissingBlob:
            if model.manifest().current == manifest.current:
                raise
            continue
        if chosen.settings != manifest.settings:
            log.warning("version %d was made under other settings. The next refresh will use the present ones", number)
        return number, published


def _republish(
    model: Model, snapshot: Snapshot, like: Version, replaces: Version | None, restores: int | None = None
) -> int:
    snapshot.verify()
    publishing.upgrade(snapshot)
    with model.change() as change:
        staged = change.stage_version(snapshot, like.posts, like.commits, like.settings)
        version = replace(like, published=staged.published, parts=staged.parts, is_withdrawn=False)
        publishing.stage_words(change, snapshot)
        return change.publish(version, replaces, restores).last_number


def copy(source: Model, target: Model) -> None:
    """All of a model, with its window and positions, so that learning can go on from the copy."""
    copied: set[str] = set()

    def transfer(manifest: Manifest) -> Manifest:
        # Blobs never change, so after a learner's commit only the new ones are fetched, and a slow copy catches up.
        for blob in manifest.blobs() - copied:
            change.stage_as(blob, source.read_checked(blob))
            copied.add(blob)
        if manifest.current:
            publishing.stage_words(change, source.snapshot_of(manifest.current))
        return manifest

    occupied = TmrwError(f"there is a model at {target.store.location} already: copy to a new place")
    source.manifest()
    with target.store.writing(), target.change() as change:
        if target.exists():
            raise occupied
        manifest = source.consistently(transfer)
        if not change.create(replace(manifest, copy_id=secrets.token_hex(4), lease=None, turn=None, learners={})):
            raise occupied
