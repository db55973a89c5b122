"""Reads and extends a model's history of epochs."""

import time
from datetime import timedelta

from state import drift
from state.drift import Epoch, Shift
from state.errors import TmrwError
from state.model import Model
from state.snapshot import Snapshot
from state.storage.manifest import EpochEntry, Manifest

_GROWTH = 0.05  # An epoch is kept once the posts have grown by this share of those in the window.


def record(model: Model, snapshot: Snapshot, posts: int) -> None:
    """Keep this snapshot's epoch, if enough has been learned since the last."""
    manifest = model.manifest()
    last = manifest.history[-1] if manifest.history else None
    if last and posts - last.posts <= _GROWTH * sum(part.posts for part in manifest.slices):
        return
    with model.change() as change:
        epoch = Epoch.of(snapshot, Epoch.from_arrays(model.read(last.blob)) if last else None)
        entry = EpochEntry(time.time(), posts, change.stage("epoch", epoch.to_arrays()))

        def append(latest: Manifest) -> None:
            if latest.history[-1:] == manifest.history[-1:]:
                latest.history = drift.thinned([*latest.history, entry])

        change.apply(append)


def epochs(model: Model) -> list[tuple[EpochEntry, Epoch]]:
    """Oldest first. The last is the version that is served."""

    def read(manifest: Manifest) -> list[tuple[EpochEntry, Epoch]]:
        snapshot, current = model.snapshot_of(manifest.current), manifest.current
        assert current
        kept = [
            (entry, Epoch.from_arrays(model.read(entry.blob)))
            for entry in manifest.history
            if entry.posts < current.posts
        ]
        return [
            *kept,
            (EpochEntry(current.published, current.posts, ""), Epoch.of(snapshot, kept[-1][1] if kept else None)),
        ]

    return model.consistently(read)


def shifts(model: Model, word: str | None = None, since: int | timedelta | None = None, limit: int = 20) -> list[Shift]:
    """From the last epoch with at most `since` posts, or that is at least that old, or else from the first, to now."""
    *earlier, (_, now) = epochs(model)
    if not earlier:
        raise TmrwError(
            "the model has no history yet: learn more posts, and the next refresh will have one to compare with"
        )
    then = [earlier[0][1], *(epoch for entry, epoch in earlier if since is not None and _is_by(entry, since))][-1]
    found = drift.shifts(then, now, limit, word)
    if word is not None and not found:
        raise TmrwError(
            f"{word!r} was not used {drift.MIN_COUNT} times both then and now: try a commoner word, or a later --since"
        )
    return found


def _is_by(entry: EpochEntry, since: int | timedelta) -> bool:
    return time.time() - entry.time >= since.total_seconds() if isinstance(since, timedelta) else entry.posts <= since
