"""A model's state, as `tmrw status` and the dashboard show it."""

import time

from msgspec import Struct

from state.storage.manifest import Manifest


class Status(Struct):
    version: int
    age_seconds: float | None
    versions_kept: list[int]
    posts: int
    tokens: int
    vocabulary: int
    skipped: dict[str, int]
    window: str
    window_posts: int
    clusters: int
    from_starter: bool
    refresh_seconds: dict[str, float]
    learners: int
    posts_per_second: float
    lag: int


def status_of(manifest: Manifest) -> Status:
    current, now = manifest.current, time.time()
    learners = manifest.live_learners().values()
    return Status(
        version=current.number if current else 0,
        age_seconds=round(now - current.published, 1) if current else None,
        versions_kept=[version.number for version in manifest.versions],
        posts=manifest.posts,
        tokens=manifest.tokens,
        vocabulary=current.vocabulary if current else 0,
        skipped=manifest.skipped,
        window=str(manifest.settings.window),
        window_posts=sum(part.posts for part in manifest.slices),
        clusters=manifest.settings.clusters,
        from_starter=manifest.prior is not None,
        refresh_seconds=current.seconds if current else {},
        learners=len(learners),
        posts_per_second=sum(beat.posts_per_second for beat in learners),
        lag=sum(beat.lag for beat in learners),
    )
