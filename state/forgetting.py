"""Takes forgotten words out of what a learner commits, and out of what a model has stored."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from itertools import compress

import numpy as np
from msgspec.structs import replace

from state import archive
from state.archive import Arrays
from state.counting.counts import Counts
from state.errors import MissingBlob, Superseded
from state.model import Model
from state.snapshot import Snapshot
from state.spaces.lsa import Bags
from state.storage.manifest import Manifest
from state.text.keys import keys_of


@dataclass(frozen=True)
class Forgotten:
    """Each method returns the very object that it was given, if that holds none of the words."""

    blob: str | None = None
    keys: np.ndarray = field(default_factory=lambda: np.zeros(0, np.int64))

    @classmethod
    def read(cls, model: Model, manifest: Manifest) -> Forgotten:
        return cls(manifest.forgotten, model.read(manifest.forgotten)["keys"]) if manifest.forgotten else cls()

    def spares(self, keys: np.ndarray) -> np.ndarray:
        return ~np.isin(keys, self.keys)

    def out_of_counts(self, counts: Counts) -> Counts:
        kept = self.spares(counts.keys)
        return counts if kept.all() else counts.select(np.flatnonzero(kept))

    def out_of_bags(self, bags: Bags) -> Bags:
        if (kept := self.spares(bags.keys)).all():
            return bags
        posts = np.repeat(np.arange(len(bags.lengths)), bags.lengths)
        return Bags(bags.keys[kept], np.bincount(posts[kept], minlength=len(bags.lengths)), bags.starts)

    def out_of_vector_rows(self, arrays: Arrays) -> Arrays:
        rows, counted = self.spares(arrays["keys"]), self.spares(arrays["counted"])
        if rows.all() and counted.all():
            return arrays
        masks = {"keys": rows, "weights": rows, "counted": counted, "frequency": counted}
        return {name: arrays[name][kept] for name, kept in masks.items()}

    def out_of_table(self, arrays: Arrays, *texts: str) -> Arrays:
        """For arrays with a row for each line of `texts`. A row goes if a word in one of its lines is forgotten."""
        lines = [archive.to_lines(arrays[name]) for name in texts]
        kept = np.ones(len(lines[0]), bool)
        for column in lines:
            words = [line.split(" ") for line in column]
            rows = np.repeat(np.arange(len(words)), list(map(len, words)))
            kept[rows[~self.spares(keys_of([word for line in words for word in line]))]] = False
        if kept.all():
            return arrays
        shorter = {name: archive.from_lines(compress(column, kept)) for name, column in zip(texts, lines, strict=True)}
        return _rows(arrays, kept) | shorter

    def out_of_snapshot(self, snapshot: Snapshot, skipped: Iterable[str]) -> Snapshot:
        """A part has its rows by key, or else by word id. The `skipped` parts have neither, and stay as they are."""
        kept, parts = self.spares(snapshot.counts.keys), dict(snapshot.parts)
        for name in snapshot.parts.keys() - set(skipped):
            arrays = cleaned = snapshot.part(name)
            if name == "counts":
                cleaned = self._out_of_stored_counts(arrays)
            elif name == "phrases":
                phrases = snapshot.phrases.rows(np.asarray(self.spares(snapshot.phrases.words).all(axis=1)))
                cleaned = arrays if phrases is snapshot.phrases else phrases.to_arrays()
            elif "keys" in arrays:
                cleaned = self._out_of_keyed(arrays)
            elif not kept.all():
                cleaned = _rows(arrays, kept)
            if cleaned is not arrays:
                parts[name] = archive.pack(cleaned)
        return snapshot if parts == snapshot.parts else Snapshot(parts, snapshot.version)

    def _out_of_keyed(self, arrays: Arrays) -> Arrays:
        if (kept := self.spares(arrays["keys"])).all():
            return arrays
        if all(len(array) == len(kept) for array in arrays.values()):
            return _rows(arrays, kept)
        # Other arrays refer to these rows by number, so the rows stay, under keys that no word has.
        return arrays | {"keys": np.where(kept, arrays["keys"], np.arange(len(kept)))}

    def _out_of_stored_counts(self, arrays: Arrays) -> Arrays:
        if self.spares(keys_of(archive.to_lines(arrays["words"]))).all():
            return arrays
        return self.out_of_counts(Counts.from_arrays(arrays)).to_arrays()

    def _out_of_stored_bags(self, arrays: Arrays) -> Arrays:
        return arrays if self.spares(arrays["keys"]).all() else self.out_of_bags(Bags.from_arrays(arrays)).to_arrays()

    def purge_learning(self, model: Model) -> None:
        """The window, the starter's counts, the bags and the vectors' rows. Learners must be fenced already."""

        def blobs(manifest: Manifest) -> dict[str, Callable[[Arrays], Arrays]]:
            cleaners = dict.fromkeys((manifest.prior, *(s.blob for s in manifest.slices)), self._out_of_stored_counts)
            cleaners |= dict.fromkeys(manifest.bags, self._out_of_stored_bags)
            cleaners |= dict.fromkeys((manifest.checkpoint, *manifest.log), self.out_of_vector_rows)
            return {blob: clean for blob, clean in cleaners.items() if blob}

        _purge(model, blobs)

    def purge_history(self, model: Model) -> None:
        """The versions must be clean already."""

        def clean(arrays: Arrays) -> Arrays:
            return self.out_of_table(arrays, "words")

        # An epoch is added only after the one that it was aligned with. So a new name for that fences off a stale one.
        _purge(model, lambda manifest: {entry.blob: dict for entry in manifest.history[-1:]})
        _purge(model, lambda manifest: {entry.blob: clean for entry in manifest.history})


def _rows(arrays: Arrays, kept: np.ndarray) -> Arrays:
    """Bytes are text, whose length says nothing of its rows."""
    return {
        name: array[kept] if len(array) == len(kept) and array.dtype != np.uint8 else array
        for name, array in arrays.items()
    }


def _purge(model: Model, blobs: Callable[[Manifest], dict[str, Callable[[Arrays], Arrays]]]) -> None:
    """A blob that vanishes meanwhile may live on in a joined one, so then the newer blobs are looked at too."""
    clean: set[str | None] = set()
    while True:
        has_lost_one = False
        for blob, clean_out in blobs(model.manifest()).items():
            if blob in clean:
                continue
            try:
                arrays = model.read(blob)
            except MissingBlob:
                if blob in model.manifest().blobs():
                    raise
                has_lost_one = True
                continue
            cleaned = clean_out(arrays)
            stand_in = blob if cleaned is arrays else _replace(model, blob, cleaned)
            has_lost_one |= stand_in is None
            clean.add(stand_in)
        if not has_lost_one:
            return


def _replace(model: Model, old: str, arrays: Arrays) -> str | None:
    """The new blob's name, or None if another process came first."""
    with model.change() as change:
        new = change.stage(old.partition("-")[0], arrays)

        def renamed(blob: str) -> str:
            return new if blob == old else blob

        def rename(manifest: Manifest) -> None:
            manifest.prior = manifest.prior and renamed(manifest.prior)
            manifest.checkpoint = manifest.checkpoint and renamed(manifest.checkpoint)
            manifest.log, manifest.bags = list(map(renamed, manifest.log)), list(map(renamed, manifest.bags))
            manifest.history = [replace(entry, blob=renamed(entry.blob)) for entry in manifest.history]
            for part in manifest.slices:
                if part.blob == old:
                    counts = Counts.from_arrays(arrays)
                    part.blob, part.words, part.cells = new, len(counts.keys), counts.cells

        try:
            return new if new in change.apply(rename).blobs() else None
        except Superseded:
            return None
