"""Handing freed memory back."""

import ctypes
import sys


def release_freed() -> None:
    """glibc keeps what a load or a refresh has freed, where other threads cannot use it. Other C libraries do not."""
    if sys.platform == "linux" and (trim := getattr(ctypes.CDLL(None), "malloc_trim", None)):
        trim(0)
