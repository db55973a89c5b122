"""The refresher's lease, which keeps learners from all doing the same refresh.

It is only an economy. What keeps a stale refresher harmless is that `Change.publish` checks the version it replaces.
"""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from state.errors import TmrwError
from state.model import Model
from state.storage.manifest import Lease, Manifest

SECONDS = 10.0


@contextmanager
def leased(model: Model, holder: str) -> Iterator[bool]:
    """Whether the lease was won. It is renewed until the block ends."""
    ended = threading.Event()

    def claim(manifest: Manifest) -> None:
        lease = manifest.lease
        if not ended.is_set() and (not lease or lease.holder == holder or lease.expires < time.time()):
            manifest.lease = Lease(holder, time.time() + SECONDS)

    def renew() -> None:
        while not ended.wait(SECONDS / 4):
            with suppress(TmrwError):
                model.update(claim)

    if not model.store.shared:
        yield True
        return
    lease = model.update(claim).lease
    if not lease or lease.holder != holder:
        yield False
        return
    threading.Thread(target=renew, daemon=True).start()
    try:
        yield True
    finally:
        ended.set()
        release(model, holder)


def release(model: Model, holder: str) -> None:
    def drop(manifest: Manifest) -> None:
        if manifest.lease and manifest.lease.holder == holder:
            manifest.lease = None

    with suppress(TmrwError):  # It expires anyway.
        model.update(drop)
