"""The disk cache of compiled kernels.

numba checks only a kernel's own file, but a kernel also holds the steps and constants that it took from other files.
So here a kernel is stale once any source of its package has changed, or any of `state`, which all kernels draw on.
"""

import hashlib
import inspect
import sys
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any

from numba.core import caching
from numba.core.runtime import rtsys


@cache
def _digest(package: str) -> bytes:
    digest = hashlib.sha256()
    for path in sorted(Path(inspect.getfile(sys.modules[package])).parent.rglob("*.py")):
        digest.update(path.read_bytes())
    return digest.digest()


class _StampedBySources:
    def __init__(self, function: Callable[..., Any], file: str) -> None:
        super().__init__(function, file)  # type: ignore[call-arg]
        self._package = function.__module__.partition(".")[0]

    def get_source_stamp(self) -> bytes:
        return _digest("state") + _digest(self._package)


class _Results(caching.CompileResultCacheImpl):
    # The first that can be written is used: NUMBA_CACHE_DIR, the package's own folder, or the user's cache.
    _locator_classes: list[Any] = [  # noqa: RUF012
        type(place.__name__, (_StampedBySources, place), {})
        for place in (caching.UserProvidedCacheLocator, caching.InTreeCacheLocator, caching.UserWideCacheLocator)
    ]


class _KernelCache(caching.FunctionCache):
    _impl_class = _Results

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        """numba would first import all of its compiler, which takes longer than loading every kernel."""
        rtsys.initialize(target_context)
        with self._guard_against_spurious_io_errors():
            return self._load_overload(sig, target_context)


def cache_for(function: Callable[..., Any]) -> Any:
    """Where no folder can be written, nothing is kept, and each run compiles."""
    try:
        return _KernelCache(function)
    except RuntimeError:
        return caching.NullCache()
