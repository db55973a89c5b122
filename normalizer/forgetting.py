"""Removes forgotten words from all that a model stores, beside running learners."""

from contextlib import suppress
from functools import partial

from msgspec.structs import replace

from normalizer import publishing
from normalizer.ranker import Ranker
from state import archive
from state.errors import Superseded
from state.forgetting import Forgotten
from state.model import Model
from state.snapshot import Snapshot
from state.storage.manifest import Manifest


def purge(model: Model) -> None:
    """Each thing is cleaned before what is made from it, so that a refresh cannot bring a word back."""
    forgotten = model.consistently(partial(Forgotten.read, model))
    forgotten.purge_learning(model)
    _rewrite_in_the_end(model, forgotten, None)
    for version in model.manifest().versions[:-1]:
        _rewrite_in_the_end(model, forgotten, version.number)
    forgotten.purge_history(model)


def _rewrite_in_the_end(model: Model, forgotten: Forgotten, number: int | None) -> None:
    while True:
        with suppress(Superseded):
            return model.consistently(partial(_rewrite, model, forgotten, number))


def _rewrite(model: Model, forgotten: Forgotten, number: int | None, manifest: Manifest) -> None:
    """A kept version, or with no number the one that is served. It keeps its number."""
    version = manifest.current if number is None else next((v for v in manifest.versions if v.number == number), None)
    if version is None:
        return
    stored, is_served = model.snapshot_of(version), version == manifest.current
    cleaned = _without(forgotten, stored)
    changed = [part for part, blob in cleaned.parts.items() if blob != stored.parts.get(part)]
    with model.change() as change:
        # The served version changes even if it is clean, which fences off a refresh that read the words earlier.
        parts = {part: change.stage(part, cleaned.parts[part]) for part in changed or ["clusters"] * is_served}
        rewritten = replace(version, parts=version.parts | parts, vocabulary=len(cleaned.counts.keys))
        if is_served and changed:
            publishing.stage_words(change, cleaned)

        def enter(latest: Manifest) -> None:
            if rewritten in latest.versions:
                return  # The swap went through, and only its answer was lost.
            if version not in latest.versions or (is_served and latest.current != version):
                raise Superseded("the versions changed meanwhile")
            latest.versions[latest.versions.index(version)] = rewritten

        change.apply(enter)


def _without(forgotten: Forgotten, stored: Snapshot) -> Snapshot:
    stored = Snapshot(stored.parts, stored.version)
    publishing.upgrade(stored)
    cleaned = forgotten.out_of_snapshot(stored, skipped=("lexicon", "ranker"))
    ranker, has_lost_labels = stored.part("ranker"), False
    for table in [name.removesuffix(".variants") for name in ranker if name.endswith(".variants")]:
        labels = archive.section(table, ranker)
        kept = forgotten.out_of_table(labels, "variants", "forms")
        ranker |= archive.nest(table, kept)
        has_lost_labels |= kept is not labels
    if cleaned is stored and not has_lost_labels:
        return stored
    cleaned = Snapshot(cleaned.parts | {"ranker": archive.pack(ranker)}, stored.version)
    publishing.add_lexicon(cleaned, Ranker.of(cleaned))
    return cleaned
