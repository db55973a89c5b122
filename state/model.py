"""A stored model. Every change to it is one atomic swap of its manifest."""

import os
import secrets
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress

import numpy as np

from state import archive
from state.archive import Arrays
from state.counting import counts
from state.counting.counts import Counts
from state.errors import CorruptData, MissingBlob, Superseded, TmrwError
from state.jit.simd import DIMENSIONS
from state.settings import Settings
from state.snapshot import Snapshot
from state.storage import Swap, WordTables, open_store
from state.storage.manifest import KEPT_VERSIONS, Manifest, Version
from state.text.keys import KeyIndex
from state.word2vec import kernels
from state.word2vec.online import Embeddings


class Model:
    def __init__(self, location: str | os.PathLike[str]) -> None:
        self.store = open_store(location)
        # Unlike the store's own, it may hold a password.
        self.location = str(location) if self.store.shared else os.path.abspath(self.store.location)

    def exists(self) -> bool:
        return self.store.read_manifest() is not None

    def manifest(self) -> Manifest:
        return Manifest.decode(self._document())

    def read(self, blob: str) -> Arrays:
        return self._unpack(blob, self.store.read(blob))

    def read_checked(self, blob: str) -> bytes:
        content = self.store.read(blob)
        self._unpack(blob, content)
        return content

    def _unpack(self, blob: str, content: bytes) -> Arrays:
        try:
            return archive.unpack(content)
        except CorruptData as error:
            raise CorruptData(f"{blob} in {self.store.location} is damaged ({error}): restore a backup") from error

    def consistently[Result](self, read: Callable[[Manifest], Result]) -> Result:
        """Read blobs of one manifest, starting again if a writer removes one meanwhile."""
        while True:
            manifest = self.manifest()
            try:
                return read(manifest)
            except MissingBlob:
                if manifest.blobs() <= self.manifest().blobs():
                    raise

    def snapshot(self) -> Snapshot:
        """The version that is served."""
        return self.consistently(lambda manifest: self.snapshot_of(manifest.current))

    def snapshot_of(self, version: Version | None) -> Snapshot:
        if version is None:
            raise TmrwError(f"the model at {self.store.location} has no version yet: let tmrw learn read some posts")
        return Snapshot({part: self.store.read(blob) for part, blob in version.parts.items()}, version)

    def read_counts(self, blob: str) -> Counts:
        return Counts.from_arrays(self.read(blob))

    def window_counts(self) -> Counts:
        """All that is committed and has not expired, without the starter's counts."""
        return self.consistently(lambda manifest: counts.total(self.read_counts(s.blob) for s in manifest.slices))

    def catch_up(self, embeddings: Embeddings, commits: int | None, manifest: Manifest) -> None:
        """Bring a copy that has seen `commits` commits (None for a new one) level with the manifest."""
        if commits is None or not manifest.checkpoint_commits <= commits <= manifest.commits:
            if manifest.checkpoint:
                embeddings.absorb(self.read(manifest.checkpoint), is_checkpoint=True)
            commits = manifest.checkpoint_commits
        for blob in manifest.log[commits - manifest.checkpoint_commits :]:
            embeddings.absorb(self.read(blob))

    def vectors(self, keys: np.ndarray, side: int = kernels.INPUT) -> np.ndarray:
        """The skip-gram vectors last committed for these words, with zeros for those that have none."""

        def read(manifest: Manifest) -> list[tuple[str, bytes]]:
            # All are fetched before any is unpacked, since a learner may soon replace them.
            return [(blob, self.store.read(blob)) for blob in (manifest.checkpoint, *manifest.log) if blob]

        index, vectors = KeyIndex(keys), np.zeros((len(keys), DIMENSIONS), np.float32)
        blobs = self.consistently(read)
        while blobs:
            rows = self._unpack(*blobs.pop(0))
            places = index.find(rows["keys"])
            vectors[places[places >= 0]] = rows["weights"][places >= 0, side]
        return vectors

    @contextmanager
    def change(self) -> Iterator[Change]:
        change = Change(self)
        try:
            yield change
        finally:
            change.discard_unused()

    def update(self, edit: Callable[[Manifest], None]) -> Manifest:
        """A change that brings no new blobs."""
        return Change(self).apply(edit)

    def _document(self) -> bytes:
        document = self.store.read_manifest()
        if document is None:
            location = self.store.location
            raise TmrwError(f"there is no model at {location}: make one with tmrw learn SOURCE --model {location}")
        return document


class Change:
    """Blobs staged for one swap. No reader sees any of them before it, and every reader sees all of them after."""

    def __init__(self, model: Model) -> None:
        self.model, self._store = model, model.store
        self._unused: set[str] = set()
        self._words: Mapping[str, str] = {}
        self._decided_words: Callable[[Manifest], WordTables] | None = None
        self._decisions_obeyed: str | None = ""  # No manifest names "", so the first swap lays them out.

    def stage(self, kind: str, content: Arrays | bytes) -> str:
        name = f"{kind}-{secrets.token_hex(8)}"
        self.stage_as(name, content if isinstance(content, bytes) else archive.pack(content))
        return name

    def stage_as(self, name: str, blob: bytes) -> None:
        self._store.stage(name, blob)
        self._unused.add(name)

    def stage_words(self, tables: WordTables) -> None:
        self._words = {**self._words, **self._store.stage_words(tables)}
        self._unused.update(self._words.values())

    def stage_decided_words(self, tables: Callable[[Manifest], WordTables]) -> None:
        """Tables that obey decisions. They are laid out at the swap, and again if a decision came between."""
        self._decided_words = tables

    def stage_version(self, snapshot: Snapshot, posts: int, commits: int, settings: Settings) -> Version:
        """Its number is given when it is published."""
        parts = {part: self.stage(part, blob) for part, blob in snapshot.parts.items()}
        return Version(0, time.time(), posts, commits, settings, len(snapshot.counts.keys), parts)

    def create(self, manifest: Manifest) -> bool:
        """False if there is a model already."""
        return self._swap(None, set(), manifest)

    def apply(self, edit: Callable[[Manifest], None]) -> Manifest:
        """Edit the latest manifest and swap it in, again if another writer came between. `edit` may raise."""
        while True:
            document = self.model._document()
            manifest = Manifest.decode(document)
            before = manifest.blobs()
            edit(manifest)
            if manifest.encode() == document or self._swap(document, before, manifest):
                return manifest

    def publish(self, version: Version, replaces: Version | None, restores: int | None = None) -> Manifest:
        """Serve `version`, unless another has been published since `replaces`. This fences a stale refresher.

        A version that `restores` an earlier one takes its place among those kept, and withdraws those after it.
        """

        def add_version(manifest: Manifest) -> None:
            if manifest.current and manifest.current.parts == version.parts:
                return  # The swap went through, and only its answer was lost.
            if manifest.current != replaces:
                raise Superseded("another version was published first")
            if restores is not None:
                for other in manifest.versions:
                    other.is_withdrawn |= other.number > restores
                manifest.versions = [other for other in manifest.versions if other.number != restores]
            version.number = manifest.last_number = manifest.last_number + 1
            manifest.versions = [*manifest.versions, version][-KEPT_VERSIONS:]

        return self.apply(add_version)

    def discard_unused(self) -> None:
        with suppress(TmrwError):  # What cannot be removed now is cleared away later.
            self._store.discard(self._unused)

    def _swap(self, document: bytes | None, before: set[str], manifest: Manifest) -> bool:
        if self._decided_words and manifest.decisions != self._decisions_obeyed:
            try:
                self.stage_words(self._decided_words(manifest))
            except MissingBlob:
                if self._store.read_manifest() == document:
                    raise
                return False
            self._decisions_obeyed = manifest.decisions
        after = manifest.blobs()
        number = manifest.current.number if manifest.current else 0
        # If the store fails now, the swap may have happened, so its blobs must not be discarded.
        at_stake = self._unused & after
        self._unused -= at_stake
        if self._store.swap(Swap(document, manifest.encode(), after - before, before - after, number, self._words)):
            return True
        self._unused |= at_stake - Manifest.decode(self.model._document()).blobs()
        return False
