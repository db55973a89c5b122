"""Where a model lives. A store keeps immutable blobs and swaps one manifest atomically."""

import os
from pathlib import Path

from state.errors import TmrwError
from state.storage.base import Store, Swap, WordTables
from state.storage.folder import FolderStore
from state.urls import scheme_of

__all__ = ["Store", "Swap", "WordTables", "open_store"]


def open_store(location: str | os.PathLike[str]) -> Store:
    """A folder, or a redis:// or rediss:// URL. With +sentinel after the scheme, the hosts are Sentinels."""
    scheme = scheme_of(str(location))
    if scheme is None:
        return FolderStore(Path(location).expanduser())
    if scheme.removesuffix("+sentinel") not in ("redis", "rediss"):
        raise TmrwError(f"a model cannot be kept at {scheme}://: give a folder, or a redis:// or rediss:// URL")
    from state.storage.redis import RedisStore  # The client takes a tenth of a second to import.

    return RedisStore(str(location))
