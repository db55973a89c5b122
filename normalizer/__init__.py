"""Turns the spellings of social media into standard ones.

>>> Normalizer.load().normalize("c u 2mrw").text
'see you tomorrow'
"""

from typing import TYPE_CHECKING

from normalizer.results import Alternative, Edit, Result, Variant

if TYPE_CHECKING:
    from normalizer.normalizer import Normalizer

__all__ = ["Alternative", "Edit", "Normalizer", "Result", "Variant"]


def __getattr__(name: str) -> object:
    """The class brings numba with it, which `tmrw --help` must not wait for."""
    if name != "Normalizer":
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from normalizer.normalizer import Normalizer

    return Normalizer
