"""The compiler settings that every kernel shares."""

from collections.abc import Callable
from typing import Any, cast

import numpy as np
from numba import njit

from state.jit.cache import cache_for

# Callers cast a step's arguments to one width, so that it is compiled once.
Integer = int | np.integer[Any]
Real = float | np.floating[Any]

# Reassociation lets sums vectorize. Infinities and NaN keep their meaning.
_FAST_MATH = {"reassoc", "contract", "arcp", "nsz"}
_OPTIONS: dict[str, Any] = {"no_cfunc_wrapper": True, "error_model": "numpy", "fastmath": _FAST_MATH}


def kernel[Function: Callable[..., Any]](function: Function) -> Function:
    """Compile on first use, cache on disk, and release the GIL while running."""
    compiled: Any = njit(nogil=True, **_OPTIONS)(function)
    compiled._cache = cache_for(function)
    return cast(Function, compiled)


def step[Function: Callable[..., Any]](function: Function) -> Function:
    """A part of a kernel that allocates nothing, so its array arguments need no reference counting."""
    options: dict[str, Any] = _OPTIONS | {"_nrt": False, "no_cpython_wrapper": True, "forceinline": True}
    return cast(Function, njit(**options)(function))


def view[Function: Callable[..., Any]](function: Function) -> Function:
    """A step that returns part of an array. It is pasted into its caller, which does any reference counting."""
    return cast(Function, njit(inline="always")(function))
