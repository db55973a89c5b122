"""A model in a folder: `manifest.json` beside one file for each blob."""

import os
import re
import sys
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from state.errors import CorruptData, MissingBlob, StoreUnavailable, Superseded, TmrwError
from state.storage.base import Store, Swap
from state.storage.manifest import Manifest

_BLOB_NAME = re.compile(r"[a-z]+-[0-9a-f]{16}")
_SUFFIX = ".tmrw"
_SWAP_PATIENCE = 30.0  # Seconds.


class FolderStore(Store):
    shared = False

    def __init__(self, folder: Path) -> None:
        self.location = str(folder)
        self._folder = folder
        self._manifest = folder / "manifest.json"

    def read_manifest(self) -> bytes | None:
        with self._translated():
            try:
                return self._manifest.read_bytes()
            except FileNotFoundError:
                return None

    def read(self, name: str) -> bytes:
        with self._translated():
            try:
                return self._path(name).read_bytes()
            except FileNotFoundError:
                raise MissingBlob(f"{self._path(name)} is missing: restore the model from a backup") from None

    def stage(self, name: str, blob: bytes) -> None:
        with self._translated():
            _write_durably(self._path(name), blob)

    def discard(self, names: Iterable[str]) -> None:
        with self._translated():
            for name in names:
                # Windows keeps a file that a reader has open. The next writer clears it away.
                with suppress(PermissionError if sys.platform == "win32" else FileNotFoundError):
                    self._path(name).unlink(missing_ok=True)

    def swap(self, swap: Swap) -> bool:
        with self._swapping(), self._translated():
            if self.read_manifest() != swap.expected:
                return False
            if not all(self._path(name).exists() for name in swap.added):
                raise Superseded(f"a learner that started on {self._folder} cleared this change away: try again")
            draft = self._manifest.with_suffix(".draft")
            _write_durably(draft, swap.manifest)
            _replace_durably(draft, self._manifest)
        self.discard(swap.removed)
        return True

    @contextmanager
    def writing(self) -> Iterator[None]:
        import filelock  # Readers start faster without it.

        lock = filelock.FileLock(self._folder / "writer.lock", blocking=False)
        try:
            with self._translated():
                self._folder.mkdir(parents=True, exist_ok=True)
                lock.acquire()
        except StoreUnavailable as error:
            if not isinstance(error.__cause__, filelock.Timeout):
                raise
            raise TmrwError(
                f"another process is writing to {self._folder}: stop it, or share the model through Redis"
            ) from None
        try:
            with self._swapping():
                self._clear_leftovers()
            yield
        finally:
            lock.release()

    @contextmanager
    def _swapping(self) -> Iterator[None]:
        """People's decisions are written beside the one learner, so each swap takes a short lock of its own."""
        import filelock

        lock = filelock.FileLock(self._folder / "swap.lock", timeout=_SWAP_PATIENCE)
        with self._translated():
            try:
                lock.acquire(poll_interval=0.005)
            except filelock.Timeout:
                raise StoreUnavailable(f"a process that writes to {self._folder} has hung: stop it") from None
        try:
            yield
        finally:
            lock.release()

    def _clear_leftovers(self) -> None:
        if document := self.read_manifest():
            present = {path.stem for path in self._folder.glob(f"*{_SUFFIX}") if _BLOB_NAME.fullmatch(path.stem)}
            self.discard(present - Manifest.decode(document).blobs())

    def _path(self, name: str) -> Path:
        if not _BLOB_NAME.fullmatch(name):
            raise CorruptData(f"the manifest in {self._folder} names {name!r}, which is not a blob")
        return self._folder / (name + _SUFFIX)

    @contextmanager
    def _translated(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise StoreUnavailable(f"cannot use {self._folder} as a model folder: {error.strerror}") from error


def _replace_durably(draft: Path, path: Path) -> None:
    if sys.platform == "win32":
        # Windows cannot replace a file while a reader has it open, and cannot open a folder to flush it.
        for _ in range(200):
            with suppress(PermissionError):
                return os.replace(draft, path)
            time.sleep(0.01)
        return os.replace(draft, path)
    draft.replace(path)
    # The rename must reach the disk before the blobs of the old manifest leave it.
    folder = os.open(path.parent, os.O_RDONLY)
    try:
        os.fsync(folder)
    finally:
        os.close(folder)


def _write_durably(path: Path, content: bytes) -> None:
    try:
        with path.open("wb") as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
    except OSError:
        path.unlink(missing_ok=True)
        raise
