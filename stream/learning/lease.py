"""Leases, which keep learners from all doing the same refresh, and from spoiling each other's merges.

They are only an economy. What keeps a stale holder harmless is that every swap checks what it replaces.
"""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Literal

from state.errors import TmrwError
from state.model import Model
from state.storage.manifest import Lease, Manifest

SECONDS = 10.0
Field = Literal["lease", "turn"]  # Of the manifest.


@contextmanager
def leased(model: Model, holder: str, field: Field = "lease") -> Iterator[bool]:
    """Whether the lease was won. It is renewed until the block ends."""
    ended = threading.Event()

    def claim(manifest: Manifest) -> None:
        lease = getattr(manifest, field)
        if not ended.is_set() and (not lease or lease.holder == holder or lease.expires < time.time()):
            setattr(manifest, field, Lease(holder, time.time() + SECONDS))

    def renew() -> None:
        while not ended.wait(SECONDS / 4):
            with suppress(TmrwError):
                model.update(claim)

    if not model.store.shared:
        yield True
        return
    lease = getattr(model.update(claim), field)
    if not lease or lease.holder != holder:
        yield False
        return
    threading.Thread(target=renew, daemon=True).start()
    try:
        yield True
    finally:
        ended.set()
        release(model, holder, field)


def release(model: Model, holder: str, field: Field = "lease") -> None:
    def drop(manifest: Manifest) -> None:
        if (lease := getattr(manifest, field)) and lease.holder == holder:
            setattr(manifest, field, None)

    with suppress(TmrwError):  # It expires anyway.
        model.update(drop)
